import { randomBytes } from "node:crypto";
import { type Static, Type } from "@sinclair/typebox";
import { fingerprint } from "../protocol/digest.js";
import type { SessionChange, SessionFacts } from "../rules/index.js";
import { type Held, RecordKind } from "./record-kind.js";
import type { Retention } from "./retention.js";
import type { Operation } from "./store/store.js";

const Counts = Type.Array(Type.Tuple([Type.String(), Type.Integer()]));

const SessionRecord = Type.Object({
  /** The store's stamp when the session began. Under any other, some of its history may be gone. */
  stamp: Type.String(),
  labels: Type.Array(Type.String()),
  /**
   * How many allows each label rests on. A label that is not counted here stays for good. `id` keeps an
   * allow from an expired session of the same name from taking a label off this one.
   */
  labelCounts: Type.Optional(Type.Object({ id: Type.String(), counts: Counts })),
  counts: Counts,
  scores: Type.Array(Type.Tuple([Type.String(), Type.Union([Type.Number(), Type.Null()])])),
});
type SessionRecord = Static<typeof SessionRecord>;

/** The labels that one allow is counted in, for its receipt. */
export const Labelled = Type.Object({
  session: Type.String(),
  id: Type.String(),
  labels: Type.Array(Type.String()),
});
type Labelled = Static<typeof Labelled>;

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

export function addToSession(
  held: Held<SessionRecord> | undefined,
  change: SessionChange,
  stamp: string,
  { keepSessions }: Retention,
): { put: Operation; labelled: Labelled | undefined } {
  const record = held?.value ?? newSession(stamp);
  const scores = new Map(record.scores);
  for (const [check, score] of change.scores) {
    const earlier = scores.get(check);
    scores.set(check, earlier === null || score === null ? null : (earlier ?? 0) + score);
  }
  const { id = randomBytes(8).toString("hex"), counts = [] } = record.labelCounts ?? {};
  const labels = [...new Set(change.labels)].filter(
    (label) => !record.labels.includes(label) || counts.some(([counted]) => counted === label),
  );
  const changed = {
    stamp: record.stamp,
    labels: [...new Set([...record.labels, ...labels])],
    labelCounts: labels.length > 0 ? { id, counts: moved(counts, labels, 1) } : record.labelCounts,
    counts: moved(record.counts, change.count === undefined ? [] : [change.count], 1),
    scores: [...scores],
  };
  const session = sessionId(change.id);
  return {
    put: SESSION.put(session, changed, { previous: held, keepMs: keepSessions }),
    labelled: labels.length > 0 ? { session, id, labels } : undefined,
  };
}

/** Takes back the count and the labels of an allow that was never used. A label stays while another allow has it. */
export function undoInSession(
  session: string,
  held: Held<SessionRecord> | undefined,
  action: string | undefined,
  labelled: Labelled | undefined,
  { keepSessions }: Retention,
): Operation[] {
  if (held === undefined) return [];
  const record = {
    ...held.value,
    counts: moved(held.value.counts, action === undefined ? [] : [action], -1),
  };
  if (labelled && record.labelCounts?.id === labelled.id) {
    const counts = moved(record.labelCounts.counts, labelled.labels, -1);
    const unused = new Set(counts.filter(([, count]) => count === 0).map(([label]) => label));
    record.labels = record.labels.filter((label) => !unused.has(label));
    record.labelCounts = { id: labelled.id, counts };
  }
  return [SESSION.put(session, record, { previous: held, keepMs: keepSessions })];
}

function moved(counts: Static<typeof Counts>, names: readonly string[], by: 1 | -1): Static<typeof Counts> {
  const result = new Map(counts);
  for (const name of names) result.set(name, Math.max(0, (result.get(name) ?? 0) + by));
  return [...result];
}

function newSession(stamp: string): SessionRecord {
  return { stamp, labels: [], counts: [], scores: [] };
}
