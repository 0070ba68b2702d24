import { fingerprint } from "../protocol/digest.js";
import { type Proposal, proposalOf } from "./proposal.js";
import { type Facts, phaseOf, type Question } from "./question.js";
import type { Charge, Permit } from "./verdict.js";

/** A permit for one form of a request: as it was sent, or as redacted. */
export interface Form {
  readonly question: Question;
  readonly facts: Facts;
  readonly permit: Permit;
}

/** Plain data: what the store must hold and take for a permit to become an allow. */
export interface Plan {
  readonly proposal: Proposal | undefined;
  readonly charges: readonly Charge[];
  readonly run: RunPlan | undefined;
  readonly session: SessionChange | undefined;
}

export interface RunPlan {
  readonly id: string;
  /** Names the deed itself, whatever its key. Only irreversible actions have one. */
  readonly deed: string | undefined;
  readonly timeoutMs: number;
  readonly subject: string;
  readonly action: string;
  readonly resource: { readonly type?: string | undefined; readonly id?: string | undefined } | undefined;
  readonly session: string | undefined;
  readonly runKey: string;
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
export function planOf(sent: Form, final: Form): Plan {
  const { question, facts } = sent;
  const needsApproval = sent.permit.approvals.length > 0 || final.permit.approvals.length > 0;
  return {
    proposal: needsApproval ? proposalOf(sent, final) : undefined,
    charges:
      sent === final ? sent.permit.charges : largest([...sent.permit.charges, ...final.permit.charges]),
    run: runOf(question),
    session: question.result === undefined ? allowedIn(question, facts) : scoresOf(question, facts),
  };
}

/** All that a result or a denied request leaves in its session. */
export function scoresOf(question: Question, facts: Facts): SessionChange | undefined {
  const id = question.request.session;
  if (id === undefined) return undefined;
  const scores: [string, number | null][] = [];
  for (const { checks } of phaseOf(question).layers) {
    for (const check of checks) {
      const fact = facts.checks.get(check.id);
      if (check.accumulate && fact) scores.push([check.id, fact.status === "done" ? fact.score : null]);
    }
  }
  return scores.length > 0 ? { id, labels: [], count: undefined, scores } : undefined;
}

function allowedIn(question: Question, facts: Facts): SessionChange | undefined {
  const { labels, counted, name } = question.action;
  const scored = scoresOf(question, facts);
  const id = question.request.session;
  if (id === undefined || (labels.length === 0 && !counted)) return scored;
  return { id, labels, count: counted ? name : undefined, scores: scored ? scored.scores : [] };
}

function runOf({ request, action, args, result }: Question): RunPlan | undefined {
  const { subject, resource, session, runKey } = request;
  if (runKey === undefined || action.consequence === "none" || result !== undefined) return undefined;
  const deed = [subject.id, action.name, resource?.type, resource?.id, args.json];
  return {
    id: fingerprint([subject.id, runKey]),
    deed: action.consequence === "irreversible" ? fingerprint(deed) : undefined,
    timeoutMs: action.runTimeoutMs,
    subject: subject.id,
    action: action.name,
    resource: resource && { type: resource.type, id: resource.id },
    session,
    runKey,
  };
}

function largest(charges: Charge[]): Charge[] {
  charges.sort((a, b) => a.amount - b.amount);
  return [...new Map(charges.map((charge) => [charge.window, charge])).values()];
}
