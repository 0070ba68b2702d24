import type { Charge, Facts, Plan, Proposal, SessionChange } from "../rules/index.js";
import type { RunStatus } from "../protocol/constants.js";
import { APPROVAL, slotOf } from "./approvals/record.js";
import { type Grant, type Pending, type Rejected, standingOf } from "./approvals/standing.js";
import type { Roster } from "./approvals/status.js";
import { emergencyKey, inForce } from "./emergencies.js";
import { type Attempt, issueReceipt, RECEIPT, receiptId } from "./receipts.js";
import type { Held } from "./record-kind.js";
import { DEED, openRun, RUN, statusOfRun } from "./runs/record.js";
import { changeSession, SESSION, sessionFacts, sessionId, type SessionRecord } from "./sessions.js";
import {
  type Commit,
  type CommitResult,
  type Operation,
  type Quota,
  type Store,
  StoreError,
} from "./store/store.js";

const WINDOWS: Quota = { list: "window:all", max: 10_000_000 };

/** The facts that were read for a decision, and the conditions under which they still hold. */
export interface Reading {
  readonly session: Facts["session"];
  readonly emergencies: readonly string[];
  readonly stamp: string;
  readonly heldSession: Held<SessionRecord> | undefined;
  readonly unchanged: readonly Operation[];
}

export type Obstacle =
  /** Something that was read has changed. `key` is what is being fought over. */
  | { readonly status: "conflict"; readonly key: string }
  | { readonly status: "duplicate"; readonly run: { id: string; status: RunStatus } | undefined }
  | { readonly status: "over_limit"; readonly charge: Charge; readonly retryAfterMs: number | undefined }
  | { readonly status: "late" }
  | { readonly status: "full" };

/** What a decision reads from the store, and the one commit in which it takes all that its allow needs. */
export class Ledger {
  private readonly store: Store;
  private readonly roster: Roster;

  constructor(store: Store, roster: Roster) {
    this.store = store;
    this.roster = roster;
  }

  get available(): boolean {
    return this.store.available;
  }

  async read(
    session: string | undefined,
    emergencies: readonly string[],
    deadline: number,
  ): Promise<Reading> {
    const keys = emergencies.map(emergencyKey);
    if (session !== undefined) keys.push(SESSION.key(sessionId(session)));
    const { records, now, stamp } = await this.store.read(keys, deadline);
    const heldSession = SESSION.open(records[emergencies.length]);
    return {
      session: session === undefined ? "absent" : sessionFacts(heldSession, stamp),
      emergencies: emergencies.filter((_name, index) => inForce(records[index], now)),
      stamp,
      heldSession,
      unchanged: keys.map((key, index) => ({ op: "expect", key, revision: records[index]?.revision })),
    };
  }

  async standing(proposal: Proposal, deadline: number): Promise<Grant | Pending | Rejected> {
    const snapshot = await this.store.read([APPROVAL.key(slotOf(proposal.scope))], deadline);
    return standingOf(proposal, APPROVAL.open(snapshot.records[0]), snapshot, this.roster);
  }

  /** Opens a proposal, unless the request is a duplicate or over a limit, and so not worth a reviewer's time. */
  async propose(
    plan: Plan,
    attempt: Attempt,
    opening: readonly Operation[],
    deadline: number,
  ): Promise<Obstacle | undefined> {
    const unused = [plan.run && RUN.key(plan.run.id), plan.run?.deed && DEED.key(plan.run.deed)];
    if (attempt.requestId !== undefined) unused.push(RECEIPT.key(receiptId(attempt)));
    const operations = [
      ...unused.flatMap((key): Operation[] => (key ? [{ op: "expect", key, revision: undefined }] : [])),
      ...plan.charges.map((charge) => chargeOperation(charge, true)),
      ...opening,
    ];
    return operations.length === 0 ? undefined : this.commit({ operations }, plan.charges, deadline);
  }

  /** After a rejection it is unknown whether the commit took effect, so the attempt must be released. */
  async take(
    plan: Plan,
    attempt: Attempt,
    reading: Reading | undefined,
    grant: Grant | undefined,
    deadline: number,
  ): Promise<Obstacle | undefined> {
    if (plan.proposal && !grant) throw new Error("A plan that needs approval was taken without a grant.");
    if (grant && reading && grant.moment.stamp !== reading.stamp) return { status: "conflict", key: "stamp" };
    const { run, session, charges } = plan;
    const receipt = {
      decision: attempt.decision,
      run: run && { id: run.id, deed: run.deed },
      grant: grant && { approval: grant.approval, id: grant.id },
      counted:
        session?.count === undefined ? undefined : { session: sessionId(session.id), action: session.count },
      charges: charges.map(({ window, amount, windowMs }) => ({ key: windowKey(window), amount, windowMs })),
    };
    // In the order of their answers: a duplicate comes before stale facts, and those before a limit.
    const operations = [
      ...(run ? openRun(run, attempt.caller, attempt.decision) : []),
      issueReceipt(attempt, receipt, run?.timeoutMs),
      ...sessionOperations(session, reading),
      ...(grant ? [grant.use] : []),
      ...charges.map((charge) => chargeOperation(charge, false)),
    ];
    const stamp = grant ? grant.moment.stamp : reading?.stamp;
    const obstacle = await this.commit({ operations, stamp, before: grant?.expiresAt }, charges, deadline);
    // It may be the grant's time that ran out, and not the caller's.
    return grant && obstacle?.status === "late" ? { status: "conflict", key: grant.approval } : obstacle;
  }

  /** Adds scores to a session, and nothing else. */
  async score(
    change: SessionChange,
    reading: Reading | undefined,
    deadline: number,
  ): Promise<Obstacle | undefined> {
    return this.commit(
      { operations: sessionOperations(change, reading), stamp: reading?.stamp },
      [],
      deadline,
    );
  }

  private async commit(
    commit: Commit,
    charges: readonly Charge[],
    deadline: number,
  ): Promise<Obstacle | undefined> {
    const result = await this.store.commit(commit, deadline);
    switch (result.status) {
      case "committed":
        return undefined;
      case "late":
      case "full":
        return result;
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

  private async explainConflict(
    key: string,
    { current, now }: Extract<CommitResult, { status: "conflict" }>,
    deadline: number,
  ): Promise<Obstacle> {
    if (current && key.startsWith(RECEIPT.key(""))) return { status: "duplicate", run: undefined };
    if (current && key.startsWith(RUN.key(""))) {
      const run = RUN.open(current);
      return { status: "duplicate", run: { id: run.value.id, status: statusOfRun(run, now) } };
    }
    if (current && key.startsWith(DEED.key(""))) {
      const id = DEED.open(current).value.run;
      const run = RUN.open((await this.store.read([RUN.key(id)], deadline)).records[0]);
      return { status: "duplicate", run: { id, status: run ? statusOfRun(run, now) : "outcome_unknown" } };
    }
    return { status: "conflict", key };
  }
}

function sessionOperations(
  change: SessionChange | undefined,
  reading: Reading | undefined,
): readonly Operation[] {
  if (change === undefined) return reading ? reading.unchanged : [];
  if (reading === undefined) throw new StoreError("The session could not be read.");
  return [...reading.unchanged, changeSession(reading.heldSession, change, reading.stamp)];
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
