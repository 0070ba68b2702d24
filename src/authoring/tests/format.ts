import { type Static, Type } from "@sinclair/typebox";
import {
  ActionPatterns,
  Condition,
  Duration,
  FORMAT_VERSION,
  Keys,
  may,
  must,
  Name,
  Named,
  Some,
  Threshold,
} from "../../policy/format.js";
import { REPORTED_STATUSES } from "../../protocol/constants.js";
import { type Outcome, REASONS, type ReasonCode } from "../../protocol/reasons.js";
import { DecisionRequest, Resource, Subject } from "../../protocol/request.js";
import { AnyJson, AnyObject, OneOf } from "../../protocol/schema.js";

// As in the policy format, each `title` is a noun phrase for diagnostics, and each `description` is for editors.

const OUTCOMES = Object.keys(REASONS) as Outcome[];
const CODES = Object.values(REASONS).flatMap(Object.keys) as ReasonCode[];

const Request = Keys("a request", {
  subject: Type.Optional(Subject),
  action: may(Name, "The action's name."),
  resource: Type.Optional(Resource),
  args: may(AnyObject, "The action's arguments. They replace the default ones whole."),
  context: may(AnyObject, "What conditions read as `context`."),
  session: may(Name, "The session's id."),
  runKey: may(Name, "Names one intended execution."),
  audience: may(Name, "The tool that a permit is asked for."),
  accepts: may(
    DecisionRequest.properties.accepts,
    "The obligations that the caller honours. Left out means all.",
  ),
});

const GivenCheck = Type.Union([
  Type.Literal("unavailable"),
  Keys("a check's value", {
    found: may(Type.Boolean(), "Left out, it follows from the score or the kinds."),
    score: may(Threshold, "Left out, it is 1 if something was found, and else 0."),
    kinds: may(Type.Array(Name), "What was found."),
  }),
]);

const passing = {
  caller: may(
    Keys("a caller", {
      id: must(Name, "The credential's id."),
      roles: may(Type.Array(Name), "Left out means `caller`."),
    }),
    "The calling credential. Left out means `local`.",
  ),
  checks: may(Named(GivenCheck), "Left out, built-in checks really run and remote ones are unavailable."),
  facts: may(
    Named(Type.Union([Type.Literal("unavailable"), { ...AnyObject, title: "a reply" }])),
    "Each lookup's reply. Left out, it is unavailable: a test fetches nothing.",
  ),
  user: may(
    Type.Union([
      Type.Literal("absent"),
      Keys("a user", {
        id: must(Name, "What conditions read as `user.id`."),
        claims: may(AnyObject, "What they read as `user.claims`. Left out means only `sub`."),
      }),
    ]),
    "The person behind the agent, as if their token had been verified.",
  ),
  store: may(OneOf(["available", "unavailable"]), "`unavailable` is an outage."),
};

const Given = Keys("the given facts", {
  now: may(Type.String({ title: "a date" }), "When the test starts: a date or an RFC 3339 time."),
  session: may(
    Keys("a session", {
      labels: may(Type.Array(Name), "What earlier allows have added."),
      counts: may(Named(Type.Integer({ minimum: 0 })), "Earlier allows, by action."),
      scores: may(Named(Type.Number({ minimum: 0 })), "Scores so far, by check."),
    }),
    "The session's history before the test. `{}` is a new session.",
  ),
  emergencies: may(Type.Array(Name), "Those that begin as the test does."),
  env: may(Named(Type.String()), "The variables that `canary` checks read."),
  ...passing,
});

const Expectation = Keys("an expectation", {
  outcome: may(OneOf(OUTCOMES), "The decision has this outcome."),
  code: may(
    Type.Unsafe<ReasonCode>({ ...OneOf(CODES), title: "a reason code" }),
    "The decision has this reason code.",
  ),
  rules: may(Some(Name), "Each of these rules or limits had a part in the decision."),
  message: may(Type.String(), "The caller is told exactly this."),
  args: may(AnyObject, "The action would run with exactly these, after defaults and redaction."),
  result: may(AnyJson, "Exactly this is released, after redaction."),
  runFields: may(AnyObject, "A run would keep exactly these."),
  degraded: may(Type.Array(Name), "Exactly these checks were skipped."),
  noted: may(Type.Array(Name), "Exactly these rules would change the decision, but for their `enforceFrom`."),
});

const asking = {
  request: may(Request, "The body of `POST /decide`, laid over the one around it field by field."),
  result: may(AnyJson, "What the action returned. With it, only result rules run."),
  expect: may(
    Type.Union([OneOf([...OUTCOMES, ...CODES]), Expectation], {
      title: "an outcome, a reason code or a map that holds one",
    }),
    "What the decision must be.",
  ),
};

const Vote = Keys("a vote", {
  by: must(Name, "Who votes."),
  roles: may(Type.Array(Name), "What they hold besides `reviewer`."),
  refused: may(Type.Boolean(), "Whether the vote must be refused."),
});

const Step = Keys("a step", {
  ...asking,
  given: may(Keys("a step's given facts", passing), "Facts for this step only."),
  times: may(Type.Integer({ minimum: 1, maximum: 100_000 }), "Ask this often, expecting the same each time."),
  approve: may(Vote, "Approves the latest proposal."),
  reject: may(Vote, "Rejects the latest proposal."),
  revoke: may(Vote, "Revokes the latest proposal's grant."),
  wait: may(Duration, "Lets time pass."),
  report: may(OneOf(REPORTED_STATUSES), "Reports on the latest allow."),
  resolve: may(OneOf(["completed", "failed"]), "Resolves the latest run, as an admin would."),
  start: may(Name, "Starts an emergency."),
  end: may(Name, "Ends an emergency."),
});

const Test = Keys("a test", {
  name: must(Name, "Unique in the file."),
  given: may(Given, "The facts around the request."),
  ...asking,
  steps: may(Some(Step), "A sequence on one store and one clock, in place of `result` and `expect`."),
});

const Claim = Keys("a claim", {
  id: must(Name, "Unique in the folder."),
  description: may(Type.String(), "What it promises, for readers."),
  actions: ActionPatterns,
  when: may(Condition, "It is about the valid requests for which this is true. Left out means all."),
  never: must(
    Some(OneOf(OUTCOMES)),
    "No such request gets these outcomes. `allow` means without a reviewer.",
  ),
});

/** One document of a test file. It is also the JSON Schema for editors. */
export const TestDocument = Keys("a test document", {
  $schema: may(Type.String(), "For editors."),
  failshut: must(Type.Literal(FORMAT_VERSION), "The format's version."),
  defaults: may(
    Keys("the defaults", { request: asking.request, given: may(Given, "The facts around every request.") }),
    "What every test in the document starts from.",
  ),
  fixtures: may(AnyJson, "A place for YAML anchors. Nothing reads it."),
  tests: may(Some(Test), "Each starts from an empty store."),
  claims: may(Some(Claim), "What `failshut prove` shows for every request."),
});

export type TestDocument = Static<typeof TestDocument>;
export type WrittenTest = Static<typeof Test>;
export type WrittenClaim = Static<typeof Claim>;
export type WrittenStep = Static<typeof Step>;
export type Given = Static<typeof Given>;
export type GivenCheck = Static<typeof GivenCheck>;
export type Expectation = Static<typeof Expectation>;
export type Vote = Static<typeof Vote>;
