import { type Static, Type } from "@sinclair/typebox";
import type { SessionChange, SessionFacts } from "../rules/index.js";
import { fingerprint } from "../protocol/digest.js";
import { DAY } from "../protocol/duration.js";
import { type Held, RecordKind } from "./record-kind.js";
import type { Operation } from "./store/store.js";

/** Counted from the last write. */
export const KEEP_MS = 30 * DAY;

const SessionRecord = Type.Object({
  /** The store's stamp when the session began. Under any other, some of its history may be gone. */
  stamp: Type.String(),
  labels: Type.Array(Type.String()),
  counts: Type.Array(Type.Tuple([Type.String(), Type.Integer()])),
  scores: Type.Array(Type.Tuple([Type.String(), Type.Union([Type.Number(), Type.Null()])])),
});
export type SessionRecord = Static<typeof SessionRecord>;

export const SESSION = new RecordKind("session", SessionRecord, 10_000_000);

export function sessionId(name: string): string {
  return fingerprint(name);
}

export function sessionFacts(
  held: Held<SessionRecord> | undefined,
  stamp: string,
): SessionFacts | "failed_over" {
  const record = held?.value ?? newSession(stamp);
  if (record.stamp !== stamp) return "failed_over";
  return { labels: record.labels, counts: new Map(record.counts), scores: new Map(record.scores) };
}

export function changeSession(
  held: Held<SessionRecord> | undefined,
  change: SessionChange,
  stamp: string,
): Operation {
  const record = held?.value ?? newSession(stamp);
  const counts = new Map(record.counts);
  if (change.count !== undefined) counts.set(change.count, (counts.get(change.count) ?? 0) + 1);
  const scores = new Map(record.scores);
  for (const [check, score] of change.scores) {
    const earlier = scores.get(check);
    scores.set(check, earlier === null || score === null ? null : (earlier ?? 0) + score);
  }
  const labels = [...new Set([...record.labels, ...change.labels])];
  const changed = { stamp: record.stamp, labels, counts: [...counts], scores: [...scores] };
  return SESSION.put(sessionId(change.id), changed, { previous: held, keepMs: KEEP_MS });
}

/** Takes back the count of an allow that was never used. Labels stay: another allow may have added them too. */
export function uncount(id: string, held: Held<SessionRecord> | undefined, action: string): Operation[] {
  if (held === undefined) return [];
  const counts = new Map(held.value.counts);
  counts.set(action, Math.max(0, (counts.get(action) ?? 0) - 1));
  return [SESSION.put(id, { ...held.value, counts: [...counts] }, { previous: held, keepMs: KEEP_MS })];
}

function newSession(stamp: string): SessionRecord {
  return { stamp, labels: [], counts: [], scores: [] };
}
