import { Budget, isOverBudget, type Program, type Scope, toJson, Unknown, unknownIn } from "../cel/index.js";
import { isEnforced } from "../policy/exceptions.js";
import type { Check } from "../policy/index.js";
import type { ApprovalRule, Layer, Limit, RedactRule, Rule } from "../policy/model.js";
import { fingerprint } from "../protocol/digest.js";
import type { Json } from "../protocol/json.js";
import { type Facts, MISSING, phaseOf, scopeOf, type ValidRequest } from "./scope.js";
import type { ApprovalNeed, Charge, Denial, Pass, UnknownRule, Verdict } from "./verdict.js";

const NO_MATCHING_RULE: Denial = { kind: "deny", code: "no_matching_rule", rules: [], message: undefined };

/** The combining rule. Only an allow rule says yes; a known no beats an unknown, and an unknown beats a yes. */
export function evaluate(request: ValidRequest, facts: Facts): Verdict {
  // A result belongs to an action that was allowed, so it needs no second allow rule.
  return combine(phaseOf(request).layers, request, facts, request.result === undefined);
}

/** What the floor says by itself. Its pass only means that it has no objection. */
export function evaluateFloor(request: ValidRequest, facts: Facts): Verdict {
  const floor = phaseOf(request).layers.filter((layer) => layer.source === "floor");
  return combine(floor, request, facts, false);
}

/** What a layer that holds one rule would say if that rule were enforced already. */
export function evaluateEarly(
  rule: Rule,
  alone: Layer,
  request: ValidRequest,
  facts: Facts,
  budget: Budget,
): Verdict {
  return combine([alone], request, facts, false, budget, rule.enforceFrom);
}

interface ScopedLayer {
  readonly layer: Layer;
  readonly scope: Scope;
}

function combine(
  layers: readonly Layer[],
  request: ValidRequest,
  facts: Facts,
  needsAllow: boolean,
  budget = new Budget(),
  enforcedAt = facts.now,
): Verdict {
  const scoped = layers.map((layer) => ({ layer, scope: scopeOf(layer, request, facts, budget) }));
  const restrictions = new Restrictions(request, facts, enforcedAt);

  for (const { layer, scope } of scoped) {
    const denying = layer.deny.filter((rule) => restrictions.applies(rule, layer, scope));
    if (denying.length > 0) return denial(denying);
  }

  const unknownAllows: UnknownRule[] = [];
  const allow = needsAllow ? findAllow(scoped, unknownAllows) : undefined;
  const allowed = allow !== undefined || !needsAllow;
  if (!allowed && unknownAllows.length === 0) return NO_MATCHING_RULE;

  for (const { layer, scope } of scoped) restrictions.collect(layer, scope);
  if (!allowed) return { kind: "unknown", unknown: [...unknownAllows, ...restrictions.unknown] };
  if (restrictions.unknown.length > 0) return { kind: "unknown", unknown: restrictions.unknown };
  return restrictions.pass(allow);
}

function findAllow(scoped: readonly ScopedLayer[], unknown: UnknownRule[]): Rule | undefined {
  for (const { layer, scope } of scoped) {
    for (const rule of layer.allow) {
      const value = holds(rule, scope);
      if (value instanceof Unknown) unknown.push(unknownRule(rule, value));
      else if (value) return rule;
    }
  }
  return undefined;
}

function denial(rules: Rule[]): Denial {
  // Sorted, so that not even the message depends on the order of the rules.
  rules.sort((a, b) => (a.id < b.id ? -1 : 1));
  const message = rules.find((rule) => rule.message !== undefined)?.message;
  return { kind: "deny", code: "denied_by_rule", rules: rules.map((rule) => rule.id), message };
}

export function holds(rule: Rule, scope: Scope): boolean | Unknown {
  return rule.when === undefined ? true : rule.when.test(scope);
}

function unknownRule(rule: Rule, value: Unknown): UnknownRule {
  const fault = value.fault && `${value.fault.cause} in \`${value.fault.text}\``;
  return { rule: rule.id, missing: value.missing, fault, overBudget: isOverBudget(value) };
}

/** Collects what the restricting rules and limits ask of one request. Whatever has no value is listed as unknown. */
class Restrictions {
  readonly unknown: UnknownRule[] = [];
  private readonly rules: string[] = [];
  private readonly approvals: ApprovalNeed[] = [];
  private readonly charges: Charge[] = [];
  private readonly redact: Check[] = [];
  private readonly degraded: string[] = [];
  private readonly request: ValidRequest;
  private readonly facts: Facts;
  private readonly enforcedAt: number;

  constructor(request: ValidRequest, facts: Facts, enforcedAt: number) {
    this.enforcedAt = enforcedAt;
    this.request = request;
    this.facts = facts;
  }

  applies(rule: Rule, layer: Layer, scope: Scope): boolean {
    const value = this.valueOf(rule, layer, scope);
    if (typeof value === "boolean") return value;
    this.unknown.push(unknownRule(rule, value));
    return false;
  }

  collect(layer: Layer, scope: Scope): void {
    for (const rule of layer.approval) {
      const value =
        rule.onUnknown === "match" ? this.valueOf(rule, layer, scope) : this.applies(rule, layer, scope);
      if (value !== false) this.requireApproval(rule, scope, value);
    }
    for (const rule of layer.redact) if (this.applies(rule, layer, scope)) this.requireRedaction(rule);
    for (const limit of layer.limits) if (this.applies(limit, layer, scope)) this.charge(limit, scope);
  }

  pass(allow: Rule | undefined): Pass {
    const { approvals, charges, redact, degraded } = this;
    const rules = allow ? [allow.id, ...this.rules] : this.rules;
    return { kind: "pass", rules, approvals, charges, redact, degraded };
  }

  private valueOf(rule: Rule, layer: Layer, scope: Scope): boolean | Unknown {
    if (!isEnforced(rule, this.enforcedAt)) return false;
    const value = holds(rule, scope);
    if (typeof value === "boolean") return value;
    const excused = excusedChecks(value, layer, this.request, this.facts);
    if (excused === undefined) return value;
    for (const { id } of excused) if (!this.degraded.includes(id)) this.degraded.push(id);
    return false;
  }

  private requireApproval(rule: ApprovalRule, scope: Scope, value: true | Unknown): void {
    const unknownBefore = this.unknown.length;
    const excluded = this.ids(rule, "exclude", scope);
    // Whoever holds the credential that asks is no second pair of eyes, even if the rule names them.
    const barred = new Set([this.request.caller.id, ...excluded]);
    const by = rule.by && [...new Set(this.ids(rule, "by", scope))].filter((id) => !barred.has(id)).sort();
    if (by && by.length < rule.quorum && this.unknown.length === unknownBefore)
      return this.fault(rule, "`by` names too few people who may approve");
    this.rules.push(rule.id);
    this.approvals.push({
      rule,
      unsure: value !== true,
      missing: value === true ? [] : value.missing,
      excluded,
      by,
      scope: rule.scope && this.values(rule, rule.scope, scope),
    });
  }

  private ids(rule: ApprovalRule, key: "exclude" | "by", scope: Scope): string[] {
    const ids = this.values(rule, rule[key] ?? [], scope).flat();
    if (ids.every((id) => typeof id === "string")) return ids;
    this.fault(rule, `\`${key}\` is not a list of ids`);
    return [];
  }

  private requireRedaction(rule: RedactRule): void {
    for (const check of rule.checks) {
      const fact = this.facts.checks.get(check.id);
      // No exception applies here: text that could not be searched cannot be called clean.
      if (fact?.status !== "done") {
        this.unknown.push({ rule: rule.id, missing: [MISSING.check(check.id)], fault: undefined });
      } else if (fact.found) {
        if (!this.rules.includes(rule.id)) this.rules.push(rule.id);
        if (!this.redact.includes(check)) this.redact.push(check);
      }
    }
  }

  private charge(limit: Limit, scope: Scope): void {
    const written = limit.amount === undefined ? 1 : limit.amount.run(scope);
    if (written instanceof Unknown) return void this.unknown.push(unknownRule(limit, written));
    const amount = typeof written === "bigint" ? Number(written) : written;
    if (typeof amount !== "number" || !(amount >= 0))
      return this.fault(limit, "`amount` is not a number from 0 up");
    const max = toMillionths(limit.max);
    this.charges.push({
      limit: limit.id,
      message: limit.message,
      window: fingerprint([limit.id, this.values(limit, limit.per, scope)]),
      windowMs: limit.windowMs,
      // Anything past the max is refused alike, and this keeps it a safe integer.
      amount: Math.min(toMillionths(amount), max + 1),
      max,
      written: Math.min(amount, Number.MAX_VALUE),
    });
  }

  private values(rule: Rule, programs: readonly Program[], scope: Scope): Json[] {
    const values: Json[] = [];
    for (const program of programs) {
      const value = program.run(scope);
      const json = value instanceof Unknown ? undefined : toJson(value);
      const unknown = json === undefined ? unknownIn(value) : undefined;
      if (json !== undefined) values.push(json);
      else if (unknown) this.unknown.push(unknownRule(rule, unknown));
      else this.fault(rule, `\`${program.source}\` has no JSON form`);
    }
    return values;
  }

  private fault(rule: Rule, fault: string): void {
    this.unknown.push({ rule: rule.id, missing: [], fault });
  }
}

/** A caller can bring about every other cause, with a large input or a short deadline, or else it is no outage. */
const OUTAGES = new Set(["throws", "late", "malformed", "unavailable"]);

/** The checks behind an unknown value, if `skipWhenUnavailable` covers every one and nothing else is wrong. */
function excusedChecks(
  value: Unknown,
  layer: Layer,
  request: ValidRequest,
  facts: Facts,
): Check[] | undefined {
  if (value.fault !== undefined || layer.source === "floor") return undefined;
  const excused = layer.checks.filter(
    (check) => value.missing.includes(MISSING.check(check.id)) && isExcused(check, request, facts),
  );
  const solely = value.missing.every((fact) => excused.some((check) => MISSING.check(check.id) === fact));
  return solely && excused.length > 0 ? excused : undefined;
}

function isExcused(
  { id, skipWhenUnavailable: exception }: Check,
  { action }: ValidRequest,
  facts: Facts,
): boolean {
  const fact = facts.checks.get(id);
  return (
    exception !== undefined &&
    exception.actions.has(action.name) &&
    action.consequence !== "irreversible" &&
    facts.now < exception.until &&
    fact?.status === "unavailable" &&
    OUTAGES.has(fact.cause)
  );
}

/** An amount as a whole number of millionths: exact where it has six decimals or fewer, else rounded up. */
function toMillionths(amount: number): number {
  const scaled = amount * 1e6;
  const nearest = Math.round(scaled);
  // 0.1 * 1e6 comes out a hair above 100000, which is the double's doing and not the caller's.
  return Math.abs(scaled - nearest) <= scaled * 2 * Number.EPSILON ? nearest : Math.ceil(scaled);
}
