import type { Decision } from "../protocol/decision.js";
import { JsonError } from "../protocol/strict-json.js";
import { decide, decideBatch } from "./decide.js";
import { Fallbacks } from "./fallback.js";
import {
  type Action,
  type GuardOptions,
  readGuardOptions,
  type StreamAction,
  type StreamOptions,
} from "./guard-options.js";
import {
  type GuardResult,
  type GuardStatus,
  type Stopped,
  stopped,
  type StreamStep,
} from "./guard-result.js";
import { guardStream } from "./guard-stream.js";
import { guard } from "./guard.js";
import { type Gate, GuardedCall } from "./guarded-call.js";
import { createObserver } from "./observer.js";
import type { SharedSettings } from "./options.js";
import { type Delivery, type Report, Reports } from "./reports.js";
import { type CallOptions, type DecisionRequest, unreadable } from "./request.js";
import type { Transport } from "./transport.js";
import { waitUntil } from "./waiting.js";

/** A connection to the policy service. None of its functions throws or rejects, and none needs `this`. */
export interface Client {
  /** Asks for a decision. Honouring it, and its obligations, is up to the caller. */
  decide: (request: DecisionRequest, options?: CallOptions) => Promise<Decision>;
  /** One decision for each of up to 1,000 requests, in order. */
  decideBatch: (requests: readonly DecisionRequest[], options?: CallOptions) => Promise<Decision[]>;
  /** Asks whether a result may be released, for callers that honour `check_result` themselves. */
  decideResult: (request: DecisionRequest & { result: unknown }, options?: CallOptions) => Promise<Decision>;
  /** Runs `action` only on a timely allow for exactly this request, and honours all its obligations. */
  guard: <Args extends object, Value, Substitute = never>(
    request: DecisionRequest<Args>,
    action: Action<Args, Value>,
    options?: GuardOptions<Args, NoInfer<Value>, Substitute>,
  ) => Promise<GuardResult<Value, Substitute>>;
  /** `guard` for an action that streams. It asks when first read, and its last step is the result. */
  guardStream: <Args extends object, Chunk, Substitute = never>(
    request: DecisionRequest<Args>,
    action: StreamAction<Args, Chunk>,
    options?: StreamOptions<Args, Substitute>,
  ) => AsyncGenerator<StreamStep<Chunk, Substitute>, void>;
  /** Says what became of an allow from `decide`. `guard` does this by itself. */
  report: (report: Report) => Promise<Delivery>;
  /** Ends all calls that have not started their action, and gives the rest and their reports `timeoutMs`. */
  close: () => Promise<void>;
}

type Opened<Args extends object, Value, Substitute> =
  | { status: "open"; call: GuardedCall<Args, Substitute>; isFailure?: (value: Value) => boolean }
  | Stopped<never>;

/** The client's functions, which are the same whatever carries its questions. */
export function clientOver(transport: Transport, settings: SharedSettings): Client {
  const { timeoutMs } = settings;
  const observer = createObserver(settings);
  const reports = new Reports(transport, timeoutMs, () => observer.droppedReport());
  const gate: Gate = { timeoutMs, transport, reports, observer, fallbacks: new Fallbacks(observer) };
  const running = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  /** Lets `close` wait for a guarded call. The function that it returns ends the call. */
  function begin(): (status: GuardStatus) => void {
    let finish: () => void;
    const finished = new Promise<void>((resolve) => (finish = resolve));
    running.add(finished);
    return (status) => {
      running.delete(finished);
      finish();
      gate.observer.guarded(status);
    };
  }

  async function* steps<Args extends object, Chunk, Substitute>(
    opened: Opened<Args, never, Substitute>,
    action: StreamAction<Args, Chunk>,
  ): AsyncGenerator<StreamStep<Chunk, Substitute>, void> {
    const end = begin();
    let result: GuardResult<undefined, Substitute> | undefined;
    try {
      result = opened.status === "open" ? yield* guardStream(opened.call, action) : opened;
    } finally {
      end(result?.status ?? "outcome_unknown");
    }
    yield result;
  }

  return {
    decide: (request, callOptions) => decide(gate, "request", request, callOptions ?? {}),
    decideBatch: (requests, callOptions) => decideBatch(gate, requests, callOptions ?? {}),
    decideResult: (request, callOptions) => decide(gate, "result", request, callOptions ?? {}),
    async guard(request, action, guardOptions) {
      const end = begin();
      const opened = openCall(gate, request, action, guardOptions ?? {});
      const result = opened.status === "open" ? await guard(opened.call, action, opened.isFailure) : opened;
      end(result.status);
      return result;
    },
    guardStream: (request, action, streamOptions) =>
      steps(openCall(gate, request, action, streamOptions ?? {}), action),
    async report(report) {
      try {
        return await gate.reports.send(report);
      } catch {
        return "refused";
      }
    },
    close: () => (closing ??= closeGate(gate, running)),
  };
}

function openCall<Args extends object, Value, Substitute>(
  gate: Gate,
  request: DecisionRequest<Args>,
  action: unknown,
  given: GuardOptions<Args, Value, Substitute>,
): Opened<Args, Value, Substitute> {
  try {
    if (typeof action !== "function") throw new JsonError("The action must be a function.");
    const options = readGuardOptions(given);
    if (options.fallback?.run === action)
      throw new JsonError("`fallback.run` must not be the action itself.");
    return { status: "open", call: new GuardedCall(gate, request, options), isFailure: options.isFailure };
  } catch (error) {
    const decision = unreadable(error);
    gate.observer.decided(decision, request);
    return stopped(decision);
  }
}

async function closeGate(
  { transport, reports, timeoutMs }: Gate,
  running: Set<Promise<unknown>>,
): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  transport.stop();
  await waitUntil(deadline, undefined, Promise.all([...running, reports.flushAll()]));
  await waitUntil(deadline, undefined, reports.flushAll());
  transport.close();
  // What is left fails at once now, and is counted as dropped.
  void reports.flushAll();
}
