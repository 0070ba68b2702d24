import type { BuiltInCheck, Check, RemoteCheck } from "../policy/check-model.js";
import type { Json } from "../protocol/json.js";
import type { Environment } from "../remote/variables.js";
import { canaryDetector } from "./detectors/canary.js";
import type { Detector } from "./detectors/detector.js";
import { injectionDetector } from "./detectors/injection.js";
import { secretsDetector } from "./detectors/secrets.js";
import { type Attempt, pace, settleBy } from "./pacing.js";
import type { RemoteChecks } from "./remote/index.js";
import type { CheckResult } from "./result.js";
import { collectForms, scan } from "./scan.js";

type Results = Map<string, CheckResult>;

/** Runs a policy's checks, built-in and remote. Large libraries load when a check first needs them. */
export class Checker {
  readonly #environment: Environment;
  readonly #detectors = new WeakMap<BuiltInCheck, Attempt<Detector>>();
  #remote: Promise<RemoteChecks> | undefined;

  /** @param environment Where canary tokens and the keys of remote checks are read from. */
  constructor(environment: Environment) {
    this.#environment = environment;
  }

  /** Loads what the checks need, so that no request has to wait for it. Optional; never rejects. */
  async prepare(checks: readonly Check[]): Promise<void> {
    await Promise.allSettled(
      checks.map(async (check) => (isRemote(check) ? this.#loadRemote() : this.#loadDetector(check))),
    );
  }

  /**
   * Runs the checks over every string in `value`, object keys too, and gives a result for each check's id.
   * Never rejects, and settles by `deadline`, a time on the clock of `performance.now()`.
   */
  async run(
    checks: readonly Check[],
    value: Json,
    deadline: number,
  ): Promise<ReadonlyMap<string, CheckResult>> {
    const results: Results = new Map();
    const remote = checks.filter(isRemote);
    const builtIn = checks.filter((check) => !isRemote(check));
    const asking = remote.length > 0 ? this.#runRemote(remote, value, deadline, results) : undefined;
    if (builtIn.length > 0) await this.#runBuiltIn(builtIn, value, deadline, results);
    if (asking !== undefined) await asking;
    return results;
  }

  /** Closes the connections of remote checks. */
  async close(): Promise<void> {
    await (await this.#remote)?.close();
  }

  async #runBuiltIn(checks: BuiltInCheck[], value: Json, deadline: number, results: Results): Promise<void> {
    const detectors = new Map<string, Detector>();
    for (const check of checks) {
      const detector = this.#detectors.get(check) ?? (await settleBy(this.#loadDetector(check), deadline));
      if (detector.status === "done") detectors.set(check.id, detector.value);
      else results.set(check.id, detector);
    }
    if (detectors.size === 0) return;
    const findings = await pace(scan(detectors, value), deadline);
    if (findings.status === "done") for (const [id, finding] of findings.value) results.set(id, finding);
    else for (const id of detectors.keys()) results.set(id, findings);
  }

  async #runRemote(checks: RemoteCheck[], value: Json, deadline: number, results: Results): Promise<void> {
    const texts = await pace(collectForms(value), deadline);
    const ask = async (check: RemoteCheck): Promise<CheckResult> =>
      texts.status === "done" ? (await this.#loadRemote()).run(check, texts.value, deadline) : texts;
    await Promise.all(
      checks.map(async (check) => results.set(check.id, await settleBy(ask(check), deadline))),
    );
  }

  #loadRemote(): Promise<RemoteChecks> {
    this.#remote ??= import("./remote/index.js").then((remote) => new remote.RemoteChecks(this.#environment));
    return this.#remote;
  }

  async #loadDetector(check: BuiltInCheck): Promise<Attempt<Detector>> {
    const value = await createDetector(check, this.#environment);
    const detector: Attempt<Detector> = value
      ? { status: "done", value }
      : { status: "unavailable", cause: "misconfigured" };
    this.#detectors.set(check, detector);
    return detector;
  }
}

export function isRemote(check: Check): check is RemoteCheck {
  return check.kind === "http" || check.kind === "azure_content_safety";
}

async function createDetector(check: BuiltInCheck, environment: Environment): Promise<Detector | undefined> {
  switch (check.kind) {
    case "secrets":
      return secretsDetector;
    case "pii":
      return (await import("./detectors/pii.js")).piiDetector(check);
    case "canary":
      return canaryDetector(check, environment);
    case "injection":
      return injectionDetector(check);
  }
}
