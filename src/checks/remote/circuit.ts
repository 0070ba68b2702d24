import { BrokenCircuitError, circuitBreaker, CircuitState, ConsecutiveBreaker, handleType } from "cockatiel";
import type { Unavailable } from "../result.js";
import { CheckFailure } from "./post.js";

const FAILURES_TO_OPEN = 5;
const OPEN_MS = 5000;
const MAX_PAUSE_MS = 60_000;

/** Stops asking a service that is down, and tries it again with one request at a time. It also keeps pauses. */
export class Circuit {
  readonly #outages = new WeakSet<CheckFailure>();
  readonly #breaker = circuitBreaker(
    handleType(CheckFailure, (failure) => this.#outages.has(failure)),
    { breaker: new ConsecutiveBreaker(FAILURES_TO_OPEN), halfOpenAfter: OPEN_MS },
  );
  #pause: { until: number; cause: Unavailable["cause"] } = { until: 0, cause: "unavailable" };

  /** Fails every request with `cause` for a time. A pause under way is never shortened, nor made an outage. */
  pause(ms: number, cause: "unavailable" | "refused"): void {
    const now = performance.now();
    const refusing = now < this.#pause.until && this.#pause.cause === "refused";
    this.#pause = {
      until: Math.max(this.#pause.until, now + Math.min(ms, MAX_PAUSE_MS)),
      cause: refusing ? "refused" : cause,
    };
  }

  /** Only a failure that `isOutage` confirms counts towards opening. */
  async run<T>(ask: () => Promise<T>, isOutage: (failure: CheckFailure) => boolean): Promise<T> {
    if (performance.now() < this.#pause.until) throw new CheckFailure(this.#pause.cause);
    // cockatiel would hold this request until the trial ends, whatever its deadline.
    if (this.#breaker.state === CircuitState.HalfOpen) throw new CheckFailure("unavailable");
    try {
      return await this.#breaker.execute(() =>
        ask().catch((error: unknown) => {
          if (error instanceof CheckFailure && isOutage(error)) this.#outages.add(error);
          throw error;
        }),
      );
    } catch (error) {
      throw error instanceof BrokenCircuitError ? new CheckFailure("unavailable") : error;
    }
  }
}
