import { randomUUID } from "node:crypto";
import type { ApprovalStatus } from "../../protocol/constants.js";
import { quoted } from "../../protocol/printable.js";
import { Refusal } from "../../protocol/refusal.js";
import type { Voter } from "../../protocol/voter.js";
import type { Moment } from "../store/store.js";
import type { ApprovalRecord } from "./record.js";
import {
  hasQuorum,
  qualifies,
  type Reviewer,
  type Roster,
  rulesAsking,
  standingOfVote,
  statusOf,
} from "./status.js";

export interface Ballot {
  readonly vote: "approve" | "reject" | "revoke" | "cancel";
  readonly by: Reviewer & { readonly voter: Voter };
  readonly comment?: string | undefined;
  /** What a rejection tells the caller. */
  readonly message?: string | undefined;
}

/** The record after a person's vote. Throws a `Refusal` if it is not theirs to cast, or comes too late. */
export function cast(record: ApprovalRecord, ballot: Ballot, moment: Moment, roster: Roster): ApprovalRecord {
  const next = afterBallot(record, ballot, moment, roster);
  const votes = next.votes.map((vote) => ({ ...vote, stood: standingOfVote(vote, next, moment, roster) }));
  return { ...next, votes };
}

function afterBallot(record: ApprovalRecord, ballot: Ballot, moment: Moment, roster: Roster): ApprovalRecord {
  const { vote, by, comment } = ballot;
  const message = ballot.message?.trim().toWellFormed() || undefined;
  const status = statusOf(record, moment, roster);
  const end = (as: "rejected" | "revoked" | "cancelled"): ApprovalRecord => {
    if (status !== "pending" && status !== "approved") throw tooLate(status);
    return { ...record, ended: { status: as, by: by.id, at: moment.now, comment, message } };
  };
  switch (vote) {
    case "approve":
      requireReviewer(record, by);
      requireAsked(record, by);
      if (status !== "pending") throw tooLate(status);
      return approve(record, ballot, moment, roster);
    case "reject":
      requireReviewer(record, by);
      return end("rejected");
    case "revoke":
      requireReviewer(record, by);
      if (status === "pending" && record.votes.length === 0) {
        throw new Refusal(
          "conflict",
          "No one has approved this, so there is nothing to revoke. Reject it instead.",
        );
      }
      return end("revoked");
    case "cancel":
      if (by.id !== record.terms.caller && !by.holds("admin")) {
        throw new Refusal("forbidden", "Only the caller that asked, or an admin, can cancel an approval.");
      }
      return end("cancelled");
  }
}

function approve(
  record: ApprovalRecord,
  { by, comment }: Ballot,
  moment: Moment,
  roster: Roster,
): ApprovalRecord {
  const { now, stamp } = moment;
  const others = record.votes.filter((vote) => vote.voter.id !== by.id && vote.stamp === stamp);
  const voted = { ...record, votes: [...others, { voter: by.voter, at: now, stamp, comment }] };
  if (!hasQuorum(voted, moment, roster)) return voted;
  return { ...voted, grant: { id: randomUUID(), stamp, expiresAt: now + record.terms.grantForMs } };
}

function requireReviewer({ terms }: ApprovalRecord, reviewer: Reviewer): void {
  if (terms.requirements.some(({ roles }) => qualifies(reviewer, roles))) return;
  const roles = [...new Set(terms.requirements.flatMap((requirement) => requirement.roles))].map(quoted);
  const narrowed = roles.length > 0 ? `, and one of ${roles.join(", ")}` : "";
  throw new Refusal("forbidden", `This needs the role \`reviewer\`${narrowed}.`);
}

function requireAsked(record: ApprovalRecord, reviewer: Reviewer): void {
  if (rulesAsking(reviewer, record).length > 0) return;
  if (record.terms.excluded.includes(reviewer.id))
    throw new Refusal("forbidden", "You are a party to this request, so someone else must approve it.");
  throw new Refusal("forbidden", "This request names who must approve it, and you are not among them.");
}

function tooLate(status: ApprovalStatus): Refusal {
  return new Refusal("conflict", `This approval is already ${status}.`);
}
