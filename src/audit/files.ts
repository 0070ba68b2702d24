import { statSync } from "node:fs";
import { type FileHandle, open, readdir, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";

/** A file is `open` while it is written, then `full` if its chain goes on, or `sealed` if it ends there. */
export type Stage = "open" | "full" | "sealed";

/** One file of a chain. The stage is in the name, where cutting lines off the file cannot change it. */
export interface FileName {
  /** When the chain began, written so that names sort by age. */
  readonly started: string;
  readonly chain: string;
  readonly part: number;
  readonly stage: Stage;
}

const PATTERN = /^(\d{8}T\d{9}Z)-([\da-f]{12})-(\d{6,})\.(open|full|sealed)\.jsonl$/;

export function firstFileName(chain: string, now: Date): FileName {
  return { started: now.toISOString().replace(/[-:.]/g, ""), chain, part: 1, stage: "open" };
}

export function formatFileName({ started, chain, part, stage }: FileName): string {
  return `${started}-${chain}-${String(part).padStart(6, "0")}.${stage}.jsonl`;
}

export function parseFileName(name: string): FileName | undefined {
  const [, started, chain, part, stage] = PATTERN.exec(name) ?? [];
  if (started === undefined || chain === undefined) return undefined;
  return { started, chain, part: Number(part), stage: stage as Stage };
}

/** The trail's files in a folder: the oldest chain first, and each chain's files in order. */
export async function listFiles(folder: string): Promise<FileName[]> {
  const names = await readdir(folder);
  return names.sort().flatMap((name) => parseFileName(name) ?? []);
}

/**
 * A file that only this process appends to, and that holds whole writes only.
 * Rotating streams will not do: they acknowledge a short write, and a write to a deleted file.
 */
export class TrailFile {
  readonly name: FileName;
  readonly #folder: string;
  readonly #path: string;
  readonly #handle: FileHandle;
  readonly #inode: number;
  #size = 0;
  #usable = true;

  static async create(folder: string, name: FileName): Promise<TrailFile> {
    const handle = await open(join(folder, formatFileName(name)), "ax", 0o640);
    return new TrailFile(folder, name, handle, (await handle.stat()).ino);
  }

  private constructor(folder: string, name: FileName, handle: FileHandle, inode: number) {
    this.name = name;
    this.#folder = folder;
    this.#path = join(folder, formatFileName(name));
    this.#handle = handle;
    this.#inode = inode;
  }

  get size(): number {
    return this.#size;
  }

  /** False once the file may hold anything but the writes that succeeded. */
  get usable(): boolean {
    return this.#usable;
  }

  async append(bytes: Buffer): Promise<void> {
    let written = 0;
    this.#usable = false;
    try {
      // A disk that fills up takes part of a write without an error.
      while (written < bytes.length) written += (await this.#handle.write(bytes, written)).bytesWritten;
      this.#confirm(this.#size + written);
    } catch (error) {
      this.#confirm(this.#size + written);
      if (written > 0) await this.#handle.truncate(this.#size);
      this.#usable = true;
      throw error;
    }
    this.#size += written;
    this.#usable = true;
  }

  /** Gives the file its final name, which tells a reader that nothing may be missing from its end. */
  async finish(stage: Stage): Promise<void> {
    await this.#handle.datasync().finally(() => this.#handle.close());
    await rename(this.#path, join(this.#folder, formatFileName({ ...this.name, stage })));
  }

  abandon(): Promise<void> {
    return this.#handle.close();
  }

  /** Writing to a deleted file succeeds, so look at what the path leads to. */
  #confirm(size: number): void {
    const found = statSync(this.#path, { throwIfNoEntry: false });
    if (found?.ino !== this.#inode || found.size !== size) {
      throw new Error(`${this.#path} was deleted, moved or changed by another program`);
    }
  }
}

/** Deletes all but the newest `keep` finished files. An open file may be a replica's, so it always stays. */
export async function prune(folder: string, keep: number): Promise<void> {
  const finished = (await listFiles(folder)).filter((name) => name.stage !== "open");
  const files = await Promise.all(
    finished.map(async (name) => {
      const path = join(folder, formatFileName(name));
      // Another replica may be pruning too.
      const found = await stat(path).catch(() => undefined);
      return found ? [{ path, changedAt: found.mtimeMs }] : [];
    }),
  );
  const oldestFirst = files.flat().sort((a, b) => a.changedAt - b.changedAt);
  for (const { path } of oldestFirst.slice(0, -keep)) await rm(path, { force: true });
}

/** The chain that a new one names in its heading, so that deleting a whole chain leaves a trace. */
export async function newestChain(folder: string): Promise<string | undefined> {
  const files = await listFiles(folder);
  return files.findLast(
    (name) => statSync(join(folder, formatFileName(name)), { throwIfNoEntry: false })?.size,
  )?.chain;
}
