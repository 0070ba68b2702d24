import { Budget, toJson, Unknown } from "../cel/index.js";
import type { Approval, Requirement } from "../protocol/approval.js";
import { canonicalJson, fingerprint } from "../protocol/digest.js";
import type { Json, JsonObject } from "../protocol/json.js";
import { fetchedIn, masked, maskedBy } from "./lookups.js";
import { type Facts, phaseOf, scopeOf, type ValidRequest, withProperties } from "./scope.js";
import type { ApprovalNeed, Charge, Pass } from "./verdict.js";

/** The rules have passed one form of a request: as it was sent, or as redacted. */
export interface Evaluation {
  readonly request: ValidRequest;
  readonly facts: Facts;
  readonly verdict: Pass;
}

/** Plain data: what the store must hold and take for a pass to become an allow. */
export interface Plan {
  readonly proposal: Proposal | undefined;
  readonly charges: readonly Charge[];
  readonly run: RunPlan | undefined;
  readonly session: SessionChange | undefined;
}

export interface RunPlan {
  readonly id: string;
  /** Names what is done, whatever its key. Only irreversible actions take a lock. */
  readonly lock: string | undefined;
  readonly timeoutMs: number;
  readonly subject: string;
  readonly action: string;
  readonly resource: { readonly type?: string | undefined; readonly id?: string | undefined } | undefined;
  readonly session: string | undefined;
  readonly runKey: string;
  readonly fields: JsonObject | undefined;
}

export interface SessionChange {
  readonly id: string;
  readonly labels: readonly string[];
  /** The action to count. */
  readonly count: string | undefined;
  /** Null for a check that gave no score. */
  readonly scores: readonly (readonly [check: string, score: number | null])[];
}

/** `final` is the form that will run. Whatever either form calls for applies. */
export function planOf(original: Evaluation, final: Evaluation): Plan {
  const { request, facts } = original;
  const needsApproval = original.verdict.approvals.length > 0 || final.verdict.approvals.length > 0;
  return {
    proposal: needsApproval ? proposalOf(original, final) : undefined,
    charges:
      original === final
        ? original.verdict.charges
        : largest([...original.verdict.charges, ...final.verdict.charges]),
    run: runOf(request, final.request),
    session: request.result === undefined ? allowedIn(request, facts) : scoresOf(request, facts),
  };
}

/** All that a result or a denied request leaves in its session. */
export function scoresOf(request: ValidRequest, facts: Facts): SessionChange | undefined {
  const id = request.sent.session;
  if (id === undefined) return undefined;
  const scores: [string, number | null][] = [];
  for (const { checks } of phaseOf(request).layers) {
    for (const check of checks) {
      const fact = facts.checks.get(check.id);
      if (check.accumulate && fact) scores.push([check.id, fact.status === "done" ? fact.score : null]);
    }
  }
  return scores.length > 0 ? { id, labels: [], count: undefined, scores } : undefined;
}

function allowedIn(request: ValidRequest, facts: Facts): SessionChange | undefined {
  const { labels, counted, name } = request.action;
  const scored = scoresOf(request, facts);
  const id = request.sent.session;
  if (id === undefined || (labels.length === 0 && !counted)) return scored;
  return { id, labels, count: counted ? name : undefined, scores: scored ? scored.scores : [] };
}

function runOf({ sent, action, args, result }: ValidRequest, final: ValidRequest): RunPlan | undefined {
  const { subject, resource, session, runKey } = sent;
  if (runKey === undefined || action.consequence === "none" || result !== undefined) return undefined;
  const what = [subject.id, action.name, resource?.type, resource?.id, args.filled ?? args.json];
  return {
    id: fingerprint([subject.id, runKey]),
    lock: action.consequence === "irreversible" ? fingerprint(what) : undefined,
    timeoutMs: action.runTimeoutMs,
    subject: subject.id,
    action: action.name,
    resource: resource && { type: resource.type, id: resource.id },
    session,
    runKey,
    fields: runFieldsOf(final),
  };
}

/** A run is kept for days, so it holds only enough of a value to look it up by. */
const LONGEST_RUN_FIELD = 500;

/** What a run keeps of the arguments, given the form of the request that will run. */
export function runFieldsOf({ action, args }: ValidRequest): JsonObject | undefined {
  if (action.runFields.length === 0) return undefined;
  const shown = action.args.mask(args.json);
  const given = action.runFields.filter((name) => Object.hasOwn(shown, name));
  return Object.fromEntries(given.map((name) => [name, shortened(shown[name] as Json)]));
}

function shortened(value: Json): Json {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length > LONGEST_RUN_FIELD ? `${text.slice(0, LONGEST_RUN_FIELD).toWellFormed()}…` : value;
}

function largest(charges: Charge[]): Charge[] {
  charges.sort((a, b) => a.amount - b.amount);
  return [...new Map(charges.map((charge) => [charge.window, charge])).values()];
}

/** What reviewers are asked, and on what terms. */
export interface Proposal {
  /** Requests with the same scope share a proposal, and its grant. */
  readonly scope: string;
  readonly pendingForMs: number;
  readonly terms: Terms;
}

export type Terms = Pick<
  Approval,
  | "caller"
  | "subject"
  | "user"
  | "action"
  | "description"
  | "consequence"
  | "resource"
  | "session"
  | "args"
  | "facts"
  | "excluded"
  | "uses"
  | "grantForMs"
> & { requirements: Omit<Requirement, "votes" | "voters">[] };

function proposalOf(original: Evaluation, final: Evaluation): Proposal {
  const { caller, sent, action, args } = final.request;
  const needs = [...original.verdict.approvals, ...final.verdict.approvals];
  const { user } = final.facts;
  const barred = new Set(needs.flatMap((need) => need.excluded));
  const excluded = [...new Set([caller.id, sent.subject.id, ...barred])].sort();
  const shown = {
    request: { ...final.request, args: maskedBy(action.args, args) },
    facts: masked(final.facts),
  };
  const asked = needs.flatMap(({ rule, by }) => (by ? [canonicalJson([rule.id, by])] : []));
  const byRule = new Map(needs.map((need) => [need.rule.id, need]));
  const smallest = (term: "uses" | "grantForMs" | "pendingForMs"): number =>
    Math.min(...needs.map((need) => need.rule[term]));
  return {
    scope: fingerprint({
      caller: caller.id,
      subject: withProperties(sent.subject),
      user: user?.id,
      action: action.name,
      resource: withProperties(sent.resource ?? {}),
      session: sent.session,
      args: needs.every((need) => need.scope) ? undefined : [original.request.args.json, args.json],
      rules: [...new Set(needs.map((need) => canonicalJson([need.rule.definition, need.scope])))].sort(),
      // Or a grant could be used for a request that its reviewer may not approve.
      excluded,
      by: asked.length > 0 ? [[...new Set(asked)].sort(), [...barred].sort()] : undefined,
    }),
    pendingForMs: smallest("pendingForMs"),
    terms: {
      caller: caller.id,
      subject: sent.subject,
      user: user && { id: user.id },
      action: action.name,
      description: action.description,
      consequence: action.consequence,
      resource: sent.resource,
      session: sent.session,
      args: shown.request.args.json,
      facts: fetchedIn(shown.facts),
      requirements: [...byRule.values()].map((need) => requirementOf(need, shown, barred)),
      excluded,
      uses: smallest("uses"),
      grantForMs: smallest("grantForMs"),
    },
  };
}

/** The request and the facts as reviewers see them. */
type Shown = Pick<Evaluation, "request" | "facts">;

function requirementOf(
  need: ApprovalNeed,
  shown: Shown,
  barred: ReadonlySet<string>,
): Terms["requirements"][number] {
  const { id, description, message, when, roles, quorum, scope } = need.rule;
  const values = scope && shownScope(need, shown);
  return {
    rule: id,
    description: description ?? message,
    when: when?.source,
    unsure: need.unsure,
    roles: [...roles],
    by: need.by?.filter((person) => !barred.has(person)),
    quorum,
    scope: scope?.map(({ source }, index) => ({ expression: source, value: values?.[index] ?? null })),
  };
}

/** Worked out afresh from what reviewers see, so that a scope cannot show what that hides. */
function shownScope({ rule }: ApprovalNeed, { request, facts }: Shown): Json[] | undefined {
  const layer = request.action.request.layers.find(({ approval }) => approval.includes(rule));
  if (layer === undefined) return undefined;
  const scope = scopeOf(layer, request, facts, new Budget());
  return rule.scope?.map((program) => {
    const value = program.run(scope);
    return value instanceof Unknown ? null : (toJson(value) ?? null);
  });
}
