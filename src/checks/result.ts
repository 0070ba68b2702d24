import type { FailureCause } from "../remote/failure.js";

/** A stretch of one string that holds something found, in UTF-16 offsets of the text as it was sent. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly kind: string;
}

/** What a check saw in the text. Any part that it could not read counts as the worst. */
export interface Finding {
  readonly status: "done";
  readonly found: boolean;
  /** From 0 to 1. */
  readonly score: number;
  readonly kinds: readonly string[];
  /** Where it is, keyed by the string that holds it, so never for a log. Remote checks cannot say. */
  readonly spans?: ReadonlyMap<string, readonly Span[]>;
}

/** A check with no answer. It never counts as clean. */
export interface Unavailable {
  readonly status: "unavailable";
  readonly cause: FailureCause;
}

/** The outcome of one check on one value. */
export type CheckResult = Finding | Unavailable;
