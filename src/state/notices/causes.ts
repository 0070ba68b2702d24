import type { ReportedStatus } from "../../protocol/constants.js";
import { type ApprovalRecord, endsAt } from "../approvals/record.js";
import type { Held } from "../record-kind.js";
import { type RunRecord, statusOfRun } from "../runs/record.js";
import type { Operation, StoredRecord } from "../store/store.js";
import { NOTICE, type Notices, putNotice } from "./record.js";

// Expiry and a run's timeout make no commit, so their notices are written ahead, and checked when they are due.

export function ofProposal(notices: Notices, record: ApprovalRecord, now: number): Operation[] {
  return [
    ...notices.add("approval.requested", dataOf(record), { id: record.id }),
    ...ofExpiry(notices, record, now),
  ];
}

export function ofVote(
  notices: Notices,
  before: ApprovalRecord,
  after: ApprovalRecord,
  now: number,
): Operation[] {
  if (after.ended?.status === "rejected") return notices.add("approval.rejected", dataOf(after));
  if (after.grant === before.grant) return [];
  return [...notices.add("approval.approved", dataOf(after)), ...ofExpiry(notices, after, now)];
}

function ofExpiry(notices: Notices, record: ApprovalRecord, now: number): Operation[] {
  return notices.add("approval.expired", dataOf(record), {
    delayMs: endsAt(record) - now,
    about: record.grant?.id,
  });
}

function dataOf({ id, terms }: ApprovalRecord): Record<string, string> {
  return { id, action: terms.action, subject: terms.subject.id };
}

type OpenedRun = Pick<RunRecord, "id" | "action" | "subject">;

/** It has the id of the decision, so that a report finds it. */
export function ofRun(
  notices: Notices,
  { id, action, subject }: OpenedRun,
  decision: string,
  delayMs: number,
): Operation[] {
  return notices.add("run.unknown", { id, action, subject }, { id: decision, delayMs, about: decision });
}

/** A report that comes in time withdraws the notice that was written ahead, or makes it due at once. */
export function ofReport(
  ahead: StoredRecord | undefined,
  run: Held<RunRecord>,
  status: ReportedStatus,
  now: number,
): Operation[] {
  const held = NOTICE.open(ahead);
  if (held === undefined || statusOfRun(run, now) !== "running") return [];
  if (status !== "outcome_unknown") return [{ op: "delete", previous: held.stored }];
  return [putNotice({ ...held.value, delayMs: undefined }, held, 0)];
}
