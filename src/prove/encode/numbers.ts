// A double is a fraction, and arithmetic is the exact result, rounded. No bits are spelt out.
import {
  and,
  between,
  calculate,
  eq,
  FALSE,
  floor,
  free,
  implies,
  ite,
  le,
  lt,
  not,
  number,
  or,
  type Term,
  TRUE,
  ZERO,
} from "../terms.js";
import type { Problem } from "./problem.js";
import { type Form, INFINITY, type Scalar, scalar } from "./symbolic.js";

export type Arithmetic = "+" | "-" | "*" | "/" | "%";

/** From here on, rounding gives infinity. */
const OVERFLOW = INFINITY - 2n ** 970n;
const RELATIVE_ERROR = number(2 ** -53);
/** Far more than is lost near zero, where the relative error has no bound. A smaller one makes long fractions. */
const ABSOLUTE_ERROR = number(2 ** -64);

export function negated(term: Term): Term {
  return calculate("-", ZERO, term);
}

export function magnitude(term: Term): Term {
  return ite(le(ZERO, term), term, negated(term));
}

export function truncated(term: Term): Term {
  return ite(le(ZERO, term), floor(term), negated(floor(negated(term))));
}

export function isWhole(term: Term): Term {
  return eq(floor(term), term);
}

export function isFiniteDouble(term: Term): Term {
  return and(lt(number(-INFINITY), term), lt(term, number(INFINITY)));
}

/** An int or a duration, which is unknown past 64 bits. */
export function in64Bits(kind: "int" | "duration", term: Term): Scalar {
  return scalar(kind, term, between(-(2n ** 63n), term, 2n ** 63n - 1n));
}

export function asDouble(problem: Problem, { kind, term }: Scalar): Term {
  if (kind === "double") return term;
  if (term.op === "number") return number(Number(term.value));
  return ite(between(-(2 ** 53), term, 2 ** 53), term, round(problem, term));
}

export function onInts(op: Arithmetic, a: Term, b: Term): Form[] {
  if (op !== "/" && op !== "%") return [in64Bits("int", calculate(op, a, b))];
  const quotient = truncated(calculate("/", a, b));
  const result = in64Bits("int", op === "/" ? quotient : calculate("-", a, calculate("*", quotient, b)));
  return [{ ...result, when: and(not(eq(b, ZERO)), result.when) }];
}

/** `key` names the result. */
export function onDoubles(
  problem: Problem,
  key: string,
  op: Exclude<Arithmetic, "%">,
  a: Term,
  b: Term,
): Form[] {
  const exact = calculate(op, a, b);
  const rounded = round(problem, exact);
  for (const operand of [a, b]) problem.assume(keepsOrder(exact, rounded, operand));

  const [endlessA, endlessB] = [isEndless(problem, a), isEndless(problem, b)];
  const [zeroA, zeroB] = [eq(a, ZERO), eq(b, ZERO)];
  const endless = infinity(lt(ZERO, exact));
  const isNaN = {
    "+": and(endlessA, eq(a, negated(b))),
    "-": and(endlessA, eq(a, b)),
    "*": or(and(endlessA, zeroB), and(zeroA, endlessB)),
    "/": or(and(endlessA, endlessB), and(zeroA, zeroB)),
  }[op];
  // Zero has a sign too, which only a division by it shows.
  const term =
    op === "/"
      ? ite(zeroB, infinity(free(`${key} is positive`)), ite(endlessB, ZERO, ite(endlessA, endless, rounded)))
      : ite(or(endlessA, endlessB), endless, rounded);
  return [scalar("double", term, not(isNaN)), { kind: "other", when: isNaN }];
}

function isEndless({ finite }: Problem, term: Term): Term {
  // A default makes an argument a choice of two.
  const isSurelyFinite = (term.op === "ite" ? term.args.slice(1) : [term]).every(
    (part) => finite.has(part) || isFiniteDouble(part) === TRUE,
  );
  return isSurelyFinite ? FALSE : not(isFiniteDouble(term));
}

function infinity(isPositive: Term): Term {
  return ite(isPositive, number(INFINITY), number(-INFINITY));
}

function round(problem: Problem, exact: Term): Term {
  const rounded = free("round", "Real", [exact]);
  const error = calculate("+", calculate("*", RELATIVE_ERROR, magnitude(exact)), ABSOLUTE_ERROR);
  const isClose = and(le(magnitude(calculate("-", rounded, exact)), error), isFiniteDouble(rounded));
  const overflows = le(number(OVERFLOW), magnitude(exact));
  problem.assume(ite(overflows, eq(rounded, infinity(lt(ZERO, exact))), isClose));
  problem.assume(keepsOrder(exact, rounded, ZERO));
  problem.wish("exact", eq(rounded, exact));
  problem.roundings.push({ exact, rounded });
  problem.doubles.push(rounded);
  return rounded;
}

/** Rounding never carries a number past a double. */
function keepsOrder(exact: Term, rounded: Term, double: Term): Term {
  return and(
    implies(le(double, exact), le(double, rounded)),
    implies(le(exact, double), le(rounded, double)),
  );
}

const MAX_LANDMARK_FACTS = 3000;

/** Says, at each landmark, that no double lies between it and its neighbours, and just what rounds to it. */
export function closeNumbers(problem: Problem): void {
  const { doubles, roundings, knowledge } = problem;
  const landmarks = [...knowledge.landmarks].filter((landmark) => Math.abs(landmark) < Number.MAX_VALUE);
  if (landmarks.length === 0) return;
  for (const double of doubles)
    problem.assume(
      or(between(-Number.MAX_VALUE, double, Number.MAX_VALUE), eq(magnitude(double), number(INFINITY))),
    );
  for (const landmark of landmarks.slice(-Math.ceil(MAX_LANDMARK_FACTS / doubles.length))) {
    const { below, above, winsTies } = neighboursOf(landmark);
    const here = number(landmark);
    for (const double of doubles) problem.assume(or(le(double, below), eq(double, here), le(above, double)));
    const halfway = (other: Term): Term => calculate("*", number(0.5), calculate("+", here, other));
    const reaches = winsTies ? le : lt;
    for (const { exact, rounded } of roundings) {
      problem.assume(eq(le(here, rounded), reaches(halfway(below), exact)));
      problem.assume(eq(le(rounded, here), reaches(exact, halfway(above))));
    }
  }
}

function neighboursOf(double: number): { below: Term; above: Term; winsTies: boolean } {
  const [bits = 0n] = new BigInt64Array(Float64Array.of(Math.abs(double)).buffer);
  const [inner = 0, outer = 0] = new Float64Array(BigInt64Array.of(bits - 1n, bits + 1n).buffer);
  const [below, above] = double === 0 ? [-outer, outer] : double > 0 ? [inner, outer] : [-outer, -inner];
  return { below: number(below), above: number(above), winsTies: bits % 2n === 0n };
}
