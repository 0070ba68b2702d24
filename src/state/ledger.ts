import type { RunStatus } from "../protocol/constants.js";
import { within } from "../protocol/deadline.js";
import type { Charge, Plan, Proposal, SessionChange } from "../rules/index.js";
import { dropCancelled } from "./approvals/approvals.js";
import { APPROVAL, slotOf } from "./approvals/record.js";
import { type Grant, type Pending, type Rejected, standingOf } from "./approvals/standing.js";
import type { Roster } from "./approvals/status.js";
import { ofRun } from "./notices/causes.js";
import { Notices } from "./notices/record.js";
import { type Attempt, issueReceipt, RECEIPT, receiptId } from "./receipts.js";
import type { Conditions } from "./record-kind.js";
import { LOCK, openRun, RUN, statusOfRun } from "./runs/record.js";
import { addToSession, SESSION, sessionId } from "./sessions.js";
import {
  type Commit,
  type CommitResult,
  type Operation,
  type Quota,
  type Store,
  type StoredRecord,
  StoreError,
} from "./store/store.js";

const WINDOWS: Quota = { list: "window:all", max: 10_000_000 };

export type LedgerResult =
  | { readonly status: "committed" }
  | { readonly status: "late" | "full" }
  /** Something that was read has changed. `key` is what is being fought over. */
  | { readonly status: "conflict"; readonly key: string }
  | { readonly status: "duplicate"; readonly run: { id: string; status: RunStatus } | undefined }
  | { readonly status: "over_limit"; readonly charge: Charge; readonly retryAfterMs: number | undefined };

/** The commits that decisions make. Each takes all that it needs, or nothing. */
export class Ledger {
  private readonly store: Store;
  private readonly roster: Roster;
  private readonly notices: Notices;
  private makingRoom: Promise<boolean> | undefined;

  constructor(store: Store, roster: Roster, notices = new Notices()) {
    this.store = store;
    this.roster = roster;
    this.notices = notices;
  }

  async standing(proposal: Proposal, deadline: number): Promise<Grant | Pending | Rejected> {
    const snapshot = await this.store.read([APPROVAL.key(slotOf(proposal.scope))], deadline);
    return standingOf(proposal, APPROVAL.open(snapshot.records[0]), snapshot, this.roster, {
      retention: this.store.retention,
      notices: this.notices,
    });
  }

  /** Opens a proposal, unless the request is a duplicate or over a limit, and so not worth a reviewer's time. */
  async propose(
    plan: Plan,
    attempt: Attempt,
    opening: readonly Operation[],
    deadline: number,
  ): Promise<LedgerResult> {
    const unused = [plan.run && RUN.key(plan.run.id), plan.run?.lock && LOCK.key(plan.run.lock)];
    if (attempt.requestId !== undefined) unused.push(RECEIPT.key(receiptId(attempt)));
    const operations = [
      ...unused.flatMap((key): Operation[] => (key ? [{ op: "expect", key, revision: undefined }] : [])),
      ...plan.charges.map((charge) => chargeOperation(charge, true)),
      ...opening,
    ];
    return operations.length === 0
      ? { status: "committed" }
      : this.commit(operations, [], plan.charges, deadline);
  }

  /**
   * Takes what an allow needs. After a rejection it is unknown whether it did, so the attempt must be released.
   * `session` is the record that it will have written.
   */
  take(
    { run, session, charges }: Plan,
    attempt: Attempt,
    conditions: readonly Conditions[],
    grant: Grant | undefined,
    deadline: number,
  ): { committing: Promise<LedgerResult>; session: StoredRecord | undefined } {
    const added = session && this.addTo(session, conditions);
    const receipt = {
      decision: attempt.decision,
      permitted: attempt.permitted,
      run: run && { id: run.id, deed: run.lock },
      grant: grant && { approval: grant.approval, id: grant.id },
      counted:
        session?.count === undefined ? undefined : { session: sessionId(session.id), action: session.count },
      labelled: added?.labelled,
      charges: charges.map(({ window, amount, windowMs }) => ({ key: windowKey(window), amount, windowMs })),
    };
    // In the order of their answers: a duplicate comes before stale facts, and those before a limit.
    const operations = [
      ...(run ? openRun(run, attempt.caller, attempt.decision) : []),
      issueReceipt(attempt, receipt, run?.timeoutMs, this.store.retention),
      ...unchanged(conditions),
      ...(added ? [added.put] : []),
      ...(run ? ofRun(this.notices, run, attempt.decision, run.timeoutMs) : []),
      ...(grant ? [grant.use] : []),
      ...charges.map((charge) => chargeOperation(charge, false)),
    ];
    const live = grant ? [{ stamp: grant.moment.stamp, before: grant.expiresAt }] : [];
    const committing = this.commit(operations, [...conditions, ...live], charges, deadline);
    return { committing, session: added?.record };
  }

  /** Takes nothing: checks that the conditions hold and, given `scores`, adds those to their session. */
  confirm(
    conditions: readonly Conditions[],
    scores: SessionChange | undefined,
    deadline: number,
  ): Promise<LedgerResult> {
    const operations = [...unchanged(conditions), ...(scores ? [this.addTo(scores, conditions).put] : [])];
    return this.commit(operations, conditions, [], deadline);
  }

  private async commit(
    operations: readonly Operation[],
    conditions: readonly Omit<Conditions, "records">[],
    charges: readonly Charge[],
    deadline: number,
  ): Promise<LedgerResult> {
    const stamp = conditions[0]?.stamp;
    if (conditions.some((each) => each.stamp !== stamp)) return { status: "conflict", key: "stamp" };
    const before = Math.min(...conditions.map((each) => each.before ?? Infinity));
    const commit = { operations, stamp, before };
    const result = await this.store.commit(commit, deadline);
    switch (result.status) {
      case "committed":
        return { status: "committed" };
      case "full":
        return (await this.makeRoom(deadline)) ? { status: "conflict", key: "room" } : result;
      case "late":
        // It may be a grant's or an emergency's time that ran out, and not the caller's.
        return before < Infinity ? { status: "conflict", key: "time" } : result;
      case "stale_stamp":
        return { status: "conflict", key: "stamp" };
      case "conflict":
        return this.explainConflict(keyAt(commit, result.index), result, deadline);
      case "over_limit": {
        const charge = charges.find(({ window }) => windowKey(window) === keyAt(commit, result.index));
        if (charge === undefined) throw new StoreError("The store named a limit that was not charged.");
        return { status: "over_limit", charge, retryAfterMs: result.retryAfterMs };
      }
    }
  }

  /** Commits that find the store full together share one try. A failed one leaves it full. */
  private makeRoom(deadline: number): Promise<boolean> {
    this.makingRoom ??= dropCancelled(this.store, deadline)
      .catch(() => false)
      .finally(() => (this.makingRoom = undefined));
    return within(this.makingRoom, deadline).then((made) => made === true);
  }

  /** Adds to a session as the rules saw it. */
  private addTo(change: SessionChange, conditions: readonly Conditions[]): ReturnType<typeof addToSession> {
    const key = SESSION.key(sessionId(change.id));
    const read = conditions.find(({ records }) => records.has(key));
    if (read === undefined) throw new StoreError("The session could not be read.");
    return addToSession(SESSION.open(read.records.get(key)), change, read.stamp, this.store.retention);
  }

  private async explainConflict(
    key: string,
    { current, now }: Extract<CommitResult, { status: "conflict" }>,
    deadline: number,
  ): Promise<LedgerResult> {
    if (current && key.startsWith(RECEIPT.key(""))) return { status: "duplicate", run: undefined };
    if (current && key.startsWith(RUN.key(""))) {
      const run = RUN.open(current);
      return { status: "duplicate", run: { id: run.value.id, status: statusOfRun(run, now) } };
    }
    if (current && key.startsWith(LOCK.key(""))) {
      const id = LOCK.open(current).value.run;
      const run = RUN.open((await this.store.read([RUN.key(id)], deadline)).records[0]);
      return { status: "duplicate", run: { id, status: run ? statusOfRun(run, now) : "outcome_unknown" } };
    }
    return { status: "conflict", key };
  }
}

function unchanged(conditions: readonly Conditions[]): Operation[] {
  return conditions.flatMap(({ records }) =>
    [...records].map(([key, record]): Operation => ({ op: "expect", key, revision: record?.revision })),
  );
}

function chargeOperation({ window, amount, max, windowMs }: Charge, dryRun: boolean): Operation {
  return { op: "charge", key: windowKey(window), amount, max, windowMs, quota: WINDOWS, dryRun };
}

function windowKey(window: string): string {
  return `window:${window}`;
}

function keyAt({ operations }: Commit, index: number): string {
  const operation = operations[index];
  if (operation === undefined) throw new StoreError("The store named an operation that was not sent.");
  return operation.op === "delete" ? operation.previous.key : operation.key;
}
