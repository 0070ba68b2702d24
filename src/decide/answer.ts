import type { DecisionDetail } from "../audit/events.js";
import { RETRY_AFTER_MS } from "../protocol/constants.js";
import type { Allow, Decision, Deny } from "../protocol/decision.js";
import { describeFault } from "../protocol/fault.js";
import { REASONS, type ReasonCode } from "../protocol/reasons.js";
import type { Attempt } from "../state/index.js";
import { FAILURES, type StoppingLayer, type StoppingMode, type Stops } from "./failures.js";

type Reply<D> = D extends unknown ? Omit<D, "id" | "policyVersion" | "requestDigest"> : never;

interface Answered<D extends Decision> {
  /** What the caller is told. */
  readonly reply: Reply<D>;
  /** What only the trail is told. */
  readonly detail: DecisionDetail;
  /** Set if a commit has taken something for this request, or may have. */
  readonly taken?: Attempt | undefined;
}

/** Any step can end a request with one of these. */
export interface Stop extends Answered<Exclude<Decision, Allow>> {
  readonly kind: "stop";
  /** The facts for want of which the rules gave no verdict. */
  readonly missing?: readonly string[];
}

/** Only the commit step makes one, and it can be taken back until the reply. */
export interface Allowed extends Answered<Allow> {
  readonly kind: "allow";
  /** When the store was last asked about its facts, on the `performance.now()` clock. */
  readonly confirmedAt: number;
}

export type Answer = Stop | Allowed;

const PASSING = new Set<ReasonCode>([
  "overloaded",
  "fact_unavailable",
  "store_unavailable",
  "audit_unavailable",
  "policy_unavailable",
]);

export function denied(
  code: ReasonCode<"deny">,
  detail: DecisionDetail,
  {
    message = REASONS.deny[code],
    run,
    retryAfterMs,
  }: { message?: string } & Pick<Deny, "run" | "retryAfterMs"> = {},
): Stop {
  return { kind: "stop", reply: { outcome: "deny", reason: { code, message }, run, retryAfterMs }, detail };
}

export function indeterminate(
  code: ReasonCode<"indeterminate">,
  detail: DecisionDetail,
  message: string = REASONS.indeterminate[code],
): Stop {
  // A damaged record does not heal, and nor does a reply that does not fit.
  const retryAfterMs = PASSING.has(code) && detail.failure !== "malformed" ? RETRY_AFTER_MS : undefined;
  return {
    kind: "stop",
    reply: { outcome: "indeterminate", reason: { code, message }, retryAfterMs },
    detail,
  };
}

/** What the failure table says of a failure. `detail.cause` must not quote the request. */
export function failed<L extends StoppingLayer>(
  layer: L,
  failure: StoppingMode<L>,
  detail: DecisionDetail = {},
  message?: string,
): Stop {
  const { code } = FAILURES[layer][failure] as Stops;
  return indeterminate(code, { ...detail, layer, failure }, message);
}

export function thrown(layer: StoppingLayer, error: unknown): Stop {
  return failed(layer, "throws", { cause: describeFault(error) });
}

/** Does work for which `layer` answers if it throws. */
export function orStop<T>(layer: StoppingLayer, work: () => T): T | Stop {
  try {
    return work();
  } catch (error) {
    return thrown(layer, error);
  }
}
