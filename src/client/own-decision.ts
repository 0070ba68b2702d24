import { randomUUID } from "node:crypto";
import { RETRY_AFTER_MS } from "../protocol/constants.js";
import type { Decision, Indeterminate } from "../protocol/decision.js";
import { type ReasonCode, REASONS } from "../protocol/reasons.js";

/** The only decision that the client makes by itself. Its id is in no audit trail. */
export function undecided(
  code: ReasonCode<"indeterminate">,
  message: string = REASONS.indeterminate[code],
): Indeterminate {
  const decision: Indeterminate = { id: randomUUID(), outcome: "indeterminate", reason: { code, message } };
  return code === "overloaded" ? { ...decision, retryAfterMs: RETRY_AFTER_MS } : decision;
}

/** Whether no decision was made, for one of these reasons. */
export function isUndecided(decision: Decision, codes: readonly ReasonCode<"indeterminate">[]): boolean {
  return decision.outcome === "indeterminate" && codes.includes(decision.reason.code);
}
