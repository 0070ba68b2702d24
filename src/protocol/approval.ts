import { type Static, Type } from "@sinclair/typebox";
import { APPROVAL_STATUSES } from "./constants.js";
import type { JsonObject } from "./json.js";
import { Resource, Subject } from "./request.js";
import { AnyJson, AnyObject, Closed, Comment, OneOf, PageFields, SearchFields, Timestamp } from "./schema.js";

export const ApprovalState = Type.Object(
  { id: Type.String(), status: OneOf(APPROVAL_STATUSES), expiresAt: Timestamp },
  { description: "All that a caller sees of its own approval." },
);
export type ApprovalState = Static<typeof ApprovalState>;

const Signature = Type.Object({ by: Type.String(), at: Timestamp, comment: Type.Optional(Comment) });

const Message = Type.String({
  ...Comment,
  description: "For the caller, which gets it as `reason.message` and may show it to a model.",
});

export const Lapse = Type.Union(
  [
    Type.Literal("store_restarted", { description: "The store restarted or failed over after the vote." }),
    Type.Literal("token_expired", { description: "The reviewer's sign-in ran out." }),
    Type.Literal("role_lost", { description: "The reviewer was removed, or no longer has the role." }),
  ],
  { description: "Why a vote no longer counts." },
);
export type Lapse = Static<typeof Lapse>;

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
  votes: Type.Integer({
    description:
      "How many votes count for this rule, or did when the approval ended. It can exceed `quorum`.",
  }),
  voters: Type.Optional(Type.Array(Type.String(), { description: "Whose votes those are." })),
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
  requirements: Type.Array(Requirement, { description: "Every one of them must be met." }),
  excluded: Type.Array(Type.String(), {
    description: "Who may not approve, except for a requirement whose `by` names them.",
  }),
  uses: Type.Integer({ description: "How often a grant lets the action run." }),
  used: Type.Integer(),
  grantForMs: Type.Integer(),
  votes: Type.Array(
    Type.Object({
      ...Signature.properties,
      lapsesAt: Type.Optional(
        Type.String({ description: "When it stops counting, if that is before `expiresAt`." }),
      ),
    }),
    { description: "Those that count, or did when the approval ended." },
  ),
  lapsedVotes: Type.Optional(
    Type.Array(Type.Object({ ...Signature.properties, why: Lapse }), {
      description: "Those that were cast, and no longer count.",
    }),
  ),
  voided: Type.Optional(
    Type.Object({ why: Lapse }, { description: "It had been approved, and is pending again." }),
  ),
  ended: Type.Optional(Type.Object({ ...Signature.properties, message: Type.Optional(Message) })),
  previous: Type.Optional(
    Type.Object(
      {
        id: Type.String(),
        status: OneOf(APPROVAL_STATUSES),
        at: Type.String({ description: "When it was last used, was ended, or expired." }),
        by: Type.Optional(Type.String({ description: "Who ended it." })),
      },
      { description: "What became of the approval that the same request had before this one." },
    ),
  ),
});
export type Approval = Static<typeof Approval>;

export const ApprovalFilter = Type.Object({
  status: Type.Optional(OneOf(APPROVAL_STATUSES)),
  ...SearchFields,
  mine: Type.Optional(
    Type.Boolean({ description: "Only the pending ones that still need a vote which the asker can give." }),
  ),
  order: Type.Optional(Type.Literal("expiring", { description: "Those that end soonest come first." })),
});
export type ApprovalFilter = Static<typeof ApprovalFilter>;

export const ApprovalPage = Type.Object({ approvals: Type.Array(Approval), ...PageFields });
export type ApprovalPage = Static<typeof ApprovalPage>;

export const Remark = Closed({ comment: Type.Optional(Comment) });
export type Remark = Static<typeof Remark>;

export const Rejection = Closed({ ...Remark.properties, message: Type.Optional(Message) });
export type Rejection = Static<typeof Rejection>;
