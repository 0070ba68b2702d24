import { type Command, forEachChild, type HereDoc, parse, type SyntaxNode, type Word } from "unbash";
import { Options } from "./call.js";
import { GREP, RIPGREP, startsWithPattern } from "./search.js";

type Edit = readonly [start: number, end: number, text: string];

/** The line with `text` in place of what is only text. Anything else, and a line that does not parse, is left alone. */
export function withoutText(line: string): string {
  const edits: Edit[] = [];
  function visit(node: SyntaxNode): void {
    if (node.type === "Command") edits.push(...editsIn(node));
    else if (node.type !== "Word") forEachChild(node, visit);
  }
  try {
    const script = parse(line);
    if (script.errors?.length) return line;
    visit(script);
  } catch (error) {
    if (error instanceof RangeError) return line;
    throw error;
  }
  let edited = "";
  let done = 0;
  for (const [start, end, text] of edits.sort(([a], [b]) => a - b)) {
    edited += line.slice(done, start) + text;
    done = end;
  }
  return edited + line.slice(done);
}

function editsIn(command: Command): Edit[] {
  const words = command.args.filter((word) => word.type === "Word");
  const asText = ({ pos, end }: Word): Edit => [pos, end, "text"];
  switch (command.name?.text) {
    case "git":
      return words
        .filter(
          (word, at) =>
            words[0]?.text === "commit" &&
            /^(?:-a?m|--message)$/.test(words[at - 1]?.text ?? "") &&
            isHereText(word),
        )
        .map(asText);
    case "grep":
    case "rg": {
      const options = new Options(
        command.name.text === "rg" ? RIPGREP : GREP,
        words.map(({ value }) => value),
      );
      const at = startsWithPattern(options)
        ? options.places[0]
        : words.findIndex(({ text }) => text === "-e") + 1 || undefined;
      const pattern = at === undefined ? undefined : words[at];
      // After an option that is not in the table, the word could be that option's file.
      const isSure = words
        .slice(0, at)
        .every(({ text }) => !/^--(?![\w-]+=|$|recursive|line-number|ignore-case)/.test(text));
      return pattern && isSure && /^(?:'[^']*'|"[^"$`\\]*"|[\w/.-]+)$/.test(pattern.text)
        ? [asText(pattern)]
        : [];
    }
    case "cat": {
      const document = quotedDocument(command);
      const [output, ...others] = command.redirects.filter((each) => each !== document);
      const isWritten = output?.type === "Redirect" && /^>>?$/.test(output.operator) && !output.descriptor;
      if (!document?.closing || !isWritten || others.length > 0 || output.target?.text.startsWith("-"))
        return [];
      // The file becomes an operand, so that it is judged as any other word is.
      return [
        [document.pos, document.delimiter?.end ?? document.end, ""],
        [output.pos, output.pos + output.operator.length, " "],
        [document.body.pos, document.closing.end, ""],
      ];
    }
    default:
      return [];
  }
}

/** The here-document of a bare `cat`, if the shell expands nothing in it. */
function quotedDocument({ name, prefix, args, redirects }: Command): HereDoc | undefined {
  if (name?.text !== "cat" || prefix.length + args.length > 0) return undefined;
  return redirects.find(
    (each): each is HereDoc => each.type === "HereDoc" && !each.descriptor && each.delimiter?.quoted === true,
  );
}

/** Whether the word is `"$(cat <<'EOF' ... EOF)"`. */
function isHereText({ parts = [] }: Word): boolean {
  const inner = parts.length === 1 && parts[0]?.type === "DoubleQuoted" ? parts[0].parts : [];
  const script = inner.length === 1 && inner[0]?.type === "CommandExpansion" ? inner[0].script : undefined;
  const only =
    script?.commands.length === 1 && !script.errors?.length ? script.commands[0]?.command : undefined;
  return only?.type === "Command" && only.redirects.length === 1 && quotedDocument(only) !== undefined;
}
