import { type Static, Type } from "@sinclair/typebox";
import type { RunPlan } from "../../rules/index.js";
import type { RunStatus } from "../../protocol/constants.js";
import { fingerprint } from "../../protocol/digest.js";
import { DAY } from "../../protocol/duration.js";
import { Run } from "../../protocol/run.js";
import { OneOf } from "../../protocol/schema.js";
import { timestamp } from "../../protocol/timestamp.js";
import { type Held, RecordKind } from "../record-kind.js";
import type { Operation } from "../store/store.js";

const KEEP_SETTLED_MS = 7 * DAY;
/** How long a run of unknown outcome waits for a report or an admin. */
export const KEEP_UNKNOWN_MS = 30 * DAY;

const RunRecord = Type.Object({
  ...Type.Pick(Run, ["id", "decision", "caller", "subject", "action", "resource", "session", "runKey"])
    .properties,
  /** The id of its lock, under the name that format 1 gives it. */
  deed: Type.Optional(Type.String()),
  timeoutMs: Type.Number(),
  /** Until this is set, the record has been written once, and that is when the run started. */
  report: Type.Optional(
    Type.Object({
      status: OneOf(["completed", "failed", "outcome_unknown"]),
      startedAt: Type.Number(),
      at: Type.Number(),
      resolvedBy: Type.Optional(Type.String()),
      comment: Type.Optional(Type.String()),
    }),
  ),
});
export type RunRecord = Static<typeof RunRecord>;
export type Settlement = Omit<NonNullable<RunRecord["report"]>, "startedAt">;

export const RUN = new RecordKind("run", RunRecord, 50_000_000);

/** Stands for as long as an irreversible run is unsettled, and stops the same request under a new key. */
export const LOCK = new RecordKind("deed", Type.Object({ run: Type.String() }), 50_000_000);
type LockRecord = { run: string };

/** Timing out moves no record: of those in `unsettled`, the running ones have over `KEEP_UNKNOWN_MS` to live. */
export const RUN_LISTS = {
  unsettled: "run:unsettled",
  completed: "run:completed",
  failed: "run:failed",
  ofSession: (session: string): string => `run:session:${fingerprint(session)}`,
} as const;

export function openRun({ lock, ...plan }: RunPlan, caller: string, decision: string): Operation[] {
  const keepMs = plan.timeoutMs + KEEP_UNKNOWN_MS;
  const lists = listsOf(RUN_LISTS.unsettled, plan.session);
  const run = RUN.put(
    plan.id,
    { ...plan, deed: lock, caller, decision },
    { previous: undefined, keepMs, lists },
  );
  return lock ? [run, LOCK.put(lock, { run: plan.id }, { previous: undefined, keepMs })] : [run];
}

export function settleRun(
  run: Held<RunRecord>,
  lock: Held<LockRecord> | undefined,
  settlement: Settlement,
): Operation[] {
  const { id, session } = run.value;
  const record = { ...run.value, report: { ...settlement, startedAt: startOf(run) } };
  if (settlement.status === "outcome_unknown") {
    const placement = { keepMs: KEEP_UNKNOWN_MS, lists: listsOf(RUN_LISTS.unsettled, session) };
    return [RUN.put(id, record, { previous: run, ...placement }), ...prolongLock(run, lock)];
  }
  const placement = { keepMs: KEEP_SETTLED_MS, lists: listsOf(RUN_LISTS[settlement.status], session) };
  return [RUN.put(id, record, { previous: run, ...placement }), ...freeLock(run, lock)];
}

export function eraseRun(run: Held<RunRecord>, lock: Held<LockRecord> | undefined): Operation[] {
  return [{ op: "delete", previous: run.stored }, ...freeLock(run, lock)];
}

export function statusOfRun({ value, stored }: Held<RunRecord>, now: number): RunStatus {
  if (value.report) return value.report.status;
  return now < stored.writtenAt + value.timeoutMs ? "running" : "outcome_unknown";
}

export function viewOfRun(run: Held<RunRecord>, now: number): Run {
  const { id, decision, caller, subject, action, resource, session, runKey, report } = run.value;
  return {
    id,
    status: statusOfRun(run, now),
    decision,
    caller,
    subject,
    action,
    resource,
    session,
    runKey,
    startedAt: timestamp(startOf(run)),
    settledAt: report && report.status !== "outcome_unknown" ? timestamp(report.at) : undefined,
    resolvedBy: report?.resolvedBy,
    comment: report?.comment,
  };
}

function startOf({ value, stored }: Held<RunRecord>): number {
  return value.report ? value.report.startedAt : stored.writtenAt;
}

/** A lock that expired before its run would let the action happen again while its outcome is unknown. */
function prolongLock({ value: run }: Held<RunRecord>, lock: Held<LockRecord> | undefined): Operation[] {
  if (run.deed === undefined || lock?.value.run !== run.id) return [];
  return [LOCK.put(run.deed, lock.value, { previous: lock, keepMs: KEEP_UNKNOWN_MS })];
}

function freeLock(run: Held<RunRecord>, lock: Held<LockRecord> | undefined): Operation[] {
  return lock?.value.run === run.value.id ? [{ op: "delete", previous: lock.stored }] : [];
}

function listsOf(byStatus: string, session: string | undefined): string[] {
  return session === undefined ? [byStatus] : [byStatus, RUN_LISTS.ofSession(session)];
}
