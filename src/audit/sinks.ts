import { writeSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { type Body, extendChain, formatHousekeeping, type Hasher, type Heading, newChain } from "./chain.js";
import { firstFileName, newestChain, prune, type Stage, TrailFile } from "./files.js";

/** Where lines go. A sink keeps its own chain, as only it knows what a failed write left behind. */
export interface Sink {
  /** Resolves once every byte is with the operating system. Calls must not overlap. */
  append(bodies: Body[]): Promise<void>;
  /** Lets go of the target, giving up on a write that is stuck. Never rejects. */
  close(sealed: boolean): Promise<void>;
}

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export interface FolderOptions {
  readonly folder: string;
  readonly hasher: Hasher;
  readonly maxFileBytes: number;
  readonly keepFiles: number | undefined;
  readonly onFailure: (cause: string) => void;
}

/** Writes one chain into numbered files of its own, so that replicas can share the folder without locks. */
export class FolderSink implements Sink {
  readonly #options: FolderOptions;
  #head = newChain();
  #file: TrailFile | undefined;
  #tidying = Promise.resolve();

  constructor(options: FolderOptions) {
    this.#options = options;
  }

  async append(bodies: Body[]): Promise<void> {
    let file = this.#file?.usable ? this.#file : await this.#beginChain();
    if (file.size >= this.#options.maxFileBytes) file = await this.#rotate(file);
    const lines = file.size === 0 ? [formatHousekeeping(await this.#heading()), ...bodies] : bodies;
    const { bytes, head } = extendChain(this.#head, lines, this.#options.hasher);
    // A synchronous write is 3 to 5% faster, but a stalled disk would then stop every deadline.
    await file.append(bytes);
    this.#head = head;
  }

  close(sealed: boolean): Promise<void> {
    if (this.#file) this.#retire(this.#file, sealed ? "sealed" : "open");
    return this.#tidying;
  }

  async #beginChain(): Promise<TrailFile> {
    const { folder } = this.#options;
    if (this.#file) this.#retire(this.#file, "open");
    this.#file = undefined;
    this.#head = newChain();
    await mkdir(folder, { recursive: true, mode: 0o750 });
    return (this.#file = await TrailFile.create(folder, firstFileName(this.#head.chain, new Date())));
  }

  async #rotate(full: TrailFile): Promise<TrailFile> {
    const { folder } = this.#options;
    await mkdir(folder, { recursive: true, mode: 0o750 });
    // The next file comes first: a full file with no successor means that one was deleted.
    this.#file = await TrailFile.create(folder, { ...full.name, part: full.name.part + 1 });
    this.#retire(full, "full");
    return this.#file;
  }

  async #heading(): Promise<Heading> {
    const { folder, hasher, keepFiles } = this.#options;
    const settings = { keyed: hasher.keyed, keepFiles };
    return this.#head.seq === 0
      ? { event: "trail_opened", follows: await newestChain(folder), ...settings }
      : { event: "trail_continued", previous: this.#head.hash, ...settings };
  }

  /** Syncing and pruning are slow, so no decision waits for them. */
  #retire(file: TrailFile, stage: Stage): void {
    const { folder, keepFiles, onFailure } = this.#options;
    this.#tidying = this.#tidying
      .then(async () => {
        await (stage === "open" ? file.abandon() : file.finish(stage));
        if (keepFiles !== undefined) await prune(folder, keepFiles);
      })
      .catch((error: unknown) => onFailure(causeOf(error)));
  }
}

const FULL_PIPE_RETRY_MS = 2;

/** Writes to standard output's descriptor: the stream ignores a short write, and a full pipe stops it exiting. */
export class OutputSink implements Sink {
  // Reading `process.stdout` is what makes a pipe non-blocking.
  readonly #descriptor = process.stdout.fd;
  readonly #closing = new AbortController();
  readonly #hasher: Hasher;
  #head = newChain();

  constructor(hasher: Hasher) {
    this.#hasher = hasher;
  }

  async append(bodies: Body[]): Promise<void> {
    const heading =
      this.#head.seq === 0 ? [formatHousekeeping({ event: "trail_opened", keyed: this.#hasher.keyed })] : [];
    const { bytes, head } = extendChain(this.#head, heading.concat(bodies), this.#hasher);
    let written = 0;
    try {
      while ((written += this.#writeSome(bytes, written)) < bytes.length) {
        await delay(FULL_PIPE_RETRY_MS, undefined, { signal: this.#closing.signal });
      }
      this.#head = head;
    } catch (error) {
      // Output cannot be taken back, so a chain ends where it was torn.
      if (written > 0) this.#head = newChain();
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
  }

  #writeSome(bytes: Buffer, from: number): number {
    try {
      return writeSync(this.#descriptor, bytes, from);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EAGAIN") return 0;
      throw error;
    }
  }
}
