import type { Approval, Requirement } from "../../protocol/approval.js";
import type { ApprovalStatus } from "../../protocol/constants.js";
import type { Identity } from "../../protocol/service.js";
import { isAsked } from "../../protocol/voter.js";
import type { Tone } from "../parts/notice.js";
import { holds } from "../session.js";

export const STATUSES: Record<ApprovalStatus, { label: string; tone: Tone }> = {
  pending: { label: "Waiting", tone: "wait" },
  approved: { label: "Approved", tone: "good" },
  used: { label: "Used", tone: "good" },
  rejected: { label: "Rejected", tone: "bad" },
  revoked: { label: "Revoked", tone: "bad" },
  cancelled: { label: "Cancelled", tone: "plain" },
  expired: { label: "Expired", tone: "plain" },
};

/** What a reviewer can do about a proposal. All who have the role can still stop it. */
export type Standing = "may_approve" | "voted" | "not_needed" | "party" | "not_asked" | "lacks_role";

export function standingOf(me: Identity, { requirements, excluded, votes }: Approval): Standing {
  const mine = requirements.filter(
    ({ roles }) => roles.length === 0 || roles.some((role) => holds(me, role)),
  );
  if (mine.length === 0) return "lacks_role";
  const asking = mine.filter((each) => isAsked(me.id, each, excluded));
  if (asking.length === 0) return excluded.includes(me.id) ? "party" : "not_asked";
  if (votes.some(({ by }) => by === me.id)) return "voted";
  return asking.every(isMet) ? "not_needed" : "may_approve";
}

export function isMet({ votes, quorum }: Requirement): boolean {
  return votes >= quorum;
}

export function awaits(me: Identity, approval: Approval): boolean {
  return approval.status === "pending" && standingOf(me, approval) === "may_approve";
}

export function isOpen({ status }: Approval): boolean {
  return status === "pending" || status === "approved";
}
