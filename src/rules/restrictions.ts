import { isOverBudget, type Program, type Scope, toJson, Unknown } from "../cel/index.js";
import type { Check } from "../policy/check-model.js";
import type { ApprovalRule, Layer, Limit, RedactRule, Rule } from "../policy/model.js";
import { fingerprint } from "../protocol/digest.js";
import type { Json } from "../protocol/json.js";
import { toMillionths } from "./amount.js";
import { excusedChecks } from "./exception.js";
import type { Facts, Question } from "./question.js";
import { MISSING } from "./scope.js";
import type { ApprovalNeed, Charge, Doubt, Permit } from "./verdict.js";

export function holds(rule: Rule, scope: Scope): boolean | Unknown {
  return rule.when === undefined ? true : rule.when.test(scope);
}

export function doubtOf(rule: Rule, value: Unknown): Doubt {
  const fault = value.fault && `${value.fault.cause} in \`${value.fault.text}\``;
  return { rule: rule.id, missing: value.missing, fault, overBudget: isOverBudget(value) };
}

/** Collects what the restricting rules and limits ask of one request. Whatever has no value becomes a doubt. */
export class Restrictions {
  readonly doubts: Doubt[] = [];
  private readonly rules: string[] = [];
  private readonly approvals: ApprovalNeed[] = [];
  private readonly charges: Charge[] = [];
  private readonly redact: Check[] = [];
  private readonly degraded: string[] = [];
  private readonly question: Question;
  private readonly facts: Facts;

  constructor(question: Question, facts: Facts) {
    this.question = question;
    this.facts = facts;
  }

  applies(rule: Rule, layer: Layer, scope: Scope): boolean {
    const value = this.valueOf(rule, layer, scope);
    if (typeof value === "boolean") return value;
    this.doubts.push(doubtOf(rule, value));
    return false;
  }

  collect(layer: Layer, scope: Scope): void {
    for (const rule of layer.approval) {
      const value =
        rule.onUnknown === "match" ? this.valueOf(rule, layer, scope) : this.applies(rule, layer, scope);
      if (value !== false) this.requireApproval(rule, scope, value !== true);
    }
    for (const rule of layer.redact) if (this.applies(rule, layer, scope)) this.requireRedaction(rule);
    for (const limit of layer.limits) if (this.applies(limit, layer, scope)) this.charge(limit, scope);
  }

  permit(grant: Rule | undefined): Permit {
    const { approvals, charges, redact, degraded } = this;
    const rules = grant ? [grant.id, ...this.rules] : this.rules;
    return { kind: "permit", rules, approvals, charges, redact, degraded };
  }

  private valueOf(rule: Rule, layer: Layer, scope: Scope): boolean | Unknown {
    const value = holds(rule, scope);
    if (typeof value === "boolean") return value;
    const excused = excusedChecks(value, layer, this.question, this.facts);
    if (excused === undefined) return value;
    for (const { id } of excused) if (!this.degraded.includes(id)) this.degraded.push(id);
    return false;
  }

  private requireApproval(rule: ApprovalRule, scope: Scope, unsure: boolean): void {
    const excluded = this.values(rule, rule.exclude, scope).flat();
    if (!excluded.every((id) => typeof id === "string"))
      return this.fault(rule, "`exclude` is not a list of ids");
    this.rules.push(rule.id);
    this.approvals.push({
      rule,
      unsure,
      excluded,
      scope: rule.scope && this.values(rule, rule.scope, scope),
    });
  }

  private requireRedaction(rule: RedactRule): void {
    for (const check of rule.checks) {
      const fact = this.facts.checks.get(check.id);
      // No exception applies here: text that could not be searched cannot be called clean.
      if (fact?.status !== "done") {
        this.doubts.push({ rule: rule.id, missing: [MISSING.check(check.id)], fault: undefined });
      } else if (fact.found) {
        if (!this.rules.includes(rule.id)) this.rules.push(rule.id);
        if (!this.redact.includes(check)) this.redact.push(check);
      }
    }
  }

  private charge(limit: Limit, scope: Scope): void {
    const written = limit.amount === undefined ? 1 : limit.amount.run(scope);
    if (written instanceof Unknown) return void this.doubts.push(doubtOf(limit, written));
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
    });
  }

  private values(rule: Rule, programs: readonly Program[], scope: Scope): Json[] {
    const values: Json[] = [];
    for (const program of programs) {
      const value = program.run(scope);
      const json = value instanceof Unknown ? undefined : toJson(value);
      if (json !== undefined) values.push(json);
      else if (value instanceof Unknown) this.doubts.push(doubtOf(rule, value));
      else this.fault(rule, `\`${program.source}\` has no JSON form`);
    }
    return values;
  }

  private fault(rule: Rule, fault: string): void {
    this.doubts.push({ rule: rule.id, missing: [], fault });
  }
}
