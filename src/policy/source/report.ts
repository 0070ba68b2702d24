import { MAX_DIAGNOSTICS } from "../bounds.js";
import type { Diagnostic } from "../diagnostic.js";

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
