// To the solver a text is only a name, with a size and the answers to `startsWith`, `endsWith` and `contains`.
import { remember } from "../../policy/remember.js";
import { and, eq, free, implies, ite, le, lt, not, number, sum, type Term, text, ZERO } from "../terms.js";
import { opaque } from "./opaque.js";
import type { Affix, Problem, TextQuestions } from "./problem.js";
import { constant, isScalar, isTrue, keyOf, scalar, type Symbolic } from "./symbolic.js";

const METHODS = { startsWith: "startsWith", endsWith: "endsWith", contains: "includes" } as const;

export function isAffix(name: string): name is Affix {
  return Object.hasOwn(METHODS, name);
}

export function codePointsIn(value: string): number {
  return Array.from(value).length;
}

/** `term` is what `whole` holds if it is a text. */
export function sizeOfText(problem: Problem, whole: Symbolic, term: Term): Term {
  if (term.op === "text") return number(codePointsIn(term.value));
  const questions = questionsAbout(problem, whole, term);
  if (questions.size) return questions.size;
  const { forms } = opaque(problem, {
    name: "size",
    operands: [asText(whole, term)],
    range: { kinds: ["int"] },
    run: ([value]) => BigInt(codePointsIn(value as string)),
  });
  const size = forms.find(isScalar)?.term ?? ZERO;
  problem.assume(and(le(ZERO, size), eq(eq(size, ZERO), eq(term, text("")))));
  return (questions.size = size);
}

export function hasAffix(problem: Problem, name: Affix, whole: Symbolic, term: Term, part: string): Term {
  const result = opaque(problem, {
    name,
    operands: [asText(whole, term), constant(part)],
    range: { kinds: ["bool"] },
    hints: [part],
    run: ([value]) => (value as string)[METHODS[name]](part),
  });
  const holds = isTrue(result);
  questionsAbout(problem, whole, term).affixes.set(keyOf(name, part), { name, part, holds });
  return holds;
}

function asText({ key }: Symbolic, term: Term): Symbolic {
  return { key: keyOf(key, "as text"), forms: [scalar("string", term)] };
}

function questionsAbout(problem: Problem, { key }: Symbolic, term: Term): TextQuestions {
  return remember(problem.texts, key, () => ({ term, affixes: new Map() }));
}

/** Says how the answers about each text bear on each other. */
export function closeTexts(problem: Problem): void {
  orderEnds(problem, "startsWith", (part) => part);
  orderEnds(problem, "endsWith", (part) => part.split("").reverse().join(""));
  for (const { term, size, affixes } of problem.texts.values()) {
    const asked = [...affixes.values()];
    for (const { name, part, holds } of asked) {
      if (part === "") problem.assume(holds);
      else problem.assume(implies(holds, size ? le(number(codePointsIn(part)), size) : notEmpty(term)));
      if (name !== "contains") continue;
      for (const longer of asked)
        if (longer.part.includes(part)) problem.assume(implies(longer.holds, holds));
    }
    const room = sum(asked.map(({ part, holds }) => ite(holds, number(codePointsIn(part) + 1), ZERO)));
    if (size && asked.length > 0) problem.wish("buildable", le(room, size));
  }
}

export function notEmpty(term: Term): Term {
  return not(eq(term, text("")));
}

/**
 * In sorted order, the prefixes that extend one follow it directly. So the place of a text's longest prefix says which
 * it has, with no fact for each pair.
 */
function orderEnds(problem: Problem, end: Affix, fromThatEnd: (part: string) => string): void {
  const asked = [...problem.texts.values()].flatMap(({ term, affixes }) =>
    [...affixes.values()]
      .filter(({ name }) => name === end)
      .map(({ part, holds }) => ({ term, holds, prefix: fromThatEnd(part) })),
  );
  const sorted = [...new Set(asked.map(({ prefix }) => prefix))].sort();
  for (const { term, holds, prefix } of asked) {
    const place = free(`longest ${end}`, "Real", [term]);
    const last = sorted.findLastIndex((other) => other.startsWith(prefix));
    problem.assume(eq(holds, and(le(number(sorted.indexOf(prefix)), place), lt(place, number(last + 1)))));
  }
}
