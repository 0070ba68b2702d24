import type { Steps } from "../pacing.js";
import { type Anchor, endOf, mayMatch, type Range, RunAnchor, Search } from "../search.js";
import { type Alphabet, BASE64, BYTES_PER_STEP, EncodedBytes, HEX } from "./digits.js";
import { type Decoded, Rewrite } from "./rewrite.js";

/** A text found encoded inside another, and where. It is taken out whole, as half an encoding is of no use. */
export interface Payload extends Range {
  readonly text: string;
}

interface Encoding {
  readonly alphabet: Alphabet;
  /** The start of a run. */
  readonly anchor: Anchor;
  /** Digits with nothing between them. */
  readonly digits: RegExp;
  /** What may stand between two pieces of one run. */
  readonly gap: RegExp;
}

const BASE64_DIGIT = String.raw`[\w+/-]`;
const HEX_DIGIT = String.raw`[\dA-Fa-f]`;
const LINE_BREAK = String.raw`[ \t]{0,8}\r?\n[ \t]{0,64}`;

const ENCODINGS: readonly Encoding[] = [
  {
    alphabet: BASE64,
    // Words and snake_case names are passed over: encoded text has capitals or digits all through it.
    anchor: new RunAnchor(
      new RegExp(BASE64_DIGIT),
      8,
      new RegExp(`(?<!${BASE64_DIGIT})(?![A-Za-z][a-z_/-]{7,71}(?!${BASE64_DIGIT}|=))`, "y"),
    ),
    digits: new RegExp(`${BASE64_DIGIT}*`, "y"),
    gap: new RegExp(`(?<=${BASE64_DIGIT}{8})${LINE_BREAK}(?=${BASE64_DIGIT})`, "y"),
  },
  {
    alphabet: HEX,
    anchor: new RunAnchor(new RegExp(HEX_DIGIT), 12, /./y),
    digits: new RegExp(`${HEX_DIGIT}*`, "y"),
    gap: new RegExp(String.raw`${LINE_BREAK}(?=${HEX_DIGIT}{2,256}\b)`, "y"),
  },
  {
    alphabet: HEX,
    // Spelled out, since V8 skips ahead far better over that than over a counted repeat.
    anchor: new RegExp(String.raw`${`${HEX_DIGIT}${HEX_DIGIT}[ :]`.repeat(5)}${HEX_DIGIT}{2}\b`, "g"),
    digits: new RegExp(`${HEX_DIGIT}{2}`, "y"),
    gap: new RegExp(String.raw`(?:[ :]|${LINE_BREAK})(?=${HEX_DIGIT}{2}\b)`, "y"),
  },
];

/** Matches where a payload may start. */
export const PAYLOAD_HINTS: readonly Anchor[] = ENCODINGS.map(({ anchor }) => anchor);

const SHORTEST_PAYLOAD = 6;
const LONG_RUN = 1024;
/** The longer the run, the longer the stretches that read as text by chance. */
const SHORTEST_STRETCH = { inShortRun: 11, inLongRun: 16 };
const WORD = /^[A-Za-z][a-z]{0,24}$/;
const PADDING = /={1,2}/y;
/** Unicode tag characters, which spell ASCII invisibly. */
export const TAG_RUN = { anchor: /\udb40[\udc20-\udc7e]/g, tags: /(?:\udb40[\udc20-\udc7e])*/y };

/** Visits each text that is written in base64 or hex. */
export function* eachPayload(text: string, visit: (payload: Payload) => Steps): Steps {
  for (const encoding of ENCODINGS) {
    if (!mayMatch(text, encoding.anchor)) continue;
    for (const search = new Search(text, encoding.anchor); !search.done;) {
      if (search.shouldPause()) yield;
      const match = search.next();
      if (match === undefined) continue;
      const first = { start: match.start, end: search.consume(encoding.digits, match.start) };
      const alone = endOf(encoding.gap, text, first.end) === first.end;
      if (alone && isPlainlyNoText(text, first, encoding.alphabet)) continue;
      const run = yield* readRun(search, first, encoding);
      for (const payload of yield* decodeRun(run, encoding.alphabet)) {
        const { start, end } = run.origin(payload);
        const padded = encoding.alphabet === BASE64 ? endOf(PADDING, text, end) : end;
        yield* visit({ text: payload.text, start, end: padded });
      }
    }
  }
}

/** Most runs are short ids and paths, which this rules out without the cost of setting up a decoding. */
function isPlainlyNoText(text: string, { start, end }: Range, alphabet: Alphabet): boolean {
  if (end - start >= LONG_RUN) return false;
  for (let shift = 0; shift < alphabet.period; shift++) {
    const bytes = new EncodedBytes(text, alphabet, start + shift, end);
    if (shift === 0 && bytes.findText(0, 1, SHORTEST_PAYLOAD) === 0) return false;
    const edge = bytes.length - SHORTEST_STRETCH.inShortRun + 1;
    if (bytes.findText(0, edge, SHORTEST_STRETCH.inShortRun) < edge) return false;
  }
  return true;
}

/** Visits each run of tag characters on its own, apart from the visible text that it touches. */
export function* eachTagRun(text: string, visit: (payload: Payload) => Steps): Steps {
  for (const search = new Search(text, TAG_RUN.anchor); !search.done;) {
    if (search.shouldPause()) yield;
    const match = search.next();
    if (match === undefined) continue;
    const end = search.consume(TAG_RUN.tags, match.start);
    const codes = Buffer.alloc((end - match.start) / 2).map((_, index) =>
      text.charCodeAt(match.start + 2 * index + 1),
    );
    yield* visit({ text: codes.toString(), start: match.start, end });
  }
}

/** Whether the text has tag characters that stand for ASCII. */
export function hasTags(text: string): boolean {
  return text.includes("\udb40") && text.search(TAG_RUN.anchor) >= 0;
}

interface Run extends Omit<Decoded, "changed"> {
  /** Where its second and its last piece start, among the digits. */
  readonly secondPiece: number;
  readonly lastPiece: number;
}

function* readRun(search: Search, first: Range, { digits, gap }: Encoding): Steps<Run> {
  const joined = new Rewrite(search.text, first.start);
  let { end } = first;
  const secondPiece = end - first.start;
  for (let next = endOf(gap, search.text, end); next > end; next = endOf(gap, search.text, end)) {
    joined.replace(end, next, "");
    end = search.consume(digits, next);
    if (search.shouldPause()) yield;
  }
  const { text, origin } = joined.finish(end);
  return { text, origin, secondPiece, lastPiece: joined.length };
}

function* decodeRun({ text: digits, secondPiece, lastPiece }: Run, alphabet: Alphabet): Steps<Payload[]> {
  const whole = yield* decodeExactly(digits, alphabet, 0, digits.length);
  if (whole.length > 0) return whole;
  if (lastPiece === 0) return yield* decodeStretches(digits, alphabet);

  // The last line may belong to whatever follows, and the first to whatever went before.
  const allButLast = yield* decodeExactly(digits, alphabet, 0, lastPiece);
  if (allButLast.length > 0 && WORD.test(digits.slice(lastPiece))) return allButLast;
  const allButFirst = yield* decodeExactly(digits, alphabet, secondPiece, digits.length);
  return [...allButLast, ...allButFirst, ...(yield* decodeStretches(digits, alphabet))];
}

/** The text that the digits from `start` to `end` stand for, if every one of them is part of it. */
function* decodeExactly(digits: string, alphabet: Alphabet, start: number, end: number): Steps<Payload[]> {
  const bytes = new EncodedBytes(digits, alphabet, start, end);
  const all = { start: 0, end: bytes.length };
  if (bytes.findText(0, 1, SHORTEST_PAYLOAD) > 0 || bytes.digitsOf(all).end !== end) return [];
  return (yield* bytes.endOfText(0)) === bytes.length ? [{ text: bytes.decode(all), start, end }] : [];
}

/** Text that is joined to a path or a prefix, or lies in binary data, and so can start at any digit. */
function* decodeStretches(digits: string, alphabet: Alphabet): Steps<Payload[]> {
  const shortest = digits.length < LONG_RUN ? SHORTEST_STRETCH.inShortRun : SHORTEST_STRETCH.inLongRun;
  const payloads: Payload[] = [];
  for (let shift = 0; shift < alphabet.period; shift++) {
    const bytes = new EncodedBytes(digits, alphabet, shift, digits.length);
    for (let at = 0; at + shortest <= bytes.length;) {
      const edge = Math.min(at + BYTES_PER_STEP, bytes.length);
      at = bytes.findText(at, edge, shortest);
      if (at < edge) {
        const stretch = { start: at, end: yield* bytes.endOfText(at) };
        payloads.push({ text: bytes.decode(stretch), ...bytes.digitsOf(stretch) });
        at = stretch.end;
      }
      if (at + shortest <= bytes.length) yield;
    }
  }
  return payloads;
}
