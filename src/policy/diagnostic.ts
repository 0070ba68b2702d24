import { printable } from "../protocol/printable.js";
import { MAX_DIAGNOSTICS } from "./bounds.js";

/** Something wrong or doubtful in a file. Lines and columns count from 1. */
export interface Diagnostic {
  severity: "error" | "warning";
  file: string;
  line: number;
  column: number;
  /** How much of the line is at fault. */
  length: number;
  message: string;
  help?: string;
  /** The line, cut to `SOURCE_CONTEXT` characters on either side of the column. */
  sourceLine: string;
}

export function isError({ severity }: Diagnostic): boolean {
  return severity === "error";
}

export const SOURCE_CONTEXT = 400;

const SHOWN_BEFORE = 100;
const SHOWN_AFTER = 100;

/** The diagnostic for a terminal or a log: its place and message, the line underlined, and the help. */
export function formatDiagnostic(diagnostic: Diagnostic): string {
  const { severity, file, line, column, message, help, sourceLine } = diagnostic;
  const gutter = " ".repeat(String(line).length + 2);
  const lines = [printable(`${file}:${line}:${column}: ${severity}: ${message}`)];
  if (sourceLine !== "") {
    const { text, underline } = excerpt(diagnostic);
    lines.push(`  ${line} | ${text}`, `${gutter} | ${underline}`);
  }
  if (help !== undefined) lines.push(`${gutter} help: ${printable(help)}`);
  return lines.join("\n");
}

function excerpt({ sourceLine, column, length }: Diagnostic): { text: string; underline: string } {
  const start = Math.min(column - 1, SOURCE_CONTEXT);
  const from = Math.max(0, start - SHOWN_BEFORE);
  const to = start + SHOWN_AFTER;
  const end = Math.min(start + length, to);
  const show = (first: number, last: number): string =>
    printable(sourceLine.slice(first, last).replaceAll("\t", "  "));
  const before = (from > 0 ? "…" : "") + show(from, start);
  const fault = show(start, end);
  return {
    text: before + fault + show(end, to) + (to < sourceLine.length ? "…" : ""),
    underline: " ".repeat(width(before)) + "^".repeat(Math.max(1, width(fault))),
  };
}

const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;

/** Terminal cells: an accent takes none, and an East Asian character or an emoji two. */
function width(text: string): number {
  return text.replace(/\p{M}/gu, "").replace(WIDE, "  ").length;
}

/** Collects the diagnostics of one load. */
export class Report {
  readonly #kept = new Map<string, Diagnostic>();
  readonly #counts = { error: 0, warning: 0 };
  readonly #unlisted = new Map<Diagnostic["severity"], Diagnostic>();
  readonly #onFull: (() => void) | undefined;

  /** `onFull` is called for each error that goes unlisted. */
  constructor(onFull?: () => void) {
    this.#onFull = onFull;
  }

  /** Listed or not. */
  get errors(): number {
    return this.#counts.error;
  }

  /** Keeps one of each: an alias or a var brings the same text to notice many times. */
  add(diagnostic: Diagnostic): void {
    const { severity, file, line, column, message } = diagnostic;
    const key = JSON.stringify([severity, file, line, column, message]);
    if (this.#kept.has(key)) return;
    if (++this.#counts[severity] <= MAX_DIAGNOSTICS) this.#kept.set(key, diagnostic);
    else if (!this.#unlisted.has(severity)) this.#unlisted.set(severity, diagnostic);
    if (this.errors > MAX_DIAGNOSTICS) this.#onFull?.();
  }

  /** Sorted by file and position. */
  diagnostics(): Diagnostic[] {
    const notices = [...this.#unlisted.values()].map(
      ({ severity, file, line, column, length, sourceLine }) => {
        const message = `only the first ${MAX_DIAGNOSTICS} ${severity}s are listed; the next is here`;
        return { severity, file, line, column, length, message, sourceLine };
      },
    );
    return [...[...this.#kept.values()].sort(byPosition), ...notices];
  }
}

function byPosition(a: Diagnostic, b: Diagnostic): number {
  if (a.file !== b.file) return a.file < b.file ? -1 : 1;
  return a.line - b.line || a.column - b.column;
}
