// When the solver's request is not confirmed, the real evaluator is asked about what the solver had to guess.
import { Timestamp, type Value } from "../cel/value.js";
import { remember } from "../policy/remember.js";
import type { OpaqueCall, Problem } from "./encode/problem.js";
import { constant, keyOf, type Symbolic } from "./encode/symbolic.js";
import type { Reading } from "./reading.js";
import { textsLike, USUAL_TEXTS } from "./sample-texts.js";
import type { Formula } from "./solver.js";
import { splicedTexts } from "./splicing.js";
import { eq, number } from "./terms.js";

/** For all calls together, in one round. */
const MAX_ANSWERS = 4000;
const MAX_ANSWERS_A_CALL = 250;
const HOUR = 3_600_000;

export interface Samples {
  /** From the policy's own tests. */
  readonly texts: readonly string[];
  readonly today: number;
  /** The first round tries only the texts that the formula names, which is often enough and much cheaper. */
  readonly areWide: boolean;
}

/** Adds to the problem's knowledge. False if there was nothing to add. */
export function learn(problem: Problem, formula: Formula, reading: Reading, samples: Samples): boolean {
  const { results, landmarks } = problem.knowledge;
  const known = (): number => [...results.values()].reduce((sum, { size }) => sum + size, landmarks.size);
  const before = known();

  const missed = [
    ...problem.doubles.map((double) => ({ exact: double, rounded: double })),
    ...problem.roundings,
  ].filter(({ exact, rounded }) => !reading.holds(eq(rounded, number(reading.number(exact)))));
  if (missed.length > 0) {
    const nearest = missed.map(({ exact }) => reading.number(exact));
    for (const double of [...formula.numbers, ...nearest]) if (Number.isFinite(double)) landmarks.add(double);
  }

  const calls = [...problem.calls.values()];
  const named = [...new Set([...formula.texts, ...calls.flatMap(({ hints }) => hints)])];
  const share = Math.min(MAX_ANSWERS_A_CALL, Math.ceil(MAX_ANSWERS / calls.length));
  const isWide = samples.areWide && calls.some(({ isBuildable }) => !isBuildable);
  const fresh = isWide && !problem.knowledge.hasSamples;
  const pool = new Set(
    fresh
      ? [
          ...calls.flatMap(({ hints }) => hints.flatMap(textsLike)),
          ...USUAL_TEXTS,
          ...samples.texts,
          ...named.flatMap(textsLike),
        ]
      : [],
  );
  problem.knowledge.hasSamples ||= isWide;
  const made = new Set<string>();

  function askAbout(textsFor: () => readonly string[]): void {
    for (const call of calls) {
      const current = call.operands.map((operand) => reading.scalar(operand));
      const ask = (operands: readonly (Value | undefined)[]): void => {
        const outcome = answer(problem, call, operands);
        if (typeof outcome === "string") made.add(outcome);
      };
      const texts = [...new Set(textsFor())].slice(0, share);
      ask(current);
      for (const [index, operand] of call.operands.entries())
        for (const value of candidatesFor(operand, texts, samples)) ask(current.with(index, value));
    }
  }
  askAbout(() => [...made, ...named, ...pool]);
  // The pieces come from the answers just given.
  const spliced = isWide ? splicedTexts(problem, reading) : [];
  made.clear();
  if (spliced.length > 0) askAbout(() => [...spliced, ...made]);
  return known() > before || (!samples.areWide && calls.length > 0);
}

function candidatesFor(
  { forms }: Symbolic,
  texts: readonly string[],
  { today, areWide }: Samples,
): readonly Value[] {
  if (forms.some(({ kind }) => kind === "string")) return texts;
  if (!areWide || !forms.some(({ kind }) => kind === "timestamp")) return [];
  const instants = [
    ...Array.from({ length: 7 * 24 }, (_, hours) => today + hours * HOUR),
    ...Array.from({ length: 52 }, (_, weeks) => today + weeks * 7 * 24 * HOUR),
  ];
  return instants.map((instant) => new Timestamp(BigInt(instant) * 1_000_000n));
}

/** Asks the real evaluator, and keeps what it says. */
function answer({ knowledge }: Problem, call: OpaqueCall, operands: readonly (Value | undefined)[]): unknown {
  if (!operands.every((operand) => operand !== undefined)) return undefined;
  const results = remember(knowledge.results, call.key, () => new Map());
  const key = keyOf(operands.map((operand) => constant(operand).key));
  const outcome = call.run(operands);
  if (outcome === undefined) return undefined;
  // To the solver 0 and -0 are one number.
  if (operands.includes(0)) {
    const mirrored =
      operands.filter((operand) => operand === 0).length === 1
        ? call.run(operands.map((operand) => (operand === 0 ? -operand : operand)))
        : undefined;
    if (mirrored === undefined || constant(mirrored).key !== constant(outcome).key) return undefined;
  }
  results.set(key, { operands, outcome });
  return outcome;
}
