import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted, Text } from "./text.js";

/** A text of up to this size is drawn whole. */
const WHOLE = { characters: 2000, lines: 30 };
const START = { characters: 300, lines: 4 };
/** What is kept on each side of a change. */
const CONTEXT = { characters: 200, lines: 3 };
/** A request may hold megabytes, which a page cannot lay out at once. */
const CHARACTERS_AT_ONCE = 20_000;

type Size = typeof WHOLE;

/** A text, or only its start if it is long or there is no `room` for its characters. */
export function Folded({ text, room = Infinity }: { text: string; room?: number }): VNode {
  const within = (size: Size): Size => ({ ...size, characters: Math.min(size.characters, room) });
  const fits = headOf(text, within(WHOLE)) === text.length;
  return <Fold text={text} from={fits ? text.length : headOf(text, within(START))} to={text.length} />;
}

interface UnchangedProps {
  readonly text: string;
  /** No change comes before it. */
  readonly first?: boolean;
  readonly last?: boolean;
}

/** What an edit leaves as it is: the parts next to a change, and the rest on request. */
export function Unchanged({ text, first, last }: UnchangedProps): VNode {
  const head = headOf(text, first ? { ...CONTEXT, lines: 1 } : CONTEXT);
  // The start of a line would read as all of it.
  const from = text.lastIndexOf("\n", head - 1) + 1 || head;
  const to = last ? text.length : tailOf(text, CONTEXT);
  const worthFolding = headOf(text.slice(from, to), CONTEXT) < to - from;
  return <Fold text={text} from={worthFolding ? from : to} to={to} kind="unchanged" />;
}

interface FoldProps {
  readonly text: string;
  /** The part that is left out at first. */
  readonly from: number;
  readonly to: number;
  readonly kind?: string;
}

function Fold({ text, from, to, kind = "more" }: FoldProps): VNode {
  const [opened, setOpened] = useState(0);
  if (from + opened >= to) return <Text lines>{text}</Text>;
  const end = boundaryNear(text, from + opened);
  const lines = text.slice(end, to).split("\n").length - 1;
  return (
    <>
      <Text lines>{text.slice(0, end)}</Text>
      <button type="button" class="fold" onClick={() => setOpened(opened * 2 + CHARACTERS_AT_ONCE)}>
        {lines > 2 ? counted(lines, `${kind} line`) : counted(to - end, `${kind} character`)}
      </button>
      {to < text.length && <Text lines>{text.slice(to)}</Text>}
    </>
  );
}

export function shortened(text: string, characters: number): string {
  return text.length > characters ? `${text.slice(0, boundaryNear(text, characters))}…` : text;
}

/** Where the first part of that size ends. */
function headOf(text: string, { characters, lines }: Size): number {
  const head = text.slice(0, characters).split(/(?<=\n)/, lines);
  return boundaryNear(text, head.join("").length);
}

/** Where the last part of that size starts. */
function tailOf(text: string, { characters, lines }: Size): number {
  const tail = text.slice(-characters).split(/(?<=\n)/);
  // The first of several may be only the end of a line.
  if (tail.length > 1 && text.length > characters) tail.shift();
  return boundaryNear(text, text.length - tail.slice(-lines).join("").length);
}

const GRAPHEMES = new Intl.Segmenter();
const LONGEST_EMOJI = 32;

/** Half of an emoji, or of a CRLF, would be marked as a hidden character. */
function boundaryNear(text: string, at: number): number {
  if (at >= text.length) return text.length;
  const start = Math.max(0, at - LONGEST_EMOJI);
  const around = GRAPHEMES.segment(text.slice(start, at + LONGEST_EMOJI));
  return start + (around.containing(at - start)?.index ?? 0);
}
