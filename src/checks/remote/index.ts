import type { RemoteCheck } from "../../policy/check-model.js";
import type { CheckResult, Finding } from "../result.js";
import { askAzure, MAX_AZURE_LENGTH } from "./azure-content-safety.js";
import { Circuit } from "./circuit.js";
import { askHttp, MAX_HTTP_LENGTH } from "./http-check.js";
import { CheckFailure, createDispatcher, postBefore, type Post } from "./post.js";
import { readVariable, type Environment } from "../variables.js";

/** A longer text may by itself make a healthy service slow, or use up its quota. */
const ORDINARY_LENGTH = 10_000;

/** A timer that fires this late shows that the delay was in this process. */
const STALL_MS = 100;

/** Runs `http` and `azure_content_safety` checks: one attempt, no redirects, a circuit breaker for each check. */
export class RemoteChecks {
  readonly #environment: Environment;
  readonly #dispatcher = createDispatcher();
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
      return { status: "unavailable", cause: error instanceof CheckFailure ? error.cause : "throws" };
    }
  }

  /** Ends every connection. Checks in flight become unavailable. */
  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  #find(check: RemoteCheck, texts: readonly string[], deadline: number): Promise<Finding> {
    const timeout = performance.now() + check.timeoutMs;
    const length = texts.reduce((sum, text) => sum + text.length + 1, -1);
    // These come before the circuit, whose `unavailable` a policy may choose to skip.
    if (length > (check.kind === "http" ? MAX_HTTP_LENGTH : MAX_AZURE_LENGTH))
      throw new CheckFailure("too_large");
    const ask = this.#prepare(check, texts.join("\n"));
    if (!(performance.now() < deadline)) throw new CheckFailure("deadline");

    const circuit = this.#circuitOf(check);
    const isOrdinary = length <= ORDINARY_LENGTH;
    const send = postBefore(
      this.#dispatcher,
      Math.min(deadline, timeout),
      deadline < timeout ? "deadline" : "late",
    );
    const post: Post = (request) =>
      send(request).catch((error: unknown) => {
        // A pause that a long text brought about must not get the next text skipped.
        if (error instanceof CheckFailure && error.retryAfterMs !== undefined)
          circuit.pause(error.retryAfterMs, isOrdinary ? "unavailable" : "refused");
        throw error;
      });
    return circuit.run(
      () => ask(post),
      (failure) => isOrdinary && blamesService(failure, timeout),
    );
  }

  #prepare(check: RemoteCheck, text: string): (post: Post) => Promise<Finding> {
    switch (check.kind) {
      case "http": {
        const key = check.keyEnv === undefined ? undefined : this.#key(check.keyEnv);
        return (post) => askHttp(check, text, key, post);
      }
      case "azure_content_safety": {
        const key = this.#key(check.keyEnv);
        return (post) => askAzure(check, text, key, post);
      }
    }
  }

  #key(variable: string): string {
    const key = readVariable(this.#environment, variable);
    if (key === undefined || /[^ -~]/.test(key)) throw new CheckFailure("misconfigured");
    return key;
  }

  #circuitOf(check: RemoteCheck): Circuit {
    const circuit = this.#circuits.get(check) ?? new Circuit();
    this.#circuits.set(check, circuit);
    return circuit;
  }
}

/** An open circuit can get a check skipped, so what a caller can choose does not count towards it. */
function blamesService({ cause }: CheckFailure, timeout: number): boolean {
  return cause === "unavailable" || (cause === "late" && performance.now() - timeout < STALL_MS);
}
