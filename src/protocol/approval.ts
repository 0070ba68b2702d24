import { type Static, Type } from "@sinclair/typebox";
import { APPROVAL_STATUSES } from "./constants.js";
import type { JsonObject } from "./json.js";
import { Resource, Subject } from "./request.js";
import { AnyJson, AnyObject, Closed, Comment, Cursor, OneOf, Timestamp } from "./schema.js";

export const ApprovalState = Type.Object(
  { id: Type.String(), status: OneOf(APPROVAL_STATUSES), expiresAt: Timestamp },
  { description: "All that a caller sees of its own approval." },
);
export type ApprovalState = Static<typeof ApprovalState>;

const Signature = Type.Object({ by: Type.String(), at: Timestamp, comment: Type.Optional(Comment) });

export const Requirement = Type.Object({
  rule: Type.String(),
  description: Type.Optional(Type.String()),
  when: Type.Optional(Type.String({ description: "The rule's condition." })),
  unsure: Type.Boolean({ description: "The condition was unknown, and the rule asks a person when unsure." }),
  roles: Type.Array(Type.String(), { description: "A vote needs one of these. Empty means any reviewer." }),
  by: Type.Optional(
    Type.Array(Type.String(), { description: "Only these people's votes count for this rule." }),
  ),
  quorum: Type.Integer(),
  votes: Type.Integer({ description: "How many of the votes count for this rule now." }),
  scope: Type.Optional(
    Type.Array(Type.Object({ expression: Type.String(), value: AnyJson }), {
      description: "Stands in for the args. Without it, a grant covers exactly these args.",
    }),
  ),
});
export type Requirement = Static<typeof Requirement>;

export const Approval = Type.Object({
  ...ApprovalState.properties,
  createdAt: Timestamp,
  caller: Type.String({ description: "The credential that asked." }),
  subject: Subject,
  user: Type.Optional(
    Type.Object({ id: Type.String() }, { description: "The person whose token the service verified." }),
  ),
  action: Type.String(),
  description: Type.Optional(Type.String()),
  consequence: OneOf(["none", "reversible", "irreversible"]),
  resource: Type.Optional(Resource),
  session: Type.Optional(Type.String()),
  args: AnyObject,
  facts: Type.Optional(
    Type.Unsafe<JsonObject>({
      ...AnyObject,
      description:
        "By lookup: what the service itself had fetched at `createdAt`. It is fetched again when a grant is used.",
    }),
  ),
  requirements: Type.Array(Requirement),
  excluded: Type.Array(Type.String(), {
    description: "Who may not approve, except for a requirement whose `by` names them.",
  }),
  uses: Type.Integer({ description: "How often a grant lets the action run." }),
  used: Type.Integer(),
  grantForMs: Type.Integer(),
  votes: Type.Array(Signature),
  ended: Type.Optional(Signature),
});
export type Approval = Static<typeof Approval>;

export const ApprovalPage = Type.Object({ approvals: Type.Array(Approval), next: Type.Optional(Cursor) });
export type ApprovalPage = Static<typeof ApprovalPage>;

export const Remark = Closed({ comment: Type.Optional(Comment) });
export type Remark = Static<typeof Remark>;
