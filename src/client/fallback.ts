import type { Indeterminate } from "../protocol/decision.js";
import { JsonError } from "../protocol/strict-json.js";
import type { Observer } from "./observer.js";
import { isUndecided } from "./own-decision.js";

/** What to give in place of the action while something is unavailable. The action itself does not run. */
export type Fallback<Args, Value> =
  | { value: Value; run?: undefined }
  | {
      /** Something narrower than the action. Its args have been neither checked nor redacted. */
      run: (args: Args, context: { signal: AbortSignal; decision: Indeterminate }) => Value | Promise<Value>;
      /** A date, ISO 8601 text or milliseconds since 1970. From then on, `run` is not called. */
      until: Date | string | number;
      /** How often `run` may be called in the life of the client. */
      maxCalls: number;
    };

const OUTAGES = [
  "unreachable",
  "timeout",
  "overloaded",
  "store_unavailable",
  "check_unavailable",
  "audit_unavailable",
  "deadline_exceeded",
  "policy_unavailable",
] as const;
const MAX_ACTIONS = 10_000;

function isOutage(decision: Indeterminate): boolean {
  // A lookup also fails for an order that does not exist, and waiting does not help with that.
  if (decision.reason.code === "fact_unavailable") return decision.retryAfterMs !== undefined;
  return isUndecided(decision, OUTAGES);
}

/** Throws for a fallback without bounds, so that the mistake shows before an outage does. */
export function checkFallback<Args, Value>(fallback: Fallback<Args, Value>): void {
  const valid =
    fallback.run === undefined
      ? "value" in fallback
      : typeof fallback.run === "function" &&
        !Number.isNaN(new Date(fallback.until).getTime()) &&
        Number.isInteger(fallback.maxCalls);
  if (!valid) throw new JsonError("`fallback` must have a `value`, or else `run`, `until` and `maxCalls`.");
}

/** Serves the fallbacks of one client, within their bounds. */
export class Fallbacks {
  readonly #observer: Observer;
  // By action, because a function written inline is a new one each time; by function, as actions may share one.
  readonly #callsByAction = new Map<unknown, number>();
  readonly #callsByFunction = new WeakMap<object, number>();

  constructor(observer: Observer) {
    this.#observer = observer;
  }

  /** The field to add to the guard's result; undefined if the fallback does not apply, or fails. */
  async serve<Args, Value>(
    fallback: Fallback<Args, Value>,
    call: { action: unknown; args: Args; signal: AbortSignal; decision: Indeterminate },
  ): Promise<{ fallback: Value } | undefined> {
    const { action, args, signal, decision } = call;
    if (!isOutage(decision) || signal.aborted) return undefined;
    try {
      if (fallback.run !== undefined && !this.#spend(fallback, action)) {
        this.#observer.fellBack("exhausted");
        return undefined;
      }
      const value =
        fallback.run === undefined ? fallback.value : await fallback.run(args, { signal, decision });
      this.#observer.fellBack("served");
      return { fallback: value };
    } catch {
      this.#observer.fellBack("failed");
      return undefined;
    }
  }

  #spend(bounds: { run: object; until: Date | string | number; maxCalls: number }, action: unknown): boolean {
    const ofAction = this.#callsByAction.get(action) ?? 0;
    const ofFunction = this.#callsByFunction.get(bounds.run) ?? 0;
    const within =
      Date.now() < new Date(bounds.until).getTime() &&
      Math.max(ofAction, ofFunction) < bounds.maxCalls &&
      (ofAction > 0 || this.#callsByAction.size < MAX_ACTIONS);
    if (!within) return false;
    this.#callsByAction.set(action, ofAction + 1);
    this.#callsByFunction.set(bounds.run, ofFunction + 1);
    return true;
  }
}
