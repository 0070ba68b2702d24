import { Budget, type Program, type Scope, Unknown } from "../cel/index.js";
import { isEnforced } from "../policy/exceptions.js";
import type { Layer, Rule } from "../policy/model.js";
import type { RuleValue } from "../protocol/explanation.js";
import { timestamp } from "../protocol/timestamp.js";
import { holds } from "./evaluate.js";
import { type Facts, MISSING, phaseOf, scopeOf, type ValidRequest } from "./scope.js";

/** A rule, with what else must have a value once its condition is true. */
interface Entry {
  readonly effect: RuleValue["effect"];
  readonly rule: Rule;
  readonly programs?: readonly Program[];
  readonly checks?: readonly { readonly id: string }[];
}

/** The value of every rule and limit that covers a request. For people only: no decision rests on it. */
export function ruleValues(request: ValidRequest, facts: Facts): RuleValue[] {
  const [enforced, noted] = [new Budget(), new Budget()];
  return phaseOf(request).layers.flatMap((layer) => {
    const [scope, apart] = [scopeOf(layer, request, facts, enforced), scopeOf(layer, request, facts, noted)];
    return entriesOf(layer).map((entry) => {
      const value = valueOf(entry, isEnforced(entry.rule, facts.now) ? scope : apart, facts);
      return describe(entry, layer, value, facts.now);
    });
  });
}

/** The allow rules among `ids` that are true. The evaluator stops at the first, but the order of rules means nothing. */
export function grantsAmong(ids: ReadonlySet<string>, request: ValidRequest, facts: Facts): string[] {
  return phaseOf(request).layers.flatMap((layer) =>
    layer.allow
      .filter(
        (rule) => ids.has(rule.id) && holds(rule, scopeOf(layer, request, facts, new Budget())) === true,
      )
      .map(({ id }) => id),
  );
}

/** In the order of the evaluator, so that the step budget runs out at about the same rule. */
function entriesOf({ deny, allow, approval, redact, limits }: Layer): Entry[] {
  return [
    ...deny.map((rule): Entry => ({ effect: "deny", rule })),
    ...allow.map((rule): Entry => ({ effect: "allow", rule })),
    ...approval.map((rule): Entry => ({
      effect: "require_approval",
      rule,
      programs: [...rule.exclude, ...(rule.by ?? []), ...(rule.scope ?? [])],
    })),
    ...redact.map((rule): Entry => ({ effect: "redact", rule, checks: rule.checks })),
    ...limits.map((rule): Entry => ({
      effect: "limit",
      rule,
      programs: rule.amount ? [rule.amount, ...rule.per] : rule.per,
    })),
  ];
}

function valueOf({ rule, programs = [], checks = [] }: Entry, scope: Scope, facts: Facts): boolean | Unknown {
  const condition = holds(rule, scope);
  if (condition !== true) return condition;
  for (const program of programs) {
    const value = program.run(scope);
    if (value instanceof Unknown) return value;
  }
  const silent = checks.find(({ id }) => facts.checks.get(id)?.status !== "done");
  return silent ? Unknown.missing(MISSING.check(silent.id)).at("redact") : true;
}

function describe(
  { effect, rule }: Entry,
  { source }: Layer,
  value: boolean | Unknown,
  now: number,
): RuleValue {
  const { id, description, when, enforceFrom = now } = rule;
  const notYet = isEnforced(rule, now) ? undefined : timestamp(enforceFrom);
  const known = { id, source, effect, description, when: when?.source, enforceFrom: notYet };
  if (typeof value === "boolean") return { ...known, value: value ? "true" : "false" };
  const unknown = value.fault
    ? { expression: value.fault.text, cause: value.fault.cause }
    : { expression: value.text, cause: `missing ${value.missing.join(" and ")}` };
  return { ...known, value: "unknown", unknown };
}
