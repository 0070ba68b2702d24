// Looks for a request with some property, until one is confirmed, none can exist, or there is nothing left to try.
import { closeQuantifiers } from "./encode/any-value.js";
import { closeNumbers } from "./encode/numbers.js";
import { Knowledge, Problem, WISHES } from "./encode/problem.js";
import { AnyRequest, type Example } from "./encode/request.js";
import { closeTexts } from "./encode/texts.js";
import { learn } from "./learning.js";
import { Reading } from "./reading.js";
import { type Answer, type Formula, OutOfTime, type Solver } from "./solver.js";
import { all, FALSE, free, implies, type Term } from "./terms.js";

export interface Question<Confirmed> {
  /** Left out if the solver chooses it. */
  readonly action: string | undefined;
  /** Must hold for every request that has the property. */
  encode(problem: Problem, request: AnyRequest): Term;
  /** What the real evaluator makes of an example, if that has the property. */
  confirm(example: Example): Promise<Confirmed | undefined>;
}

export type Found<Confirmed> =
  | { readonly kind: "none" }
  | { readonly kind: "found"; readonly example: Example; readonly confirmed: Confirmed }
  | { readonly kind: "unconfirmed"; readonly gaps: readonly string[] }
  | { readonly kind: "late" };

export interface Means {
  readonly solver: Solver;
  /** On the `performance.now()` clock. */
  readonly deadline: number;
  /** In epoch milliseconds: when an example happens, if it can. */
  readonly today: number;
  /** Texts that are known to mean something to the policy. */
  readonly texts: readonly string[];
}

const MAX_ROUNDS = 8;

export async function search<Confirmed>(
  question: Question<Confirmed>,
  means: Means,
): Promise<Found<Confirmed>> {
  const { solver, deadline, today, texts } = means;
  const knowledge = new Knowledge();
  for (let round = 1; performance.now() < deadline; round++) {
    const problem = new Problem(knowledge);
    const request = new AnyRequest(problem, today);
    const goal = question.encode(problem, request);
    if (goal === FALSE) return { kind: "none" };
    closeQuantifiers(problem);
    closeTexts(problem);
    closeNumbers(problem);
    for (const say of problem.lastWords) say();
    const unconfirmed = { kind: "unconfirmed", gaps: [...problem.gaps] } as const;

    const ask = async (formula: Formula): Promise<Found<Confirmed> | undefined> => {
      formula.add(all([goal, ...problem.facts]));
      const answer = await bestAnswer(
        formula,
        WISHES.flatMap((kind) => problem.wishes[kind]),
      );
      if (answer.kind !== "possible") return answer.kind === "impossible" ? { kind: "none" } : unconfirmed;
      const reading = new Reading(problem, answer.model, formula.texts);
      const example = request.read(reading, question.action);
      const confirmed = await question.confirm(example);
      if (confirmed !== undefined) return { kind: "found", example, confirmed };
      const goesOn =
        round < MAX_ROUNDS && learn(problem, formula, reading, { texts, today, areWide: round > 1 });
      return goesOn ? undefined : unconfirmed;
    };
    try {
      const found = await solver.withFormula(deadline, ask);
      if (found) return found;
    } catch (error) {
      if (!(error instanceof OutOfTime)) throw error;
    }
  }
  return { kind: "late" };
}

/** With as many of the wishes as can be had, the earlier ones first. It is impossible only if it is without any. */
async function bestAnswer(formula: Formula, wishes: readonly Term[]): Promise<Answer> {
  const plain = await formula.check([]);
  if (plain.kind !== "possible" || wishes.length === 0) return plain;
  let kept = wishes.map((wish, index) => {
    const isGranted = free(`wish ${index}`);
    formula.add(implies(isGranted, wish));
    return isGranted;
  });
  for (;;) {
    const answer = await formula.check(kept);
    if (answer.kind === "possible") return answer;
    const least = answer.kind === "impossible" ? answer.conflict.at(-1) : undefined;
    if (least === undefined) return plain;
    kept = kept.filter((wish) => wish !== least);
  }
}
