import type { Check } from "../policy/index.js";
import type { ApprovalRule } from "../policy/model.js";
import type { Json } from "../protocol/json.js";
import type { Outcome } from "../protocol/reasons.js";

/** What the rules say. Approvals, limits and runs still stand between a pass and an allow. */
export type Verdict = Denial | NoVerdict | Pass;

export interface Denial {
  readonly kind: "deny";
  readonly code: "denied_by_rule" | "no_matching_rule";
  readonly rules: readonly string[];
  readonly message: string | undefined;
}

/** A rule that matters has no value. */
export interface NoVerdict {
  readonly kind: "unknown";
  readonly unknown: readonly UnknownRule[];
}

/** Why one rule has no value. */
export interface UnknownRule {
  readonly rule: string;
  readonly missing: readonly string[];
  /** Set if the rule would have had no value even with the missing facts. Never quotes the request. */
  readonly fault: string | undefined;
  readonly overBudget?: boolean;
}

export interface Pass {
  readonly kind: "pass";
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
  /** The facts for want of which it is unsure. */
  readonly missing: readonly string[];
  /** The values of the rule's `scope`, if it has one. */
  readonly scope: readonly Json[] | undefined;
  readonly excluded: readonly string[];
  /** The only people who are asked, if the rule names them. */
  readonly by: readonly string[] | undefined;
}

/** `amount` and `max` are in millionths. */
export interface Charge {
  readonly limit: string;
  readonly message: string | undefined;
  readonly window: string;
  readonly windowMs: number;
  readonly amount: number;
  readonly max: number;
  /** The amount as the limit gave it, to show to people. */
  readonly written: number;
}

/** What the rules alone say, before grants, limits and runs are looked at. */
export function outcomeOf(verdict: Verdict): Outcome {
  switch (verdict.kind) {
    case "deny":
      return "deny";
    case "unknown":
      return "indeterminate";
    case "pass":
      return verdict.approvals.length > 0 ? "pending_approval" : "allow";
  }
}

/** The facts for want of which there is no verdict, or a person is asked. */
export function missingIn(verdict: Verdict): string[] {
  if (verdict.kind === "deny") return [];
  return (verdict.kind === "unknown" ? verdict.unknown : verdict.approvals).flatMap(({ missing }) => missing);
}
