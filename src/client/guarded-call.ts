import { randomUUID } from "node:crypto";
import type { ReportedStatus } from "../protocol/constants.js";
import type { Allow, Decision } from "../protocol/decision.js";
import { isJsonObject, type Json } from "../protocol/json.js";
import { JsonError } from "../protocol/strict-json.js";
import { ApprovalWait } from "./approval-wait.js";
import type { Fallbacks } from "./fallback.js";
import type { ActionContext, StreamOptions } from "./guard-options.js";
import { type RunOutcome, type Stopped, stopped } from "./guard-result.js";
import { notify, type Observer } from "./observer.js";
import { undecided } from "./own-decision.js";
import type { Reports } from "./reports.js";
import { type DecisionRequest, type Snapshot, takeSnapshot } from "./request.js";
import {
  ACTION_OBLIGATIONS,
  ADAPTER_ACCEPTS,
  type Answer,
  answerTo,
  type Ask,
  type Transport,
} from "./transport.js";
import { waitUntil } from "./waiting.js";

/** What the guarded calls of one client share. */
export interface Gate {
  readonly timeoutMs: number;
  readonly transport: Transport;
  readonly reports: Reports;
  readonly fallbacks: Fallbacks;
  readonly observer: Observer;
}

/** One guarded call's dealings with the service, before and after its action. */
export class GuardedCall<Args extends object, Substitute> {
  readonly #gate: Gate;
  readonly #original: DecisionRequest;
  readonly #request: Snapshot;
  readonly #options: StreamOptions<Args, Substitute>;
  readonly #runKey: string | undefined;
  #deadline = 0;
  #timeLeftAtDispatch = 0;
  #wasPending = false;

  /** Throws for a request that cannot be sent. */
  constructor(gate: Gate, request: DecisionRequest<Args>, options: StreamOptions<Args, Substitute>) {
    this.#gate = gate;
    this.#original = request;
    this.#options = options;
    this.#request = takeSnapshot(request);
    const { accepts = ACTION_OBLIGATIONS, subject, runKey, args = {} } = this.#request;
    if (!Array.isArray(accepts)) throw new JsonError("`accepts` must be a list.");
    if (!isJsonObject(args)) throw new JsonError("`args` must be an object.");
    this.#request.accepts = ADAPTER_ACCEPTS.filter((type) => accepts.includes(type));
    this.#runKey = runKey && isJsonObject(subject) ? JSON.stringify([subject.id, runKey]) : undefined;
  }

  /** Asks, and holds an allow for as long as the caller is not ready for it. */
  ask(): Promise<Answer> {
    const { startWhen } = this.#options;
    return startWhen === undefined ? this.#askAndWait() : this.#askAndHold(startWhen);
  }

  async #askAndHold(startWhen: () => PromiseLike<unknown>): Promise<Answer> {
    const answer = await this.#askAndWait();
    if (answer.decision.outcome !== "allow") return answer;
    let refusal: "timeout" | "aborted" | undefined = "timeout";
    const ready = new Promise((resolve) => resolve(startWhen())).then(
      () => (refusal = undefined),
      () => (refusal = "aborted"),
    );
    const { signal } = this.#options;
    const heldAt = performance.now();
    await waitUntil(answer.staleAt, signal, ready);
    // The time spent holding is not taken from the wait for a report.
    this.#deadline += performance.now() - heldAt;
    if (refusal === undefined) return answer;
    return { ...answer, decision: this.observed(undecided(signal?.aborted ? "aborted" : refusal)) };
  }

  /** Asks afresh after each wait for reviewers. */
  async #askAndWait(): Promise<Answer> {
    const { waitForApprovalMs = 0, onPending, signal } = this.#options;
    let answer = await this.#attempt();
    if (answer.decision.outcome !== "pending_approval" || waitForApprovalMs <= 0) return answer;
    this.#wasPending = true;
    const wait = new ApprovalWait(this.#gate.transport, this.#gate.timeoutMs, waitForApprovalMs, signal);
    let announced: string | undefined;
    for (let over = false; !over && answer.decision.outcome === "pending_approval";) {
      const pending = answer.decision;
      if (pending.approval.id !== announced) notify(() => onPending?.(structuredClone(pending)));
      announced = pending.approval.id;
      over = (await wait.next(announced)) === "over";
      answer = await this.#attempt();
    }
    return answer;
  }

  /** The last look at the clock and the signal. If it gives an allow, dispatch without awaiting anything. */
  lastLook({ decision, staleAt }: Answer): Decision {
    if (decision.outcome !== "allow") return decision;
    if (this.#options.signal?.aborted || this.#gate.transport.stopped) {
      return this.observed(undecided("aborted"));
    }
    const now = performance.now();
    this.#timeLeftAtDispatch = this.#deadline - now;
    return now < staleAt ? decision : this.observed(undecided("timeout"));
  }

  /** Gives back whatever the service may have committed, and tries the fallback. */
  async stop(decision: Exclude<Decision, Allow>, { mayHaveCommitted }: Answer): Promise<Stopped<Substitute>> {
    if (mayHaveCommitted) await this.#send("not_started", this.#deadline);
    const { fallback } = this.#options;
    const result = stopped(decision);
    // An outage does not undo the knowledge that a person must look first.
    if (result.status !== "indeterminate" || fallback === undefined || this.#wasPending) return result;
    const { action, args = {} } = this.#request;
    const call = { action, args: args as Args, ...contextFor(result.decision, this.#options.signal) };
    return { ...result, ...(await this.#gate.fallbacks.serve(fallback, call)) };
  }

  /** What to hand the action. */
  handOver(allow: Allow): { args: Args; context: ActionContext; holdsResult: boolean } {
    const replaced = allow.obligations.find((obligation) => obligation.type === "replace_args");
    if (replaced) this.#request.args = replaced.args;
    const { args = {} } = this.#request;
    const holdsResult = allow.obligations.some(({ type }) => type === "check_result");
    // The result is checked with the args that ran, whatever the action does to its own.
    if (holdsResult) this.#request.args &&= structuredClone(args);
    const context = Object.assign(contextFor(allow, this.#options.signal), { permit: allow.permit });
    return { args: args as Args, context, holdsResult };
  }

  /** What a throw means for the run. */
  classify(error: unknown, allow: Allow): "failed" | "outcome_unknown" {
    const { signal, isCleanFailure } = this.#options;
    if (signal?.aborted) return "outcome_unknown";
    try {
      return allow.consequence === "none" || isCleanFailure?.(error) === true ? "failed" : "outcome_unknown";
    } catch {
      return "outcome_unknown";
    }
  }

  /** Reports the run, if one was opened. The time that the action took does not count against the wait. */
  async report(outcome: RunOutcome, allow: Allow): Promise<void> {
    if (allow.run) await this.#send(outcome, performance.now() + this.#timeLeftAtDispatch);
  }

  /** Asks whether `result` may be released, under a deadline of its own. */
  async check(result: Json): Promise<Decision> {
    const { signal, traceparent } = this.#options;
    const { transport, timeoutMs } = this.#gate;
    const body = { ...this.#request, requestId: randomUUID(), result };
    const deadline = performance.now() + timeoutMs;
    const ask: Ask = { kind: "result", body, deadline, signal, traceparent, followsUp: true };
    return this.observed(answerTo(ask, await transport.ask(ask)).decision);
  }

  /** Shows the host a decision on its way. */
  observed<D extends Decision>(decision: D): D {
    this.#gate.observer.decided(decision, this.#original);
    return decision;
  }

  async #attempt(): Promise<Answer> {
    const { timeoutMs, reports, transport } = this.#gate;
    const { signal, traceparent } = this.#options;
    const deadline = (this.#deadline = performance.now() + timeoutMs);
    // Until an earlier attempt's report arrives, the service takes this one for a duplicate.
    const earlier = this.#runKey === undefined ? undefined : reports.flush(this.#runKey);
    if (earlier) await waitUntil(deadline - timeoutMs / 2, signal, earlier);
    this.#request.requestId = randomUUID();
    const ask: Ask = { kind: "request", body: this.#request, deadline, signal, traceparent };
    const answer = answerTo(ask, await transport.ask(ask));
    this.observed(answer.decision);
    return answer;
  }

  #send(status: ReportedStatus, waitEnd: number): Promise<void> {
    const firstTry = this.#gate.reports.send({ requestId: this.#request.requestId, status }, this.#runKey);
    return waitUntil(waitEnd, this.#options.signal, firstTry);
  }
}

function contextFor<D extends Decision>(
  decision: D,
  signal?: AbortSignal,
): { decision: D; signal: AbortSignal } {
  return {
    decision,
    // Made on demand, as a new signal costs a tenth of a whole call and few actions read it.
    get signal() {
      return (signal ??= new AbortController().signal);
    },
  };
}
