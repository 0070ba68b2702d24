import { EXHAUSTED } from "../budget.js";
import { keysOf } from "../builtins/collections.js";
import type { Macro } from "../syntax/tree.js";
import { BUDGET_USED_UP, NOT_A_BOOLEAN, NOT_A_COLLECTION, type Unknown } from "../unknown.js";
import { isList, isMap, isUnknown, type List, type Outcome, type Value } from "../value.js";
import type { Evaluate, Scope } from "./scope.js";

/** A sub-expression that must give a Boolean. */
export type Test = (scope: Scope) => boolean | Unknown;

function whyNotBoolean(outcome: Outcome, text: string): Unknown {
  return isUnknown(outcome) ? outcome : NOT_A_BOOLEAN.at(text);
}

/** Makes anything other than a Boolean a fault. */
export function asTest(evaluate: Evaluate, text: string): Test {
  return (scope) => {
    const outcome = evaluate(scope);
    return typeof outcome === "boolean" ? outcome : whyNotBoolean(outcome, text);
  };
}

/** As `asTest`, but running out of steps is an unknown too, which a cheap operand beside it can still absorb. */
export function asContainedTest(evaluate: Evaluate, text: string): Test {
  return (scope) => {
    try {
      const outcome = evaluate(scope);
      return typeof outcome === "boolean" ? outcome : whyNotBoolean(outcome, text);
    } catch (error) {
      if (error !== EXHAUSTED) throw error;
      return BUDGET_USED_UP.at(text);
    }
  };
}

/** `&&` and `||`: one decisive operand settles it, on whichever side of an unknown it stands. */
export function logic(decisive: boolean, operands: readonly Test[]): Evaluate {
  return (scope) => {
    let unknown: Unknown | undefined;
    for (const operand of operands) {
      const outcome = operand(scope);
      if (outcome === decisive) return decisive;
      if (typeof outcome !== "boolean") unknown = unknown?.merge(outcome) ?? outcome;
    }
    return unknown ?? !decisive;
  };
}

/** `?:`. When the test is unknown either branch might have run, so the faults of both count. */
export function conditional(test: Test, yes: Evaluate, no: Evaluate): Evaluate {
  return (scope) => {
    const outcome = test(scope);
    if (typeof outcome === "boolean") return outcome ? yes(scope) : no(scope);
    return outcome.merge(yes(scope)).merge(no(scope));
  };
}

/** Holds a comprehension's current item. One for each loop is enough, because no expression can re-enter itself. */
export interface Cell {
  item: Outcome;
}

export interface Loop {
  readonly macro: Macro;
  readonly text: string;
  readonly range: Evaluate;
  readonly cell: Cell;
  readonly test: Test;
  readonly transform: Evaluate;
  /** The price of one turn, apart from the work that its functions pay for themselves. */
  readonly steps: number;
}

/** Unknowns are allocated and merged, so a turn that meets one costs more. */
const STEPS_PER_UNKNOWN = 8;

/** A read of a comprehension's variable. */
export function currentItem(cell: Cell): Evaluate {
  return () => cell.item;
}

/** A comprehension. */
export function comprehension(loop: Loop): Evaluate {
  const { macro, range, cell, text } = loop;
  const fold = macro === "all" || macro === "exists" ? quantify : collect;
  return (scope) => {
    const collection = range(scope);
    const items = isMap(collection) ? keysOf(scope.budget, collection) : collection;
    try {
      if (isList(items)) return fold(loop, scope, items);
      if (!isUnknown(items)) return NOT_A_COLLECTION.at(text);
      // One turn with an unknown item finds out whether the body is broken as well.
      scope.budget.spend(loop.steps);
      cell.item = items.at(text);
      return cell.item.merge(loop.test(scope)).merge(loop.transform(scope));
    } finally {
      // The compiled policy must not keep a request's data alive.
      cell.item = null;
    }
  };
}

function quantify({ macro, cell, test, steps }: Loop, scope: Scope, items: List): Outcome {
  const decisive = macro === "exists";
  let unknown: Unknown | undefined;
  for (const item of items) {
    scope.budget.spend(steps);
    cell.item = item;
    const outcome = test(scope);
    if (outcome === decisive) return decisive;
    if (typeof outcome === "boolean") continue;
    scope.budget.spend(steps + STEPS_PER_UNKNOWN);
    unknown = unknown?.merge(outcome) ?? outcome;
  }
  return unknown ?? !decisive;
}

function collect({ macro, cell, test, transform, steps }: Loop, scope: Scope, items: List): Outcome {
  const kept: Value[] = [];
  let unknown: Unknown | undefined;
  for (const item of items) {
    scope.budget.spend(steps);
    cell.item = item;
    const keep = test(scope);
    if (keep === false) continue;
    const outcome = keep === true ? transform(scope) : keep.merge(transform(scope));
    if (isUnknown(outcome)) {
      scope.budget.spend(steps + STEPS_PER_UNKNOWN);
      unknown = unknown?.merge(outcome) ?? outcome;
    } else {
      kept.push(outcome);
    }
  }
  return unknown ?? (macro === "exists_one" ? kept.length === 1 : kept);
}
