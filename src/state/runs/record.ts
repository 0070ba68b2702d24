import { type Static, Type } from "@sinclair/typebox";
import type { RunPlan } from "../../rules/index.js";
import { REPORTED_STATUSES, type ReportedStatus, type RunStatus } from "../../protocol/constants.js";
import { fingerprint } from "../../protocol/digest.js";
import { DAY } from "../../protocol/duration.js";
import { Run } from "../../protocol/run.js";
import { OneOf } from "../../protocol/schema.js";
import { timestamp } from "../../protocol/timestamp.js";
import { type Held, RecordKind } from "../record-kind.js";
import type { Retention } from "../retention.js";
import type { Put } from "../store/operations.js";
import type { Operation } from "../store/store.js";

/** How long a run of unknown outcome waits for a report or an admin. It is part of the format: see `RUN_LISTS`. */
export const KEEP_UNKNOWN_MS = 30 * DAY;

const RunRecord = Type.Object({
  ...Type.Pick(Run, [
    "id",
    "decision",
    "caller",
    "subject",
    "action",
    "resource",
    "session",
    "runKey",
    "fields",
  ]).properties,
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
  /** The caller's report that contradicts the settlement, until an admin resolves the run again. */
  dispute: Type.Optional(Type.Object({ status: OneOf(REPORTED_STATUSES), at: Type.Number() })),
});
export type RunRecord = Static<typeof RunRecord>;
type Settled = RunRecord & Required<Pick<RunRecord, "report">>;
export type Settlement = Omit<Settled["report"], "startedAt">;

export const RUN = new RecordKind("run", RunRecord, 50_000_000, unpack);

/** Stands for as long as an irreversible run is unsettled, and stops the same request under a new key. Format 1 named its key. */
export const LOCK = new RecordKind("deed", Type.Object({ run: Type.String() }), 50_000_000);
type LockRecord = { run: string };

/** For a run, or a receipt's note of one. */
export function lockIdOf(run: Pick<RunRecord, "deed">): string | undefined {
  return run.deed;
}

/** Timing out moves no record: of those in `unsettled`, the running ones have over `KEEP_UNKNOWN_MS` to live. */
export const RUN_LISTS = {
  unsettled: "run:unsettled",
  completed: "run:completed",
  failed: "run:failed",
  disputed: "run:disputed",
  ofSession: (session: string): string => `run:session:${fingerprint(session)}`,
} as const;

export function openRun(plan: RunPlan, caller: string, decision: string): Operation[] {
  const { id, lock, timeoutMs, subject, action, resource, session, runKey, fields } = plan;
  // Every field is named, because a spread here costs a twentieth of the decision.
  const record = {
    id,
    deed: lock,
    timeoutMs,
    subject,
    action,
    resource,
    session,
    runKey,
    fields,
    caller,
    decision,
  };
  const keepMs = timeoutMs + KEEP_UNKNOWN_MS;
  const run = putRun(record, undefined, RUN_LISTS.unsettled, keepMs);
  return lock ? [run, LOCK.put(lock, { run: id }, { previous: undefined, keepMs })] : [run];
}

export function settleRun(
  run: Held<RunRecord>,
  lock: Held<LockRecord> | undefined,
  settlement: Settlement,
  { keepRuns }: Retention,
): Operation[] {
  const record = { ...run.value, dispute: undefined, report: { ...settlement, startedAt: startOf(run) } };
  if (settlement.status === "outcome_unknown")
    return [putRun(record, run, RUN_LISTS.unsettled, KEEP_UNKNOWN_MS), ...prolongLock(run, lock)];
  const put = putRun(record, run, RUN_LISTS[settlement.status], keepRuns);
  // Nearly every run is settled by its caller, and then stays for days.
  return [
    settlement.resolvedBy === undefined ? { ...put, body: pack(record), bare: true } : put,
    ...freeLock(run, lock),
  ];
}

/** Shows admins a report that contradicts how the run was settled. That it took effect is never overwritten. */
export function disputeRun(
  run: Held<RunRecord>,
  status: ReportedStatus,
  now: number,
  { keepRuns }: Retention,
): Operation[] {
  const { report, dispute } = run.value;
  if (report === undefined || report.status === "outcome_unknown") return [];
  if (status === "outcome_unknown" || status === report.status) return [];
  if (dispute?.status === status || dispute?.status === "completed") return [];
  const disputed = { ...run.value, dispute: { status, at: now } };
  return [putRun(disputed, run, RUN_LISTS[report.status], Math.max(keepRuns, KEEP_UNKNOWN_MS))];
}

/** A run counts against the list of its status. One more list, for all runs, would add a third to what it costs. */
function putRun(record: RunRecord, previous: Held<RunRecord> | undefined, list: string, keepMs: number): Put {
  const lists = record.session === undefined ? [] : [RUN_LISTS.ofSession(record.session)];
  if (record.dispute) lists.push(RUN_LISTS.disputed);
  return RUN.put(record.id, record, { previous, keepMs, lists, quota: { list, max: RUN.quota.max } });
}

export function eraseRun(run: Held<RunRecord>, lock: Held<LockRecord> | undefined): Operation[] {
  return [{ op: "delete", previous: run.stored }, ...freeLock(run, lock)];
}

export function statusOfRun({ value, stored }: Held<RunRecord>, now: number): RunStatus {
  if (value.report) return value.report.status;
  return now < stored.writtenAt + value.timeoutMs ? "running" : "outcome_unknown";
}

export function viewOfRun(run: Held<RunRecord>, now: number): Run {
  const { id, decision, caller, subject, action, resource, session, runKey, fields, report, dispute } =
    run.value;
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
    fields,
    startedAt: timestamp(startOf(run)),
    settledAt: report && report.status !== "outcome_unknown" ? timestamp(report.at) : undefined,
    resolvedBy: report?.resolvedBy,
    comment: report?.comment,
    dispute: dispute && { status: dispute.status, at: timestamp(dispute.at) },
  };
}

/** The values in that view that a search looks through. */
export function textOfRun(run: RunRecord): unknown[] {
  const { id, decision, caller, subject, action, resource, session, runKey, fields, report } = run;
  return [
    [id, decision, caller, subject, action, session, runKey, fields],
    [resource?.type, resource?.id, report?.resolvedBy, report?.comment],
  ];
}

function startOf({ value, stored }: Held<RunRecord>): number {
  return value.report ? value.report.startedAt : stored.writtenAt;
}

/** A lock that expired before its run would let the action happen again while its outcome is unknown. */
function prolongLock({ value: run }: Held<RunRecord>, lock: Held<LockRecord> | undefined): Operation[] {
  const id = lockIdOf(run);
  if (id === undefined || lock?.value.run !== run.id) return [];
  return [LOCK.put(id, lock.value, { previous: lock, keepMs: KEEP_UNKNOWN_MS })];
}

function freeLock(run: Held<RunRecord>, lock: Held<LockRecord> | undefined): Operation[] {
  return lock?.value.run === run.value.id ? [{ op: "delete", previous: lock.stored }] : [];
}

const PACKED_STATUSES = ["completed", "failed"];

/** A run that its caller settled, in as few bytes as stay readable. The decision's id is a UUID. */
function pack({
  report,
  decision,
  caller,
  subject,
  action,
  runKey,
  session,
  resource,
  fields,
}: Settled): string {
  const { status, at, startedAt } = report;
  const uuid = Buffer.from(decision.replaceAll("-", ""), "hex").toString("base64url");
  const rest = [session, resource && [resource.type, resource.id], fields];
  while (rest.length > 0 && rest.at(-1) === undefined) rest.pop();
  return JSON.stringify([
    PACKED_STATUSES.indexOf(status),
    at,
    at - startedAt,
    uuid,
    caller,
    subject,
    action,
    runKey,
    ...rest,
  ]);
}

function unpack(id: string, packed: readonly unknown[]): object | undefined {
  const [status, at, tookMs, uuid, caller, subject, action, runKey, session, resource, fields] = packed;
  if (
    typeof status !== "number" ||
    typeof at !== "number" ||
    typeof tookMs !== "number" ||
    typeof uuid !== "string"
  )
    return undefined;
  const [type, resourceId] = Array.isArray(resource) ? (resource as unknown[]) : [];
  return {
    id,
    decision: Buffer.from(uuid, "base64url")
      .toString("hex")
      .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
    caller,
    subject,
    action,
    runKey,
    session: session ?? undefined,
    resource: resource ? { type: type ?? undefined, id: resourceId ?? undefined } : undefined,
    fields,
    timeoutMs: 0,
    report: { status: PACKED_STATUSES[status], at, startedAt: at - tookMs },
  };
}
