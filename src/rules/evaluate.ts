import { Budget, type Scope, Unknown } from "../cel/index.js";
import type { Layer, Rule } from "../policy/model.js";
import { type Facts, phaseOf, type Question } from "./question.js";
import { doubtOf, holds, Restrictions } from "./restrictions.js";
import { scopeOf } from "./scope.js";
import type { Denial, Doubt, Verdict } from "./verdict.js";

const NO_MATCHING_RULE: Denial = { kind: "deny", code: "no_matching_rule", rules: [], message: undefined };

/** The combining rule. Only an allow rule grants; a known no beats an unknown, and an unknown beats a yes. */
export function evaluate(question: Question, facts: Facts): Verdict {
  // A result belongs to an action that was allowed, so it needs no second grant.
  return combine(phaseOf(question).layers, question, facts, question.result === undefined);
}

/** What the floor says by itself. Its permit only means that it has no objection. */
export function evaluateFloor(question: Question, facts: Facts): Verdict {
  const floor = phaseOf(question).layers.filter((layer) => layer.source === "floor");
  return combine(floor, question, facts, false);
}

interface Reading {
  readonly layer: Layer;
  readonly scope: Scope;
}

function combine(layers: readonly Layer[], question: Question, facts: Facts, needsGrant: boolean): Verdict {
  const budget = new Budget();
  const readings = layers.map((layer) => ({ layer, scope: scopeOf(layer, question, facts, budget) }));
  const restrictions = new Restrictions(question, facts);

  for (const { layer, scope } of readings) {
    const denying = layer.deny.filter((rule) => restrictions.applies(rule, layer, scope));
    if (denying.length > 0) return denial(denying);
  }

  const unknownGrants: Doubt[] = [];
  const grant = needsGrant ? findGrant(readings, unknownGrants) : undefined;
  const granted = grant !== undefined || !needsGrant;
  if (!granted && unknownGrants.length === 0) return NO_MATCHING_RULE;

  for (const { layer, scope } of readings) restrictions.collect(layer, scope);
  if (!granted) return { kind: "undecided", doubts: [...unknownGrants, ...restrictions.doubts] };
  if (restrictions.doubts.length > 0) return { kind: "undecided", doubts: restrictions.doubts };
  return restrictions.permit(grant);
}

function findGrant(readings: readonly Reading[], doubts: Doubt[]): Rule | undefined {
  for (const { layer, scope } of readings) {
    for (const rule of layer.allow) {
      const value = holds(rule, scope);
      if (value instanceof Unknown) doubts.push(doubtOf(rule, value));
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
