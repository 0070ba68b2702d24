import { randomUUID } from "node:crypto";
import type { StoreEvent } from "../audit/events.js";
import type { Journal } from "../audit/journal.js";
import type { Principal } from "../identity/index.js";
import { MINUTE } from "../protocol/duration.js";
import type {
  ResumedStore,
  SessionRecovery,
  StoreHold,
  StoreResumption,
  StoreState,
} from "../protocol/store.js";
import { timestamp } from "../protocol/timestamp.js";
import { Holds, recoverSessions, type Store, unknownSessions } from "../state/index.js";
import { operationDeadline, recordAfter, recordFirst } from "./record.js";

const DEFAULT_HOLD_MS = 5 * MINUTE;

/** What admins do before and after a restart of Redis. */
export class Restarts {
  private readonly store: Store;
  private readonly holds: Holds;
  private readonly journal: Journal;

  constructor(store: Store, journal: Journal) {
    this.store = store;
    this.holds = new Holds(store);
    this.journal = journal;
  }

  async state(): Promise<StoreState> {
    const deadline = operationDeadline();
    const { stamp, hold } = await this.holds.read(deadline);
    return {
      stamp,
      hold: hold && { by: hold.by, endsAt: timestamp(hold.until) },
      unknownSessions: await unknownSessions(this.store, deadline),
    };
  }

  async hold(
    { id: by }: Principal,
    { reason, durationMs = DEFAULT_HOLD_MS }: StoreHold,
  ): Promise<StoreState> {
    const { kept } = await recordFirst(this.journal, (record, deadline) =>
      this.holds.begin(by, durationMs, deadline, () => record(eventOf("held", { by, reason }))),
    );
    void kept.then((isKept) => recordAfter(this.journal, eventOf(isKept ? "stamp_kept" : "stamp_lost")));
    return this.state();
  }

  async resume({ id: by }: Principal, { force = false }: StoreResumption): Promise<ResumedStore> {
    const kept = await recordFirst(this.journal, (record, deadline) =>
      this.holds.resume(force, deadline, () => record(eventOf("resumed", { by }))),
    );
    return { ...(await this.state()), kept };
  }

  async recover({ id: by }: Principal, { stamp, reason }: SessionRecovery): Promise<StoreState> {
    await recordFirst(this.journal, (record, deadline) =>
      recoverSessions(this.store, stamp, deadline, () => record(eventOf("recovered", { by, reason, stamp }))),
    );
    return this.state();
  }
}

function eventOf(
  change: StoreEvent["change"],
  fields?: Pick<StoreEvent, "by" | "reason" | "stamp">,
): StoreEvent {
  return { event: "store", id: randomUUID(), change, ...fields };
}
