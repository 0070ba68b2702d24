import { MAX_BATCH_SIZE } from "../protocol/constants.js";
import type { Decision } from "../protocol/decision.js";
import { JsonError } from "../protocol/strict-json.js";
import type { Gate } from "./guarded-call.js";
import {
  type CallOptions,
  type DecisionRequest,
  readCallOptions,
  type Snapshot,
  takeSnapshot,
  unreadable,
} from "./request.js";
import { answerTo, type Ask, type Timed } from "./transport.js";

/** One decision on an action or on its result. Never rejects. */
export async function decide(
  gate: Gate,
  kind: "request" | "result",
  request: DecisionRequest,
  options: CallOptions,
): Promise<Decision> {
  let decision: Decision;
  try {
    const { deadline, signal, traceparent } = timed(gate, options);
    const ask = { kind, body: takeSnapshot(request), deadline, signal, traceparent };
    ({ decision } = answerTo(ask, await gate.transport.ask(ask)));
  } catch (error) {
    decision = unreadable(error);
  }
  gate.observer.decided(decision, request);
  return decision;
}

/** A decision for each request, in order. One that cannot be sent does not spoil the others. Never rejects. */
export async function decideBatch(
  gate: Gate,
  batch: readonly DecisionRequest[],
  options: CallOptions,
): Promise<Decision[]> {
  // What is no list still gets one refusal, since `every` over no decisions would say yes.
  let requests = [batch as unknown as DecisionRequest];
  let decisions: Decision[];
  try {
    if (!Array.isArray(batch)) throw new JsonError("A batch must be a list of requests.");
    requests = Array.from<DecisionRequest>(batch);
    if (requests.length > MAX_BATCH_SIZE)
      throw new JsonError(`A batch holds at most ${MAX_BATCH_SIZE} requests.`);
    decisions = await askEach(gate, requests, timed(gate, options));
  } catch (error) {
    decisions = requests.map(() => unreadable(error));
  }
  decisions.forEach((decision, at) => gate.observer.decided(decision, requests[at] as DecisionRequest));
  return decisions;
}

async function askEach(gate: Gate, requests: DecisionRequest[], options: Timed): Promise<Decision[]> {
  const sendable: Snapshot[] = [];
  const refusals = requests.map((request) => {
    try {
      sendable.push(takeSnapshot(request));
      return undefined;
    } catch (error) {
      return unreadable(error);
    }
  });
  const ask: Ask = { ...options, kind: "batch", body: { requests: sendable } };
  if (sendable.length === 0) return refusals.filter((refusal) => refusal !== undefined);
  const reply = await gate.transport.ask(ask);
  let next = 0;
  return refusals.map((refusal) => refusal ?? answerTo(ask, reply, next++).decision);
}

function timed(gate: Gate, options: CallOptions): Timed {
  const { signal, traceparent } = readCallOptions(options);
  return { deadline: performance.now() + gate.timeoutMs, signal, traceparent };
}
