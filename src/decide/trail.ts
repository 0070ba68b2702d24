import type { DecisionEvent } from "../audit/events.js";
import { actionIn, type Policy } from "../policy/index.js";
import { within } from "../protocol/deadline.js";
import type { Decision } from "../protocol/decision.js";
import { MISSING, notedRules, phaseOf, type ValidRequest } from "../rules/index.js";
import { type Answer, failed, type Stop } from "./answer.js";
import { type Call, cutoffOf } from "./call.js";
import { isStale } from "./commit.js";
import { evaluateRules } from "./evaluate.js";
import { readEmergencies } from "./facts/emergencies.js";
import type { Gathered } from "./facts/gather.js";
import type { Parts } from "./parts.js";
import { audienceOf } from "./permit.js";
import type { InvalidRequest } from "./validate.js";

/** A decision that has not been sent. */
export interface Draft {
  readonly id: string;
  readonly policy: Policy | undefined;
  readonly request: ValidRequest | InvalidRequest;
  readonly gathered: Gathered | undefined;
  readonly answer: Answer;
}

/** For a call that is refused before any request in it has been read. */
export function withoutRequest(id: string, policy: Policy | undefined, stop: Stop): Draft {
  return {
    id,
    policy,
    request: { kind: "invalid", sent: undefined, stop },
    gathered: undefined,
    answer: stop,
  };
}

/** How long a late answer still waits for its line. */
const GRACE_MS = 20;

const DEPENDENCIES = new Set(["store_unavailable", "check_unavailable", "audit_unavailable"]);
const NO_NAMES: readonly string[] = [];
const LATE = failed("request", "late");
const CHANGED = failed("commit", "late", { cause: "an emergency started or ended after the commit" });

/**
 * Puts the decisions of one call on the trail. This is the only place in the engine that takes an allow back: if its line was
 * not written, if an emergency has overtaken it, or if the caller's time is up. What it took is then released.
 */
export async function writeTrail(parts: Parts, call: Call, decided: readonly Draft[]): Promise<Draft[]> {
  const { journal, releases } = parts;
  const drafts = decided.map((draft) => blameLoad(call, isOver(call) ? takeBack(draft, LATE) : draft));
  const lines = drafts.map((draft) => lineOf(call, draft));
  const writing = await journal.writeAll(lines, Math.max(call.deadline, performance.now() + GRACE_MS));

  let final: Draft[];
  if (writing === "written") {
    final = drafts.some((draft) => mayBeOvertaken(parts, draft))
      ? await recheckEmergencies(parts, call, drafts)
      : [...drafts];
    if (isOver(call)) final = final.map((draft) => takeBack(draft, LATE));
  } else {
    final = drafts.map((draft) => blameLoad(call, takeBack(draft, failed("trail", writing))));
  }

  const releasing: Promise<void>[] = [];
  for (const [index, draft] of final.entries()) {
    const { answer, request } = draft;
    const changed = draft !== drafts[index];
    const line = changed ? lineOf(call, draft) : (lines[index] as DecisionEvent);
    // The allow is on the trail, so a second line says that it was not sent. A trail that has failed is not asked.
    if (changed && answer.detail.layer !== "trail") journal.note(line);
    else journal.announce(line);
    if (answer.kind === "allow" || answer.taken === undefined) continue;
    const released = releases.release(answer.taken, request.sent?.session);
    // Worth waiting for, so that a retry finds its grant again, unless it is the store that has failed.
    if (answer.detail.layer !== "commit") releasing.push(released);
  }
  // An allow in the same batch must not wait any more.
  if (releasing.length > 0 && !final.some(({ answer }) => answer.kind === "allow"))
    await within(Promise.all(releasing), cutoffOf(call));
  return final;
}

function takeBack(draft: Draft, stop: Stop): Draft {
  return draft.answer.kind === "allow" ? { ...draft, answer: { ...stop, taken: draft.answer.taken } } : draft;
}

/** A store, check or trail that seems slow to a process with no time to spare has not been shown to be at fault. */
function blameLoad(call: Call, draft: Draft): Draft {
  const { reply, detail, taken } = draft.answer;
  if (!DEPENDENCIES.has(reply.reason.code)) return draft;
  const ranOut =
    detail.failure === "late" ||
    (detail.failure === "unavailable" && performance.now() + 2 >= cutoffOf(call));
  if (!ranOut || !call.wasBusy()) return draft;
  return {
    ...draft,
    answer: { ...failed("request", "full", { cause: `too busy to wait for the ${detail.layer}` }), taken },
  };
}

function isOver(call: Call): boolean {
  return performance.now() >= call.deadline || call.abandoned();
}

function restsOnEmergencies({ answer, gathered }: Draft): boolean {
  return answer.kind === "allow" && gathered?.facts.emergencies !== "unread";
}

function mayBeOvertaken(parts: Parts, draft: Draft): boolean {
  if (draft.answer.kind !== "allow") return false;
  return (
    (restsOnEmergencies(draft) && isStale(draft.answer.confirmedAt)) || addedSince(parts, draft).length > 0
  );
}

/** The emergencies that a version activated since this decision began reads for it, and its own version does not. */
function addedSince({ catalog, clock }: Parts, { policy, request }: Draft): readonly string[] {
  const { active } = catalog.policies;
  if (active === policy || active === undefined || request.kind !== "valid") return NO_NAMES;
  const action = actionIn(active, request.sent.action, clock);
  const own = phaseOf(request).emergencies;
  return action
    ? phaseOf({ ...request, action }).emergencies.filter((name) => !own.includes(name))
    : NO_NAMES;
}

/** An allow that waited, for its line or for the rest of its batch, stands only if its emergencies are as they were. */
async function recheckEmergencies(parts: Parts, call: Call, drafts: readonly Draft[]): Promise<Draft[]> {
  const names = new Set(
    drafts.flatMap((draft) =>
      draft.request.kind === "valid"
        ? [...phaseOf(draft.request).emergencies, ...addedSince(parts, draft)]
        : [],
    ),
  );
  const { facts, failures } = await readEmergencies(parts.store, [...names], cutoffOf(call));
  const spoiltSessions = new Set<string | undefined>();

  function stopFor(draft: Draft): Stop | undefined {
    const { request, gathered } = draft;
    if (request.kind !== "valid" || gathered === undefined) return undefined;
    // It may rest on the label of an allow before it that has just been taken back.
    if (spoiltSessions.has(request.sent.session) && typeof gathered.facts.session !== "string")
      return CHANGED;
    const added = addedSince(parts, draft);
    if (!restsOnEmergencies(draft) && added.length === 0) return undefined;
    const inForce = facts.emergencies;
    if (inForce === undefined || inForce === "unread") return failures?.get(MISSING.store) ?? CHANGED;
    if (added.some((name) => inForce.includes(name) || !names.has(name))) return CHANGED;
    if (!restsOnEmergencies(draft)) return undefined;
    const emergencies = phaseOf(request).emergencies.filter((name) => inForce.includes(name));
    if (String(emergencies) === String(gathered.facts.emergencies)) return undefined;
    const again = evaluateRules(request, { ...gathered, facts: { ...gathered.facts, emergencies } });
    return again.kind === "stop" ? again : CHANGED;
  }

  return drafts.map((draft) => {
    const stop = stopFor(draft);
    if (stop && draft.answer.taken) spoiltSessions.add(draft.request.sent?.session);
    return stop ? takeBack(draft, stop) : draft;
  });
}

type FieldOf<Union> = Union extends unknown ? keyof Union : never;

// Here and below every field is named, because a spread costs more than evaluating the rules does.
export function reply(call: Call, { id, policy, answer }: Draft): Decision {
  const told: Partial<Record<FieldOf<Answer["reply"]>, unknown>> = answer.reply;
  const decision: Record<FieldOf<Decision>, unknown> = {
    id,
    outcome: told.outcome,
    reason: told.reason,
    validForMs: told.validForMs,
    obligations: told.obligations,
    consequence: told.consequence,
    approval: told.approval,
    run: told.run,
    degraded: told.degraded,
    permit: told.permit,
    retryAfterMs: told.retryAfterMs,
    policyVersion: policy?.version,
    requestDigest: call.digest,
  };
  // Only an indeterminate can be reached without a policy or a digest.
  return decision as Decision;
}

export function lineOf(
  call: Call,
  { id, policy, request, gathered, answer }: Draft,
): DecisionEvent & Record<keyof DecisionEvent, unknown> {
  const { detail } = answer;
  const { sent } = request;
  const valid = request.kind === "valid" ? request : undefined;
  return {
    event: "decision",
    id,
    phase: sent?.result === undefined ? undefined : "result",
    caller: call.caller?.id,
    subject: sent?.subject.id,
    user: gathered?.facts.user?.id,
    action: sent?.action,
    resourceType: sent?.resource?.type,
    resourceId: sent?.resource?.id,
    session: sent?.session,
    runKey: sent?.runKey,
    requestId: sent?.requestId,
    audience: sent && audienceOf(sent),
    outcome: answer.reply.outcome,
    code: answer.reply.reason.code,
    policyVersion: policy?.version,
    requestDigest: call.digest,
    traceId: call.traceId,
    elapsedMs: Math.round((performance.now() - call.arrivedAt) * 1000) / 1000,
    rules: detail.rules,
    layer: detail.layer,
    failure: detail.failure,
    cause: detail.cause,
    approval: detail.approval,
    proposed: detail.proposed,
    grant: detail.grant,
    run: detail.run,
    charged: detail.charged,
    redactions: detail.redactions,
    degraded: detail.degraded,
    emergencies: detail.emergencies,
    undeclared: valid?.action.isDeclared === false || undefined,
    noted: valid && gathered && notedRules(valid, gathered.facts, answer.reply.outcome),
    lookups: gathered?.facts.lookups.size ? lookupsIn(gathered) : undefined,
    count: undefined,
  };
}

function lookupsIn({ facts }: Gathered): DecisionEvent["lookups"] {
  return [...facts.lookups].flatMap(([name, looked]) => {
    if (looked.status === "unasked") return [];
    const result = looked.status === "unavailable" ? looked.failure : looked.status;
    return [{ name, result, elapsedMs: Math.round(looked.elapsedMs * 1000) / 1000 }];
  });
}
