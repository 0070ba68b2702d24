import { type Static, type TArray, type TString, Type } from "@sinclair/typebox";
import { RUN_STATUSES } from "./constants.js";
import { Obligation } from "./decision.js";
import type { JsonObject } from "./json.js";
import { DecisionRequest } from "./request.js";
import { AnyJson, AnyObject, Closed, Name, OneOf } from "./schema.js";

const Names = (description: string): TArray<TString> => Type.Array(Type.String(), { description });

export const ExplainRequest = Closed({
  ...DecisionRequest.properties,
  result: Type.Optional(AnyJson),
  caller: Type.Optional(
    Closed(
      { id: Name, roles: Type.Optional(Type.Array(Name, { maxItems: 256 })) },
      "What conditions see as `caller`. Left out, it is whoever asks, or `local` on a server without credentials.",
    ),
  ),
  user: Type.Optional(
    Closed(
      { id: Name, claims: Type.Optional(AnyObject) },
      "What conditions see as `user`, if there is no `userToken`.",
    ),
  ),
});
export type ExplainRequest = Static<typeof ExplainRequest>;

export const RuleValue = Type.Object({
  id: Type.String({ description: "Ids from the floor start with `floor:`." }),
  source: OneOf(["floor", "bundle"]),
  effect: OneOf(["allow", "deny", "require_approval", "redact", "limit"]),
  description: Type.Optional(Type.String()),
  when: Type.Optional(Type.String({ description: "The condition. Left out means always." })),
  enforceFrom: Type.Optional(Type.String({ description: "RFC 3339. Present while the rule is only noted." })),
  value: OneOf(["true", "false", "unknown"]),
  unknown: Type.Optional(
    Type.Object(
      { expression: Type.String(), cause: Type.String() },
      { description: "The sub-expression that had no value, and why." },
    ),
  ),
});
export type RuleValue = Static<typeof RuleValue>;

const AnyOutcome = OneOf(["allow", "deny", "pending_approval", "indeterminate"]);

export const NotedRule = Type.Object(
  { rule: Type.String(), outcome: AnyOutcome },
  { description: "What a rule would make of the request. With `allow`, it would redact." },
);
export type NotedRule = Static<typeof NotedRule>;

export const CheckValue = Type.Union([
  Type.Object({
    id: Type.String(),
    status: Type.Literal("done"),
    found: Type.Boolean(),
    score: Type.Number(),
    kinds: Type.Array(Type.String()),
  }),
  Type.Object({ id: Type.String(), status: Type.Literal("unavailable"), cause: Type.String() }),
]);
export type CheckValue = Static<typeof CheckValue>;

export const LookupValue = Type.Union([
  Type.Object({ name: Type.String(), status: OneOf(["fetched", "cached"]), value: AnyObject }),
  Type.Object({ name: Type.String(), status: Type.Literal("unavailable"), cause: Type.String() }),
]);
export type LookupValue = Static<typeof LookupValue>;

export const Explanation = Type.Object({
  outcome: AnyOutcome,
  reason: Type.Object({ code: Type.String(), message: Type.String() }),
  policyVersion: Type.Optional(Type.String()),
  phase: OneOf(["request", "result"]),
  caller: Type.Optional(
    Type.Object(
      { id: Type.String(), roles: Type.Array(Type.String()) },
      {
        description:
          "The credential that it was judged as. Grants and rejections hold for one credential only.",
      },
    ),
  ),
  approval: Type.Optional(
    Type.Object({ id: Type.String() }, { description: "The open proposal, grant or rejection that it met." }),
  ),
  run: Type.Optional(
    Type.Object(
      { id: Type.String(), status: OneOf(RUN_STATUSES) },
      { description: "The run that makes it a duplicate." },
    ),
  ),
  retryAfterMs: Type.Optional(Type.Integer({ description: "When asking again could help." })),
  decidedBy: Names("The rules that led to the outcome."),
  cause: Type.Optional(
    Type.String({ description: "The constraint that an argument broke, or why there is no decision." }),
  ),
  rules: Type.Array(RuleValue, {
    description: "Every rule and limit that covers the action, on the request as it was sent.",
  }),
  rulesAfterRedaction: Type.Optional(
    Type.Array(RuleValue, { description: "The same on the redacted form, which must pass as well." }),
  ),
  undeclared: Type.Optional(
    Type.Boolean({ description: "The action was put to the rules only because of `undeclaredActions`." }),
  ),
  noted: Type.Optional(
    Type.Array(NotedRule, { description: "The rules that would change this, but for their `enforceFrom`." }),
  ),
  checks: Type.Array(CheckValue),
  facts: Type.Optional(Type.Array(LookupValue, { description: "The lookups that the rules read." })),
  user: Type.Optional(Type.Object({ id: Type.String(), claims: AnyObject })),
  degraded: Names("Checks that were unavailable and, by exception, skipped."),
  session: Type.Optional(
    Type.Object({
      labels: Type.Array(Type.String()),
      counts: Type.Array(Type.Object({ action: Type.String(), count: Type.Integer() })),
      scores: Type.Array(
        Type.Object({ check: Type.String(), score: Type.Union([Type.Number(), Type.Null()]) }),
      ),
    }),
  ),
  emergencies: Names("Those in force, of the ones that the rules read."),
  approvals: Type.Array(
    Type.Object({
      rule: Type.String(),
      roles: Names("A vote needs one of these. Empty means any reviewer."),
      by: Type.Optional(Names("Only these people are asked.")),
      quorum: Type.Integer(),
      unsure: Type.Boolean({ description: "The condition was unknown, and the rule asks when unsure." }),
    }),
    { description: "What reviewers must grant." },
  ),
  charges: Type.Array(
    Type.Object({
      limit: Type.String(),
      amount: Type.Number(),
      max: Type.Number(),
      windowMs: Type.Integer(),
    }),
    { description: "What an allow would be charged." },
  ),
  runFields: Type.Optional(
    Type.Unsafe<JsonObject>({ ...AnyObject, description: "What a run would keep of the arguments." }),
  ),
  redactedBy: Names("The checks whose findings are removed."),
  obligations: Type.Array(Obligation, { description: "What an allow would carry." }),
  permit: Type.Optional(
    Type.Object(
      { audience: Type.String(), argsDigest: Type.String() },
      { description: "What an allow's permit would say. An explanation signs none." },
    ),
  ),
});
export type Explanation = Static<typeof Explanation>;
