import { BrokenCircuitError, circuitBreaker, CircuitState, ConsecutiveBreaker, handleType } from "cockatiel";
import type { RemoteCheck } from "../../policy/check-model.js";
import { watchLoad } from "../../protocol/pause.js";
import { RemoteFailure } from "../../remote/failure.js";
import { type Send, Sender } from "../../remote/send.js";
import { bearerIn, type Environment, readKey } from "../../remote/variables.js";
import type { CheckResult, Finding, Unavailable } from "../result.js";
import { askAzure, MAX_AZURE_LENGTH } from "./azure-content-safety.js";
import { askHttp, MAX_HTTP_LENGTH } from "./http-check.js";

/** A longer text may by itself make a healthy service slow, or use up its quota. */
const ORDINARY_LENGTH = 10_000;

const REPLY_LIMITS = { maxBytes: 64 * 1024, maxDepth: 16 };

/** Runs `http` and `azure_content_safety` checks: one attempt, no redirects, a circuit breaker for each check. */
export class RemoteChecks {
  readonly #environment: Environment;
  readonly #sender = new Sender(REPLY_LIMITS);
  // By identity, so that a circuit goes when its bundle does.
  readonly #circuits = new WeakMap<RemoteCheck, Circuit>();

  constructor(environment: Environment) {
    this.#environment = environment;
  }

  /** Never rejects; settles by the check's timeout or by `deadline`, which is on the `performance.now()` clock. */
  async run(check: RemoteCheck, texts: readonly string[], deadline: number): Promise<CheckResult> {
    try {
      return await this.#find(check, texts, deadline);
    } catch (error) {
      return { status: "unavailable", cause: error instanceof RemoteFailure ? error.cause : "throws" };
    }
  }

  /** Ends every connection. Checks in flight become unavailable. */
  close(): Promise<void> {
    return this.#sender.close();
  }

  #find(check: RemoteCheck, texts: readonly string[], deadline: number): Promise<Finding> {
    const timeout = performance.now() + check.timeoutMs;
    const length = texts.reduce((sum, text) => sum + text.length + 1, -1);
    // These come before the circuit, whose `unavailable` a policy may choose to skip.
    if (length > (check.kind === "http" ? MAX_HTTP_LENGTH : MAX_AZURE_LENGTH))
      throw new RemoteFailure("too_large");
    const ask = this.#prepare(check, texts.join("\n"));
    if (!(performance.now() < deadline)) throw new RemoteFailure("deadline");

    const circuit = this.#circuitOf(check);
    const isOrdinary = length <= ORDINARY_LENGTH;
    const wasBusy = watchLoad();
    const send: Send = (request) =>
      this.#sender.send(request, { timeout, deadline }).catch((error: unknown) => {
        if (!(error instanceof RemoteFailure)) throw error;
        // A policy may skip a check that is late, and a flood must not be able to bring that about.
        if (error.cause === "late" && wasBusy()) throw new RemoteFailure("deadline");
        const pauseMs = error.particulars.retryAfterMs;
        // A pause that a long text brought about must not get the next text skipped.
        if (pauseMs !== undefined) circuit.pause(pauseMs, isOrdinary ? "unavailable" : "refused");
        throw error;
      });
    return circuit.run(
      () => ask(send),
      (failure) => isOrdinary && blamesService(failure),
    );
  }

  #prepare(check: RemoteCheck, text: string): (send: Send) => Promise<Finding> {
    switch (check.kind) {
      case "http": {
        const headers = bearerIn(this.#environment, check.keyEnv);
        return (send) => askHttp(check, text, headers, send);
      }
      case "azure_content_safety": {
        const key = readKey(this.#environment, check.keyEnv);
        return (send) => askAzure(check, text, key, send);
      }
    }
  }

  #circuitOf(check: RemoteCheck): Circuit {
    const circuit = this.#circuits.get(check) ?? new Circuit();
    this.#circuits.set(check, circuit);
    return circuit;
  }
}

/** An open circuit can get a check skipped, so what a caller can choose does not count towards it. */
function blamesService({ cause, particulars }: RemoteFailure): boolean {
  return cause === "unavailable" || (cause === "late" && !particulars.stalled);
}

const FAILURES_TO_OPEN = 5;
const OPEN_MS = 5000;
const MAX_PAUSE_MS = 60_000;

/** Stops asking a service that is down, and tries it again with one request at a time. It also keeps pauses. */
class Circuit {
  readonly #outages = new WeakSet<RemoteFailure>();
  readonly #breaker = circuitBreaker(
    handleType(RemoteFailure, (failure) => this.#outages.has(failure)),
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
  async run<T>(ask: () => Promise<T>, isOutage: (failure: RemoteFailure) => boolean): Promise<T> {
    if (performance.now() < this.#pause.until) throw new RemoteFailure(this.#pause.cause);
    // cockatiel would hold this request until the trial ends, whatever its deadline.
    if (this.#breaker.state === CircuitState.HalfOpen) throw new RemoteFailure("unavailable");
    try {
      return await this.#breaker.execute(() =>
        ask().catch((error: unknown) => {
          if (error instanceof RemoteFailure && isOutage(error)) this.#outages.add(error);
          throw error;
        }),
      );
    } catch (error) {
      throw error instanceof BrokenCircuitError ? new RemoteFailure("unavailable") : error;
    }
  }
}
