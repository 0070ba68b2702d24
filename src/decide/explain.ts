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
  planOf,
  ruleValues,
  runFieldsOf,
  type SessionFacts,
  type ValidRequest,
} from "../rules/index.js";
import { indeterminate, type Stop, thrown } from "./answer.js";
import { type AcceptedCall, cutoffOf } from "./call.js";
import { firstUnsupported, obligationsOf, pendingReason } from "./commit.js";
import { evaluateRules, merged, type Passed, redact, redactedForm } from "./evaluate.js";
import { type Gathered, gatherFacts } from "./facts/gather.js";
import type { Parts } from "./parts.js";
import { argsDigestOf, audienceOf } from "./permit.js";
import { type PhaseName, validate } from "./validate.js";

type Findings = Pick<Explanation, "outcome" | "reason"> & Partial<Explanation>;

const STOPPED_BY_FLOOR = "not asked, as the floor did not pass the request";

/** The steps of a decision up to its commit, and no further. It only reads the store, and writes no trail. */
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
  if (evaluated.original.verdict.redact.length === 0) return passedOn(evaluated);

  const redacted = await redact(parts, evaluated, gathered, deadline);
  if (redacted.kind === "passed") {
    const rulesAfterRedaction = ruleValues(redacted.final.request, redacted.final.facts);
    return { rulesAfterRedaction, ...passedOn(redacted) };
  }
  const form = await redactedForm(parts, evaluated.original, deadline);
  const rulesAfterRedaction = form.kind === "stop" ? undefined : ruleValues(form.request, form.facts);
  return { rulesAfterRedaction, ...stoppedBy(redacted) };
}

function stoppedBy({ reply: { outcome, reason }, detail }: Stop): Findings {
  return { outcome, reason, decidedBy: [...(detail.rules ?? [])], cause: detail.cause };
}

function passedOn(passed: Passed): Findings {
  const { original, final } = passed;
  const needs = new Map(
    [...original.verdict.approvals, ...final.verdict.approvals].map((need) => [need.rule, need]),
  );
  const obligations = obligationsOf(passed);
  const unsupported = firstUnsupported(original.request, obligations);
  const { sent } = original.request;
  const audience = unsupported ? undefined : audienceOf(sent);
  const terms = {
    decidedBy: merged(passed, "rules") ?? [],
    degraded: merged(passed, "degraded") ?? [],
    approvals: [...needs].map(([{ id, roles, quorum }, { unsure, by }]) => ({
      rule: id,
      roles: [...roles],
      by: by && [...by],
      quorum,
      unsure,
    })),
    charges: planOf(original, final).charges.map(({ limit, amount, max, windowMs }) => ({
      limit,
      amount: amount / 1e6,
      max: max / 1e6,
      windowMs,
    })),
    runFields: final.request.result === undefined ? runFieldsOf(final.request) : undefined,
    redactedBy: original.verdict.redact.map(({ id }) => id),
    obligations: unsupported ? [] : obligations,
    permit: audience === undefined ? undefined : { audience, argsDigest: argsDigestOf(sent, obligations) },
  };
  if (needs.size > 0) return { outcome: "pending_approval", reason: pendingReason(passed), ...terms };
  if (!unsupported)
    return { outcome: "allow", reason: { code: "allowed", message: REASONS.allow.allowed }, ...terms };
  const cause = `\`accepts\` does not list \`${unsupported}\``;
  return { ...terms, ...stoppedBy(indeterminate("obligation_unsupported", { cause })) };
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
