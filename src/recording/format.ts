import { type Static, type TSchema, type TUnsafe, Type } from "@sinclair/typebox";
import type { Check, Policy } from "../policy/index.js";
import { remember } from "../policy/remember.js";
import { fingerprint } from "../protocol/digest.js";
import { AnyJson, OneOf } from "../protocol/schema.js";

export const RECORD_VERSION = 1;

const Text = Type.String();
const Texts = Type.Array(Text);
const ByName = <T extends TSchema>(value: T): TUnsafe<[name: string, value: Static<T>][]> =>
  Type.Unsafe(Type.Array(Type.Tuple([Text, value])));

const RecordedCheck = Type.Object({
  id: Text,
  definition: Text,
  result: Type.Union([
    Type.Object({ status: Type.Literal("done"), found: Type.Boolean(), score: Type.Number(), kinds: Texts }),
    Type.Object({ status: Type.Literal("unavailable"), cause: Text }),
  ]),
});

const RecordedLookup = Type.Object({
  name: Text,
  definition: Text,
  /** A hash, because a URL is made of arguments. */
  url: Text,
  /** Left out if the lookup failed. */
  fact: Type.Optional(AnyJson),
});

const RecordedSession = Type.Object({
  definition: Text,
  labels: Texts,
  counts: ByName(Type.Integer()),
  scores: ByName(Type.Union([Type.Number(), Type.Null()])),
});

const RecordedCharge = Type.Object({
  window: Text,
  windowMs: Type.Number(),
  amount: Type.Number(),
  max: Type.Number(),
});

/** One line of a file of records. A fact that was not gathered is left out. */
export const RequestRecord = Type.Object({
  v: Type.Literal(RECORD_VERSION),
  /** The decision's, as on the trail. */
  id: Text,
  team: Text,
  /** What conditions saw as `now`, in epoch milliseconds. */
  now: Type.Integer({ minimum: 0, maximum: 8e15 }),
  caller: Type.Object({ id: Text, roles: Texts }),
  request: AnyJson,

  /** What the rules made of it, before grants, limits and runs were looked at. */
  outcome: OneOf(["allow", "deny", "pending_approval", "indeterminate"]),
  code: Text,
  rules: Type.Optional(Texts),
  /** It ended before the policy had a say. */
  stopped: Type.Optional(Type.Literal(true)),
  charges: Type.Optional(Type.Array(RecordedCharge)),

  user: Type.Optional(Type.Union([Type.Literal("unverified"), Type.Object({ id: Text, claims: AnyJson })])),
  servicePaths: Type.Optional(Texts),
  checks: Type.Optional(Type.Array(RecordedCheck)),
  lookups: Type.Optional(Type.Array(RecordedLookup)),
  session: Type.Optional(Type.Union([Type.Literal("failed_over"), RecordedSession])),
  /** Whether each one that was read was in force. */
  emergencies: Type.Optional(ByName(Type.Boolean())),

  /** Present if anything is masked. `passed` is the definition of the schema that the real arguments passed. */
  masked: Type.Optional(Type.Object({ passed: Type.Optional(Text) })),
});
export type RequestRecord = Static<typeof RequestRecord>;

const definitions = new WeakMap<Check | Policy, string>();

/** A hash of what a check's result depends on. The result holds under any policy that has the same. */
export function checkDefinition(check: Check): string {
  return remember(definitions, check, () => {
    const { id: _id, name: _name, accumulate: _accumulate, skipWhenUnavailable: _skip, ...settings } = check;
    return fingerprint({ ...settings, timeoutMs: undefined });
  });
}

/** A hash of what adds labels and scores to a session. Under another, the session would have had another history. */
export function sessionDefinition(policy: Policy): string {
  return remember(definitions, policy, () => {
    const adders = [...policy.actions.values()].flatMap(({ name, labels, request, result }) => {
      const scoring = [request, result].map((phase) =>
        (phase?.layers ?? [])
          .flatMap(({ checks }) => checks.filter(({ accumulate }) => accumulate))
          .map((check) => check.id + checkDefinition(check))
          .sort(),
      );
      return labels.length + scoring.flat().length > 0 ? [[name, labels.toSorted(), scoring]] : [];
    });
    return fingerprint(adders);
  });
}
