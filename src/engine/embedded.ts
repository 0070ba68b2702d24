import { type WaitEnd, waitEndOf } from "../client/approval-wait.js";
import { undecided } from "../client/own-decision.js";
import { copyAsJson } from "../client/plain-json.js";
import { REPLY_LIMITS } from "../client/reply.js";
import type { Delivery, Report } from "../client/reports.js";
import { unreadable } from "../client/request.js";
import { type Ask, type Reply, type Transport, unanswered } from "../client/transport.js";
import { onAbort, waitUntil } from "../client/waiting.js";
import { type AcceptedCall, traceIdOf } from "../decide/index.js";
import type { Principal } from "../identity/index.js";
import { refusalFor } from "../operations/index.js";
import { conformTo } from "../protocol/conform.js";
import type { Decision } from "../protocol/decision.js";
import { sha256 } from "../protocol/digest.js";
import { watchLoad } from "../protocol/pause.js";
import { RunReport } from "../protocol/run.js";
import { stringifyStrictJson } from "../protocol/strict-json.js";
import type { Engine } from "./engine.js";

const asReport = conformTo(RunReport);

/** Takes a client's questions to an engine in the same process. */
export class EmbeddedTransport implements Transport {
  private readonly engine: Engine;
  private readonly caller: Principal;
  private readonly stopping = new AbortController();
  private readonly closing = new AbortController();
  private readonly working = new Set<Promise<unknown>>();

  constructor(engine: Engine, caller: Principal) {
    this.engine = engine;
    this.caller = caller;
  }

  get stopped(): boolean {
    return this.stopping.signal.aborted;
  }

  async ask(ask: Ask): Promise<Reply> {
    const { body, deadline, signal, traceparent, followsUp } = ask;
    const ended = (followsUp ? this.closing : this.stopping).signal;
    const abandoned = (): boolean => ended.aborted || signal?.aborted === true;
    if (abandoned()) return unanswered(undecided("aborted"), false);
    let text: string;
    try {
      text = stringifyStrictJson(body);
    } catch (error) {
      return unanswered(unreadable(error), false);
    }
    const sentAt = performance.now();
    const call: AcceptedCall = {
      arrivedAt: sentAt,
      deadline,
      traceId: traceIdOf(traceparent),
      caller: this.caller,
      digest: sha256(text),
      bytes: text.length,
      abandoned,
      wasBusy: watchLoad(),
    };
    const deciding: Promise<Decision | Decision[]> =
      ask.kind === "batch"
        ? this.engine.decideBatch(call, ask.body.requests)
        : this.engine.decide(call, body, ask.kind);
    const decided = await this.unlessAborted(deciding, ended, signal);
    if (decided === undefined) return unanswered(undecided("aborted"), true);
    try {
      // A reply can hold the policy's own defaults, which an action must not be able to change.
      const copy = copyAsJson(Array.isArray(decided) ? decided : [decided], "reply", REPLY_LIMITS);
      return { kind: "decided", decisions: copy as Decision[], sentAt };
    } catch {
      return unanswered(undecided("malformed_response"));
    }
  }

  async report(report: Report): Promise<Delivery> {
    if (this.closing.signal.aborted) return "dropped";
    try {
      await this.unlessAborted(this.engine.runs.report(this.caller, asReport(report)), this.closing.signal);
      return this.closing.signal.aborted ? "dropped" : "recorded";
    } catch (error) {
      return isLasting(error) ? "refused" : "retrying";
    }
  }

  async watch(
    id: string,
    waitMs: number,
    _deadline: number,
    signal?: AbortSignal,
  ): Promise<WaitEnd | undefined> {
    const isOver = (): boolean => this.stopped || signal?.aborted === true;
    if (isOver()) return "over";
    try {
      const watching = this.engine.approvals.watch(id, this.caller, waitMs, isOver);
      const approval = await this.unlessAborted(watching, this.stopping.signal, signal);
      return approval === undefined ? "over" : waitEndOf(approval.status);
    } catch (error) {
      return isLasting(error) ? "changed" : undefined;
    }
  }

  stop(): void {
    this.stopping.abort();
  }

  close(): void {
    this.closing.abort();
  }

  /** Waits for the engine to finish with calls that were given up, which still owe the trail a line. */
  idle(deadline: number): Promise<void> {
    return waitUntil(deadline, undefined, Promise.allSettled(this.working));
  }

  private unlessAborted<T>(
    work: Promise<T>,
    ended: AbortSignal,
    signal?: AbortSignal,
  ): Promise<T | undefined> {
    this.working.add(work);
    return new Promise((resolve, reject) => {
      const giveUp = (): void => resolve(undefined);
      const listening = [onAbort(ended, giveUp), signal && onAbort(signal, giveUp)];
      void work.then(resolve, reject).then(() => {
        this.working.delete(work);
        for (const stop of listening) stop?.();
      });
    });
  }
}

/** Whether trying again would meet the same refusal. */
function isLasting(error: unknown): boolean {
  const refusal = refusalFor(error);
  return refusal !== undefined && refusal.kind !== "unavailable";
}
