/** A place in a list. Lists are ordered by expiry, then by name. */
export interface Position {
  readonly expiresAt: number;
  readonly name: string;
}

const CHUNK_LENGTH = 512;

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

  /** The items that have not expired by `time`, in order. */
  *ascend(time: number): Generator<Item> {
    const { at, chunk, index } = this.#seek((item) => item.expiresAt <= time);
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

export function precedes(a: Position, b: Position): boolean {
  return a.expiresAt === b.expiresAt ? a.name < b.name : a.expiresAt < b.expiresAt;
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
