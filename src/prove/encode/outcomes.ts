// The combining rule and what follows it, over symbolic values. It mirrors `rules/evaluate.ts` and `decide/evaluate.ts`.
import { EXPRESSION_STEPS } from "../../cel/budget.js";
import type { Program } from "../../cel/index.js";
import type { ApprovalRule, Check, Layer, Limit, Rule } from "../../policy/index.js";
import type { Outcome } from "../../protocol/reasons.js";
import {
  all,
  and,
  any,
  calculate,
  eq,
  FALSE,
  free,
  implies,
  le,
  lt,
  not,
  number,
  or,
  type Term,
  TRUE,
  truth,
  ZERO,
} from "../terms.js";
import type { AnyAction } from "./action.js";
import { isFiniteDouble } from "./numbers.js";
import { equals } from "./operators.js";
import { Scope, type Setting } from "./scope.js";
import { constant, fits, isNeither, isNumber, isScalar, isTrue, keyOf, type Symbolic } from "./symbolic.js";

export interface Outcomes {
  readonly scope: Scope;
  /** Whether the action is known and its arguments are valid. Any other request is denied. */
  readonly reachesRules: Term;
  /** Exactly one holds, as long as the step budget lasts. */
  readonly is: Readonly<Record<Outcome, Term>>;
  /** Whether some request may use up the step budget, which can only make a rule unknown. */
  readonly mayRunOut: boolean;
  /** Whether an unknown rule can ask a reviewer. */
  readonly asksWhenUnsure: boolean;
}

export function outcomesOf(setting: Setting, action: AnyAction): Outcomes {
  const scope = new Scope(setting, action);
  const first = new Evaluation(scope);
  const redacts = and(first.passes, first.redacts);
  const second = redacts === FALSE ? undefined : new Evaluation(new Scope(setting, action, first.redaction));

  let [denies, passes, asks, isOverLimit] = [first.denies, first.passes, first.asks, first.isOverLimit];
  if (second) {
    const { problem } = setting;
    problem.wish("buildable", not(redacts));
    const isRedacted = and(
      not(problem.unknowable(`${first.redaction} fails`, "what a redaction leaves")),
      second.scope.hasValidArgs,
    );
    denies = or(denies, and(redacts, isRedacted, second.denies));
    passes = and(passes, implies(redacts, and(isRedacted, second.passes, not(second.redacts))));
    asks = or(asks, and(redacts, second.asks));
    isOverLimit = or(isOverLimit, and(redacts, second.isOverLimit));
  }

  const reachesRules = and(action.isKnown, scope.hasValidArgs);
  const goesOn = and(reachesRules, passes, not(isOverLimit));
  return {
    scope,
    reachesRules,
    is: {
      allow: and(goesOn, not(asks)),
      pending_approval: and(goesOn, asks),
      deny: or(not(reachesRules), denies, and(passes, isOverLimit)),
      indeterminate: and(reachesRules, not(denies), not(passes)),
    },
    mayRunOut: scope.steps + (second?.scope.steps ?? 0) > EXPRESSION_STEPS,
    asksWhenUnsure: action.phase.layers.some(({ approval }) =>
      approval.some(({ onUnknown }) => onUnknown === "match"),
    ),
  };
}

/** One pass over the rules. If it neither denies nor passes, it has no verdict. */
class Evaluation {
  readonly denies: Term;
  readonly passes: Term;
  readonly asks: Term;
  readonly redacts: Term;
  readonly isOverLimit: Term;
  /** Names what is removed, if it redacts. */
  readonly redaction: string;
  readonly #unknown: Term[] = [];
  readonly #removals: string[] = [];

  constructor(readonly scope: Scope) {
    const { layers } = scope.action.phase;
    const some = <T>(pick: (layer: Layer) => readonly T[], holds: (rule: T, layer: Layer) => Term): Term =>
      any(layers.flatMap((layer) => pick(layer).map((rule) => holds(rule, layer))));

    const isDenied = some(
      ({ deny }) => deny,
      (rule, layer) => this.#applies(rule, layer),
    );
    const grants = layers.flatMap((layer) => layer.allow.map((rule) => this.#valueOf(rule, layer)));
    const isGranted = scope.setting.phase === "result" ? TRUE : any(grants.map(({ holds }) => holds));
    this.asks = some(
      ({ approval }) => approval,
      (rule, layer) => this.#asks(rule, layer),
    );
    this.redacts = some(
      ({ redact }) => redact,
      (rule, layer) => this.#redacts(rule, rule.checks, layer),
    );
    this.isOverLimit = some(
      ({ limits }) => limits,
      (limit, layer) => this.#isOver(limit, layer),
    );

    this.denies = or(isDenied, not(or(isGranted, ...grants.map(({ isUnknown }) => isUnknown))));
    this.passes = and(not(isDenied), isGranted, not(any(this.#unknown)));
    this.redaction = keyOf(scope.key, this.#removals.sort());
  }

  #valueOf(rule: Rule, layer: Layer): { holds: Term; isUnknown: Term; key: string } {
    const { action, setting } = this.scope;
    const value = this.scope.valueOf(layer, rule.when);
    const isEnforced =
      rule.enforceFrom === undefined ? TRUE : le(number(rule.enforceFrom), setting.request.now);
    const counts = and(action.covers(rule), isEnforced);
    return { holds: and(counts, isTrue(value)), isUnknown: and(counts, isNeither(value)), key: value.key };
  }

  /** A restriction that is unknown only for want of a check that may be skipped counts as false. */
  #restricts(rule: Rule, layer: Layer): { holds: Term; isUnknown: Term; key: string } {
    const value = this.#valueOf(rule, layer);
    const { action } = this.scope.action;
    if (layer.source === "floor" || action.consequence === "irreversible") return value;
    const { problem, request } = this.scope.setting;
    const skipped = layer.checks.flatMap((check) => {
      const exception = check.skipWhenUnavailable;
      if (!exception?.actions.has(action.name)) return [];
      const { isDone, key } = this.scope.finding(check);
      return [
        {
          key: keyOf(key, exception.until),
          when: and(not(isDone), lt(request.now, number(exception.until))),
        },
      ];
    });
    if (skipped.length === 0) return value;
    const key = keyOf(
      "is excused",
      value.key,
      skipped.map((check) => check.key),
    );
    const isSoleCause = problem.unknowable(key, "why a rule that reads a skipped check is unknown");
    const isExcused = and(any(skipped.map(({ when }) => when)), isSoleCause);
    return { ...value, isUnknown: and(value.isUnknown, not(isExcused)) };
  }

  #applies(rule: Rule, layer: Layer): Term {
    const { holds, isUnknown } = this.#restricts(rule, layer);
    this.#unknown.push(isUnknown);
    return holds;
  }

  #asks(rule: ApprovalRule, layer: Layer): Term {
    const { holds, isUnknown } = this.#restricts(rule, layer);
    const asks = rule.onUnknown === "match" ? or(holds, isUnknown) : holds;
    if (rule.onUnknown !== "match") this.#unknown.push(isUnknown);
    const valuesOf = (programs: readonly Program[] = []): Symbolic[] =>
      programs.map((program) => this.scope.valueOf(layer, program));
    const [excluded, asked] = [valuesOf(rule.exclude), valuesOf(rule.by)];
    const isSound = all([
      ...[...excluded, ...asked].map((ids) => this.#areIds(ids)),
      ...valuesOf(rule.scope).map((value) => this.#hasJsonForm(value)),
      rule.by ? this.#areEnough(rule, asked, excluded) : TRUE,
    ]);
    this.#unknown.push(and(asks, not(isSound)));
    return asks;
  }

  #areIds(ids: Symbolic): Term {
    const isText = (value: Symbolic): Term => fits(value, ({ kind }) => truth(kind === "string"));
    return or(
      isText(ids),
      fits(ids, (form) =>
        form.kind === "list" ? not(form.list.some("is no id", (id) => not(isText(id)))) : FALSE,
      ),
    );
  }

  #areEnough({ quorum }: ApprovalRule, asked: readonly Symbolic[], excluded: readonly Symbolic[]): Term {
    const { problem, request } = this.scope.setting;
    const barred = [request.callerId, ...excluded];
    const key = keyOf(
      "may approve",
      barred.map((ids) => ids.key),
    );
    const isBarred = (id: Symbolic): Term =>
      someId(barred, keyOf("is", id.key), (other) => isTrue(equals(problem, id, other)));
    const isAnyone = someId(asked, key, (id) => not(isBarred(id)));
    if (quorum === 1) return isAnyone;
    const people = keyOf(
      key,
      asked.map((ids) => ids.key),
      quorum,
    );
    return and(isAnyone, problem.unknowable(people, "whether `by` names enough people"));
  }

  #hasJsonForm(value: Symbolic): Term {
    const { problem } = this.scope.setting;
    return fits(value, (form) => {
      if (isScalar(form)) return form.kind === "double" ? isFiniteDouble(form.term) : TRUE;
      const hasOne = problem.unknowable(
        `${value.key} has a JSON form`,
        "whether a list or a map has a JSON form",
      );
      problem.wish("buildable", hasOne);
      return hasOne;
    });
  }

  #redacts(rule: Rule, checks: readonly Check[], layer: Layer): Term {
    const { holds, isUnknown, key } = this.#restricts(rule, layer);
    const findings = checks.map((check) => this.scope.finding(check));
    const { name, of } = this.scope.action;
    // Which of the undeclared actions a rule covers is no part of its key.
    const coverage = name.constant === undefined ? of.policy.version : undefined;
    this.#removals.push(
      keyOf(
        key,
        rule.enforceFrom,
        coverage,
        findings.map((finding) => finding.key),
      ),
    );
    this.#unknown.push(isUnknown, and(holds, not(all(findings.map(({ isDone }) => isDone)))));
    return and(holds, any(findings.map(({ isDone, found }) => and(isDone, found))));
  }

  /** A window may be as full as it likes, but it is as full for one version of its limit as for another. */
  #isOver(limit: Limit, layer: Layer): Term {
    const { problem } = this.scope.setting;
    const applies = this.#applies(limit, layer);
    const per = limit.per.map((program) => this.scope.valueOf(layer, program));
    const amount = limit.amount ? this.scope.valueOf(layer, limit.amount) : ONE;
    const total = free(
      keyOf(
        "total",
        limit.id,
        limit.windowMs,
        per.map(({ key }) => key),
        amount.key,
      ),
      "Real",
    );

    const isAmount = fits(amount, (form) => {
      if (form.kind === "other") return problem.unknowable(`${amount.key} is an amount`, "an amount");
      if (!isNumber(form)) return FALSE;
      problem.assume(implies(form.when, le(calculate("*", form.term, NEARLY_ONE), total)));
      problem.wish("buildable", implies(form.when, eq(total, form.term)));
      return le(ZERO, form.term);
    });
    this.#unknown.push(and(applies, not(all([isAmount, ...per.map((value) => this.#hasJsonForm(value))]))));
    problem.gaps.add(`how full the limit \`${limit.id}\` is`);
    return and(applies, lt(number(Math.round(limit.max * 1e6)), calculate("*", total, number(1e6))));
  }
}

const ONE = constant(1n);
/** An amount a hair above a whole millionth is charged as that millionth. */
const NEARLY_ONE = number(1 - 2 ** -50);

/** Whether an id passes, among values that are each an id or a list of them. */
function someId(values: readonly Symbolic[], key: string, test: (id: Symbolic) => Term): Term {
  return any(
    values.map((ids) => fits(ids, (form) => (form.kind === "list" ? form.list.some(key, test) : test(ids)))),
  );
}
