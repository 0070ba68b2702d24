import type { ComponentChildren, VNode } from "preact";
import { HIDDEN_CHARACTERS, printable } from "../../protocol/printable.js";

const HIDDEN = HIDDEN_CHARACTERS.source;
const SINGLE_EMOJI = String.raw`\p{Extended_Pictographic}\ufe0f(?!\u200d)|[#*\d]\ufe0f\u20e3`;
/** Only those that Unicode recommends, so that nothing can ride along. Their list is slow to try, hence the look ahead. */
const EMOJI_SEQUENCE = String.raw`(?=\p{Emoji}[\ufe0f\p{Emoji_Modifier}]?[\u200d\u{e0067}])\p{RGI_Emoji}`;
const EMOJI = `${SINGLE_EMOJI}|${EMOJI_SEQUENCE}`;
const JOINING_SCRIPTS = ["Arab", "Beng", "Deva", "Gujr", "Guru", "Knda", "Mlym", "Sinh", "Taml", "Telu"];
const JOINING_LETTER = String.raw`[[\p{L}\p{M}]&&[${JOINING_SCRIPTS.map((script) => `\\p{sc=${script}}`).join("")}]]`;
/** Persian and the Indian languages are spelled with joiners. */
const JOINER = String.raw`[\u200c\u200d](?<=${JOINING_LETTER}.)(?=${JOINING_LETTER})`;
const LAYOUT = String.raw`\r?\n|\t`;

/** Each passes over what ordinary writing holds, and captures a run of the other hidden characters. */
const IN_A_LINE = new RegExp(`${EMOJI}|${JOINER}|(${HIDDEN}+)`, "gv");
const IN_LINES = new RegExp(`${EMOJI}|${JOINER}|${LAYOUT}|((?:(?!${LAYOUT})${HIDDEN}){1,1000})`, "gv");

export function hidesCharacters(text: string): boolean {
  for (const [, hidden] of text.matchAll(IN_LINES)) if (hidden) return true;
  return false;
}

/** Other people's text, with hidden characters spelled out, and a direction that cannot affect its neighbours. */
export function Text({ children: text, lines = false }: { children: string; lines?: boolean }): VNode {
  const parts: ComponentChildren[] = [];
  let drawn = 0;
  for (const { 1: hidden, index } of text.matchAll(lines ? IN_LINES : IN_A_LINE)) {
    if (hidden === undefined) continue;
    parts.push(text.slice(drawn, index), spelledOut(hidden));
    drawn = index + hidden.length;
  }
  return <bdi dir="ltr">{[...parts, text.slice(drawn)]}</bdi>;
}

export function Code({ children }: { children: string }): VNode {
  return (
    <code>
      <Text lines>{children}</Text>
    </code>
  );
}

/** A sentence from the service, which puts names in backticks. */
export function Prose({ children }: { children: string }): VNode {
  const parts = children
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 === 0 ? <Text lines>{part}</Text> : <Code>{part}</Code>));
  return <span class="prose">{parts}</span>;
}

export function Names({ names, joint = ", " }: { names: readonly string[]; joint?: string }): VNode {
  return <>{names.map((name, index) => [index > 0 && joint, <Code key={name}>{name}</Code>])}</>;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function spelledOut(hidden: string): VNode {
  return (
    <mark title="A character that is invisible, or changes the direction of text">{printable(hidden)}</mark>
  );
}
