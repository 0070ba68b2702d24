import type { Budget, Builtin, Builtins } from "../budget.js";
import { BAD_NUMBER, DIVISION_BY_ZERO, MIXED_NUMBERS, NOT_A_BOOLEAN, OUT_OF_RANGE } from "../unknown.js";
import { Duration, fitsInt, isList, kindOf, type Outcome, Timestamp, Type, type Value } from "../value.js";
import { equals } from "./collections.js";
import { addTimes, subtractTimes } from "./time.js";

/** Below, at or above zero as `a` is to `b`; NaN when a double is; undefined for the library's cases. */
function order(budget: Budget, a: Value, b: Value | undefined): number | undefined {
  if (typeof a === "number" && typeof b === "number") return a === b ? 0 : a - b;
  if (typeof a === "bigint" && typeof b === "bigint") return sign(a, b);
  if (isNumber(a) && isNumber(b)) return sign(Number(a), Number(b));
  if (typeof a === "string" && typeof b === "string") {
    budget.spend(Math.min(a.length, b.length) >> 3);
    return sign(a, b);
  }
  if (a instanceof Timestamp && b instanceof Timestamp) return sign(a.value, b.value);
  if (a instanceof Duration && b instanceof Duration) return sign(a.value, b.value);
  return undefined;
}

function sign<T extends number | bigint | string>(a: T, b: T): number {
  if (a === b) return 0;
  if (a < b) return -1;
  return a > b ? 1 : NaN;
}

function isNumber(value: Value | undefined): value is number | bigint {
  return typeof value === "number" || typeof value === "bigint";
}

function comparison(holds: (order: number) => boolean): Builtin {
  return (budget, a, b) => {
    const found = order(budget, a, b);
    return found === undefined ? undefined : holds(found);
  };
}

function arithmetic(
  onInts: (a: bigint, b: bigint) => bigint | undefined,
  onDoubles?: (a: number, b: number) => number,
  onOthers?: Builtin,
): Builtin {
  return (budget, a, b) => {
    if (typeof a === "number" && typeof b === "number") return onDoubles?.(a, b);
    if (typeof a === "bigint" && typeof b === "bigint") {
      const result = onInts(a, b);
      if (result === undefined) return DIVISION_BY_ZERO;
      return fitsInt(result) ? result : OUT_OF_RANGE;
    }
    return isNumber(a) && isNumber(b) ? MIXED_NUMBERS : onOthers?.(budget, a, b);
  };
}

function concatenate(budget: Budget, a: Value, b?: Value): Outcome | undefined {
  if (typeof a === "string" && typeof b === "string") {
    budget.spend((a.length + b.length) >> 2);
    return a + b;
  }
  if (isList(a) && isList(b)) {
    budget.spend(a.length + b.length + 4);
    return a.concat(b);
  }
  return addTimes(a, b);
}

const COMPARISONS: Builtins = {
  "_<_": comparison((found) => found < 0),
  "_<=_": comparison((found) => found <= 0),
  "_>_": comparison((found) => found > 0),
  "_>=_": comparison((found) => found >= 0),
};

/** The operator `name` with an int literal on its right, if it is a comparison. Converting a bigint is slow. */
export function comparisonWith(name: string, int: bigint): Builtin | undefined {
  const compare = Object.hasOwn(COMPARISONS, name) ? COMPARISONS[name] : undefined;
  const double = Number(int);
  return compare && ((budget, a) => compare(budget, a, typeof a === "number" ? double : int));
}

export const OPERATORS: Builtins = {
  "!_": (_, a) => (typeof a === "boolean" ? !a : NOT_A_BOOLEAN),
  "-_": (_, a) => (typeof a === "number" ? -a : undefined),
  "_==_": (budget, a, b = null) => equals(budget, a, b),
  "_!=_": (budget, a, b = null) => {
    const equal = equals(budget, a, b);
    return typeof equal === "boolean" ? !equal : equal;
  },
  ...COMPARISONS,
  "_+_": arithmetic(
    (a, b) => a + b,
    (a, b) => a + b,
    concatenate,
  ),
  "_-_": arithmetic(
    (a, b) => a - b,
    (a, b) => a - b,
    (_, a, b) => subtractTimes(a, b),
  ),
  "_*_": arithmetic(
    (a, b) => a * b,
    (a, b) => a * b,
  ),
  "_/_": arithmetic(
    (a, b) => (b === 0n ? undefined : a / b),
    (a, b) => a / b,
  ),
  "_%_": arithmetic((a, b) => (b === 0n ? undefined : a % b)),
};

// The library reads "" as 0 and "lots" as NaN, either of which would slip under a limit without an error.
const INTEGER = /^[+-]?\d{1,64}$/;
const DECIMAL = /^(?:[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|[+-]?inf(?:inity)?)$/i;

function isMalformedInteger(value: Value): boolean {
  return typeof value === "string" && !INTEGER.test(value);
}

export const CONVERSIONS: Builtins = {
  dyn: (_, value) => value,
  type: (_, value) => new Type(kindOf(value)),
  string: (_, value) => (typeof value === "string" ? value : undefined),
  uint: (_, value) => (isMalformedInteger(value) ? BAD_NUMBER : undefined),
  int: (_, value) => {
    if (typeof value === "bigint") return value;
    if (typeof value === "number" && Math.abs(value) < 2 ** 63) return BigInt(Math.trunc(value));
    return isMalformedInteger(value) ? BAD_NUMBER : undefined;
  },
  double: (budget, value) => {
    if (typeof value === "number" || typeof value === "bigint") return Number(value);
    if (typeof value !== "string") return undefined;
    budget.spend(10 + value.length);
    return DECIMAL.test(value) ? Number(value.replace(/inf.*/i, "Infinity")) : BAD_NUMBER;
  },
};
