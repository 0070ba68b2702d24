import { randomUUID } from "node:crypto";
import type { Decision } from "../protocol/decision.js";
import type { Json } from "../protocol/json.js";
import { pauseEvery } from "../protocol/pause.js";
import type { Outcome } from "../protocol/reasons.js";
import type { Stop } from "./answer.js";
import { type AcceptedCall, type Call, cutoffOf } from "./call.js";
import { commit, commitScores } from "./commit.js";
import { evaluateRules, redact } from "./evaluate.js";
import { type Gathered, gatherFacts } from "./facts/gather.js";
import type { Parts } from "./parts.js";
import type { Queues } from "./queues.js";
import type { Shadow } from "./shadow.js";
import { type Draft, reply, withoutRequest, writeTrail } from "./trail.js";
import { type PhaseName, validate } from "./validate.js";

const BATCH_SLICE_MS = 5;

export interface DecideParts extends Parts {
  readonly queues: Queues;
  readonly shadow: Shadow;
}

export interface DecideOptions {
  readonly phase?: PhaseName;
  /** Ends a batch early, after the first request with such an outcome. */
  readonly isLast?: (outcome: Outcome) => boolean;
}

/** The life of a request. Those of a batch go through it in order, under one policy. It never rejects. */
export async function decide(
  parts: DecideParts,
  call: AcceptedCall,
  bodies: readonly Json[],
  { phase = "request", isLast }: DecideOptions,
): Promise<Decision[]> {
  const { active: policy, shadow } = parts.catalog.policies;
  const deadline = cutoffOf(call);
  const pause = pauseEvery(BATCH_SLICE_MS);
  const drafts: Draft[] = [];

  for (const body of bodies) {
    const id = randomUUID();
    const request = validate(parts, policy, call, body, phase);
    let gathered: Gathered | undefined;
    const answer = await parts.queues.repeatOnConflict(call, async (turn) => {
      if (request.kind === "invalid") return request.stop;
      const facts = await gatherFacts(parts, request, deadline, gathered, turn.expected);
      if (facts.kind === "stop") return facts;
      gathered = facts;
      const evaluated = evaluateRules(request, facts);
      if (evaluated.kind === "stop") return commitScores(parts, call, request, facts, evaluated);
      const redacted = await redact(parts, evaluated, facts, deadline);
      if (redacted.kind === "stop") return commitScores(parts, call, request, facts, redacted);
      return commit(parts, call, id, redacted, facts, turn);
    });
    drafts.push({ id, policy, request, gathered, answer });
    if (drafts.length === bodies.length || isLast?.(answer.reply.outcome)) break;
    await pause();
  }

  parts.recorder?.offer(parts.team, call, drafts);
  const written = await writeTrail(parts, call, drafts);
  if (shadow) parts.shadow.offer(call, drafts, shadow);
  return written.map((draft) => reply(call, draft));
}

/** Records and answers a call that failed before any request in it could be read. */
export async function refuse(parts: Parts, call: Call, stop: Stop): Promise<Decision> {
  const draft = withoutRequest(randomUUID(), parts.catalog.policies.active, stop);
  await writeTrail(parts, call, [draft]);
  return reply(call, draft);
}
