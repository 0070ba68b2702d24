import { type Static, Type } from "@sinclair/typebox";
import { MAX_BATCH_SIZE } from "./constants.js";
import { AnyJson, AnyObject, Closed, Name } from "./schema.js";

export const Subject = Closed(
  { type: Type.Optional(Name), id: Name, properties: Type.Optional(AnyObject) },
  "Who wants to act.",
);
export type Subject = Static<typeof Subject>;

export const Resource = Closed(
  {
    type: Type.Optional(Name),
    id: Type.Optional(Type.String({ maxLength: 4096 })),
    properties: Type.Optional(AnyObject),
  },
  "What the action is aimed at.",
);
export type Resource = Static<typeof Resource>;

export const UserToken = Type.String({
  maxLength: 32_768,
  description: "A JWT of the person behind the agent. It is verified, and stored nowhere.",
});

export const DecisionRequest = Closed({
  subject: Subject,
  action: Name,
  resource: Type.Optional(Resource),
  args: Type.Optional(AnyObject),
  context: Type.Optional(AnyObject),
  userToken: Type.Optional(UserToken),
  session: Type.Optional(Name),
  runKey: Type.Optional(Name),
  accepts: Type.Optional(Type.Array(Name, { maxItems: 32, description: "Obligations the caller honours." })),
  requestId: Type.Optional(Name),
  audience: Type.Optional(Name),
});
export type DecisionRequest = Static<typeof DecisionRequest>;

export const ResultRequest = Closed({ ...DecisionRequest.properties, result: AnyJson });
export type ResultRequest = Static<typeof ResultRequest>;

export const BatchRequest = Closed({ requests: Type.Array(DecisionRequest, { maxItems: MAX_BATCH_SIZE }) });
