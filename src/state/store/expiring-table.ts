import { type Position, precedes } from "./paging.js";

export interface Row extends Position {
  readonly lists: readonly string[];
  readonly bytes: number;
}

const SWEEP_EVERY_MS = 250;
const SWEEP_STEP = 1000;
const CHUNK_LENGTH = 512;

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

/** A sorted set kept in short arrays, so that a change moves few items however many there are. */
export class SortedList<Item extends Position> {
  readonly #chunks: Item[][] = [];
  #size = 0;

  get size(): number {
    return this.#size;
  }

  get first(): Item | undefined {
    return this.#chunks[0]?.[0];
  }

  add(item: Item): void {
    const { at, chunk, index } = this.#seek((other) => precedes(other, item));
    if (this.#size++ === 0) this.#chunks.push(chunk);
    chunk.splice(index, 0, item);
    if (chunk.length > CHUNK_LENGTH) this.#chunks.splice(at + 1, 0, chunk.splice(CHUNK_LENGTH / 2));
  }

  /** Removes an item that the list holds. */
  remove(item: Item): void {
    const { at, chunk, index } = this.#seek((other) => precedes(other, item));
    chunk.splice(index, 1);
    this.#size--;
    const earlier = this.#chunks[at - 1];
    if (earlier && earlier.length + chunk.length <= CHUNK_LENGTH / 2) earlier.push(...chunk.splice(0));
    if (chunk.length === 0) this.#chunks.splice(at, 1);
  }

  /** How many items have expired by `time`. */
  countUpTo(time: number): number {
    if (time === Infinity) return this.#size;
    const { at, index } = this.#seek((item) => item.expiresAt <= time);
    return this.#chunks.slice(0, at).reduce((count, chunk) => count + chunk.length, index);
  }

  /** The items that have expired by `time` and precede `bound`, last first. */
  *descend(time: number, bound: Position | undefined): Generator<Item> {
    const { at, chunk, index } = this.#seek(
      (item) => item.expiresAt <= time && (bound === undefined || precedes(item, bound)),
    );
    yield* chunk.slice(0, index).reverse();
    for (let earlier = at - 1; earlier >= 0; earlier--) yield* this.#chunks[earlier]?.toReversed() ?? [];
  }

  /** The items that have not expired by `time` and follow `bound`, in order. */
  *ascend(time: number, bound: Position | undefined): Generator<Item> {
    const { at, chunk, index } = this.#seek(
      (item) => item.expiresAt <= time || (bound !== undefined && !precedes(bound, item)),
    );
    yield* chunk.slice(index);
    for (let later = at + 1; later < this.#chunks.length; later++) yield* this.#chunks[later] ?? [];
  }

  /** The first place whose item is not `passed`, or the end of the list. */
  #seek(passed: (item: Item) => boolean): { at: number; chunk: Item[]; index: number } {
    const chunksPassed = countWhile(this.#chunks, (chunk) => passed(chunk[chunk.length - 1] as Item));
    const at = Math.min(chunksPassed, Math.max(this.#chunks.length - 1, 0));
    const chunk = this.#chunks[at] ?? [];
    return { at, chunk, index: countWhile(chunk, passed) };
  }
}

/** A binary search for the length of the prefix of which `holds` is true. */
function countWhile<Value>(values: readonly Value[], holds: (value: Value) => boolean): number {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(values[middle] as Value)) low = middle + 1;
    else high = middle;
  }
  return low;
}
