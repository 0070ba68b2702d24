import type { AcceptedCall } from "../decide/index.js";
import type { Draft } from "../decide/trail.js";
import type { SentRequest } from "../decide/validate.js";
import type { Policy } from "../policy/index.js";
import { fingerprint } from "../protocol/digest.js";
import type { Json } from "../protocol/json.js";
import type { Outcome, ReasonCode } from "../protocol/reasons.js";
import {
  evaluate,
  type Facts,
  masked,
  maskedBy,
  outcomeOf,
  phaseOf,
  urlsOf,
  type ValidRequest,
} from "../rules/index.js";
import { checkDefinition, RECORD_VERSION, type RequestRecord, sessionDefinition } from "./format.js";
import { withoutWriteOnly } from "./masking.js";

/** A record in which only `writeOnly` values are masked so far. It shares objects with the request. */
export interface Taken {
  readonly record: RequestRecord;
  /** What is known to be secret: those values, the user's token, and text with a canary in it. */
  readonly secrets: Json[];
  /** The definition of the schema that the arguments passed. */
  readonly passed: string | undefined;
}

/** The codes that tell what the rules said. Behind any other, they are asked again. */
const BY_CODE: Partial<Record<ReasonCode, Outcome>> = {
  allowed: "allow",
  approved: "pending_approval",
  approval_required: "pending_approval",
  approval_rejected: "pending_approval",
  no_matching_rule: "deny",
  denied_by_rule: "deny",
  evaluation_error: "indeterminate",
  redaction_failed: "indeterminate",
};

/** Undefined for what was no request, and while no policy can say which arguments are secret. */
export function take(team: string, { caller }: AcceptedCall, draft: Draft): Taken | undefined {
  const { id, policy, request, gathered, answer } = draft;
  const { sent } = request;
  if (sent === undefined || policy === undefined) return undefined;
  const secrets: Json[] = sent.userToken === undefined ? [] : [sent.userToken];
  const record: RequestRecord = {
    v: RECORD_VERSION,
    id,
    team,
    now: gathered?.facts.now ?? Date.now(),
    caller: { id: caller.id, roles: caller.roles as string[] },
    request: requestOf(sent, draft, policy, secrets),
    outcome: answer.reply.outcome,
    code: answer.reply.reason.code,
    rules: answer.detail.rules as string[] | undefined,
  };
  if (request.kind === "valid" && gathered) {
    record.outcome = BY_CODE[answer.reply.reason.code] ?? outcomeBehind(record.code, request, gathered.facts);
    addFacts(record, policy, request, gathered.facts, secrets);
  } else {
    if (record.outcome !== "deny") record.stopped = true;
    if (sent.userToken !== undefined) record.user = "unverified";
  }
  return { record, secrets, passed: request.kind === "valid" ? request.action.args.definition : undefined };
}

/** Only what rules can read, and what the caller accepts. */
function requestOf(sent: SentRequest, { request }: Draft, policy: Policy, secrets: Json[]): Json {
  const { subject, action, resource, context, session, accepts, result } = sent;
  const valid = request.kind === "valid" ? request : undefined;
  const schema = (valid?.action ?? policy.actions.get(action))?.args;
  const filled = valid?.args.filled ?? valid?.args.json;
  const args = schema && sent.args ? withoutWriteOnly(schema, sent.args, filled, secrets) : sent.args;
  return { subject, action, resource, args, context, session, accepts, result } as Json;
}

function outcomeBehind(code: string, request: ValidRequest, facts: Facts): Outcome {
  const outcome = outcomeOf(evaluate(request, facts));
  return code === "obligation_unsupported" && outcome === "allow" ? "indeterminate" : outcome;
}

function addFacts(
  record: RequestRecord,
  policy: Policy,
  request: ValidRequest,
  facts: Facts,
  secrets: Json[],
): void {
  const { user, session, emergencies } = facts;
  const phase = phaseOf(request);
  if (user) record.user = { id: user.id, claims: user.claims };
  if (facts.servicePaths) record.servicePaths = [...facts.servicePaths];
  if (facts.checks.size > 0) record.checks = checksOf(request, facts, secrets);
  if (facts.lookups.size > 0) record.lookups = lookupsOf(request, facts, secrets);
  if (emergencies !== "unread")
    record.emergencies = phase.emergencies.map((name) => [name, emergencies.includes(name)]);
  if (session === "failed_over") record.session = session;
  if (typeof session !== "string") {
    // An action that is not listed may never have been counted, so a count of none is written too.
    const zeros = (phase.session?.counts ?? []).map((action) => [action, 0] as const);
    record.session = {
      definition: sessionDefinition(policy),
      labels: [...session.labels],
      counts: [...new Map([...zeros, ...session.counts])],
      scores: [...session.scores],
    };
  }
  if (record.outcome === "allow" && phase.layers.some(({ limits }) => limits.length > 0)) {
    const verdict = evaluate(shown(request), masked(facts));
    if (verdict.kind === "pass")
      record.charges = verdict.charges.map(({ window, windowMs, amount, max }) => ({
        window,
        windowMs,
        amount,
        max,
      }));
  }
}

/** Hashes are made from this, as a short secret could be guessed from one. */
function shown(request: ValidRequest): ValidRequest {
  const { args: schema } = request.action;
  return schema.hasWriteOnly ? { ...request, args: maskedBy(schema, request.args) } : request;
}

function checksOf(request: ValidRequest, facts: Facts, secrets: Json[]): RequestRecord["checks"] {
  return phaseOf(request)
    .layers.flatMap(({ checks }) => checks)
    .flatMap((check) => {
      const found = facts.checks.get(check.id);
      if (found === undefined) return [];
      if (check.kind === "canary" && found.status === "done") secrets.push([...(found.spans?.keys() ?? [])]);
      // Field by field, because a finding also holds the text in which it was made.
      const result =
        found.status === "done"
          ? { status: found.status, found: found.found, score: found.score, kinds: [...found.kinds] }
          : { status: found.status, cause: found.cause };
      return [{ id: check.id, definition: checkDefinition(check), result }];
    });
}

function lookupsOf(request: ValidRequest, facts: Facts, secrets: Json[]): RequestRecord["lookups"] {
  return urlsOf(shown(request), facts).flatMap(([{ name, definition, schema }, url]) => {
    const result = facts.lookups.get(name);
    if (result === undefined || result.status === "unasked") return [];
    const json = result.status === "unavailable" ? undefined : result.fact.json;
    const fact = json && withoutWriteOnly(schema, json, json, secrets);
    return [{ name, definition, url: typeof url === "string" ? fingerprint(url) : "", fact }];
  });
}
