import { type Body, formatBody, formatHousekeeping } from "./chain.js";
import { causeOf, type Sink } from "./sinks.js";

const MAX_BACKLOG_CHARACTERS = 16 * 1024 * 1024;
const TICK_MS = 250;
// Counted in ticks, not by the clock, so that a blocked event loop is not taken for a stalled disk.
const STALLED_AFTER_TICKS = 8;

/** The events that share one write, and one promise. */
class Batch {
  readonly bodies: Body[] = [];
  characters = 0;
  ticksInFlight = 0;
  resolve!: () => void;
  reject!: (error: Error) => void;
  readonly written = handled(
    new Promise<void>((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    }),
  );
}

interface Outage {
  readonly cause: string;
  refused: number;
}

/** Gathers events into one write at a time, and knows whether writing works. */
export class Writer {
  readonly #sink: Sink;
  readonly #onFailure: (cause: string) => void;
  readonly #ticker = setInterval(() => this.#tick(), TICK_MS).unref();
  #waiting: Batch | undefined;
  #inFlight: Batch | undefined;
  #outage: Outage | undefined;
  #closed: Promise<void> | undefined;

  constructor(sink: Sink, onFailure: (cause: string) => void) {
    this.#sink = sink;
    this.#onFailure = onFailure;
  }

  get healthy(): boolean {
    return this.#outage === undefined && this.#closed === undefined;
  }

  write(event: object): Promise<void> {
    if (this.#closed) return refusal("it is closed");
    try {
      return this.#enqueue(formatBody(event));
    } catch {
      // The error's text could quote the event.
      return refusal("the event cannot be serialised");
    }
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#seal());
  }

  async #seal(): Promise<void> {
    await (this.#waiting ?? this.#inFlight)?.written.catch(() => {});
    const sealed = await this.#enqueue(formatHousekeeping({ event: "trail_sealed" })).then(
      () => true,
      () => false,
    );
    clearInterval(this.#ticker);
    const released = this.#sink.close(sealed);
    if (!this.#stalled) await released;
  }

  get #stalled(): boolean {
    return this.#inFlight !== undefined && this.#inFlight.ticksInFlight >= STALLED_AFTER_TICKS;
  }

  #enqueue(body: Body): Promise<void> {
    if (this.#outage && this.#stalled) {
      this.#outage.refused++;
      return refusal("a write has stalled");
    }
    if ((this.#waiting?.characters ?? 0) + body.length > MAX_BACKLOG_CHARACTERS) {
      return refusal("too much is waiting to be written");
    }
    const batch = this.#waiting ?? this.#beginBatch();
    batch.bodies.push(body);
    batch.characters += body.length;
    return batch.written;
  }

  #beginBatch(): Batch {
    if (!this.#inFlight) setImmediate(() => void this.#drain());
    return (this.#waiting = new Batch());
  }

  async #drain(): Promise<void> {
    for (let batch; (batch = this.#waiting);) {
      this.#waiting = undefined;
      this.#inFlight = batch;
      const outage = this.#outage;
      try {
        const notice = outage && formatHousekeeping({ event: "trail_recovered", ...outage });
        await this.#sink.append(notice ? [notice, ...batch.bodies] : batch.bodies);
        // A write that stalled has been refused already. The next one tells of that.
        if (!this.#stalled) this.#outage = undefined;
        batch.resolve();
      } catch (error) {
        if (!this.#stalled) this.#refuse(batch, causeOf(error));
      }
    }
    this.#inFlight = undefined;
  }

  #tick(): void {
    if (!this.#inFlight) {
      // An unready service gets no traffic, so an empty batch has to find out when writing works again.
      if (this.#outage && !this.#waiting && !this.#closed) this.#beginBatch();
    } else if (++this.#inFlight.ticksInFlight === STALLED_AFTER_TICKS) {
      const batches = [this.#inFlight, this.#waiting];
      this.#waiting = undefined;
      for (const batch of batches) if (batch) this.#refuse(batch, "a write has stalled");
    }
  }

  #refuse(batch: Batch, cause: string): void {
    const isNew = this.#outage === undefined;
    this.#outage ??= { cause, refused: 0 };
    this.#outage.refused += batch.bodies.length;
    batch.reject(failure(cause));
    if (isNew) this.#onFailure(cause);
  }
}

function failure(cause: string): Error {
  return new Error(`The audit trail cannot be written: ${cause}.`);
}

function refusal(cause: string): Promise<void> {
  return handled(Promise.reject(failure(cause)));
}

/** A caller that does not wait for its line must not bring the process down. */
function handled(promise: Promise<void>): Promise<void> {
  promise.catch(() => {});
  return promise;
}
