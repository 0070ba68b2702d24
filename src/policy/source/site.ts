import type { PolicyFile } from "../../protocol/version.js";
import { type Diagnostic, type Report, SOURCE_CONTEXT } from "../diagnostic.js";

/** Where a value and its parts were written. */
export interface Place extends Span {
  readonly key?: Span;
  readonly parts?: ReadonlyMap<string | number, Place>;
  /** The value is already reported as unreadable, so whatever stands in for it deserves no more messages. */
  readonly unreadable?: true;
}

/** A value with the site that it came from. */
export interface Located<T> {
  readonly value: T;
  readonly site: Site;
}

/** A value's place in its file, to report on it or on a part of it. */
export class Site {
  readonly #file: SourceFile;
  readonly #place: Place;

  constructor(file: SourceFile, place: Place) {
    this.#file = file;
    this.#place = place;
  }

  /** The site of a part, or of the nearest value around it that was written. */
  at(...path: readonly (string | number)[]): Site {
    let place = this.#place;
    for (const step of path) {
      const part = place.parts?.get(step);
      if (part === undefined) break;
      place = part;
    }
    return new Site(this.#file, place);
  }

  /** The site of this value's key, if it has one. */
  get key(): Site {
    return new Site(this.#file, this.#place.key ?? this.#place);
  }

  /** The value as it was typed. */
  get written(): string {
    return this.#file.text.slice(this.#place.start, this.#place.end);
  }

  get line(): number {
    return this.#file.position(this.#place.start).line;
  }

  get unreadable(): boolean {
    return this.#place.unreadable === true;
  }

  get endsAtComment(): boolean {
    const { end } = this.#place;
    return !/^["'|>]/.test(this.written) && /^[ \t]+#/.test(this.#file.text.slice(end, end + 80));
  }

  /** The site of a span of the string `value` that was written here. */
  within(value: string, { start, end }: Span): Site {
    const characters = writtenCharacters(this.written);
    const count = (upTo: number): number => value.slice(0, upTo).replace(/[ \t\n\r]/g, "").length;
    if (this.written.startsWith("*") || characters.length !== count(value.length)) return this;
    const first = characters[Math.min(count(start), characters.length - 1)];
    const last = characters[count(end) - 1];
    if (first === undefined) return this;
    const base = this.#place.start;
    return new Site(this.#file, {
      start: base + first.start,
      end: base + Math.max(first.end, last?.end ?? 0),
    });
  }

  error(message: string, help?: string): void {
    this.add("error", message, help);
  }

  warning(message: string, help?: string): void {
    this.add("warning", message, help);
  }

  add(severity: Diagnostic["severity"], message: string, help?: string): void {
    if (this.unreadable) return;
    const { start, end, key } = this.#place;
    this.#file.add(severity, start === end && key !== undefined ? key : this.#place, message, help);
  }

  /** `file:line:column`. */
  toString(): string {
    const { line, column } = this.#file.position(this.#place.start);
    return `${this.#file.path}:${line}:${column}`;
  }
}

const BLANK = /^(?:[ \t\n]|\\[ \t\nnrt])$/;

/**
 * The span of each character of a scalar's value in its written form. Blanks are left out, because
 * they are all that folding and indentation change.
 */
function writtenCharacters(written: string): Span[] {
  const style = written[0];
  const isQuoted = style === '"' || style === "'";
  const start = isQuoted ? 1 : style === "|" || style === ">" ? written.indexOf("\n") : 0;
  const character = style === '"' ? /\\(?:x.{2}|u.{4}|.)|./gs : style === "'" ? /''|./gs : /./gs;
  return [...written.slice(start, isQuoted ? -1 : undefined).matchAll(character)]
    .filter(([text]) => !BLANK.test(text))
    .map(({ 0: text, index }) => ({ start: start + index, end: start + index + text.length }));
}

export interface Span {
  readonly start: number;
  readonly end: number;
}

/** `text` is YAML in which every scalar is text, so that a hash or an id of digits loses none. It has no merges. */
export type Dialect = "yaml" | "json" | "text";

/** Diagnostics are logged, so a quoted line must not carry these. */
const URL_CREDENTIALS = /(?<=:\/\/)[^\s/]+(?=@)/g;

/** A file's text, however it was saved, and the means to report on a span of it. */
export class SourceFile {
  readonly path: string;
  readonly text: string;
  readonly dialect: Dialect;
  readonly #report: Report;
  #lineStarts: number[] | undefined;

  constructor({ path, text }: PolicyFile, report: Report, dialect?: Dialect) {
    this.path = path;
    this.text = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
    this.dialect = dialect ?? (/\.json$/i.test(path) ? "json" : "yaml");
    this.#report = report;
  }

  error(span: Span, message: string, help?: string): void {
    this.add("error", span, message, help);
  }

  add(severity: Diagnostic["severity"], { start, end }: Span, message: string, help?: string): void {
    const { line, column } = this.position(start);
    const from = start - Math.min(column - 1, SOURCE_CONTEXT);
    const [sourceLine = ""] = this.text.slice(from, start + SOURCE_CONTEXT).split("\n", 1);
    const length = Math.max(1, Math.min(end, from + sourceLine.length) - start);
    this.#report.add({
      severity,
      file: this.path,
      line,
      column,
      length,
      message,
      ...(help !== undefined && { help }),
      sourceLine: detached(sourceLine.replace(URL_CREDENTIALS, (secret) => "*".repeat(secret.length))),
    });
  }

  position(offset: number): { line: number; column: number } {
    const starts = (this.#lineStarts ??= lineStarts(this.text));
    let low = 0;
    let high = starts.length;
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  }
}

function lineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
  return starts;
}

/** V8 copies anything shorter. */
const SHORTEST_SLICE = 13;

/** A copy that stands alone: V8 keeps a whole file alive for the sake of one slice of it. */
export function detached(slice: string): string {
  return slice.length < SHORTEST_SLICE ? slice : Buffer.from(slice).toString();
}
