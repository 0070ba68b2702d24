import type { AcceptedCall } from "../decide/index.js";
import type { Draft } from "../decide/trail.js";
import { VALUE_MASK } from "../policy/args/masks.js";
import { pauseEvery } from "../protocol/pause.js";
import { RecordFiles, type RecordFilesOptions } from "./files.js";
import type { RequestRecord } from "./format.js";
import { jsonOf, Lines } from "./lines.js";
import { isSecretKey, maskRecord, stringsIn } from "./masking.js";
import { take } from "./take.js";

/** In characters. A larger request would take too long to copy, so its record holds only that it was made. */
const LARGEST_REQUEST = 256 * 1024;
const MAX_QUEUED = 16 * 1024 * 1024;
const WRITE_EVERY_MS = 25;
const SLICE_MS = 1;
/** Clean lines become bytes after this many characters, before the collector has to move their many pieces. */
const CLEAN_RUN = 16 * 1024;

/** A record that has yet to be searched for secrets. */
interface Suspect {
  readonly line: Buffer;
  readonly unsearched: readonly string[];
  /** Undefined if none is known, and nothing is masked so far. */
  readonly secrets: readonly string[] | undefined;
  readonly passed: string | undefined;
}

/** Keeps requests for a replay. A decision pays only for a copy: the search for secrets and the write come later. */
export class Recorder {
  readonly tally = { written: 0, dropped: 0 };
  readonly #files: RecordFiles;
  readonly #lines = new Lines();
  #queue: (Buffer | Suspect)[] = [];
  /** The end of the queue. */
  #clean = "";
  #batch = { records: 0, size: 0 };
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
    const { text, unsearched } = this.#lines.of(record);
    const known = isTooLarge || secrets.length > 0 ? stringsIn(secrets) : undefined;
    if (known === undefined && unsearched.length === 0) {
      this.#clean += text;
      if (this.#clean.length >= CLEAN_RUN) this.#endCleanRun();
    } else {
      this.#endCleanRun();
      this.#queue.push({ line: Buffer.from(text), unsearched, secrets: known, passed });
    }
    this.#batch.records++;
    this.#batch.size += text.length;
    this.#queuedSize += text.length;
  }

  #endCleanRun(): void {
    if (this.#clean !== "") this.#queue.push(Buffer.from(this.#clean));
    this.#clean = "";
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#writing = this.#writing.then(async () => {
      this.#endCleanRun();
      const { records, size } = this.#batch;
      const queue = this.#queue;
      this.#batch = { records: 0, size: 0 };
      this.#queue = [];
      this.#timer = undefined;
      if (records === 0) return;
      const isWritten = await this.#write(queue).catch(() => false);
      this.tally[isWritten ? "written" : "dropped"] += records;
      this.#queuedSize -= size;
    });
  }

  async #write(queue: readonly (Buffer | Suspect)[]): Promise<boolean> {
    const found = await this.#lines.search(
      queue.flatMap((item) => (Buffer.isBuffer(item) ? [] : item.unsearched)),
    );
    const pause = pauseEvery(SLICE_MS);
    const lines: Buffer[] = [];
    for (const item of queue) {
      lines.push(Buffer.isBuffer(item) ? item : masked(item, found));
      await pause();
    }
    return this.#files.append(lines);
  }
}

function masked({ line, unsearched, secrets, passed }: Suspect, found: ReadonlySet<string>): Buffer {
  if (secrets === undefined && !unsearched.some((text) => found.has(text) || isSecretKey(text))) return line;
  const record = JSON.parse(line.toString()) as RequestRecord;
  if (maskRecord(record, found, secrets ?? [])) record.masked = { passed };
  return Buffer.from(`${jsonOf(record)}\n`);
}
