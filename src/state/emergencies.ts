import { type Static, Type } from "@sinclair/typebox";
import { fingerprint } from "../protocol/digest.js";
import { type Held, RecordKind } from "./record-kind.js";
import { revise } from "./revise.js";
import type { Store, StoredRecord } from "./store/store.js";

const EmergencyRecord = Type.Object({
  by: Type.String(),
  reason: Type.String(),
  startedAt: Type.Number(),
  endsAt: Type.Number(),
});
export type EmergencyRecord = Static<typeof EmergencyRecord>;

const EMERGENCY = new RecordKind("emergency", EmergencyRecord, 10_000);

/**
 * An allow may rest on a reading of emergencies for this long, and no longer. A start or an end is
 * acknowledged only after the same time, so that no allow that follows it rests on an earlier reading.
 */
export const READING_LASTS_MS = 50;

export function emergencyKey(name: string): string {
  return EMERGENCY.key(fingerprint(name));
}

export function inForce(stored: StoredRecord | undefined, now: number): Held<EmergencyRecord> | undefined {
  const held = EMERGENCY.open(stored);
  return held && now < held.value.endsAt ? held : undefined;
}

export interface EmergencyOrder {
  readonly by: string;
  readonly reason: string;
  readonly durationMs: number;
}

/** Emergencies in force. Each is one record, which expires when the emergency does. */
export class EmergencyRecords {
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  async read(names: readonly string[], deadline: number): Promise<(EmergencyRecord | undefined)[]> {
    if (names.length === 0) return [];
    const { records, now } = await this.store.read(names.map(emergencyKey), deadline);
    return records.map((stored) => inForce(stored, now)?.value);
  }

  /** Starting one that is in force starts it afresh. `beforeCommit` can stop it by rejecting. */
  start(
    name: string,
    { by, reason, durationMs }: EmergencyOrder,
    deadline: number,
    beforeCommit: (record: EmergencyRecord) => Promise<void>,
  ): Promise<EmergencyRecord> {
    return revise(this.store, deadline, async () => {
      const { records, now } = await this.store.read([emergencyKey(name)], deadline);
      const record = { by, reason, startedAt: now, endsAt: now + durationMs };
      await beforeCommit(record);
      const put = EMERGENCY.put(fingerprint(name), record, {
        previous: EMERGENCY.open(records[0]),
        keepMs: durationMs,
      });
      return { answer: record, commit: { operations: [put], evenIfFull: true } };
    });
  }

  /** False if it was not in force. `beforeCommit` can stop it by rejecting. */
  end(name: string, deadline: number, beforeCommit: () => Promise<void>): Promise<boolean> {
    return revise(this.store, deadline, async () => {
      const { records, now } = await this.store.read([emergencyKey(name)], deadline);
      const held = inForce(records[0], now);
      if (held === undefined) return { answer: false };
      await beforeCommit();
      return { answer: true, commit: { operations: [{ op: "delete", previous: held.stored }] } };
    });
  }
}
