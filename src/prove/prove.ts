// A claim is proved by showing that no request breaks it, for one action after another.
import type { Decision } from "../protocol/decision.js";
import type { Outcome } from "../protocol/reasons.js";
import { wildcard } from "../protocol/wildcard.js";
import { AGAINST, type Claim, type Claimed } from "./claims.js";
import { answerTo, shrink } from "./confirm.js";
import { actionsOf, type Provable, type Target } from "./encode/action.js";
import { type Outcomes, outcomesOf } from "./encode/outcomes.js";
import type { Example } from "./encode/request.js";
import { Scope } from "./encode/scope.js";
import { isTrue } from "./encode/symbolic.js";
import { type Means, type Question, search } from "./search.js";
import { and, any, FALSE, not, or, type Term, TRUE } from "./terms.js";
import { unchangedBetween } from "./unchanged.js";

/** A request that breaks a claim, with what the real engine has made of it. */
export interface Counterexample extends Confirmed {
  readonly example: Example;
}

interface Confirmed {
  readonly decision: Decision;
  /** Under the old policy, in a comparison. */
  readonly before?: Decision;
}

export type Proof = { readonly id: string } & (
  | { readonly status: "proved" }
  | { readonly status: "refuted"; readonly counterexamples: readonly Counterexample[] }
  | {
      readonly status: "undecided";
      readonly cause: "late" | "unconfirmed";
      readonly action: string | undefined;
      readonly gaps: readonly string[];
    }
);

export interface ProofOptions extends Omit<Means, "deadline"> {
  readonly timeoutMs: number;
  /** Each is for another action. With none, one is still found, but it is left as the solver made it. */
  readonly examples: number;
}

export function proveClaim(
  { provable, withClaims }: Claimed,
  claim: Claim,
  options: ProofOptions,
): Promise<Proof> {
  const matchers = claim.actions.map(wildcard);
  const targets = targetsOf([provable]).filter(
    (target) => typeof target !== "string" || matchers.some((matches) => matches(target)),
  );
  const questions = targets.map((target): Question<Confirmed> => ({
    action: nameOf(target),
    encode(problem, request) {
      const setting = { problem, request, phase: "request" } as const;
      const [action, claiming] = [provable, withClaims].map((of) =>
        actionsOf(problem, request, of, target, "request"),
      );
      const layer = claiming?.phase.layers.find(({ deny }) => deny.some(({ id }) => id === claim.rule));
      const rule = layer?.deny.find(({ id }) => id === claim.rule);
      if (!action || !claiming || !layer || !rule) return FALSE;
      const outcomes = outcomesOf(setting, action);
      const condition = new Scope(setting, claiming, undefined, outcomes.scope.content).valueOf(
        layer,
        rule.when,
      );
      const breaks = any(
        claim.never.map((outcome) =>
          mayBe(outcome, outcomes, () => problem.unknowable("runs out", "the step budget")),
        ),
      );
      problem.wish("buildable", any(claim.never.map((outcome) => outcomes.is[outcome])));
      return and(outcomes.reachesRules, claiming.covers(rule), isTrue(condition), breaks);
    },
    async confirm(example) {
      const { decision } = await answerTo(provable.policy, example, options.today);
      if (!claim.never.includes(decision.outcome)) return undefined;
      const { explanation } = await answerTo(withClaims.policy, example, options.today);
      return explanation.rules.some(({ id, value }) => id === claim.rule && value === "true")
        ? { decision }
        : undefined;
    },
  }));
  return settle(claim.id, questions, options);
}

/** Running out of steps makes rules unknown, which never leads to an allow or a denial. */
function mayBe(outcome: Outcome, { is, mayRunOut, asksWhenUnsure }: Outcomes, runsOut: () => Term): Term {
  if (!mayRunOut || outcome === "allow" || outcome === "deny") return is[outcome];
  if (outcome === "indeterminate") return or(is.indeterminate, runsOut());
  return or(is.pending_approval, asksWhenUnsure ? and(is.allow, runsOut()) : FALSE);
}

const HOW_FAR: Record<Outcome, number> = { deny: 0, indeterminate: 0, pending_approval: 1, allow: 2 };

/** Proves that no request, and no result, gets further under `next` than the rules of `old` let it. */
export function proveNoFurther(next: Provable, old: Provable, options: ProofOptions): Promise<Proof> {
  const isUnchanged = unchangedBetween(next, old);
  const targets = targetsOf([next, old]).filter(
    (target) => typeof target !== "string" || !isUnchanged(target),
  );
  const questions = targets.flatMap((target) =>
    (["request", "result"] as const).map((phase): Question<Confirmed> => ({
      action: nameOf(target),
      encode(problem, request) {
        const [action, earlier] = [next, old].map((of) => actionsOf(problem, request, of, target, phase));
        if (!action || (phase === "result" && !earlier?.phase.layers.length)) return FALSE;
        const setting = { problem, request, phase };

        const { is } = outcomesOf(setting, action);
        if (!earlier) return or(is.allow, is.pending_approval);
        const { is: was, reachesRules } = outcomesOf(setting, earlier);
        const getsFurther = or(
          and(is.allow, not(was.allow)),
          and(is.pending_approval, not(was.allow), not(was.pending_approval)),
        );
        // A result has arguments that were let through.
        return and(getsFurther, phase === "result" ? reachesRules : TRUE);
      },
      async confirm(example) {
        const { decision } = await answerTo(next.policy, example, options.today);
        if (HOW_FAR[decision.outcome] === 0) return undefined;
        const { decision: before } = await answerTo(old.policy, example, options.today);
        return HOW_FAR[decision.outcome] > HOW_FAR[before.outcome] ? { decision, before } : undefined;
      },
    })),
  );
  return settle(AGAINST, questions, options);
}

function targetsOf(policies: readonly Provable[]): Target[] {
  const declared = [...new Set(policies.flatMap(({ policy }) => [...policy.actions.keys()]))];
  return policies[0]?.policy.undeclaredActions ? [{ declared }, ...declared] : declared;
}

function nameOf(target: Target): string | undefined {
  return typeof target === "string" ? target : undefined;
}

/** A test honours every obligation, but a request must say that it does. */
function accepting(example: Example, decision: Decision): Example {
  const accepts = decision.outcome === "allow" ? decision.obligations.map(({ type }) => type) : [];
  return accepts.length > 0 ? { ...example, body: { ...example.body, accepts } } : example;
}

/** One confirmed request refutes a claim, even if another action is undecided. */
async function settle(
  id: string,
  questions: readonly Question<Confirmed>[],
  options: ProofOptions,
): Promise<Proof> {
  const means = { ...options, deadline: performance.now() + options.timeoutMs };
  const counterexamples: Counterexample[] = [];
  let undecided: Proof | undefined;
  for (const question of questions) {
    const found = await search(question, means);
    if (found.kind === "none") continue;
    if (found.kind === "found") {
      const { example, confirmed } =
        options.examples > 0 ? await shrink(found, (smaller) => question.confirm(smaller)) : found;
      if (
        counterexamples.push({ example: accepting(example, confirmed.decision), ...confirmed }) >=
        options.examples
      )
        break;
      continue;
    }
    undecided ??= {
      id,
      status: "undecided",
      cause: found.kind,
      action: question.action,
      gaps: found.kind === "late" ? [] : found.gaps,
    };
    if (found.kind === "late") break;
  }
  if (counterexamples.length > 0) return { id, status: "refuted", counterexamples };
  return undecided ?? { id, status: "proved" };
}
