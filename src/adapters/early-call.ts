import { onAbort } from "../client/waiting.js";
import { announce, type CallResult } from "./options.js";
import {
  attempt,
  type Body,
  type Dispatch,
  fallbackOf,
  guardCall,
  type ToolCall,
  type ToolOptions,
} from "./tool-call.js";

/** Carries on with a call when the framework executes the tool. */
export type Continuation = (dispatch: Dispatch) => Promise<CallResult>;

/**
 * For frameworks that can pause only before they execute a tool. An allow charges limits and uses grants, so
 * asking twice would count twice: the one guarded call starts here, and holds its allow for the continuation.
 */
export async function askEarly<Runtime>(
  options: ToolOptions<Runtime>,
  call: ToolCall<Runtime>,
): Promise<Continuation | "pending"> {
  const allowed = deferred<"held">();
  const executed = deferred<void>();
  const cancellation = new AbortController();
  let body: Body;
  let started = false;
  // A fallback function is work too, and must not start before the framework has executed the tool.
  const fallbackRuns = fallbackOf(options, call.name)?.run !== undefined;
  const ended = attempt(fallbackRuns ? { ...options, fallbacks: undefined } : options, call, {
    signal: cancellation.signal,
    startWhen() {
      allowed.resolve("held");
      return executed.promise;
    },
    body(...given) {
      started = true;
      return body(...given);
    },
  });

  const answer = await Promise.race([allowed.promise, ended]);
  if (answer === "held") {
    return async (dispatch) => {
      const { signal } = dispatch;
      if (signal?.aborted) cancellation.abort();
      const stopListening = signal && onAbort(signal, () => cancellation.abort());
      body = dispatch.body;
      executed.resolve();
      const result = await ended;
      stopListening?.();
      // An allow that went stale while the framework was busy has been given back, so ask afresh.
      return started || signal?.aborted
        ? announce(options, call, result)
        : guardCall(options, call, dispatch);
    };
  }
  if (answer.status === "pending_approval") {
    announce(options, call, answer);
    return "pending";
  }
  const mayFallBack = fallbackRuns && answer.status === "indeterminate";
  return async (dispatch) =>
    mayFallBack ? guardCall(options, call, dispatch) : announce(options, call, answer);
}

function deferred<Value>(): { promise: Promise<Value>; resolve: (value: Value) => void } {
  let resolve!: (value: Value) => void;
  const promise = new Promise<Value>((settle) => (resolve = settle));
  return { promise, resolve };
}
