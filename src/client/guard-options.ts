import type { Allow, PendingApproval } from "../protocol/decision.js";
import { JsonError } from "../protocol/strict-json.js";
import { checkFallback, type Fallback } from "./fallback.js";
import { type CallOptions, readCallOptions } from "./request.js";

/** What an action gets besides its args. */
export interface ActionContext {
  /** The caller's signal, or one that never aborts. */
  signal: AbortSignal;
  decision: Allow;
  /** For the tool to verify, if the request named an `audience`. */
  permit: string | undefined;
}

/** The protected work. It must use these args: they are the ones that were checked. */
export type Action<Args, Value> = (args: Args, context: ActionContext) => Value | PromiseLike<Value>;

/** Protected work that gives its result in chunks, such as an async generator function. */
export type StreamAction<Args, Chunk> = Action<Args, AsyncIterable<Chunk> | Iterable<Chunk>>;

/** Settings for one guarded stream. */
export interface StreamOptions<Args = object, Substitute = unknown> extends CallOptions {
  /** How long to wait for reviewers. Defaults to 0. */
  waitForApprovalMs?: number;
  /** Called when a wait for an approval begins. */
  onPending?: (decision: PendingApproval) => unknown;
  /** Holds an allow until this resolves. If it rejects, or the allow goes stale first, nothing runs. */
  startWhen?: () => PromiseLike<unknown>;
  /** True for an error which shows that the action had no effect: `failed`, not `outcome_unknown`. */
  isCleanFailure?: (error: unknown) => boolean;
  fallback?: Fallback<Args, Substitute>;
}

/** Settings for one guarded call. */
export interface GuardOptions<Args = object, Value = unknown, Substitute = unknown> extends StreamOptions<
  Args,
  Substitute
> {
  /** True for a returned value that stands for a clean failure: `failed`, with that `value`. */
  isFailure?: (value: Value) => boolean;
}

/** Reads the options once. Throws for any that cannot be honoured. */
export function readGuardOptions<Args, Value, Substitute>(
  options: GuardOptions<Args, Value, Substitute>,
): GuardOptions<Args, Value, Substitute> {
  const { waitForApprovalMs = 0, onPending, startWhen, isCleanFailure, isFailure, fallback } = options;
  if (typeof waitForApprovalMs !== "number" || Number.isNaN(waitForApprovalMs)) {
    throw new JsonError("`waitForApprovalMs` must be a number.");
  }
  if (fallback !== undefined) checkFallback(fallback);
  const { signal, traceparent } = readCallOptions(options);
  return {
    signal,
    traceparent,
    waitForApprovalMs,
    onPending,
    startWhen,
    isCleanFailure,
    isFailure,
    fallback,
  };
}
