import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { VoteEvent } from "../audit/events.js";
import type { Journal } from "../audit/journal.js";
import type { Principal } from "../identity/index.js";
import type { Approval, ApprovalFilter, ApprovalPage, ApprovalState } from "../protocol/approval.js";
import {
  type ApprovalRecords,
  type Ballot,
  noSuchApproval,
  type Paging,
  type Commit,
  type Voted,
} from "../state/index.js";
import { operationDeadline, recordAfter, recordFirst } from "./record.js";

const POLL_MS = 200;
const MAX_WAITERS = 2000;

/** What reviewers, and callers with a request of their own, do with approvals. */
export class Approvals {
  private readonly records: ApprovalRecords;
  private readonly journal: Journal;
  private waiters = 0;

  constructor(records: ApprovalRecords, journal: Journal) {
    this.records = records;
    this.journal = journal;
  }

  async list(filter: ApprovalFilter, viewer: Principal, paging: Paging): Promise<ApprovalPage> {
    const { items, ...page } = await this.records.list(filter, viewer, paging, operationDeadline());
    return { approvals: items, ...page };
  }

  /** Answers as soon as the approval is not pending, or after `waitMs`, or when `giveUp` says so. */
  async watch(
    id: string,
    viewer: Principal,
    waitMs: number,
    giveUp: () => boolean,
  ): Promise<Approval | ApprovalState> {
    const until = performance.now() + (this.waiters < MAX_WAITERS ? waitMs : 0);
    const mayWait = (): boolean => performance.now() < until && !giveUp();
    this.waiters++;
    try {
      for (;;) {
        const seen = await this.look(id, viewer, mayWait);
        if ("status" in seen) return seen;
        do await sleep(Math.max(1, Math.min(POLL_MS, until - performance.now())));
        while (mayWait() && (await this.records.isUnchanged(seen, operationDeadline())));
      }
    } finally {
      this.waiters--;
    }
  }

  async vote(id: string, ballot: Ballot & { by: Principal }): Promise<Approval | ApprovalState> {
    if (ballot.vote === "approve") {
      const { approval } = await recordFirst(this.journal, (record, deadline) =>
        this.records.vote(id, ballot, deadline, (voted) => record(eventOf(ballot, voted))),
      );
      return approval;
    }
    // First, so that a caller does not learn of someone else's approval from how the vote is refused.
    if (!ballot.by.holds("admin"))
      shownTo(ballot.by, (await this.records.get(id, operationDeadline())).approval);
    const voted = await this.records.vote(id, ballot, operationDeadline());
    await recordAfter(this.journal, eventOf(ballot, voted));
    return ballot.by.holds("reviewer") ? voted.approval : stateOf(voted.approval);
  }

  /** The answer, or else only the conditions under which it stands, so that those who wait do not each hold a copy of the args. */
  private async look(
    id: string,
    viewer: Principal,
    mayWait: () => boolean,
  ): Promise<Approval | ApprovalState | Commit> {
    const { approval, conditions } = await this.records.get(id, operationDeadline());
    const view = shownTo(viewer, approval);
    return view.status === "pending" && mayWait() ? conditions : view;
  }
}

function shownTo(viewer: Principal, approval: Approval): Approval | ApprovalState {
  if (viewer.holds("reviewer")) return approval;
  if (viewer.id !== approval.caller) throw noSuchApproval();
  return stateOf(approval);
}

function stateOf({ id, status, expiresAt }: Approval): ApprovalState {
  return { id, status, expiresAt };
}

function eventOf({ vote, by, comment, message }: Ballot, { approval, grant, ageMs }: Voted): VoteEvent {
  const { id, action, subject, status, uses, used } = approval;
  return {
    event: "vote",
    id: randomUUID(),
    vote,
    by: by.id,
    approval: id,
    action,
    subject: subject.id,
    status,
    grant,
    uses: grant === undefined ? undefined : uses - used,
    ageMs,
    comment,
    message,
  };
}
