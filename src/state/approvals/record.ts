import { randomBytes } from "node:crypto";
import { type Static, Type } from "@sinclair/typebox";
import type { Proposal } from "../../rules/index.js";
import { Approval, Lapse, Requirement } from "../../protocol/approval.js";
import { DAY } from "../../protocol/duration.js";
import { OneOf } from "../../protocol/schema.js";
import type { Voter } from "../../protocol/voter.js";
import { type Held, RecordKind } from "../record-kind.js";
import type { Retention } from "../retention.js";
import type { Operation } from "../store/store.js";

/** How long an approval that expired can still be looked up. It is part of the format: see `APPROVAL_LISTS`. */
export const KEEP_ENDED_MS = DAY;

const Comment = Type.Optional(Type.String());

const Terms = Type.Object({
  ...Type.Pick(Approval, ["caller", "subject", "action", "description", "consequence", "resource"])
    .properties,
  ...Type.Pick(Approval, ["user", "session", "args", "facts", "excluded", "uses", "grantForMs"]).properties,
  requirements: Type.Array(Type.Omit(Requirement, ["votes", "voters"]), { minItems: 1 }),
});

/** The rules that a vote counts for, or why it counts for none. */
const Standing = Type.Union([Type.Array(Type.String()), Lapse]);
export type Standing = Static<typeof Standing>;

const Vote = Type.Object({
  voter: Type.Unsafe<Voter>(Type.Object({ id: Type.String() })),
  at: Type.Number(),
  stamp: Type.String(),
  comment: Comment,
  /** How it stood at the last ballot. That is history, and decides nothing. */
  stood: Type.Optional(Standing),
});
export type Vote = Static<typeof Vote>;

const ApprovalRecord = Type.Object({
  id: Type.String(),
  scope: Type.String(),
  terms: Terms,
  createdAt: Type.Number(),
  pendingUntil: Type.Number(),
  votes: Type.Array(Vote),
  grant: Type.Optional(Type.Object({ id: Type.String(), stamp: Type.String(), expiresAt: Type.Number() })),
  used: Type.Integer({ minimum: 0 }),
  ended: Type.Optional(
    Type.Object({
      status: OneOf(["rejected", "revoked", "cancelled"]),
      by: Type.String(),
      at: Type.Number(),
      comment: Comment,
      message: Comment,
    }),
  ),
  previous: Approval.properties.previous,
});
export type ApprovalRecord = Static<typeof ApprovalRecord>;

/**
 * The newest approval of a scope is kept under the scope's slot, so a decision finds it in one read.
 * Its id starts with that slot. When a new proposal takes the slot, the old one moves under its full id.
 */
export const APPROVAL = new RecordKind("approval", ApprovalRecord, 1_000_000);

export function slotOf(scopeOrId: string): string {
  return scopeOrId.slice(0, 24);
}

export function newApproval({ scope, terms, pendingForMs }: Proposal, now: number): ApprovalRecord {
  const id = slotOf(scope) + randomBytes(4).toString("hex");
  return { id, scope, terms, createdAt: now, pendingUntil: now + pendingForMs, votes: [], used: 0 };
}

/** Fixed by the last grant even if that is void, so that a failover cannot reopen what had expired. */
export function endsAt(record: ApprovalRecord): number {
  return record.grant ? record.grant.expiresAt : record.pendingUntil;
}

/** How long a rejection denies its scope. A grant can outlast its proposal, and be rejected in that time. */
export function rejectedUntil(record: ApprovalRecord): number {
  return Math.max(record.pendingUntil, endsAt(record));
}

/** Expiry moves no record: the expired ones are those in `open` with less than `KEEP_ENDED_MS` to live. */
export const APPROVAL_LISTS = {
  open: "approval:open",
  granted: "approval:granted",
  used: "approval:used",
  rejected: "approval:rejected",
  revoked: "approval:revoked",
  cancelled: "approval:cancelled",
} as const;

export function putApproval(
  record: ApprovalRecord,
  previous: Held<ApprovalRecord> | undefined,
  now: number,
  { keepApprovals }: Retention,
  place = slotOf(record.id),
): Operation {
  const lists = listsOf(record);
  const afterMs = lists.includes(APPROVAL_LISTS.open) ? KEEP_ENDED_MS : keepApprovals;
  return APPROVAL.put(place, record, {
    previous,
    keepMs: Math.max(1, mattersUntil(record) + afterMs - now),
    lists,
  });
}

function mattersUntil(record: ApprovalRecord): number {
  const { ended, pendingUntil } = record;
  if (ended === undefined) return endsAt(record);
  return ended.status === "rejected" ? rejectedUntil(record) : Math.max(pendingUntil, ended.at);
}

function listsOf({ ended, used, terms, grant }: ApprovalRecord): string[] {
  if (ended) return [APPROVAL_LISTS[ended.status]];
  if (used >= terms.uses) return [APPROVAL_LISTS.used];
  return grant ? [APPROVAL_LISTS.open, APPROVAL_LISTS.granted] : [APPROVAL_LISTS.open];
}
