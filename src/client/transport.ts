import { OMIT_UNREAD_DEFAULTS } from "../protocol/constants.js";
import type { Allow, Decision, Indeterminate } from "../protocol/decision.js";
import type { Json } from "../protocol/json.js";
import type { WaitEnd } from "./approval-wait.js";
import { isUndecided, undecided } from "./own-decision.js";
import type { Delivery, Report } from "./reports.js";
import type { CallOptions, Snapshot } from "./request.js";

/** How a client reaches an engine: over HTTP, or in its own process. Nothing here rejects. */
export interface Transport {
  ask(ask: Ask): Promise<Reply>;
  /** One try. */
  report(report: Report, deadline: number): Promise<Delivery>;
  /** Waits up to `waitMs` for an approval to change. Undefined if there is no news. */
  watch(
    approval: string,
    waitMs: number,
    deadline: number,
    signal?: AbortSignal,
  ): Promise<WaitEnd | undefined>;
  /** Ends every wait, and every question but those that follow up an action, now and from now on. */
  stop(): void;
  readonly stopped: boolean;
  /** Ends the rest. */
  close(): void;
}

export interface Timed extends CallOptions {
  /** On the `performance.now()` clock. */
  deadline: number;
}

export type Ask = Timed & { followsUp?: boolean } & (
    | { kind: "request" | "result"; body: Snapshot }
    | { kind: "batch"; body: { requests: Snapshot[] } }
  );

export type Reply =
  /** Well-formed decisions on exactly what was asked, in order. */
  | { kind: "decided"; decisions: Decision[]; sentAt: number }
  | { kind: "unanswered"; decision: Indeterminate; mayHaveCommitted: boolean };

export interface Answer {
  decision: Decision;
  /** When an allow goes stale, on the `performance.now()` clock. */
  staleAt: number;
  /** The service may have taken a grant, charged a limit or opened a run for this attempt. */
  mayHaveCommitted: boolean;
}

/** The obligations that may come with leave to act. */
export const ACTION_OBLIGATIONS = ["replace_args", "check_result"];
/** All that a guarded call can put in `accepts`, which is what the adapters do. */
export const ADAPTER_ACCEPTS = [...ACTION_OBLIGATIONS, OMIT_UNREAD_DEFAULTS];
const RESULT_OBLIGATIONS = ["replace_result"];
const FAILED_MIDWAY = [
  "store_unavailable",
  "deadline_exceeded",
  "audit_unavailable",
  "internal_error",
  "malformed_response",
] as const;

export function unanswered(
  decision: Indeterminate,
  mayHaveCommitted = isUndecided(decision, FAILED_MIDWAY),
): Reply {
  return { kind: "unanswered", decision, mayHaveCommitted };
}

/** The one place where a reply becomes leave to act, for the request at `index` of those that were asked. */
export function answerTo(ask: Ask, reply: Reply, index = 0): Answer {
  if (reply.kind === "unanswered") return refusal(reply.decision, reply.mayHaveCommitted);
  const decision = reply.decisions[index] ?? undecided("malformed_response");
  if (decision.outcome !== "allow") return refusal(decision, isUndecided(decision, FAILED_MIDWAY));
  if (!canHonour(decision, ask, index)) return refusal(undecided("obligation_unsupported"), true);
  if (ask.kind !== "result" && requestAt(ask, index)?.audience !== undefined && !decision.permit)
    return refusal(undecided("malformed_response"), true);
  const staleAt = Math.min(ask.deadline, reply.sentAt + decision.validForMs);
  // After a stall of the event loop, a late reply is handled before the timer that should have refused it.
  if (performance.now() >= staleAt) return refusal(undecided("timeout"), true);
  return { decision, staleAt, mayHaveCommitted: true };
}

/** Whether each obligation of an allow is both known here and accepted by the caller. */
function canHonour({ obligations }: Allow, ask: Ask, index: number): boolean {
  if (ask.kind === "result") return obligations.every(({ type }) => RESULT_OBLIGATIONS.includes(type));
  const accepted: Json | undefined = requestAt(ask, index)?.accepts;
  return obligations.every(
    ({ type }) => ACTION_OBLIGATIONS.includes(type) && Array.isArray(accepted) && accepted.includes(type),
  );
}

function requestAt(ask: Ask, index: number): Snapshot | undefined {
  return ask.kind === "batch" ? ask.body.requests[index] : ask.body;
}

function refusal(decision: Exclude<Decision, Allow>, mayHaveCommitted: boolean): Answer {
  return { decision, staleAt: 0, mayHaveCommitted };
}
