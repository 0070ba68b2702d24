import type { Unknown } from "../cel/index.js";
import type { Check } from "../policy/check-model.js";
import type { Layer } from "../policy/model.js";
import type { Facts, Question } from "./question.js";
import { MISSING } from "./scope.js";

/** A caller can bring about every other cause, with a large input or a short deadline, or else it is no outage. */
const OUTAGES = new Set(["throws", "late", "malformed", "unavailable"]);

/** The checks behind an unknown value, if `skipWhenUnavailable` covers every one and nothing else is wrong. */
export function excusedChecks(
  value: Unknown,
  layer: Layer,
  question: Question,
  facts: Facts,
): Check[] | undefined {
  if (value.fault !== undefined || layer.source === "floor") return undefined;
  const excused = layer.checks.filter(
    (check) => value.missing.includes(MISSING.check(check.id)) && isExcused(check, question, facts),
  );
  const solely = value.missing.every((fact) => excused.some((check) => MISSING.check(check.id) === fact));
  return solely && excused.length > 0 ? excused : undefined;
}

function isExcused(
  { id, skipWhenUnavailable: exception }: Check,
  { action }: Question,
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
