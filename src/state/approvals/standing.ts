import type { ApprovalStatus } from "../../protocol/constants.js";
import { timestamp } from "../../protocol/timestamp.js";
import type { Proposal } from "../../rules/index.js";
import { ofProposal } from "../notices/causes.js";
import type { Notices } from "../notices/record.js";
import { type Held, RecordError } from "../record-kind.js";
import type { Retention } from "../retention.js";
import type { Moment, Operation } from "../store/store.js";
import { type ApprovalRecord, endsAt, newApproval, putApproval, rejectedUntil } from "./record.js";
import { type Roster, statusOf } from "./status.js";

/** One use of a grant, ready to be committed. */
export interface Grant {
  readonly status: "granted";
  readonly approval: string;
  readonly id: string;
  readonly expiresAt: number;
  readonly moment: Moment;
  readonly use: Operation;
}

export interface Pending {
  readonly status: "pending";
  readonly approval: string;
  readonly expiresAt: number;
  /** Empty if the proposal is open already. */
  readonly opening: readonly Operation[];
}

export interface Rejected {
  readonly status: "rejected";
  readonly approval: string;
  readonly message: string | undefined;
}

interface Writing {
  readonly retention: Retention;
  readonly notices: Notices;
}

/** Where a request stands, given the newest approval in its scope. */
export function standingOf(
  proposal: Proposal,
  held: Held<ApprovalRecord> | undefined,
  moment: Moment,
  roster: Roster,
  writing: Writing,
): Grant | Pending | Rejected {
  if (held === undefined) return propose(proposal, undefined, moment.now, writing);
  const record = held.value;
  if (record.scope !== proposal.scope) throw new RecordError("A stored approval belongs to another scope.");
  const status = statusOf(record, moment, roster);
  if (status === "approved" && record.grant) {
    const use = putApproval({ ...record, used: record.used + 1 }, held, moment.now, writing.retention);
    return {
      status: "granted",
      approval: record.id,
      id: record.grant.id,
      expiresAt: endsAt(record),
      moment,
      use,
    };
  }
  if (status === "pending") return { status, approval: record.id, expiresAt: endsAt(record), opening: [] };
  if (status === "rejected" && moment.now < rejectedUntil(record))
    return { status, approval: record.id, message: record.ended?.message };
  return propose(proposal, { ...held, status }, moment.now, writing);
}

type Ended = Held<ApprovalRecord> & { readonly status: ApprovalStatus };

function propose(
  proposal: Proposal,
  ended: Ended | undefined,
  now: number,
  { retention, notices }: Writing,
): Pending {
  const record = { ...newApproval(proposal, now), previous: ended && fateOf(ended) };
  const opening = [putApproval(record, ended, now, retention), ...ofProposal(notices, record, now)];
  if (ended) opening.push(putApproval(ended.value, undefined, now, retention, ended.value.id));
  return { status: "pending", approval: record.id, expiresAt: endsAt(record), opening };
}

function fateOf({ value, stored, status }: Ended): ApprovalRecord["previous"] {
  // Its last use was its last write.
  const at = value.ended?.at ?? (status === "used" ? stored.writtenAt : endsAt(value));
  return { id: value.id, status, at: timestamp(at), by: value.ended?.by };
}

/** Gives a use back, if its grant is still the live one. */
export function returnUse(
  held: Held<ApprovalRecord> | undefined,
  grantId: string,
  moment: Moment,
  retention: Retention,
): Operation[] {
  const grant = held?.value.grant;
  const live = grant?.id === grantId && grant.stamp === moment.stamp && moment.now < grant.expiresAt;
  if (!held || !live || held.value.ended || held.value.used === 0) return [];
  return [putApproval({ ...held.value, used: held.value.used - 1 }, held, moment.now, retention)];
}
