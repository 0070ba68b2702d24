import type { Approval } from "../../protocol/approval.js";
import type { ApprovalStatus } from "../../protocol/constants.js";
import { timestamp } from "../../protocol/timestamp.js";
import { isAsked, type Voter } from "../../protocol/voter.js";
import type { Moment } from "../store/store.js";
import { type ApprovalRecord, endsAt, rejectedUntil, type Vote } from "./record.js";

export interface Reviewer {
  readonly id: string;
  holds(role: string): boolean;
}

/** Tells who a voter is now, which may be no one. */
export interface Roster {
  recall(voter: Voter): Reviewer | undefined;
}

/** Never stored: time, a failover or a lost role changes it without a write. */
export function statusOf(record: ApprovalRecord, moment: Moment, roster: Roster): ApprovalStatus {
  if (record.ended) return record.ended.status;
  if (record.used >= record.terms.uses) return "used";
  if (moment.now >= endsAt(record)) return "expired";
  return record.grant?.stamp === moment.stamp && hasQuorum(record, moment, roster) ? "approved" : "pending";
}

export function hasQuorum(record: ApprovalRecord, moment: Moment, roster: Roster): boolean {
  const { requirements } = record.terms;
  return requirements.every((each) => votesFor(each, record, moment, roster).length >= each.quorum);
}

export function qualifies(reviewer: Reviewer, roles: readonly string[]): boolean {
  return reviewer.holds("reviewer") && (roles.length === 0 || roles.some((role) => reviewer.holds(role)));
}

function votesFor(
  requirement: ApprovalRecord["terms"]["requirements"][number],
  record: ApprovalRecord,
  moment: Moment,
  roster: Roster,
): Vote[] {
  return standingVotes(requirement.roles, record, moment, roster).filter(({ voter }) =>
    isAsked(voter.id, requirement, record.terms.excluded),
  );
}

function standingVotes(
  roles: readonly string[],
  record: ApprovalRecord,
  moment: Moment,
  roster: Roster,
): Vote[] {
  return record.votes.filter((vote) => {
    const reviewer = vote.stamp === moment.stamp ? roster.recall(vote.voter) : undefined;
    return reviewer !== undefined && qualifies(reviewer, roles);
  });
}

/** An approval as reviewers see it. */
export function viewOf(record: ApprovalRecord, moment: Moment, roster: Roster): Approval {
  const { id, terms, ended } = record;
  const status = statusOf(record, moment, roster);
  // Once it has ended the votes are history. Until then only those that still count are shown.
  const open = status === "pending" || status === "approved";
  const votes = open ? standingVotes([], record, moment, roster) : record.votes;
  return {
    id,
    status,
    createdAt: timestamp(record.createdAt),
    expiresAt: timestamp(status === "rejected" ? rejectedUntil(record) : endsAt(record)),
    ...terms,
    requirements: terms.requirements.map((requirement) => ({
      ...requirement,
      votes: votesFor(requirement, record, moment, roster).length,
    })),
    used: record.used,
    votes: votes.map(({ voter, at, comment }) => ({ by: voter.id, at: timestamp(at), comment })),
    ended: ended && { by: ended.by, at: timestamp(ended.at), comment: ended.comment },
  };
}
