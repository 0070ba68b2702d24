import { readdirSync, readFileSync } from "node:fs";

export interface Block {
  language: string;
  text: string;
}

export const PAGES = [
  "README.md",
  ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? [`docs/${name}`] : [])),
];

const FENCED = /^ *```(\w*)\n([^]*?)^ *```/gm;

export const blocksOf = (page: string): Block[] =>
  [...readFileSync(page, "utf8").matchAll(FENCED)].map(([, language, text]) => ({
    language: language!,
    text: text!,
  }));

/** A shell block's commands, each with the lines that continue it. */
export const commandsOf = ({ text }: Block) => text.trimEnd().split(/(?<!\\)\n/);

export const proseOf = (page: string) => readFileSync(page, "utf8").replace(FENCED, "");

/** Throws unless `output` has what the block's comments show, in order. */
export function expectAsShown({ language, text }: Block, output: string) {
  const tidy = (line: string) => line.replace(/ +/g, " ");
  let rest = tidy(output);
  for (const [, comment] of text.matchAll(language === "sh" ? / # (.*)/g : /^\/\/ (.*)/gm)) {
    const shown = tidy(comment!);
    if (!rest.includes(shown)) throw new Error(`\`${shown}\` is not shown by:\n${text}\nIt gave:\n${output}`);
    rest = rest.slice(rest.indexOf(shown) + shown.length);
  }
}
