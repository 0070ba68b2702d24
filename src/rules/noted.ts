import { Budget } from "../cel/index.js";
import { isEnforced } from "../policy/exceptions.js";
import type { NotedRule } from "../protocol/explanation.js";
import type { Outcome } from "../protocol/reasons.js";
import { evaluateEarly } from "./evaluate.js";
import { type Facts, phaseOf, type ValidRequest } from "./scope.js";
import { missingIn, outcomeOf } from "./verdict.js";

/** The order of the combining rule: each outcome wins over those before it. */
const PRECEDENCE: readonly Outcome[] = ["allow", "pending_approval", "indeterminate", "deny"];

/** The rules that would have changed `outcome`, or redacted, but for their `enforceFrom`. Undefined if none would. */
export function notedRules(request: ValidRequest, facts: Facts, outcome: Outcome): NotedRule[] | undefined {
  return notedVerdicts(request, facts, outcome)?.map((noted) => ({
    rule: noted.rule,
    outcome: noted.outcome,
  }));
}

type Noted = NotedRule & { readonly missing: readonly string[] };

/** The same, with the facts that each would have wanted. */
export function notedVerdicts(request: ValidRequest, facts: Facts, outcome: Outcome): Noted[] | undefined {
  const { dated } = phaseOf(request);
  const unchecked = outcome === "allow" ? waivedResultRules(request, facts) : undefined;
  if (dated.length === 0 && unchecked === undefined) return undefined;

  // A budget of their own, so that rules which are not enforced take nothing from those that are.
  const budget = new Budget();
  const noted = dated.flatMap(({ rule, alone }): Noted[] => {
    if (isEnforced(rule, facts.now)) return [];
    const verdict = evaluateEarly(rule, alone, request, facts, budget);
    const would = outcomeOf(verdict);
    const redacts = outcome === "allow" && verdict.kind === "pass" && verdict.redact.length > 0;
    const wins = PRECEDENCE.indexOf(would) > PRECEDENCE.indexOf(outcome);
    return wins || redacts ? [{ rule: rule.id, outcome: would, missing: missingIn(verdict) }] : [];
  });
  for (const rule of unchecked ?? []) noted.push({ rule, outcome: "indeterminate", missing: [] });
  return noted.length > 0 ? noted : undefined;
}

/** A caller that cannot have a result checked is not asked to, while none of the rules for the result is enforced. */
export function waivedResultRules(
  { sent, action, result }: ValidRequest,
  { now }: Facts,
): string[] | undefined {
  const phase = action.result;
  if (!phase?.dated.length || result !== undefined || sent.accepts?.includes("check_result"))
    return undefined;
  const rules = phase.layers.flatMap(({ deny, redact }) => [...deny, ...redact]);
  return rules.some((rule) => isEnforced(rule, now)) ? undefined : rules.map(({ id }) => id);
}
