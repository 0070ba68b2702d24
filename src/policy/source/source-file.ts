import type { PolicyFile } from "../../protocol/version.js";
import { type Diagnostic, SOURCE_CONTEXT } from "../diagnostic.js";
import type { Report } from "./report.js";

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
