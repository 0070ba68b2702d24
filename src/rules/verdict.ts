import type { Check } from "../policy/check-model.js";
import type { ApprovalRule } from "../policy/model.js";
import type { Json } from "../protocol/json.js";

/** What the rules say. Approvals, limits and runs still stand between a permit and an allow. */
export type Verdict = Denial | Undecided | Permit;

export interface Denial {
  readonly kind: "deny";
  readonly code: "denied_by_rule" | "no_matching_rule";
  readonly rules: readonly string[];
  readonly message: string | undefined;
}

export interface Undecided {
  readonly kind: "undecided";
  readonly doubts: readonly Doubt[];
}

/** Why one rule has no value. */
export interface Doubt {
  readonly rule: string;
  readonly missing: readonly string[];
  /** Set if the rule would have had no value even with the missing facts. Never quotes the request. */
  readonly fault: string | undefined;
  readonly overBudget?: boolean;
}

export interface Permit {
  readonly kind: "permit";
  readonly rules: readonly string[];
  readonly approvals: readonly ApprovalNeed[];
  readonly charges: readonly Charge[];
  /** The checks that found something that must be removed. */
  readonly redact: readonly Check[];
  /** The checks that were unavailable and skipped. */
  readonly degraded: readonly string[];
}

export interface ApprovalNeed {
  readonly rule: ApprovalRule;
  readonly unsure: boolean;
  /** The values of the rule's `scope`, if it has one. */
  readonly scope: readonly Json[] | undefined;
  readonly excluded: readonly string[];
}

/** `amount` and `max` are in millionths. */
export interface Charge {
  readonly limit: string;
  readonly message: string | undefined;
  readonly window: string;
  readonly windowMs: number;
  readonly amount: number;
  readonly max: number;
}
