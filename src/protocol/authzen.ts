import { type Static, Type } from "@sinclair/typebox";
import { MAX_BATCH_SIZE } from "./constants.js";
import { Indeterminate, PendingApproval } from "./decision.js";
import { Resource, Subject, UserToken } from "./request.js";
import { AnyJson, AnyObject, Name, OneOf } from "./schema.js";

// The standard has a receiver ignore the fields that it does not know, so these objects are open.

const properties = Type.Optional(AnyObject);

export const AuthzenEvaluation = Type.Object({
  subject: Type.Object({ type: Name, id: Subject.properties.id, properties }),
  action: Type.Object({ name: Name, properties }),
  resource: Type.Object({ type: Name, id: Type.Required(Resource).properties.id, properties }),
  context: Type.Optional(AnyObject),
  userToken: Type.Optional(UserToken),
});
export type AuthzenEvaluation = Static<typeof AuthzenEvaluation>;

export const AuthzenBatch = Type.Object({
  subject: Type.Optional(AnyObject),
  action: Type.Optional(AnyObject),
  resource: Type.Optional(AnyObject),
  context: Type.Optional(AnyObject),
  userToken: Type.Optional(UserToken),
  evaluations: Type.Optional(
    Type.Array(AnyJson, {
      maxItems: MAX_BATCH_SIZE,
      description: "Each is an evaluation, which takes the parts that it lacks from the top level.",
    }),
  ),
  options: Type.Optional(
    Type.Object({
      evaluations_semantic: Type.Optional(
        OneOf(["execute_all", "deny_on_first_deny", "permit_on_first_permit"]),
      ),
    }),
  ),
});
export type AuthzenBatch = Static<typeof AuthzenBatch>;

export const AuthzenDecision = Type.Object({
  decision: Type.Boolean({ description: "True only for an allow." }),
  context: Type.Optional(
    Type.Union([PendingApproval, Indeterminate], { description: "Absent from an allow and from a deny." }),
  ),
});
export type AuthzenDecision = Static<typeof AuthzenDecision>;

export const AuthzenBatchDecision = Type.Union([
  Type.Object({ evaluations: Type.Array(AuthzenDecision) }),
  AuthzenDecision,
]);

export const AuthzenMetadata = Type.Object({
  policy_decision_point: Type.String(),
  access_evaluation_endpoint: Type.String(),
  access_evaluations_endpoint: Type.String(),
});
export type AuthzenMetadata = Static<typeof AuthzenMetadata>;
