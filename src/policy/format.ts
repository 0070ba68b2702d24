import {
  type Static,
  type TArray,
  type TObject,
  type TOptional,
  type TProperties,
  type TSchema,
  type TString,
  type TUnsafe,
  Type,
} from "@sinclair/typebox";
import type { JsonObject } from "../protocol/json.js";
import { AnyJson, OneOf } from "../protocol/schema.js";
import { AZURE_CATEGORIES, PII_KINDS } from "./check-model.js";

// Each `title` is a noun phrase that diagnostics use; each `description` is what an editor shows.

export const FORMAT_VERSION = 1;

export function Keys<T extends TProperties>(title: string, properties: T): TObject<T> {
  return Type.Object(properties, { title, additionalProperties: false });
}

export function Named<T extends TSchema>(entry: T): TUnsafe<Record<string, Static<T>>> {
  return Type.Unsafe(Type.Object({}, { additionalProperties: entry }));
}

export function Some<T extends TSchema>(item: T): TArray<T> {
  return Type.Array(item, { minItems: 1 });
}

export function must<T extends TSchema>(schema: T, description: string): T {
  return { ...schema, description };
}

export function may<T extends TSchema>(schema: T, description: string): TOptional<T> {
  return Type.Optional(must(schema, description)) as TOptional<T>;
}

function Matching(title: string, pattern: RegExp): TString {
  return Type.String({ title, pattern: pattern.source, maxLength: 512 });
}

export const Name = Type.String({ minLength: 1, maxLength: 512 });
const Prose = Type.String();
const Message = Type.String({ minLength: 1, maxLength: 2000 });
const Count = Type.Integer({ minimum: 1, maximum: 1_000_000 });
export const Threshold = Type.Number({ minimum: 0, maximum: 1 });
export const Duration = Matching(
  "a duration with a unit, such as `200ms`, `10m` or `24h`",
  /^( *\d+(\.\d+)? ?(ms|s|m|h|d))+$/,
);
const Variable = Matching("the name of an environment variable", /^[A-Za-z_]\w*$/);
export const ActionPatterns = must(
  Some(Name),
  "Names of declared actions, in which `*` stands for any text.",
);

const Cel = Type.String({ title: "a CEL expression", minLength: 1 });
export const Condition = Type.Union([Cel, Type.Boolean()], { title: "a CEL condition" });
const Expressions = Type.Union([Cel, Type.Array(Cel)], { title: "a CEL expression or a list of them" });

const JsonSchema = Type.Unsafe<JsonObject>(Type.Object({}, { title: "a JSON Schema" }));

const Action = Keys("an action", {
  description: may(Prose, "What the action does, for reviewers."),
  consequence: may(
    OneOf(["irreversible", "reversible", "none"]),
    "Defaults to `irreversible`. `none` changes nothing and discloses nothing private.",
  ),
  args: may(JsonSchema, "A JSON Schema for the arguments. Without one, the action takes none."),
  labels: may(Type.Array(Name), "What an allow adds to `session.labels`."),
  runTimeout: may(Duration, "When an unreported run becomes `outcome_unknown`. Defaults to 5m."),
  runFields: may(
    Type.Array(Name, { maxItems: 16 }),
    "The arguments that a run keeps, so that an admin can look it up elsewhere.",
  ),
});

const Approval = Keys("an approval", {
  roles: may(Some(Name), "A reviewer needs one of these. Left out means any reviewer."),
  quorum: may(Count, "How many people must approve. Defaults to 1."),
  pendingFor: may(Duration, "How long a proposal waits for votes. Defaults to 1h."),
  grantFor: may(Duration, "How long a grant lasts. Defaults to 10m."),
  uses: may(Count, "How often a grant lets the action run. Defaults to 1."),
  scope: may(Expressions, "What a grant covers, in place of the exact arguments."),
  by: may(Expressions, "Each gives an id, or a list of ids. Only these reviewers are asked."),
  exclude: may(Expressions, "Each gives an id, or a list of ids, that may not approve."),
});

const conditional = {
  id: must(Name, "Unique among rules and limits."),
  actions: ActionPatterns,
  when: may(Condition, "Left out means always."),
  message: may(Message, "Text for the caller, which may reach a model."),
  description: may(Prose, "Text for reviewers and operators."),
};
const Instant = Type.String({ title: "a date" });
const rule = {
  ...conditional,
  enforceFrom: may(Instant, "Until this date, at most 90 days ahead, a restricting rule is only noted."),
  phase: may(OneOf(["request", "result"]), "A `deny` or `redact` rule may judge the action's `result`."),
};

const Rule = Type.Union([
  Keys("a rule", { effect: must(Type.Literal("allow"), "The only effect that grants."), ...rule }),
  Keys("a rule", { effect: must(Type.Literal("deny"), "Wins over every allow."), ...rule }),
  Keys("a rule", {
    effect: must(Type.Literal("require_approval"), "Holds an allowed action until people approve it."),
    ...rule,
    approval: may(Approval, "Who must approve, and what their grant covers."),
    onUnknown: may(OneOf(["indeterminate", "match"]), "`match` asks a person when the condition is unknown."),
  }),
  Keys("a rule", {
    effect: must(Type.Literal("redact"), "Removes what checks find from the arguments or the result."),
    ...rule,
    redact: must(Some(Name), "Names of built-in checks."),
  }),
]);

const Quantity = Type.Number({ minimum: 0, maximum: 9e9 });

const Limit = Keys("a limit", {
  ...conditional,
  per: may(Expressions, "Each value has a window of its own. Left out means one for everyone."),
  amount: may(Type.Union([Cel, Quantity]), "What an allow is charged. Defaults to 1."),
  max: must(Quantity, "The most that one window may hold, with at most 6 decimals."),
  window: must(Duration, "How long a charge counts."),
});

const SkipException = Keys("an exception", {
  actions: must(ActionPatterns, "None of them may be irreversible."),
  until: must(Instant, "A date, meaning 00:00 UTC, or an RFC 3339 time."),
  owner: must(Message, "Who answers for the exception."),
  reason: must(Message, "Why it is safe."),
});

const UndeclaredActions = Keys("an exception", {
  until: must(Instant, "A date, meaning 00:00 UTC, or an RFC 3339 time, at most 90 days ahead."),
});

const check = {
  description: may(Prose, "What the check is for."),
  accumulate: may(Type.Boolean(), "Whether its score is added to `session.scores`."),
  skipWhenUnavailable: may(SkipException, "Lets some actions go on without this check, until a date."),
};
const threshold = may(Threshold, "The score from which it counts as found. Defaults to 0.5.");
const remote = {
  ...check,
  url: must(Type.String({ title: "an http or https URL" }), "Where the text is posted."),
  timeout: may(Duration, "Defaults to 500ms."),
  threshold,
};

const Check = Type.Union([
  Keys("a check", { kind: must(Type.Literal("secrets"), "Finds keys, tokens and passwords."), ...check }),
  Keys("a check", {
    kind: must(Type.Literal("pii"), "Finds personal data."),
    ...check,
    kinds: may(Some(OneOf(PII_KINDS)), "Left out means all."),
  }),
  Keys("a check", {
    kind: must(Type.Literal("canary"), "Finds planted tokens."),
    ...check,
    sha256: may(Some(Matching("64 hex digits", /^[0-9a-fA-F]{64}$/)), "The tokens' SHA-256 digests."),
    env: may(Some(Variable), "Environment variables that each hold a token."),
  }),
  Keys("a check", {
    kind: must(Type.Literal("injection"), "A heuristic for instructions planted in text."),
    ...check,
    threshold,
  }),
  Keys("a check", {
    kind: must(Type.Literal("http"), "Asks a service of your own for a score."),
    ...remote,
    keyEnv: may(Variable, "The environment variable that holds its bearer token."),
  }),
  Keys("a check", {
    kind: must(Type.Literal("azure_content_safety"), "Asks Azure AI Content Safety."),
    ...remote,
    keyEnv: must(Variable, "The environment variable that holds its subscription key."),
    categories: may(Some(OneOf(AZURE_CATEGORIES)), "Left out means all."),
  }),
]);

const Lookup = Keys("a lookup", {
  description: may(Prose, "What the fact is."),
  url: must(
    Type.String({ title: "an http or https URL" }),
    "What to GET. A `{name}` in its path or query stands for one of `params`.",
  ),
  params: may(Named(Cel), "Each gives text, a number or a Boolean, which is percent-encoded."),
  schema: must(JsonSchema, "A JSON Schema for the reply. Only the fields that it lists are kept."),
  timeout: may(Duration, "Defaults to 500ms."),
  keyEnv: may(Variable, "The environment variable that holds its bearer token."),
  cacheFor: may(
    Duration,
    "How long a reply may be used again, though never for a grant. Left out means not at all.",
  ),
});

const Emergency = Keys("an emergency", {
  description: may(Prose, "When to start it, and what it does."),
  roles: must(Some(Name), "Starting it takes one of these."),
  actions: ActionPatterns,
  maxDuration: must(Duration, "It ends by itself after this long at most."),
});

/** One document of a policy file. It is also the JSON Schema for editors. */
export const PolicyDocument = Keys("a policy document", {
  $schema: may(Prose, "For editors. It is no part of the policy."),
  failshut: must(Type.Literal(FORMAT_VERSION), "The format's version."),
  data: may(Named(AnyJson), "Constants, read as `data.NAME`."),
  vars: may(
    Named(Type.Union([Cel, Type.Boolean(), Type.Number()], { title: "a CEL expression" })),
    "Named expressions, read as `vars.NAME`.",
  ),
  actions: may(Named(Action), "What callers may ask for. Any other action is denied."),
  undeclaredActions: may(UndeclaredActions, "Until a date, any other action is put to the rules instead."),
  rules: may(Type.Array(Rule), "Their order never matters."),
  limits: may(Type.Array(Limit), "Sliding windows over what was allowed."),
  checks: may(Named(Check), "Content checks, read as `checks.NAME`."),
  facts: may(Named(Lookup), "What the service fetches itself, read as `facts.NAME`."),
  emergencies: may(Named(Emergency), 'Switches that end by themselves, read as `emergency("NAME")`.'),
});

export type ActionDefinition = Static<typeof Action>;
export type UndeclaredActionsDefinition = Static<typeof UndeclaredActions>;
export type RuleDefinition = Static<typeof Rule>;
export type LimitDefinition = Static<typeof Limit>;
export type CheckDefinition = Static<typeof Check>;
export type LookupDefinition = Static<typeof Lookup>;
export type EmergencyDefinition = Static<typeof Emergency>;

/** An expression as YAML hands it over: an unquoted `true` or `5` is CEL too. */
export type Written = string | number | boolean;
