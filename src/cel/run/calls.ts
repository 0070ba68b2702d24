import type { Budget, Builtin } from "../budget.js";
import { BUILTINS } from "../builtins/index.js";
import { callLibrary, signaturesFor } from "../builtins/library.js";
import { comparisonWith } from "../builtins/operators.js";
import { matchesData, matchesLiteral } from "../builtins/patterns.js";
import { literalText, type Node, type NodeOf } from "../syntax/tree.js";
import { type Unknown, WRONG_TYPES } from "../unknown.js";
import { isUnknown, type List, type Outcome, type Value } from "../value.js";
import { type Evaluate, traced } from "./scope.js";

/** Evaluates every operand, and applies `apply` if all are known. Otherwise their unknowns merge. */
export function strict(
  operands: readonly Evaluate[],
  text: string,
  apply: (budget: Budget, values: List) => Outcome,
): Evaluate {
  return (scope) => {
    const values: Value[] = [];
    let unknown: Unknown | undefined;
    for (const operand of operands) {
      const value = operand(scope);
      if (isUnknown(value)) unknown = unknown?.merge(value) ?? value;
      else values.push(value);
    }
    return unknown ?? traced(apply(scope.budget, values), text);
  };
}

/** A call of a function, method or operator. The common arities allocate nothing. */
export function call(
  node: NodeOf<"call">,
  operands: readonly Evaluate[],
  text: string,
  isFromData: (node: Node) => boolean,
): Evaluate {
  const { name, method } = node;
  const [first, second] = operands;
  if (!first || signaturesFor(name, method, operands.length).length === 0) {
    return strict(operands, text, () => WRONG_TYPES);
  }
  const builtin = specialised(node, isFromData) ?? BUILTINS.get(name);

  if (!second) {
    return (scope) => {
      const a = first(scope);
      if (isUnknown(a)) return a;
      const outcome = builtin?.(scope.budget, a);
      return traced(outcome === undefined ? callLibrary(scope.budget, name, method, [a]) : outcome, text);
    };
  }
  if (operands.length === 2) {
    return (scope) => {
      const a = first(scope);
      const b = second(scope);
      if (isUnknown(a)) return a.merge(b);
      if (isUnknown(b)) return b;
      const outcome = builtin?.(scope.budget, a, b);
      return traced(outcome === undefined ? callLibrary(scope.budget, name, method, [a, b]) : outcome, text);
    };
  }
  return strict(operands, text, (budget, values) => {
    const outcome = builtin?.(budget, ...(values as [Value, ...Value[]]));
    return outcome === undefined ? callLibrary(budget, name, method, values) : outcome;
  });
}

/** A faster builtin, where a literal on the right lets some of the work be done at load. */
function specialised(
  { name, args: [, right] }: NodeOf<"call">,
  isFromData: (node: Node) => boolean,
): Builtin | undefined {
  if (right?.kind === "literal" && typeof right.value === "bigint") return comparisonWith(name, right.value);
  const text = literalText(right);
  if (text !== undefined) {
    if (name === "matches") return matchesLiteral(text);
    if (name === "_==_") return (_, value) => value === text;
    if (name === "_!=_") return (_, value) => value !== text;
  }
  if (name === "matches" && right && isFromData(right)) return matchesData();
  if (name === "@in" && right?.kind === "list") {
    const texts = new Set<Value | undefined>(right.items.map(literalText));
    if (!texts.has(undefined)) return (_, value) => texts.has(value);
  }
  return undefined;
}
