// Calls that the encoding cannot work out. They may give anything, except where the real evaluator has been asked.
import type { Outcome, Value } from "../../cel/value.js";
import { remember } from "../../policy/remember.js";
import { all, any, eq, FALSE, free, implies, ite, not, type Term, TRUE } from "../terms.js";
import { anyValue, type Range } from "./any-value.js";
import type { Problem } from "./problem.js";
import { constant, fits, isScalar, keyOf, onlyIf, type Symbolic, symbolic } from "./symbolic.js";

export interface Opaque {
  readonly name: string;
  readonly operands: readonly Symbolic[];
  /** All that it can give while `when` holds. At other times it is not read. */
  readonly range: Range;
  readonly when?: Term;
  /** For the author. Left out if a text can be built to give any result. */
  readonly gap?: string;
  readonly hints?: readonly string[];
  run(operands: readonly Value[]): Outcome | undefined;
}

export function opaque(problem: Problem, call: Opaque): Symbolic {
  const { name, operands, range, when = TRUE, gap, hints = [] } = call;
  const key = keyOf(
    name,
    range,
    operands.map((operand) => operand.key),
  );
  return remember(problem.calls, key, () => {
    const varying = operands.filter((operand) => operand.constant === undefined);
    const functionKey = keyOf(
      name,
      operands.map((operand) => (varying.includes(operand) ? null : operand.key)),
    );
    const shared = { name: keyOf(functionKey, range), args: varying.map(identityOf) };

    const cases = knownCases(problem, functionKey, varying);
    const isListed = any(cases.flatMap(({ tests }) => tests));
    if (gap !== undefined) problem.gaps.add(gap);
    if (gap !== undefined && cases.length > 0) problem.wish("buildable", implies(when, isListed));
    const result = symbolic(key, [
      ...cases.flatMap(({ tests, outcome }) => onlyIf(any(tests), outcome.forms)),
      ...onlyIf(not(isListed), anyValue(problem, key, range, shared).forms),
    ]);

    const run = (values: readonly Value[]): Outcome | undefined => {
      const left = [...values];
      return call.run(
        operands.map(({ constant: value }) => (value === undefined ? (left.shift() as Value) : value)),
      );
    };
    return { key: functionKey, operands: varying, when, isBuildable: gap === undefined, hints, result, run };
  }).result;
}

/** What the evaluator has answered so far, by outcome. */
function knownCases(
  { knowledge }: Problem,
  functionKey: string,
  operands: readonly Symbolic[],
): { outcome: Symbolic; tests: Term[] }[] {
  const cases = new Map<string, { outcome: Symbolic; tests: Term[] }>();
  for (const known of knowledge.results.get(functionKey)?.values() ?? []) {
    const outcome = constant(known.outcome);
    const test = all(operands.map((operand, index) => isExactly(operand, known.operands[index] as Value)));
    if (test !== FALSE)
      remember(cases, outcome.key, () => ({ outcome, tests: [] as Term[] })).tests.push(test);
  }
  return [...cases.values()];
}

function isExactly(operand: Symbolic, value: Value): Term {
  const [wanted] = constant(value).forms;
  if (wanted === undefined || !isScalar(wanted)) return FALSE;
  return fits(operand, (form) =>
    isScalar(form) && form.kind === wanted.kind ? eq(form.term, wanted.term) : FALSE,
  );
}

/** Equal texts give equal results. Equal numbers need not, because of -0. */
function identityOf({ key, forms }: Symbolic): Term {
  const other = free(`${key} identity`, "Real");
  const form = forms.filter(isScalar).find(({ kind }) => kind === "string");
  return form ? ite(form.when, form.term, other) : other;
}
