import { type Static, type TObject, type TString, type TUnsafe, Type } from "@sinclair/typebox";
import { RUN_STATUSES } from "./constants.js";
import { type Outcome, REASONS, type ReasonCode } from "./reasons.js";
import { AnyJson, AnyObject, OneOf, Timestamp } from "./schema.js";

function Reason<O extends Outcome>(outcome: O): TObject<{ code: TUnsafe<ReasonCode<O>>; message: TString }> {
  const code = Type.String({
    description: "More codes may be added.",
    examples: Object.keys(REASONS[outcome]),
  });
  return Type.Object({ code: Type.Unsafe<ReasonCode<O>>(code), message: Type.String() });
}

const id = Type.String({ description: "Finds the decision in the audit trail." });
const policyVersion = Type.String({ description: "A hash of the bundle and the floor." });
const requestDigest = Type.String({ description: "SHA-256 of the request body's bytes, in hex." });
const retryAfterMs = Type.Optional(Type.Integer({ description: "Present only where waiting could help." }));
const degraded = Type.Optional(
  Type.Array(Type.String(), { description: "Checks that were unavailable and, by exception, skipped." }),
);
const ApprovalReference = Type.Object({ id: Type.String(), expiresAt: Timestamp });
const RunReference = Type.Object({ id: Type.String(), status: OneOf(RUN_STATUSES) });

export const Obligation = Type.Union([
  Type.Object({ type: Type.Literal("replace_args"), args: AnyObject }),
  Type.Object({ type: Type.Literal("check_result") }),
  Type.Object({ type: Type.Literal("replace_result"), result: AnyJson }),
]);
export type Obligation = Static<typeof Obligation>;

export const Allow = Type.Object({
  id,
  outcome: Type.Literal("allow"),
  reason: Reason("allow"),
  policyVersion,
  requestDigest,
  validForMs: Type.Integer({ description: "The action must start within this time of sending the request." }),
  obligations: Type.Array(Obligation),
  consequence: Type.Optional(OneOf(["none", "reversible", "irreversible"])),
  approval: Type.Optional(ApprovalReference),
  run: Type.Optional(RunReference),
  degraded,
  permit: Type.Optional(Type.String({ description: "A JWT for the request's `audience`, if it named one." })),
});
export type Allow = Static<typeof Allow>;

export const Deny = Type.Object({
  id,
  outcome: Type.Literal("deny"),
  reason: Reason("deny"),
  policyVersion,
  requestDigest,
  retryAfterMs,
  run: Type.Optional(RunReference),
});
export type Deny = Static<typeof Deny>;

export const PendingApproval = Type.Object({
  id,
  outcome: Type.Literal("pending_approval"),
  reason: Reason("pending_approval"),
  policyVersion,
  requestDigest,
  approval: ApprovalReference,
  degraded,
});
export type PendingApproval = Static<typeof PendingApproval>;

export const Indeterminate = Type.Object({
  id,
  outcome: Type.Literal("indeterminate"),
  reason: Reason("indeterminate"),
  policyVersion: Type.Optional(policyVersion),
  requestDigest: Type.Optional(requestDigest),
  retryAfterMs,
});
export type Indeterminate = Static<typeof Indeterminate>;

export const Decision = Type.Union([Allow, Deny, PendingApproval, Indeterminate]);
export type Decision = Static<typeof Decision>;

export const BatchDecision = Type.Object({ requestDigest, decisions: Type.Array(Decision) });
export type BatchDecision = Static<typeof BatchDecision>;
