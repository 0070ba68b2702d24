import { DEFAULT_VALID_FOR_MS } from "../protocol/constants.js";
import type { Allow, Obligation, PendingApproval } from "../protocol/decision.js";
import { REASONS } from "../protocol/reasons.js";
import { timestamp } from "../protocol/timestamp.js";
import {
  MISSING,
  type Plan,
  planOf,
  scoresOf,
  type ValidRequest,
  waivedResultRules,
} from "../rules/index.js";
import { READING_LASTS_MS } from "../state/emergencies.js";
import {
  type Attempt,
  type Conditions,
  type Grant,
  type LedgerResult,
  OutOfTime,
  type Pending,
  RecordError,
  type Rejected,
  StoreError,
} from "../state/index.js";
import { SESSION, sessionId } from "../state/sessions.js";
import { type Allowed, type Answer, denied, failed, indeterminate, type Stop, thrown } from "./answer.js";
import { type AcceptedCall, cutoffOf, isOverdue } from "./call.js";
import { emergenciesIn, merged, type Passed } from "./evaluate.js";
import { failureBehind, type Gathered, restsOnCache } from "./facts/gather.js";
import type { Parts } from "./parts.js";
import type { Turn } from "./queues.js";
import { audienceOf, signPermit } from "./permit.js";

/** Something that was read has changed since, so the request must be evaluated again. */
export interface Conflict {
  readonly kind: "conflict";
  /** What is being fought over. */
  readonly key: string;
  /** The answer if there is no time for that. */
  readonly otherwise: Stop;
}

/** All that stands between the rules and an allow: the approval, the obligations, the permit, the one atomic commit. */
export async function commit(
  parts: Parts,
  call: AcceptedCall,
  id: string,
  passed: Passed,
  gathered: Gathered,
  turn: Turn,
): Promise<Answer | Conflict> {
  const { ledger, store, journal } = parts;
  const { request } = passed.original;
  const attempt = { caller: call.caller.id, requestId: request.sent.requestId, decision: id };
  const deadline = cutoffOf(call);
  let taken: Attempt | undefined;
  try {
    const plan = planOf(passed.original, passed.final);
    const grant = plan.proposal && (await ledger.standing(plan.proposal, deadline));
    if (grant && grant.status !== "granted")
      return await holdBack(parts, passed, plan, attempt, grant, deadline);
    if (grant && restsOnCache(gathered)) return { kind: "conflict", key: grant.id, otherwise: NOT_REFETCHED };

    const obligations = obligationsOf(passed);
    const unsupported = firstUnsupported(request, obligations);
    if (unsupported) return indeterminate("obligation_unsupported", { cause: unsupported });
    if (!journal.healthy) return failed("trail", "unavailable");

    // Signed first: a failure then has nothing to give back, and every look at the clock and the emergencies follows it.
    const { sent } = request;
    const audience = audienceOf(sent);
    const validForMs = validityUnder(grant);
    const permit =
      audience === undefined
        ? undefined
        : await signPermit(parts, call, { id, audience, sent, obligations, validForMs });
    if (typeof permit === "object") return permit;

    const conditions = conditionsOf(gathered);
    const writes = grant !== undefined || takesAnything(plan);
    let confirmedAt = gathered.readAt;
    if (writes || (conditions.length > 0 && isStale(confirmedAt))) {
      const unread =
        plan.session && gathered.facts.session === "unread" && failureBehind(gathered, [MISSING.store]);
      if (unread) return unread;
      if (!store.available) return failed("commit", "unavailable", { cause: "the store is away" });
      if (isOverdue(call)) return failed("request", "late");
      const key = plan.session && SESSION.key(sessionId(plan.session.id));
      if (key !== undefined && turn.isBehind(key)) return { kind: "conflict", key, otherwise: KEPT_CHANGING };
      // A result leaves only its scores, and those are never given back.
      if (writes && request.result === undefined)
        taken = permit === undefined ? attempt : { ...attempt, permitted: true };
      confirmedAt = performance.now();
      const { committing, session } = taken
        ? ledger.take(plan, taken, conditions, grant, deadline)
        : { committing: ledger.confirm(conditions, plan.session, deadline), session: undefined };
      turn.sent(committing, session);
      const result = await committing;
      if (result.status !== "committed") return notCommitted(result);
    }
    return allow(passed, plan, grant, { validForMs, obligations, permit }, taken, confirmedAt);
  } catch (error) {
    return { ...commitFailure(error), taken };
  }
}

export function takesAnything({ run, session, charges }: Plan): boolean {
  return run !== undefined || session !== undefined || charges.length > 0;
}

/** Whether an emergency may have been started, and acknowledged, since the store was asked. */
export function isStale(askedAt: number): boolean {
  return performance.now() - askedAt >= READING_LASTS_MS;
}

function validityUnder(grant: Grant | undefined): number {
  const grantLeftMs = grant ? Math.floor(grant.expiresAt - grant.moment.now) : Infinity;
  return Math.min(DEFAULT_VALID_FOR_MS, grantLeftMs);
}

/** The only place that makes an allow. */
function allow(
  passed: Passed,
  { run, charges }: Plan,
  grant: Grant | undefined,
  { validForMs, obligations, permit }: Pick<Allow, "validForMs" | "obligations" | "permit">,
  taken: Attempt | undefined,
  confirmedAt: number,
): Allowed {
  const { request, facts } = passed.original;
  const code = grant ? "approved" : "allowed";
  const degraded = merged(passed, "degraded");
  return {
    kind: "allow",
    reply: {
      outcome: "allow",
      reason: { code, message: REASONS.allow[code] },
      validForMs,
      obligations,
      consequence: request.action.consequence,
      approval: grant && { id: grant.approval, expiresAt: timestamp(grant.expiresAt) },
      run: run && { id: run.id, status: "running" },
      degraded,
      permit,
    },
    detail: {
      rules: merged(passed, "rules"),
      approval: grant?.approval,
      grant: grant?.id,
      run: run?.id,
      charged: charges.length > 0 ? charges.map(({ limit }) => limit) : undefined,
      redactions: passed.redactions,
      degraded,
      emergencies: emergenciesIn(facts),
    },
    taken,
    confirmedAt,
  };
}

/** A denied request still adds its scores to the session, if the store will take them. Nothing lifts the denial. */
export async function commitScores(
  { ledger }: Parts,
  call: AcceptedCall,
  request: ValidRequest,
  gathered: Gathered,
  stop: Stop,
): Promise<Stop | Conflict> {
  const change = stop.reply.outcome === "deny" ? scoresOf(request, gathered.facts) : undefined;
  const scores = change?.scores.filter(([, score]) => score !== null);
  if (!change || !scores?.length) return stop;
  try {
    const result = await ledger.confirm(conditionsOf(gathered), { ...change, scores }, cutoffOf(call));
    return result.status === "conflict" ? { kind: "conflict", key: result.key, otherwise: stop } : stop;
  } catch {
    return stop;
  }
}

function conditionsOf({ readings }: Gathered): Conditions[] {
  return readings.size === 0 ? [] : [...readings.values()].flatMap(({ conditions }) => conditions ?? []);
}

async function holdBack(
  { ledger }: Parts,
  passed: Passed,
  plan: Plan,
  attempt: Attempt,
  standing: Pending | Rejected,
  deadline: number,
): Promise<Stop | Conflict> {
  const opening = standing.status === "pending" ? standing.opening : [];
  const result = await ledger.propose(plan, attempt, opening, deadline);
  if (result.status !== "committed") return notCommitted(result);
  const rules = merged(passed, "rules");
  const { approval } = standing;
  if (standing.status === "rejected")
    return denied("approval_rejected", { rules, approval }, { message: standing.message });

  const degraded = merged(passed, "degraded");
  return {
    kind: "stop",
    reply: {
      outcome: "pending_approval",
      reason: pendingReason(passed),
      approval: { id: approval, expiresAt: timestamp(standing.expiresAt) },
      degraded,
    },
    detail: { rules, approval, proposed: opening.length > 0 || undefined, degraded },
  };
}

export function pendingReason({ original, final }: Passed): PendingApproval["reason"] {
  const worded = [...original.verdict.approvals, ...final.verdict.approvals].find(({ rule }) => rule.message);
  return {
    code: "approval_required",
    message: worded?.rule.message ?? REASONS.pending_approval.approval_required,
  };
}

const NOT_REFETCHED = failed("request", "late", { cause: "a cached fact had to be fetched again" });
const KEPT_CHANGING = failed("commit", "late", { cause: "the state kept changing" });

export function notCommitted(result: Exclude<LedgerResult, { status: "committed" }>): Stop | Conflict {
  switch (result.status) {
    case "conflict":
      return { kind: "conflict", key: result.key, otherwise: KEPT_CHANGING };
    case "duplicate": {
      const { run } = result;
      return denied("duplicate", run ? { run: run.id } : { cause: "`requestId` was used before" }, { run });
    }
    case "over_limit": {
      const { charge, retryAfterMs } = result;
      return denied("limit_exceeded", { rules: [charge.limit] }, { message: charge.message, retryAfterMs });
    }
    case "late":
    case "full":
      return failed("commit", result.status);
  }
}

export function commitFailure(error: unknown): Stop {
  if (error instanceof OutOfTime) return failed("commit", "late", { cause: error.message });
  if (error instanceof StoreError) return failed("commit", "unavailable", { cause: error.message });
  if (error instanceof RecordError) return failed("commit", "malformed", { cause: error.message });
  return thrown("commit", error);
}

/** What the caller must do to use an allow. */
export function obligationsOf({ original, final }: Passed): Obligation[] {
  const { sent, action, args, result } = final.request;
  const redacted = final !== original;
  if (result !== undefined) return redacted ? [{ type: "replace_result", result }] : [];
  const obligations: Obligation[] = [];
  const filledIn = sent.args ? args.json !== sent.args : Object.keys(args.json).length > 0;
  if (redacted || (filledIn && sent.accepts?.includes("replace_args")))
    obligations.push({ type: "replace_args", args: args.json });
  if (action.result !== undefined && !waivedResultRules(final.request, final.facts))
    obligations.push({ type: "check_result" });
  return obligations;
}

export function firstUnsupported(
  { sent }: ValidRequest,
  obligations: readonly Obligation[],
): string | undefined {
  const accepts = (type: string): boolean => sent.accepts?.includes(type) === true;
  // Agreeing to have a result checked is agreeing to use the one that comes back.
  return obligations.find(
    ({ type }) => !accepts(type) && !(type === "replace_result" && accepts("check_result")),
  )?.type;
}
