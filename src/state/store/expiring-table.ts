import { type Position, SortedList } from "./sorted-list.js";

export interface Row extends Position {
  readonly lists: readonly string[];
  readonly bytes: number;
}

const SWEEP_EVERY_MS = 250;
const SWEEP_STEP = 1000;

/** Rows by name and by list, which are dropped soon after they expire. */
export class ExpiringTable<Entry extends Row> {
  readonly #rows = new Map<string, Entry>();
  readonly #lists = new Map<string, SortedList<Entry>>();
  readonly #byExpiry = new SortedList<Entry>();
  readonly #now: () => number;
  readonly #used: { bytes: number };
  #sweeper: NodeJS.Timeout | undefined;

  /** Adds the bytes of its rows to `used`, which tables may share. */
  constructor(now: () => number, used: { bytes: number }) {
    this.#now = now;
    this.#used = used;
  }

  get size(): number {
    return this.#rows.size;
  }

  get(name: string, now: number): Entry | undefined {
    const row = this.#rows.get(name);
    return row && row.expiresAt > now ? row : undefined;
  }

  /** A list's rows, which may begin with expired ones. */
  list(name: string): SortedList<Entry> {
    return this.#lists.get(name) ?? new SortedList();
  }

  set(row: Entry): void {
    this.delete(row.name);
    this.#rows.set(row.name, row);
    this.#used.bytes += row.bytes;
    this.#byExpiry.add(row);
    for (const name of row.lists) {
      const list = this.list(name);
      if (list.size === 0) this.#lists.set(name, list);
      list.add(row);
    }
    this.#sweeper ??= this.#sweepIn(SWEEP_EVERY_MS);
  }

  delete(rowName: string): void {
    const row = this.#rows.get(rowName);
    if (!row) return;
    this.#rows.delete(rowName);
    this.#used.bytes -= row.bytes;
    this.#byExpiry.remove(row);
    for (const name of row.lists) {
      const list = this.list(name);
      list.remove(row);
      if (list.size === 0) this.#lists.delete(name);
    }
  }

  /** Drops a bounded number of expired rows, and tells whether that was all of them. */
  sweep(now: number): boolean {
    for (let step = 0; step < SWEEP_STEP; step++) {
      const row = this.#byExpiry.first;
      if (!row || row.expiresAt > now) return true;
      this.delete(row.name);
    }
    return false;
  }

  close(): void {
    clearTimeout(this.#sweeper);
  }

  // Polls instead of waiting for the next expiry, because the clock need not be the timers' clock.
  #sweepIn(delayMs: number): NodeJS.Timeout {
    return setTimeout(() => {
      const finished = this.sweep(this.#now());
      this.#sweeper = this.size === 0 ? undefined : this.#sweepIn(finished ? SWEEP_EVERY_MS : 0);
    }, delayMs).unref();
  }
}
