import { randomUUID } from "node:crypto";
import type { CheckResult } from "../checks/index.js";
import type { CheckValue, Explanation, LookupValue } from "../protocol/explanation.js";
import type { Json } from "../protocol/json.js";
import { REASONS } from "../protocol/reasons.js";
import {
  type Facts,
  type LookedUp,
  masked,
  notedRules,
  phaseOf,
  type Plan,
  planOf,
  ruleValues,
  runFieldsOf,
  type SessionFacts,
  type ValidRequest,
} from "../rules/index.js";
import { denied, indeterminate, type Stop, thrown } from "./answer.js";
import { type AcceptedCall, cutoffOf } from "./call.js";
import {
  commitFailure,
  firstUnsupported,
  notCommitted,
  obligationsOf,
  pendingReason,
  takesAnything,
} from "./commit.js";
import { evaluateRules, merged, type Passed, redact, redactedForm } from "./evaluate.js";
import { type Gathered, gatherFacts } from "./facts/gather.js";
import type { Parts } from "./parts.js";
import { argsDigestOf, audienceOf } from "./permit.js";
import { type PhaseName, validate } from "./validate.js";

type Findings = Pick<Explanation, "outcome" | "reason"> & Partial<Explanation>;

const STOPPED_BY_FLOOR = "not asked, as the floor did not pass the request";

/** The steps of a decision with a trial in place of its commit. It changes nothing in the store, and writes no trail. */
export async function explain(
  parts: Parts,
  call: AcceptedCall,
  body: Json,
  phase: PhaseName,
): Promise<Explanation> {
  const policy = parts.catalog.policies.active;
  const request = validate(parts, policy, call, body, phase);
  const { outcome, reason, ...found } =
    request.kind === "invalid"
      ? stoppedBy(request.stop)
      : await examine(parts, request, cutoffOf(call)).catch((error: unknown) =>
          stoppedBy(thrown("rules", error)),
        );
  return {
    outcome,
    reason,
    policyVersion: policy?.version,
    phase,
    caller: { id: call.caller.id, roles: [...call.caller.roles] },
    decidedBy: [],
    rules: [],
    checks: [],
    degraded: [],
    emergencies: [],
    approvals: [],
    charges: [],
    redactedBy: [],
    obligations: [],
    ...found,
  };
}

async function examine(parts: Parts, request: ValidRequest, deadline: number): Promise<Findings> {
  const gathered = await gatherFacts(parts, request, deadline);
  if (gathered.kind === "stop") return stoppedBy(gathered);
  const { facts } = gathered;
  const judged = await judge(parts, request, gathered, deadline);
  return {
    rules: ruleValues(request, facts),
    ...describeFacts(request, facts),
    ...judged,
    undeclared: !request.action.isDeclared || undefined,
    noted: notedRules(request, facts, judged.outcome),
  };
}

async function judge(
  parts: Parts,
  request: ValidRequest,
  gathered: Gathered,
  deadline: number,
): Promise<Findings> {
  const evaluated = evaluateRules(request, gathered);
  if (evaluated.kind === "stop") return stoppedBy(evaluated);
  if (evaluated.original.verdict.redact.length === 0) return passedOn(parts, evaluated, deadline);

  const redacted = await redact(parts, evaluated, gathered, deadline);
  if (redacted.kind === "passed") {
    const rulesAfterRedaction = ruleValues(redacted.final.request, redacted.final.facts);
    return { rulesAfterRedaction, ...(await passedOn(parts, redacted, deadline)) };
  }
  const form = await redactedForm(parts, evaluated.original, deadline);
  const rulesAfterRedaction = form.kind === "stop" ? undefined : ruleValues(form.request, form.facts);
  return { rulesAfterRedaction, ...stoppedBy(redacted) };
}

function stoppedBy({ reply, detail }: Stop): Findings {
  const { outcome, reason } = reply;
  const { run, retryAfterMs } =
    reply.outcome === "deny" ? reply : { run: undefined, retryAfterMs: undefined };
  return { outcome, reason, run, retryAfterMs, decidedBy: [...(detail.rules ?? [])], cause: detail.cause };
}

async function passedOn(parts: Parts, passed: Passed, deadline: number): Promise<Findings> {
  const plan = planOf(passed.original, passed.final);
  const terms = termsOf(passed, plan);
  const tried = await tryCommit(parts, passed, plan, deadline).catch((error: unknown) =>
    stoppedBy(commitFailure(error)),
  );
  return { ...terms, ...tried };
}

/** Asks the store what a commit would meet: a duplicate, a limit, a rejection or a grant. */
async function tryCommit({ ledger }: Parts, passed: Passed, plan: Plan, deadline: number): Promise<Findings> {
  const { request } = passed.original;
  const standing = plan.proposal && (await ledger.standing(plan.proposal, deadline));
  const isHeld = standing !== undefined && standing.status !== "granted";
  const unsupported = firstUnsupported(request, obligationsOf(passed));
  if (unsupported && !isHeld)
    return stoppedBy(
      indeterminate("obligation_unsupported", { cause: `\`accepts\` does not list \`${unsupported}\`` }),
    );

  // Only an allow that takes something leaves a receipt, or minds one.
  const minds = request.result === undefined && (standing !== undefined || takesAnything(plan));
  const attempt = {
    caller: request.caller.id,
    requestId: minds ? request.sent.requestId : undefined,
    decision: randomUUID(),
  };
  const result = await ledger.propose(plan, attempt, [], deadline);
  if (result.status !== "committed") {
    const refused = notCommitted(result);
    return stoppedBy(refused.kind === "stop" ? refused : refused.otherwise);
  }
  if (standing === undefined)
    return { outcome: "allow", reason: { code: "allowed", message: REASONS.allow.allowed } };
  const approval = { id: standing.approval };
  switch (standing.status) {
    case "granted":
      return { outcome: "allow", reason: { code: "approved", message: REASONS.allow.approved }, approval };
    case "rejected":
      return {
        ...stoppedBy(
          denied("approval_rejected", { rules: merged(passed, "rules") }, { message: standing.message }),
        ),
        approval,
      };
    case "pending":
      return {
        outcome: "pending_approval",
        reason: pendingReason(passed),
        approval: standing.opening.length === 0 ? approval : undefined,
      };
  }
}

function termsOf(passed: Passed, { charges }: Plan): Partial<Explanation> {
  const { original, final } = passed;
  const needs = new Map(
    [...original.verdict.approvals, ...final.verdict.approvals].map((need) => [need.rule, need]),
  );
  const obligations = obligationsOf(passed);
  const unsupported = firstUnsupported(original.request, obligations);
  const { sent } = original.request;
  const audience = unsupported ? undefined : audienceOf(sent);
  return {
    decidedBy: merged(passed, "rules") ?? [],
    degraded: merged(passed, "degraded") ?? [],
    approvals: [...needs].map(([{ id, roles, quorum }, { unsure, by }]) => ({
      rule: id,
      roles: [...roles],
      by: by && [...by],
      quorum,
      unsure,
    })),
    charges: charges.map(({ limit, written, max, windowMs }) => ({
      limit,
      amount: written,
      max: max / 1e6,
      windowMs,
    })),
    runFields: final.request.result === undefined ? runFieldsOf(final.request) : undefined,
    redactedBy: original.verdict.redact.map(({ id }) => id),
    obligations: unsupported ? [] : obligations,
    permit: audience === undefined ? undefined : { audience, argsDigest: argsDigestOf(sent, obligations) },
  };
}

function describeFacts(
  request: ValidRequest,
  facts: Facts,
): Pick<Explanation, "checks" | "facts" | "user" | "session" | "emergencies"> {
  const { checks, lookups, user, session, emergencies } = masked(facts);
  const read = phaseOf(request).layers.flatMap((layer) => layer.lookups);
  return {
    facts: read.length > 0 ? read.map(({ name }) => describeLookup(name, lookups.get(name))) : undefined,
    user,
    checks: phaseOf(request).layers.flatMap((layer) =>
      layer.checks.map(({ id }) => describeCheck(id, checks.get(id))),
    ),
    session: typeof session === "string" ? undefined : describeSession(session),
    emergencies: emergencies === "unread" ? [] : [...emergencies],
  };
}

/** Field by field, because a finding also holds the text in which it was made. */
function describeCheck(id: string, result: CheckResult | undefined): CheckValue {
  // Only a bundle's remote check can go unasked.
  if (result === undefined) return { id, status: "unavailable", cause: STOPPED_BY_FLOOR };
  if (result.status === "unavailable") return { id, status: result.status, cause: result.cause };
  return { id, status: result.status, found: result.found, score: result.score, kinds: [...result.kinds] };
}

function describeLookup(name: string, result: LookedUp | undefined): LookupValue {
  switch (result?.status) {
    case undefined:
      return { name, status: "unavailable", cause: STOPPED_BY_FLOOR };
    case "unasked":
      return {
        name,
        status: "unavailable",
        cause: `not asked, as \`${result.why.text}\` has no usable value`,
      };
    case "unavailable":
      return { name, status: result.status, cause: result.cause };
    case "fetched":
    case "cached":
      return { name, status: result.status, value: result.fact.json };
  }
}

function describeSession({ labels, counts, scores }: SessionFacts): Explanation["session"] {
  return {
    labels: [...labels],
    counts: [...counts].map(([action, count]) => ({ action, count })),
    scores: [...scores].map(([check, score]) => ({ check, score })),
  };
}
