import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Journal } from "../audit/journal.js";
import { within } from "../protocol/deadline.js";
import { MINUTE } from "../protocol/duration.js";
import { type Attempt, type Receipts, StoreError } from "../state/index.js";

const MAX_WAITING = 10_000;
const TRY_MS = 1000;
const PAUSE_MS = 250;
const GIVE_UP_MS = 5 * MINUTE;

/**
 * Gives back what a commit took, or may have taken, for an allow that was never sent.
 * One that is lost leaves a use spent, a key taken, or a session as if the action had run.
 */
export class Releases {
  private readonly receipts: Receipts;
  private readonly journal: Journal;
  private readonly waiting = new Set<Promise<void>>();
  /** Those of one session go one by one, since each rewrites it. */
  private readonly lastInSession = new Map<string, Promise<void>>();
  private closing = false;

  constructor(receipts: Receipts, journal: Journal) {
    this.receipts = receipts;
    this.journal = journal;
  }

  /** Never rejects. Keeps trying while the store is away. */
  release(attempt: Attempt, session: string | undefined): Promise<void> {
    if (this.waiting.size >= MAX_WAITING) return Promise.resolve();
    const giveUpAt = performance.now() + GIVE_UP_MS;
    const before = session === undefined ? undefined : this.lastInSession.get(session);
    const work: Promise<void> = Promise.resolve(before)
      .then(() => this.keepTrying(attempt, giveUpAt))
      .finally(() => {
        this.waiting.delete(work);
        if (session !== undefined && this.lastInSession.get(session) === work)
          this.lastInSession.delete(session);
      });
    this.waiting.add(work);
    if (session !== undefined) this.lastInSession.set(session, work);
    return work;
  }

  isUnderWayIn(session: string | undefined): boolean {
    return session !== undefined && this.lastInSession.has(session);
  }

  /** Rejects unless all that this replica has to give back in a session is back by the deadline. */
  async finishedIn(session: string, deadline: number): Promise<void> {
    const last = this.lastInSession.get(session);
    if (last && (await within(last, deadline)) === "late")
      throw new StoreError("An allow that was never sent is still being taken out of the session.");
  }

  /** Gives each that is waiting one last try. */
  async close(): Promise<void> {
    this.closing = true;
    await Promise.all(this.waiting);
  }

  private async keepTrying(attempt: Attempt, giveUpAt: number): Promise<void> {
    const { caller: by, requestId, decision } = attempt;
    while (performance.now() < giveUpAt) {
      const last = this.closing;
      try {
        const { changed, run } = await this.receipts.release(attempt, performance.now() + TRY_MS);
        const released = { event: "run", change: "released", status: "not_started" } as const;
        if (changed) this.journal.note({ ...released, id: randomUUID(), by, decision, requestId, run });
        return;
      } catch (error) {
        if (last || !(error instanceof StoreError)) return;
      }
      await sleep(PAUSE_MS);
    }
  }
}
