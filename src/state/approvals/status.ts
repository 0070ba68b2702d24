import type { ApprovalStatus } from "../../protocol/constants.js";
import { isAsked, type Voter } from "../../protocol/voter.js";
import type { Moment } from "../store/store.js";
import { type ApprovalRecord, endsAt, type Standing, type Vote } from "./record.js";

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
  return unmet(record, moment, roster).length === 0;
}

/** Whether it is pending, and a vote from this reviewer would bring it nearer to a grant. */
export function awaits(reviewer: Reviewer, record: ApprovalRecord, moment: Moment, roster: Roster): boolean {
  const theirs = rulesAsking(reviewer, record);
  if (theirs.length === 0 || statusOf(record, moment, roster) !== "pending") return false;
  const cast = record.votes.find(({ voter }) => voter.id === reviewer.id);
  const standing = cast && standingOfVote(cast, record, moment, roster);
  const lacking = unmet(record, moment, roster);
  // A role that came back can meet every quorum, yet only a vote makes a grant.
  return lacking.length === 0 || lacking.some((rule) => theirs.includes(rule) && !countsFor(rule, standing));
}

export function qualifies(reviewer: Reviewer, roles: readonly string[]): boolean {
  return reviewer.holds("reviewer") && (roles.length === 0 || roles.some((role) => reviewer.holds(role)));
}

/** The rules for which this reviewer's vote would count. */
export function rulesAsking(
  reviewer: Reviewer,
  { terms: { requirements, excluded } }: ApprovalRecord,
): string[] {
  return requirements
    .filter((each) => qualifies(reviewer, each.roles) && isAsked(reviewer.id, each, excluded))
    .map(({ rule }) => rule);
}

export function standingOfVote(
  { voter, stamp }: Vote,
  record: ApprovalRecord,
  moment: Moment,
  roster: Roster,
): Standing {
  if (stamp !== moment.stamp) return "store_restarted";
  const reviewer = roster.recall(voter);
  const rules = reviewer ? rulesAsking(reviewer, record) : [];
  if (rules.length > 0) return rules;
  return voter.token && Date.now() >= voter.token.expiresAt ? "token_expired" : "role_lost";
}

export function countsFor(rule: string, standing: Standing | undefined): boolean {
  return Array.isArray(standing) && standing.includes(rule);
}

/** The rules that lack their quorum. */
function unmet(record: ApprovalRecord, moment: Moment, roster: Roster): string[] {
  const standings = record.votes.map((vote) => standingOfVote(vote, record, moment, roster));
  return record.terms.requirements
    .filter(({ rule, quorum }) => standings.filter((standing) => countsFor(rule, standing)).length < quorum)
    .map(({ rule }) => rule);
}
