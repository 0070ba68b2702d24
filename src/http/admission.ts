import { setImmediate } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";
import { pausedWork } from "../protocol/pause.js";

/** A body past this size can take many milliseconds to judge. */
export const LARGE_BYTES = 32 * 1024;

/** What a call counts for besides its body. */
const CALL_BYTES = 2 * 1024;

/** Parsed JSON can take twenty times the room of its text. */
const HEAP_PER_BYTE = 24;
const MAX_HELD_BYTES = 128 * 2 ** 20;

/** How long calls are started for, before sockets and timers get their turn. */
const SLICE_MS = { least: 4, most: 20 };

const ACCEPTING_MS = 40;

/** A flood is taken to last until this long after its latest refusal. */
const FLOOD_MS = 1000;

/** The share of its timeout that a call may wait. In a flood waiting longer would serve no more of them. */
const PATIENCE = { atStart: 3 / 4, onArrival: 1 / 2, inFlood: 1 / 10, leastMs: 25 };

/** Large bodies are judged in slices. With more of them at once, all would end late. */
const MAX_PAUSED = 2;

interface Waiter {
  readonly since: number;
  readonly timeoutMs: number;
  readonly start: (inTime: boolean) => void;
  next: Waiter | undefined;
}

/** Calls that wait for the core, oldest first. */
class Queue {
  first: Waiter | undefined;
  last: Waiter | undefined;
  /** The time that its calls have had. The queue that has had the least goes next. */
  usedMs = 0;
  floodEndsAt = 0;

  constructor(readonly large: boolean) {}
}

/** One team's part of the server. Its large calls queue apart, so that they hold up no small one. */
export class Share {
  readonly small = new Queue(false);
  readonly large = new Queue(true);
  heldBytes = 0;
  inFlight = 0;
}

/**
 * Decides which calls get the core and the heap. Calls are read as they come and then queue here, because in
 * the kernel's buffers no one can see how long they have waited. What cannot be answered in time is refused.
 */
export class Admission {
  inFlight = 0;
  heldBytes = 0;
  readonly maxBytes = Math.min(MAX_HELD_BYTES, getHeapStatistics().heap_size_limit / HEAP_PER_BYTE);
  readonly maxInFlight: number;
  private readonly waiting = new Set<Queue>();
  private usedMs = 0;
  private lastTurnMs = 0;
  private arrived = false;
  private connected = false;
  private running = false;

  constructor(maxInFlight = Infinity) {
    this.maxInFlight = Math.min(maxInFlight, Math.floor(this.maxBytes / CALL_BYTES));
  }

  /** How long the oldest call has waited. */
  get waitMs(): number {
    const now = performance.now();
    return Math.max(0, ...[...this.waiting].map(({ first }) => now - (first?.since ?? now)));
  }

  /** To be called for each new connection. */
  accepted(): void {
    this.connected = true;
  }

  /** Whether to read the body of a call that has just arrived. */
  welcomes(share: Share, bytes: number, timeoutMs: number, now: number): boolean {
    this.wake();
    const queue = bytes > LARGE_BYTES ? share.large : share.small;
    const waitMs = now - (queue.first?.since ?? now);
    const tooLong =
      now < queue.floodEndsAt
        ? // A call may have lain unread for the whole of the last turn.
          Math.max(waitMs, this.lastTurnMs) > patience(timeoutMs, PATIENCE.inFlood)
        : waitMs > patience(timeoutMs, PATIENCE.onArrival);
    if (tooLong) queue.floodEndsAt = now + FLOOD_MS;
    return !tooLong && this.hasPlace(share) && this.hasRoom(share, bytes + CALL_BYTES);
  }

  /**
   * Counts `bytes` more of a body as held, if there is room. A team may hold only a multiple of what is then
   * left, so there is always some for another team, and for small calls after large ones.
   */
  hold(share: Share, bytes: number, large = bytes > LARGE_BYTES): boolean {
    if (!this.hasRoom(share, bytes, large)) return false;
    share.heldBytes += bytes;
    this.heldBytes += bytes;
    return true;
  }

  release(share: Share, bytes: number): void {
    share.heldBytes -= bytes;
    this.heldBytes -= bytes;
  }

  /** Does `work` in its turn. False if there was no room for it, or its turn came too late. */
  async admit(share: Share, bytes: number, timeoutMs: number, work: () => unknown): Promise<boolean> {
    if (!this.hasPlace(share) || !this.hold(share, bytes + CALL_BYTES)) return false;
    this.inFlight++;
    share.inFlight++;
    try {
      const inTime = await this.turnIn(bytes > LARGE_BYTES ? share.large : share.small, timeoutMs);
      if (inTime) await work();
      return inTime;
    } finally {
      this.inFlight--;
      share.inFlight--;
      this.release(share, bytes + CALL_BYTES);
    }
  }

  /** The ceiling holds for each team, so that one which has reached it shuts out no other. */
  private hasPlace(share: Share): boolean {
    return share.inFlight < this.maxInFlight;
  }

  private hasRoom(share: Share, bytes: number, large = bytes > LARGE_BYTES): boolean {
    return share.heldBytes + bytes <= (large ? 2 : 8) * (this.maxBytes - this.heldBytes - bytes);
  }

  private turnIn(queue: Queue, timeoutMs: number): Promise<boolean> {
    return new Promise((start) => {
      const waiter = { since: performance.now(), timeoutMs, start, next: undefined };
      if (queue.last) {
        queue.last.next = waiter;
      } else {
        queue.first = waiter;
        // Time that a team has not used is not saved up.
        queue.usedMs = Math.max(queue.usedMs, this.usedMs);
        this.waiting.add(queue);
      }
      queue.last = waiter;
      this.wake();
    });
  }

  private wake(): void {
    this.arrived = true;
    if (!this.running) void this.run();
  }

  private async run(): Promise<void> {
    this.running = true;
    for (let turnBegan = performance.now(); this.arrived || this.waiting.size > 0;) {
      this.arrived = false;
      const pausedAt = performance.now();
      // Node accepts one connection a turn. With only long turns, a health check would wait behind a flood's for minutes.
      do {
        this.connected = false;
        await setImmediate();
      } while (this.connected && performance.now() < pausedAt + ACCEPTING_MS);
      let now = performance.now();
      [this.lastTurnMs, turnBegan] = [now - turnBegan, now];
      // Deciding gets as much time as reading and refusing have just had.
      const sliceEnds = now + Math.min(Math.max(now - pausedAt, SLICE_MS.least), SLICE_MS.most);
      for (let queue; now < sliceEnds && (queue = this.leastServed());) {
        this.startFirst(queue, now);
        // A tick comes after all promise callbacks, so by then the call has gone as far as it can without waiting.
        await new Promise((resolve) => process.nextTick(resolve));
        const startedAt = now;
        now = performance.now();
        this.usedMs = queue.usedMs;
        queue.usedMs += now - startedAt;
      }
    }
    this.lastTurnMs = 0;
    this.running = false;
  }

  private leastServed(): Queue | undefined {
    let least: Queue | undefined;
    for (const queue of this.waiting) {
      if (queue.large && pausedWork() >= MAX_PAUSED) continue;
      if (least === undefined || queue.usedMs < least.usedMs) least = queue;
    }
    return least;
  }

  private startFirst(queue: Queue, now: number): void {
    const { since, timeoutMs, start, next } = queue.first as Waiter;
    queue.first = next;
    if (next === undefined) {
      queue.last = undefined;
      this.waiting.delete(queue);
    }
    const inTime = now - since <= patience(timeoutMs, PATIENCE.atStart);
    if (!inTime) queue.floodEndsAt = now + FLOOD_MS;
    start(inTime);
  }
}

function patience(timeoutMs: number, share: number): number {
  return Math.max(timeoutMs * share, PATIENCE.leastMs);
}
