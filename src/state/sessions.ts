import { randomBytes, randomUUID } from "node:crypto";
import { type Static, Type } from "@sinclair/typebox";
import { fingerprint } from "../protocol/digest.js";
import { Refusal } from "../protocol/refusal.js";
import type { StoreState } from "../protocol/store.js";
import { timestamp } from "../protocol/timestamp.js";
import type { SessionChange, SessionFacts } from "../rules/index.js";
import { type Conditions, FOR_GOOD_MS, type Held, RecordKind } from "./record-kind.js";
import type { Retention } from "./retention.js";
import { revise } from "./revise.js";
import { listsOf } from "./store/operations.js";
import type { Operation, Store, StoredRecord } from "./store/store.js";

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

/** The earlier stamps whose sessions an admin has vouched for, which holds until the stamp changes again. */
const RECOVERY = new RecordKind(
  "recovery",
  Type.Object({ stamp: Type.String(), earlier: Type.Array(Type.String()) }),
  1,
);
const RECOVERY_ID = "sessions";
const MOST_LOOKED_AT = 1000;

export async function readSession(
  store: Store,
  name: string,
  deadline: number,
): Promise<{ facts: SessionFacts | "failed_over"; conditions: Conditions }> {
  const key = SESSION.key(sessionId(name));
  const { records, stamp } = await store.read([key, RECOVERY.key(RECOVERY_ID)], deadline);
  const { labels, counts, scores, stamp: begunUnder } = SESSION.open(records[0])?.value ?? newSession(stamp);
  return {
    facts: trustedStamps(records[1], stamp).includes(begunUnder)
      ? { labels, counts: new Map(counts), scores: new Map(scores) }
      : "failed_over",
    conditions: { records: new Map([[key, records[0]]]), stamp },
  };
}

function trustedStamps(stored: StoredRecord | undefined, stamp: string): string[] {
  const recovery = RECOVERY.open(stored)?.value;
  return recovery?.stamp === stamp ? [stamp, ...recovery.earlier] : [stamp];
}

/** Those among the latest sessions that rules cannot read, by the stamp that they began under. */
export async function unknownSessions(
  store: Store,
  deadline: number,
): Promise<StoreState["unknownSessions"]> {
  const { records, stamp } = await store.read([RECOVERY.key(RECOVERY_ID)], deadline);
  const trusted = trustedStamps(records[0], stamp);
  const byStamp = new Map<string, number[]>();
  for (const stored of (await store.page({ ...SESSION.quota, limit: MOST_LOOKED_AT }, deadline)).records) {
    const begunUnder = SESSION.open(stored).value.stamp;
    if (!trusted.includes(begunUnder))
      byStamp.set(begunUnder, [...(byStamp.get(begunUnder) ?? []), stored.writtenAt]);
  }
  return [...byStamp].map(([earlier, times]) => ({
    stamp: earlier,
    count: times.length,
    lastChangedAt: timestamp(Math.max(...times)),
  }));
}

/** Lets rules read the sessions that began under `earlier` again. `beforeCommit` can stop it by rejecting. */
export function recoverSessions(
  store: Store,
  earlier: string,
  deadline: number,
  beforeCommit: () => Promise<void>,
): Promise<void> {
  return revise(store, deadline, async () => {
    const { records, stamp } = await store.read([RECOVERY.key(RECOVERY_ID)], deadline);
    const trusted = trustedStamps(records[0], stamp);
    if (trusted.includes(earlier))
      throw new Refusal("conflict", "The sessions of that stamp are known already.");
    await beforeCommit();
    const placement = { previous: RECOVERY.open(records[0]), keepMs: FOR_GOOD_MS };
    const put = RECOVERY.put(RECOVERY_ID, { stamp, earlier: [...trusted.slice(1), earlier] }, placement);
    return { answer: undefined, commit: { operations: [put], stamp, evenIfFull: true } };
  });
}

/** The session in a record that a commit is about to write. Undefined unless it began under `stamp`. */
export function expectSession(
  stored: StoredRecord,
  stamp: string,
): { facts: SessionFacts; conditions: Conditions } | undefined {
  const { labels, counts, scores, stamp: begunUnder } = SESSION.open(stored).value;
  if (begunUnder !== stamp) return undefined;
  const facts = { labels, counts: new Map(counts), scores: new Map(scores) };
  return { facts, conditions: { records: new Map([[stored.key, stored]]), stamp } };
}

export function addToSession(
  held: Held<SessionRecord> | undefined,
  change: SessionChange,
  stamp: string,
  { keepSessions }: Retention,
): { put: Operation; record: StoredRecord; labelled: Labelled | undefined } {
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
  const revision = randomUUID();
  const put = { ...SESSION.put(session, changed, { previous: held, keepMs: keepSessions }), revision };
  return {
    put,
    record: { key: put.key, body: put.body, revision, writtenAt: Date.now(), lists: listsOf(put) },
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
