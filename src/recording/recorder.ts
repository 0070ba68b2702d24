import type { AcceptedCall } from "../decide/index.js";
import type { Draft } from "../decide/trail.js";
import { VALUE_MASK } from "../policy/args/masks.js";
import { pauseEvery } from "../protocol/pause.js";
import { RecordFiles, type RecordFilesOptions } from "./files.js";
import type { RequestRecord } from "./format.js";
import { jsonOf, Lines } from "./lines.js";
import { isSecretKey, maskRecord, stringsIn } from "./masking.js";
import { take, type Taken } from "./take.js";

/** In characters. A larger request would take too long to copy, so its record holds only that it was made. */
const LARGEST_REQUEST = 256 * 1024;
const QUEUE_BYTES = 8 * 1024 * 1024;
const MOST_BYTES_A_CHARACTER = 3;
/** Requests that are taken in a run cost less than each would between two decisions. */
const TAKE_EVERY_MS = 5;
const WRITE_EVERY_MS = 100;
const SLICE_MS = 1;

/** A line that has yet to be searched for secrets, and where it lies in its queue. */
interface Suspect {
  readonly start: number;
  readonly end: number;
  readonly unsearched: readonly string[];
  /** Undefined if none is known, and nothing is masked so far. */
  readonly secrets: readonly string[] | undefined;
  readonly passed: string | undefined;
}

/** Lines that wait to be written. Its bytes are used again, as new ones would keep the garbage collector busy. */
class Queue {
  readonly bytes = Buffer.allocUnsafe(QUEUE_BYTES);
  size = 0;
  records = 0;
  suspects: Suspect[] = [];

  clear(): void {
    this.size = this.records = 0;
    this.suspects = [];
  }
}

/** Keeps requests for a replay. A decision waits at most for a copy: the search for secrets and the write come later. */
export class Recorder {
  readonly tally = { written: 0, dropped: 0 };
  readonly #files: RecordFiles;
  readonly #lines = new Lines();
  readonly #offered: { team: string; call: AcceptedCall; drafts: readonly Draft[] }[] = [];
  /** One fills while the other is written, so a stalled disk takes no more memory. */
  #queues: [filling: Queue, other: Queue] = [new Queue(), new Queue()];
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
    const waiting = this.#offered.push({ team, call, drafts });
    if (!call.ownsBody || call.bytes > LARGEST_REQUEST) this.#takeOffered();
    else if (waiting === 1) setTimeout(() => this.#takeOffered(), TAKE_EVERY_MS);
  }

  async close(): Promise<void> {
    this.#takeOffered();
    this.#flush();
    await this.#writing;
    await this.#files.close();
  }

  #takeOffered(): void {
    for (const { team, call, drafts } of this.#offered.splice(0)) {
      for (const draft of drafts) {
        try {
          const taken = take(team, call, draft);
          if (taken && !this.#enqueue(taken, call.bytes / drafts.length)) this.tally.dropped++;
        } catch {
          this.tally.dropped++;
        }
      }
      this.#timer ??= setTimeout(() => this.#flush(), WRITE_EVERY_MS);
    }
  }

  /** Whether there was room. */
  #enqueue({ record, secrets, passed }: Taken, size: number): boolean {
    const [queue] = this.#queues;
    const isTooLarge = size > LARGEST_REQUEST;
    if (isTooLarge) record.request = VALUE_MASK;
    const { text, unsearched } = this.#lines.of(record);
    const start = queue.size;
    if (start + text.length * MOST_BYTES_A_CHARACTER > QUEUE_BYTES) return false;
    const known = isTooLarge || secrets.length > 0 ? stringsIn(secrets) : undefined;
    const end = start + queue.bytes.write(text, start);
    if (known || unsearched.length > 0)
      queue.suspects.push({ start, end, unsearched, secrets: known, passed });
    queue.size = end;
    queue.records++;
    return true;
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#writing = this.#writing.then(async () => {
      const [queue, empty] = this.#queues;
      this.#timer = undefined;
      if (queue.records === 0) return;
      this.#queues = [empty, queue];
      const isWritten = await this.#write(queue).catch(() => false);
      this.tally[isWritten ? "written" : "dropped"] += queue.records;
      queue.clear();
    });
  }

  async #write({ bytes, size, suspects }: Queue): Promise<boolean> {
    const found = await this.#lines.search(suspects.flatMap(({ unsearched }) => unsearched));
    const pause = pauseEvery(SLICE_MS);
    const pieces: Buffer[] = [];
    let done = 0;
    for (const { start, end, unsearched, secrets, passed } of suspects) {
      if (secrets === undefined && !unsearched.some((text) => found.has(text) || isSecretKey(text))) continue;
      const record = JSON.parse(bytes.toString("utf8", start, end)) as RequestRecord;
      if (maskRecord(record, found, secrets ?? [])) record.masked = { passed };
      pieces.push(bytes.subarray(done, start), Buffer.from(`${jsonOf(record)}\n`));
      done = end;
      await pause();
    }
    const rest = bytes.subarray(done, size);
    return this.#files.append(pieces.length === 0 ? rest : Buffer.concat([...pieces, rest]));
  }
}
