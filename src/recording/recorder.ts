import type { AcceptedCall } from "../decide/index.js";
import type { Draft } from "../decide/trail.js";
import { VALUE_MASK } from "../policy/args/masks.js";
import { pauseEvery } from "../protocol/pause.js";
import { escapeHidden } from "../protocol/printable.js";
import { RecordFiles, type RecordFilesOptions } from "./files.js";
import type { RequestRecord } from "./format.js";
import { maskRecord, SecretFinder, stringsIn } from "./masking.js";
import { take } from "./take.js";

/** In characters. A larger request would take too long to copy, so its record holds only that it was made. */
const LARGEST_REQUEST = 256 * 1024;
const MAX_QUEUED = 16 * 1024 * 1024;
const WRITE_EVERY_MS = 25;
const SLICE_MS = 1;

/** A record that has yet to be searched for secrets. */
interface Queued {
  readonly line: string;
  readonly unsearched: readonly string[];
  /** Undefined if none is known, and nothing is masked so far. */
  readonly secrets: readonly string[] | undefined;
  readonly passed: string | undefined;
}

/** Keeps requests for a replay. A decision pays only for a copy: the search for secrets and the write come later. */
export class Recorder {
  readonly tally = { written: 0, dropped: 0 };
  readonly #files: RecordFiles;
  readonly #finder = new SecretFinder();
  #queue: Queued[] = [];
  /** Counts what is being written too, so that a stalled disk fills no memory. */
  #queuedSize = 0;
  #writing = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;

  /** Rejects if the folder cannot be written to. */
  static async open(options: RecordFilesOptions): Promise<Recorder> {
    return new Recorder(await RecordFiles.open(options));
  }

  private constructor(files: RecordFiles) {
    this.#files = files;
  }

  offer(team: string, call: AcceptedCall, drafts: readonly Draft[]): void {
    for (const draft of drafts) {
      try {
        if (this.#queuedSize < MAX_QUEUED) this.#enqueue(team, call, draft, call.bytes / drafts.length);
        else this.tally.dropped++;
      } catch {
        this.tally.dropped++;
      }
    }
    this.#timer ??= setTimeout(() => this.#flush(), WRITE_EVERY_MS);
  }

  async close(): Promise<void> {
    this.#flush();
    await this.#writing;
    await this.#files.close();
  }

  #enqueue(team: string, call: AcceptedCall, draft: Draft, size: number): void {
    const taken = take(team, call, draft);
    if (taken === undefined) return;
    const { record, secrets, passed } = taken;
    const isTooLarge = size > LARGEST_REQUEST;
    if (isTooLarge) record.request = VALUE_MASK;
    const line = JSON.stringify(record);
    this.#queue.push({
      line,
      unsearched: this.#finder.unsearchedIn(record),
      secrets: isTooLarge || secrets.length > 0 ? stringsIn(secrets) : undefined,
      passed,
    });
    this.#queuedSize += line.length;
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#writing = this.#writing.then(async () => {
      const batch = this.#queue;
      this.#queue = [];
      this.#timer = undefined;
      if (batch.length === 0) return;
      const isWritten = await this.#write(batch).catch(() => false);
      this.tally[isWritten ? "written" : "dropped"] += batch.length;
      for (const { line } of batch) this.#queuedSize -= line.length;
    });
  }

  async #write(batch: readonly Queued[]): Promise<boolean> {
    const { secret, keys } = await this.#finder.search(batch.flatMap(({ unsearched }) => unsearched));
    const isSuspect = (text: string): boolean => secret.has(text) || keys.has(text);
    const pause = pauseEvery(SLICE_MS);
    const lines: string[] = [];
    for (const { line, unsearched, secrets, passed } of batch) {
      if (secrets === undefined && !unsearched.some(isSuspect)) {
        lines.push(line);
        continue;
      }
      const record = JSON.parse(line) as RequestRecord;
      if (maskRecord(record, secret, secrets ?? [])) record.masked = { passed };
      lines.push(JSON.stringify(record));
      await pause();
    }
    return this.#files.append(`${lines.map(escapeHidden).join("\n")}\n`);
  }
}
