import { isJsonObject, type Json, type JsonObject } from "../protocol/json.js";
import { DECODING_HINTS, eachForm } from "./decoding/forms.js";
import type { Decoded } from "./decoding/rewrite.js";
import type { Detector, Pattern } from "./detectors/detector.js";
import { BoundExceeded, type Steps } from "./pacing.js";
import type { Finding, Span } from "./result.js";
import { mayMatch, type Range, Search, SLICE_LENGTH } from "./search.js";

/** Bounds the memory that spans take. A match counts once in each form that shows it. */
export const MAX_MATCHES = 200_000;
const MAX_READINGS = 4;
/** Up to this length, ruling a text out first is quicker than reading it. */
const TINY_TEXT = 16;
/** Characters that may carry on a word, a number or an encoding. */
const JOINING = /[^\s!-$&-*,/:-@[\]^`{-~]/;

/** What one detector has seen so far. */
interface Tally {
  readonly id: string;
  readonly detector: Detector;
  score: number;
  readonly kinds: Set<string>;
  readonly spans: Map<string, readonly Span[]>;
  /** In the string that is being read. */
  current: Span[];
}

/** Runs the detectors over every form of every string in the value. Findings have the detectors' keys. */
export function* scan(detectors: ReadonlyMap<string, Detector>, value: Json): Steps<Map<string, Finding>> {
  const tallies: Tally[] = [];
  const hints = [...DECODING_HINTS];
  for (const [id, detector] of detectors) {
    tallies.push({ id, detector, score: 0, kinds: new Set(), spans: new Map(), current: [] });
    for (const { anchor } of detector.patterns) hints.push(anchor);
  }
  const reader = new Reader(tallies);
  yield* eachString(value, (text) =>
    text.length > TINY_TEXT || hints.some((hint) => mayMatch(text, hint))
      ? reader.readString(text)
      : undefined,
  );

  const findings = new Map<string, Finding>();
  for (const { id, detector, score, kinds, spans } of tallies) {
    const found = score >= detector.threshold;
    findings.set(id, { status: "done", found, score, kinds: [...kinds].sort(), spans });
  }
  return findings;
}

/** The distinct strings in the value and all that they decode to, for checks that are made elsewhere. */
export function* collectForms(value: Json): Steps<string[]> {
  const texts = new Set<string>();
  function* add({ text }: Decoded): Steps {
    texts.add(text);
    yield;
  }
  yield* eachString(value, (text) => eachForm(text, add));
  return [...texts];
}

class Reader {
  readonly #tallies: readonly Tally[];
  readonly #probes: { readonly pattern: Pattern; readonly tally: Tally }[] = [];
  #matches = 0;
  /** Whether a span of the last reading touched its neighbour. */
  #touching = false;

  constructor(tallies: readonly Tally[]) {
    this.#tallies = tallies;
    for (const tally of tallies)
      for (const pattern of tally.detector.patterns) this.#probes.push({ pattern, tally });
  }

  *readString(text: string): Steps {
    const matchesBefore = this.#matches;
    // Removing a span can bring out what it touched, such as a card number joined to a key. Reading again
    // with the spans blanked finds that now, so that one redaction is enough.
    for (let reading = 1, rest = text; ; reading++) {
      this.#touching = false;
      yield* eachForm(rest, (form) => this.#readForm(form, text));
      if (!this.#touching || reading === MAX_READINGS) break;
      rest = yield* this.#blankSpans(text);
    }
    if (this.#matches > matchesBefore) for (const tally of this.#tallies) closeString(tally, text);
  }

  *#readForm(form: Decoded, original: string): Steps {
    const { text, changed } = form;
    const whole: Range[] = [{ start: 0, end: text.length }];
    for (const { pattern, tally } of this.#probes.filter((probe) => mayMatch(text, probe.pattern.anchor))) {
      // What is out of reach of every change was already seen in the form that this one came from.
      for (const part of pattern.farReaching ? whole : changed) {
        const search = Search.around(text, pattern.anchor, part);
        while (!search.done) {
          const match = search.next();
          const span = match && pattern.read(match, search);
          if (span !== undefined) tally.current.push(this.#note(form.origin(span), span.kind, original));
          if (search.shouldPause()) yield;
        }
        if (text.length > SLICE_LENGTH) yield;
      }
    }
  }

  #note({ start, end }: Range, kind: string, original: string): Span {
    if (++this.#matches > MAX_MATCHES) throw new BoundExceeded();
    this.#touching ||= touches(original, start - 1, -1) || touches(original, end, 1);
    return { start, end, kind };
  }

  *#blankSpans(text: string): Steps<string> {
    const units = Buffer.from(text, "utf16le");
    for (const { current } of this.#tallies) {
      let last: Span | undefined;
      for (const span of current) {
        // Every match inside one payload has the payload's range.
        if (span.start !== last?.start || span.end !== last.end) {
          units.fill("[", 2 * span.start, 2 * span.end, "utf16le");
        }
        last = span;
        yield;
      }
    }
    return units.toString("utf16le");
  }
}

/** Whether text goes on at `index`, looking past a full stop. */
function touches(text: string, index: number, direction: 1 | -1): boolean {
  return JOINING.test(text.charAt(text[index] === "." ? index + direction : index));
}

function closeString(tally: Tally, text: string): void {
  if (tally.current.length === 0) return;
  const kinds = new Set(tally.current.map(({ kind }) => kind));
  const score = tally.detector.score(kinds);
  tally.score = Math.max(tally.score, score);
  for (const kind of kinds) tally.kinds.add(kind);
  if (score >= tally.detector.threshold) tally.spans.set(text, tally.current);
  tally.current = [];
}

const VALUES_PER_STEP = 32;
const SHORT_TEXT = 64;
const REMEMBERED = 1024;

/**
 * Visits every string in a value, object keys included, but may pass over one that it has visited before.
 * The visitor returns the work that it has to do, if any.
 */
function* eachString(value: Json, visit: (text: string) => Steps | undefined): Steps {
  const open: Iterator<Json, undefined>[] = [[value].values()];
  // Keys and enumerated values repeat in every record of a list.
  const seen = new Set<string>();
  let visited = 0;
  for (let level = open.at(-1); level !== undefined; level = open.at(-1)) {
    const { done, value: item } = level.next();
    if (done) open.pop();
    else if (Array.isArray(item)) open.push(item.values());
    else if (isJsonObject(item)) open.push(keysAndMembers(item));
    else if (typeof item === "string" && (item.length > SHORT_TEXT || !seen.has(item))) {
      const work = visit(item);
      if (work !== undefined) yield* work;
      if (item.length > SHORT_TEXT) yield;
      else if (visited > VALUES_PER_STEP && seen.size < REMEMBERED) seen.add(item);
    }
    if (++visited % VALUES_PER_STEP === 0) yield;
  }
}

function* keysAndMembers(object: JsonObject): Generator<Json, undefined> {
  for (const key of Object.keys(object)) {
    yield key;
    yield object[key] as Json;
  }
}
