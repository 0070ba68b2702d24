import { type Stopped, stopped } from "../client/guard-result.js";
import type { Allow, Client, DecisionRequest, GuardResult, PendingApproval } from "../client/index.js";
import { notify } from "../client/observer.js";
import { undecided } from "../client/own-decision.js";
import { ADAPTER_ACCEPTS } from "../client/transport.js";

/** A fixed value, or a function that gives one for each call. If the function throws, nothing runs. */
export type PerCall<Call, Value> = Value | ((call: Call) => Value | PromiseLike<Value>);

/** The parts of a request that the host knows, and that must never be taken from a model or a client. */
export interface RequestParts<Call> {
  /** Who acts. Text stands for `{ id }`. */
  subject: PerCall<Call, string | DecisionRequest["subject"]>;
  /** The JWT of the person behind the agent. The service verifies it, so this alone may come from a client. */
  userToken?: PerCall<Call, string | undefined>;
  session?: PerCall<Call, string | undefined>;
  resource?: PerCall<Call, DecisionRequest["resource"]>;
  context?: PerCall<Call, object | undefined>;
  /** Names one intended execution, in place of the adapter's own choice. */
  runKey?: PerCall<Call, string | undefined>;
  /** The service that will check the call. The action is then handed a permit for it. */
  audience?: PerCall<Call, string | undefined>;
}

/** Rejects if one of the host's functions does. */
export async function resolveParts<Call>(
  parts: RequestParts<Call>,
  call: Call,
): Promise<Omit<DecisionRequest, "action" | "args">> {
  const resolve = async <Value>(part: PerCall<Call, Value>): Promise<Value> =>
    typeof part === "function" ? (part as (call: Call) => Value)(call) : part;
  const [subject, userToken, session, resource, context, runKey, audience] = await Promise.all([
    resolve(parts.subject),
    resolve(parts.userToken),
    resolve(parts.session),
    resolve(parts.resource),
    resolve(parts.context),
    resolve(parts.runKey),
    resolve(parts.audience),
  ]);
  return {
    subject: typeof subject === "string" ? { id: subject } : subject,
    userToken,
    session,
    resource,
    context,
    runKey,
    audience,
    accepts: ADAPTER_ACCEPTS,
  };
}

/** How a call ended. If a function in the options threw, it is `indeterminate` and has that `error`. */
export type CallResult = GuardResult & { error?: unknown };

/** What every adapter takes. */
export interface AdapterOptions<Call> extends RequestParts<Call> {
  /** From `createClient`. */
  gate: Client;
  /** How long a call waits for reviewers. Defaults to 0. */
  waitForApprovalMs?: number;
  /** Called for a pending approval, whether the call waits for it or not. */
  onPending?: (decision: PendingApproval, call: Call) => unknown;
  /** Sees how each call ended, with the detail that a model or a client is not told. */
  onResult?: (result: CallResult, call: Call) => unknown;
  /** True for an error which shows that the call had no effect: `failed`, not `outcome_unknown`. */
  isCleanFailure?: (error: unknown, call: Call) => boolean;
}

/** Throws for options with which every call would be refused. */
export function checkOptions<Call>(options: AdapterOptions<Call>): void {
  if (typeof options?.gate?.guard !== "function") {
    throw new TypeError("`gate` must be a client from `createClient`.");
  }
  if (!options.subject) throw new TypeError("`subject` must say who acts.");
}

/** The result when the host's own code failed to describe a call. */
export function undescribed(error: unknown): Stopped<never> & { error: unknown } {
  return { ...stopped(undecided("invalid_request", "The request could not be put together.")), error };
}

/** Tells the host how a call ended. */
export function announce<Call>(options: AdapterOptions<Call>, call: Call, result: CallResult): CallResult {
  // After a wait, `guard` has told of the approval already.
  if (result.status === "pending_approval" && !options.waitForApprovalMs) {
    notify(() => options.onPending?.(structuredClone(result.decision), call));
  }
  notify(() => options.onResult?.({ ...result }, call));
  return result;
}

/** Whether the result will be checked, so that nothing of it may be shown before. */
export function holdsResult({ obligations }: Allow): boolean {
  return obligations.some(({ type }) => type === "check_result");
}
