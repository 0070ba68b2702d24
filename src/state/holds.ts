import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Static, Type } from "@sinclair/typebox";
import { Refusal } from "../protocol/refusal.js";
import { FOR_GOOD_MS, type Held, RecordKind } from "./record-kind.js";
import { revise } from "./revise.js";
import { type Commit, type Snapshot, type Store, STAMP_RECORD } from "./store/store.js";

const POLL_MS = 100;
const TRY_MS = 1000;
/** The holder has this long, after the time that was asked for, to end its hold. */
const GRACE_MS = 3000;

/** shared.lua reads `server`, `stamp` and `hold.until`. */
const StampRecord = Type.Object({
  /** On the server with this stamp of its own, `stamp` is in force instead. */
  server: Type.String(),
  stamp: Type.String(),
  /** Until then nothing is written that rests on the stamp. If it is still here after that, the stamp is void. */
  hold: Type.Optional(
    Type.Object({ id: Type.String(), by: Type.String(), until: Type.Number(), resume: Type.Boolean() }),
  ),
});
type StampRecord = Static<typeof StampRecord>;
type Hold = NonNullable<StampRecord["hold"]>;

const STAMP = new RecordKind(STAMP_RECORD.kind, StampRecord, 1);

interface Reading extends Snapshot {
  readonly held: Held<StampRecord> | undefined;
  /** Only if it has not run out. */
  readonly hold: Hold | undefined;
}

/**
 * Carries the stamp over a planned restart or failover. Redis only ever loses its latest writes, and a hold is
 * the last write that rests on the stamp, so a server that has the hold has lost none. A backup may have the hold
 * too, so only the process that began it, the holder, may carry the stamp over, and only once.
 */
export class Holds {
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  async read(deadline: number): Promise<Reading> {
    const snapshot = await this.store.read([STAMP.key(STAMP_RECORD.id)], deadline);
    const held = STAMP.open(snapshot.records[0]);
    const hold = held?.value.hold;
    return { ...snapshot, held, hold: hold && snapshot.now < hold.until ? hold : undefined };
  }

  /** Makes this process the holder. `kept` tells, when the hold ends, whether the stamp was. */
  async begin(
    by: string,
    durationMs: number,
    deadline: number,
    beforeCommit: () => Promise<void>,
  ): Promise<{ kept: Promise<boolean> }> {
    const id = randomUUID();
    const endsAt = performance.now() + durationMs;
    await revise(this.store, deadline, async () => {
      const { held, hold, server, stamp, now } = await this.read(deadline);
      if (server === undefined)
        throw new Refusal("conflict", "Only Redis outlasts a restart, so only Redis can be held.");
      if (hold) throw new Refusal("conflict", "The store is held already.");
      await beforeCommit();
      const record = { server, stamp, hold: { id, by, until: now + durationMs + GRACE_MS, resume: false } };
      return { answer: undefined, commit: { ...write(record, held), stamp } };
    });
    return { kept: this.keep(id, endsAt) };
  }

  /** Asks the holder, on whichever replica, to end the hold. Tells whether it kept the stamp. */
  async resume(force: boolean, deadline: number, beforeCommit: () => Promise<void>): Promise<boolean> {
    const stamp = await revise(this.store, deadline, async () => {
      const { held, hold } = await this.read(deadline);
      if (!held || !hold) throw new Refusal("conflict", NOT_HELD);
      await beforeCommit();
      const asked = { ...held.value, hold: { ...hold, resume: true } };
      return { answer: held.value.stamp, commit: write(asked, held) };
    });
    const patience = Math.min(performance.now() + GRACE_MS, deadline - TRY_MS);
    return revise(this.store, deadline, async () => {
      let reading = await this.read(deadline);
      while (reading.hold && performance.now() < patience) {
        await sleep(POLL_MS);
        reading = await this.read(deadline);
      }
      const { held, hold, now } = reading;
      if (!held || !hold) return { answer: reading.stamp === stamp };
      if (!force) throw new Refusal("conflict", NO_HOLDER);
      return { answer: false, commit: write({ ...held.value, hold: { ...hold, until: now } }, held) };
    });
  }

  /** Waits to be asked, or for the hold's end, and then carries the stamp over. Never rejects. */
  private async keep(id: string, endsAt: number): Promise<boolean> {
    // A write whose reply was lost may have been applied, so it is never tried on a second server.
    let heir: string | undefined;
    while (performance.now() < endsAt + GRACE_MS) {
      await sleep(POLL_MS, undefined, { ref: false });
      const deadline = Math.min(performance.now() + TRY_MS, endsAt + GRACE_MS);
      const reading = await this.read(deadline).catch(() => undefined);
      if (reading?.server === undefined) continue;
      const { held, hold, server, stamp } = reading;
      if (heir !== undefined && heir !== server) return false;
      if (!held || hold?.id !== id) return heir !== undefined && stamp === held?.value.stamp;
      if (!hold.resume && performance.now() < endsAt) continue;
      heir = server;
      const carried = { ...write({ server, stamp: held.value.stamp }, held), before: hold.until };
      const result = await this.store.commit(carried, deadline).catch(() => undefined);
      if (result?.status === "committed") return true;
    }
    return false;
  }
}

const NOT_HELD =
  "The store is not held. If it was, either the hold has ended or Redis has lost it, and other writes with it. The trail says which.";
const NO_HOLDER =
  "The replica that began the hold does not answer. Try again, or end the hold with `force`, which voids grants and sessions.";

function write(record: StampRecord, previous: Held<StampRecord> | undefined): Commit {
  return {
    operations: [STAMP.put(STAMP_RECORD.id, record, { previous, keepMs: FOR_GOOD_MS })],
    evenIfFull: true,
  };
}
