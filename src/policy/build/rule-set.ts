import type { Program } from "../../cel/index.js";
import { fingerprint } from "../../protocol/digest.js";
import type { Check } from "../check-model.js";
import type { Expressions } from "../expressions.js";
import type { LimitDefinition, RuleDefinition, Written } from "../format.js";
import type { ApprovalRule, Limit, RedactRule, Rule } from "../model.js";
import { certain, milliseconds } from "./certain.js";
import { Reads } from "./facts.js";

/** What the rules of one layer are compiled with. */
export interface Vocabulary {
  /** Goes in front of every id. */
  readonly prefix: string;
  readonly expressions: Expressions;
  readonly checks: ReadonlyMap<string, Check>;
}

/** The compiled rules and limits that share a phase and a list of actions, with the facts that they read. */
export class RuleSet {
  readonly allow: Rule[] = [];
  readonly deny: Rule[] = [];
  readonly approval: ApprovalRule[] = [];
  readonly redact: RedactRule[] = [];
  readonly limits: Limit[] = [];
  readonly reads = new Reads();
  readonly #vocabulary: Vocabulary;

  constructor(vocabulary: Vocabulary) {
    this.#vocabulary = vocabulary;
  }

  addRule(rule: RuleDefinition): void {
    switch (rule.effect) {
      case "allow":
      case "deny":
        this[rule.effect].push(this.#rule(rule));
        return;
      case "require_approval":
        this.approval.push(this.#approvalRule(rule));
        return;
      case "redact": {
        const checks = [...new Set(rule.redact)].map((name) => certain(this.#vocabulary.checks.get(name)));
        for (const check of checks) this.reads.checks.add(check);
        this.redact.push({ ...this.#rule(rule), checks });
        return;
      }
    }
  }

  addLimit(limit: LimitDefinition): void {
    this.limits.push({
      ...this.#rule(limit),
      per: this.#programs(limit.per),
      amount: this.#programs(limit.amount)[0],
      max: limit.max,
      windowMs: milliseconds(limit.window),
    });
  }

  #rule({ id, when, message, description }: RuleDefinition | LimitDefinition): Rule {
    return { id: this.#vocabulary.prefix + id, when: this.#programs(when)[0], message, description };
  }

  #approvalRule(rule: Extract<RuleDefinition, { effect: "require_approval" }>): ApprovalRule {
    const {
      roles = [],
      quorum = 1,
      pendingFor = "1h",
      grantFor = "10m",
      uses = 1,
      scope,
      exclude,
    } = rule.approval ?? {};
    const { prefix, expressions } = this.#vocabulary;
    // A changed var changes what the rule means, though the rule's own text stays the same.
    const vars = [rule.when, scope, exclude]
      .flatMap((written) => written ?? [])
      .flatMap((written) => [...expressions.varsBehind(expressions.expression(written))])
      .map(([name, { source }]) => [name, source]);
    return {
      ...this.#rule(rule),
      definition: fingerprint({ prefix, rule, vars }),
      onUnknown: rule.onUnknown ?? "indeterminate",
      roles,
      quorum,
      pendingForMs: milliseconds(pendingFor),
      grantForMs: milliseconds(grantFor),
      uses,
      scope: scope === undefined ? undefined : this.#programs(scope),
      exclude: this.#programs(exclude),
    };
  }

  /** The only way to a program, so that no fact that one reads goes unlisted. */
  #programs(written: Written | readonly Written[] | undefined): Program[] {
    const { expressions, checks } = this.#vocabulary;
    return [written ?? []].flat().map((each) => {
      const expression = expressions.expression(each);
      for (const path of expressions.paths(expression)) this.reads.read(path, checks);
      return expressions.program(expression);
    });
  }
}
