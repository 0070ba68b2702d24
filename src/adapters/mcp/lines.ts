const NEWLINE = 0x0a;

/** Cuts a stream of bytes into lines, in bounded memory. */
export class Lines {
  readonly #maxBytes: number;
  #parts: Uint8Array[] = [];
  #size = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  /** Each line that `chunk` completes, or undefined for one that was too long to keep. */
  *add(chunk: Uint8Array): Generator<Buffer | undefined> {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      this.#keep(chunk.subarray(start, end));
      const line = this.#size <= this.#maxBytes ? Buffer.concat(this.#parts) : undefined;
      [this.#parts, this.#size] = [[], 0];
      yield line;
    }
    this.#keep(chunk.subarray(start));
  }

  #keep(part: Uint8Array): void {
    this.#size += part.length;
    if (this.#size <= this.#maxBytes) this.#parts.push(part);
  }
}
