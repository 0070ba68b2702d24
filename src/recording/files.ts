import { randomBytes } from "node:crypto";
import { access, appendFile, constants, mkdir, readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { DAY, MINUTE, SECOND } from "../protocol/duration.js";
import { printable } from "../protocol/printable.js";

export const DEFAULT_BOUNDS = { maxMb: 1024, keepMs: 7 * DAY };

/** A file is deleted whole, so each holds at most this share of either bound. */
const SHARE = 1 / 16;
const NAME = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)(\d{3})Z-[\da-f]{12}\.records\.jsonl$/;

export interface RecordFilesOptions {
  readonly folder: string;
  readonly maxMb?: number | undefined;
  readonly keepMs?: number | undefined;
  /** Hears of the first failure after a write that succeeded. */
  readonly onFailure: (cause: string) => void;
}

/** A folder of records, bounded in size and age. Replicas may share it, as each appends only to its own files. */
export class RecordFiles {
  readonly #folder: string;
  readonly #maxBytes: number;
  readonly #keepMs: number;
  readonly #onFailure: RecordFilesOptions["onFailure"];
  readonly #timer: NodeJS.Timeout;
  #pruning = Promise.resolve();
  #current: { readonly path: string; readonly startedAt: number; size: number } | undefined;
  #isFailing = false;

  static async open(options: RecordFilesOptions): Promise<RecordFiles> {
    const { folder, maxMb = DEFAULT_BOUNDS.maxMb, keepMs = DEFAULT_BOUNDS.keepMs } = options;
    if (!(maxMb > 0 && keepMs >= SECOND))
      throw new Error("Records need some room, and must be kept for 1s or more.");
    try {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await access(folder, constants.W_OK);
    } catch (error) {
      throw new Error(`Records cannot be written to ${printable(folder)}: ${(error as Error).message}`, {
        cause: error,
      });
    }
    const files = new RecordFiles(options, maxMb * 2 ** 20, keepMs);
    await files.#prune();
    return files;
  }

  private constructor({ folder, onFailure }: RecordFilesOptions, maxBytes: number, keepMs: number) {
    this.#folder = folder;
    this.#maxBytes = maxBytes;
    this.#keepMs = keepMs;
    this.#onFailure = onFailure;
    this.#timer = setInterval(() => void this.#prune(), Math.min(keepMs * SHARE, MINUTE)).unref();
  }

  /** Whether the lines were written. Calls must not overlap. */
  async append(lines: Buffer): Promise<boolean> {
    const now = Date.now();
    let file = this.#current;
    if (!file || file.size >= this.#maxBytes * SHARE || now - file.startedAt >= this.#keepMs * SHARE) {
      const name = `${new Date(now).toISOString().replace(/[-:.]/g, "")}-${randomBytes(6).toString("hex")}`;
      file = this.#current = { path: join(this.#folder, `${name}.records.jsonl`), startedAt: now, size: 0 };
    }
    try {
      if (this.#isFailing) await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      // A write that failed may have left half a line, which must not spoil the next.
      const bytes = this.#isFailing ? Buffer.concat([Buffer.from("\n"), lines]) : lines;
      await appendFile(file.path, bytes, { mode: 0o600 });
      file.size += bytes.length;
      this.#isFailing = false;
    } catch (error) {
      this.#fail(error);
      return false;
    }
    if (file.size >= this.#maxBytes * SHARE) await this.#prune();
    return true;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#pruning;
  }

  #prune(): Promise<void> {
    this.#pruning = this.#pruning.then(() => this.#deleteOldest()).catch((error) => this.#fail(error));
    return this.#pruning;
  }

  /** Leaves room for the next file. */
  async #deleteOldest(): Promise<void> {
    let room = this.#maxBytes * (1 - SHARE);
    const newestFirst = (await readdir(this.#folder))
      .filter((name) => NAME.test(name))
      .sort()
      .reverse();
    for (const name of newestFirst) {
      const path = join(this.#folder, name);
      // Another replica may be deleting too.
      room -= (await stat(path).catch(() => undefined))?.size ?? 0;
      const age = Date.now() - Date.parse(name.replace(NAME, "$1-$2-$3T$4:$5:$6.$7Z"));
      if (room < 0 || age >= this.#keepMs) await rm(path, { force: true });
    }
  }

  #fail(error: unknown): void {
    if (!this.#isFailing) this.#onFailure((error as Error).message);
    this.#isFailing = true;
  }
}
