import { Checker } from "../checks/index.js";
import { firstUnsupported, obligationsOf } from "../decide/commit.js";
import { evaluateRules, merged, type Passed, redact } from "../decide/evaluate.js";
import type { Gathered } from "../decide/facts/gather.js";
import type { Stop } from "../decide/index.js";
import type { Policy } from "../policy/index.js";
import type { NotedRule } from "../protocol/explanation.js";
import type { Outcome } from "../protocol/reasons.js";
import {
  type Charge,
  type Facts,
  grantsAmong,
  notedVerdicts,
  phaseOf,
  ruleValues,
  type ValidRequest,
} from "../rules/index.js";
import type { RequestRecord } from "./format.js";
import { firstLacking, isContentMasked, MASKED, recallChecks, recallFacts, recallRequest } from "./recall.js";

export type Replayed = Decided | Undecidable;

/** What a rule will do once it is enforced. */
export type Noted = NotedRule | { readonly rule: string; readonly outcome: "undecidable" };

interface Decided {
  readonly kind: "decided";
  readonly before: Outcome;
  readonly after: Outcome;
  readonly code: string;
  readonly rules: readonly string[];
  readonly noted?: readonly Noted[] | undefined;
  readonly isUndeclared?: boolean;
}

interface Undecidable {
  readonly kind: "undecidable";
  /** What the record lacks. */
  readonly lacks: string;
  readonly rules: readonly string[];
}

/** No policy would have let these run. */
const REFUSALS = ["forbidden", "invalid_user_token", "permit_unavailable"];
const NO_READINGS: Gathered["readings"] = new Map();

/** Takes records through the steps of a decision up to its commit. It stores nothing, and calls no other service. */
export class Replay {
  /** The bundle's rules and limits that have had no part so far. */
  readonly unused: Set<string>;
  readonly #policy: Policy;
  readonly #checker: Checker;

  /** @param environment Where canary tokens are read from. */
  constructor(policy: Policy, environment: NodeJS.ProcessEnv) {
    this.#policy = policy;
    this.#checker = new Checker(environment);
    this.unused = new Set(policy.ruleIds);
  }

  async decide(record: RequestRecord): Promise<Replayed> {
    const replayed = await this.#decide(record);
    for (const rule of replayed.rules) this.unused.delete(rule);
    return replayed;
  }

  async #decide(record: RequestRecord): Promise<Replayed> {
    const { outcome: before, code } = record;
    if (record.stopped)
      return REFUSALS.includes(code)
        ? { kind: "decided", before, after: before, code, rules: [] }
        : undecidable("a verdict, as it ended before the rules");
    const request = recallRequest(this.#policy, record);
    if (request === undefined) return undecidable(MASKED);
    if (request.kind === "stop") return stoppedBy(request, record);

    let facts = recallFacts(this.#policy, request, record);
    const { layers } = phaseOf(request);
    if (layers.some(({ checks }) => checks.length > 0)) {
      const checks = layers.flatMap((layer) => layer.checks);
      facts = { ...facts, checks: await recallChecks(checks, request, record, this.#checker) };
    }
    const gathered: Gathered = { kind: "gathered", facts, readings: NO_READINGS, readAt: 0 };

    let judged = evaluateRules(request, gathered);
    if (judged.kind === "passed" && judged.original.verdict.redact.length > 0) {
      if (!canRedact(judged, record)) return undecidable(MASKED, judged.original.verdict.rules);
      judged = await redact({ checker: this.#checker }, judged, gathered, Infinity);
    }
    const replayed = judged.kind === "stop" ? unlessLacking(judged, facts, record) : passedOn(judged, record);
    if (judged.kind === "passed") this.#credit(judged, request, facts);
    if (replayed.kind === "decided") return this.#withExceptions(replayed, request, facts, record);
    // Any of these may have had a part.
    if (this.unused.size > 0)
      for (const { id, value } of ruleValues(request, facts)) if (value !== "false") this.unused.delete(id);
    return replayed;
  }

  #credit({ original }: Passed, request: ValidRequest, facts: Facts): void {
    if (this.unused.size === 0) return;
    for (const { limit } of original.verdict.charges) this.unused.delete(limit);
    for (const rule of grantsAmong(this.unused, request, facts)) this.unused.delete(rule);
  }

  #withExceptions(decided: Decided, request: ValidRequest, facts: Facts, record: RequestRecord): Decided {
    const noted = notedVerdicts(request, facts, decided.after)?.map(({ rule, outcome, missing }): Noted =>
      firstLacking(missing, facts, record) === undefined
        ? { rule, outcome }
        : { rule, outcome: "undecidable" },
    );
    const isUndeclared = !request.action.isDeclared;
    for (const { rule } of noted ?? []) this.unused.delete(rule);
    return noted || isUndeclared ? { ...decided, noted, isUndeclared } : decided;
  }
}

function undecidable(lacks: string, rules: readonly string[] = []): Undecidable {
  return { kind: "undecidable", lacks, rules };
}

function stoppedBy({ reply, detail }: Stop, { outcome: before }: RequestRecord): Decided {
  return {
    kind: "decided",
    before,
    after: reply.outcome,
    code: reply.reason.code,
    rules: detail.rules ?? [],
  };
}

/** A deny stands whatever the record lacks, as it would have with any value there. */
function unlessLacking(stop: Stop, facts: Facts, record: RequestRecord): Replayed {
  const lacks = firstLacking(stop.missing ?? [], facts, record);
  return lacks === undefined ? stoppedBy(stop, record) : undecidable(lacks, stop.detail.rules);
}

/** A canary's token may be unknown here, so that its recorded result is all that there is. */
function canRedact({ original: { verdict, facts } }: Passed, record: RequestRecord): boolean {
  const isLocated = (id: string): boolean => {
    const result = facts.checks.get(id);
    return result?.status === "done" && result.spans !== undefined;
  };
  return (
    !isContentMasked(record) && verdict.redact.every(({ id, kind }) => kind !== "canary" || isLocated(id))
  );
}

function passedOn(passed: Passed, record: RequestRecord): Replayed {
  const { original, final } = passed;
  const rules = merged(passed, "rules") ?? [];
  const decided = (after: Outcome, code: string, before = record.outcome): Decided => ({
    kind: "decided",
    before,
    after,
    code,
    rules,
  });

  const needs = [...original.verdict.approvals, ...final.verdict.approvals];
  if (needs.length > 0) {
    const lacks = needs.map(({ missing }) => firstLacking(missing, original.facts, record));
    // One rule that asks whatever the record lacks is enough.
    if (lacks[0] !== undefined && !lacks.includes(undefined)) return undecidable(lacks[0], rules);
    return decided("pending_approval", "approval_required");
  }
  if (firstUnsupported(original.request, obligationsOf(passed)))
    return decided("indeterminate", "obligation_unsupported");
  if (record.outcome !== "allow") return decided("allow", "allowed");

  const { charges } = original.verdict;
  const wasOverLimit = record.code === "limit_exceeded";
  if (wasOverLimit && charges.length === 0) return decided("allow", "allowed", "deny");
  const answersAlike = wasOverLimit
    ? (record.charges ?? []).every((then) => charges.some((now) => isNoLooser(now, then)))
    : charges.every((now) => record.charges?.some((then) => isNoLooser(then, now)));
  return answersAlike
    ? decided("allow", "allowed")
    : undecidable("the room left under a new or changed limit", rules);
}

type Terms = Pick<Charge, "window" | "windowMs" | "amount" | "max">;

function isNoLooser(a: Terms, b: Terms): boolean {
  return a.window === b.window && a.windowMs >= b.windowMs && a.amount >= b.amount && a.max <= b.max;
}
