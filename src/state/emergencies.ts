import { setTimeout as sleep } from "node:timers/promises";
import { type Static, Type } from "@sinclair/typebox";
import { fingerprint } from "../protocol/digest.js";
import { quoted } from "../protocol/printable.js";
import { Refusal } from "../protocol/refusal.js";
import { timestamp } from "../protocol/timestamp.js";
import { Notices } from "./notices/record.js";
import { type Held, RecordKind } from "./record-kind.js";
import { revise } from "./revise.js";
import type { Operation, Store, StoredRecord } from "./store/store.js";

/** The record must stay small, because a full store takes it. */
const MAX_STARTS = 20;

const StartRecord = Type.Object({
  by: Type.String(),
  reason: Type.String(),
  startedAt: Type.Number(),
  endsAt: Type.Number(),
});
export type StartRecord = Static<typeof StartRecord>;

/** `startedAt` is that of the latest start, and the rest is of the longest. The first release knows only those four. */
const EmergencyRecord = Type.Object({
  ...StartRecord.properties,
  name: Type.Optional(Type.String()),
  starts: Type.Optional(Type.Array(StartRecord)),
});
type EmergencyRecord = Static<typeof EmergencyRecord>;

export interface ActiveEmergency extends StartRecord {
  readonly starts: readonly StartRecord[];
}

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
  private readonly notices: Notices;

  constructor(store: Store, notices = new Notices()) {
    this.store = store;
    this.notices = notices;
  }

  async read(names: readonly string[], deadline: number): Promise<(ActiveEmergency | undefined)[]> {
    if (names.length === 0) return [];
    const { records, now } = await this.store.read(names.map(emergencyKey), deadline);
    return records.map((stored) => {
      const held = inForce(stored, now);
      return held && activeAt(held.value, now);
    });
  }

  /** Those in force, whichever policy declared them. */
  async names(deadline: number): Promise<string[]> {
    const { records, now } = await this.store.page({ list: EMERGENCY.quota.list, limit: 1000 }, deadline);
    return records.flatMap((stored) => inForce(stored, now)?.value.name ?? []);
  }

  /** For another commit: which of `names` are in force, and operations that hold it to that and end those in `ending`. */
  async planDrop(
    names: readonly string[],
    ending: (name: string) => boolean,
    deadline: number,
  ): Promise<{ inForce: string[]; operations: Operation[] }> {
    if (names.length === 0) return { inForce: [], operations: [] };
    const { records, now } = await this.store.read(names.map(emergencyKey), deadline);
    return {
      inForce: names.filter((_name, index) => inForce(records[index], now)),
      operations: names.map((name, index) => {
        const stored = records[index];
        return stored && ending(name)
          ? { op: "delete", previous: stored }
          : { op: "expect", key: emergencyKey(name), revision: stored?.revision };
      }),
    };
  }

  /** A start joins those in force, and shortens none. `beforeCommit` can stop it by rejecting. */
  async start(
    name: string,
    { by, reason, durationMs }: EmergencyOrder,
    deadline: number,
    beforeCommit: (start: StartRecord) => Promise<void>,
  ): Promise<ActiveEmergency> {
    const started = await revise(this.store, deadline, async () => {
      const { records, now } = await this.store.read([emergencyKey(name)], deadline);
      const previous = EMERGENCY.open(records[0]);
      // An end names the latest start by its time, so no two may share one.
      const startedAt = Math.max(now, (previous?.value.startedAt ?? 0) + 1);
      const start = { by, reason, startedAt, endsAt: now + durationMs };
      const active = joined(previous ? activeAt(previous.value, now).starts : [], start);
      await beforeCommit(start);
      const record = { ...active, name, starts: [...active.starts] };
      const put = EMERGENCY.put(fingerprint(name), record, { previous, keepMs: active.endsAt - now });
      const notice = this.notices.add("emergency.started", {
        name,
        by,
        reason,
        endsAt: timestamp(active.endsAt),
      });
      return { answer: active, commit: { operations: [put, ...notice], evenIfFull: true } };
    });
    await outlastReadings();
    return started;
  }

  /** Ends every start. `beforeCommit` can stop it by rejecting. */
  async end(
    name: string,
    deadline: number,
    beforeCommit: (latest: StartRecord) => Promise<void>,
  ): Promise<void> {
    await revise(this.store, deadline, async () => {
      const { records, now } = await this.store.read([emergencyKey(name)], deadline);
      const held = inForce(records[0], now);
      if (held === undefined) throw new Refusal("conflict", `The emergency ${quoted(name)} is not in force.`);
      await beforeCommit(held.value);
      return { answer: undefined, commit: { operations: [{ op: "delete", previous: held.stored }] } };
    });
    await outlastReadings();
  }
}

function activeAt({ by, reason, startedAt, endsAt, starts }: EmergencyRecord, now: number): ActiveEmergency {
  const summary = { by, reason, startedAt, endsAt };
  return { ...summary, starts: (starts ?? [summary]).filter((start) => now < start.endsAt) };
}

function joined(earlier: readonly StartRecord[], latest: StartRecord): ActiveEmergency {
  const kept = earlier.toSorted((a, b) => b.endsAt - a.endsAt).slice(0, MAX_STARTS - 1);
  const longest = kept[0] && kept[0].endsAt >= latest.endsAt ? kept[0] : latest;
  const starts = [...earlier.filter((start) => kept.includes(start)), latest];
  return { ...longest, startedAt: latest.startedAt, starts };
}

async function outlastReadings(): Promise<void> {
  const until = performance.now() + READING_LASTS_MS;
  // A timer can fire early.
  while (performance.now() <= until) await sleep(until - performance.now());
}
