import type { Action, CheckedArguments, Phase } from "../policy/model.js";
import type { Json } from "../protocol/json.js";
import type { DecisionRequest } from "../protocol/request.js";

/** A request for a declared action, with arguments that have passed its schema. */
export interface Question {
  readonly caller: { readonly id: string; readonly roles: readonly string[] };
  readonly request: DecisionRequest;
  readonly action: Action;
  readonly args: CheckedArguments;
  /** Present when the action has run, and the question is whether this may be released. */
  readonly result: Json | undefined;
}

/** What is known besides the question. Facts inform the rules; none of them can allow anything. */
export interface Facts {
  readonly now: number;
  /** By check id. */
  readonly checks: ReadonlyMap<string, CheckFact>;
  readonly session: SessionFacts | "absent" | "failed_over" | "unread";
  /** Those in force, of the ones that cover the action. */
  readonly emergencies: readonly string[] | "unread";
}

export type CheckFact =
  | {
      readonly status: "done";
      readonly found: boolean;
      readonly score: number;
      readonly kinds: readonly string[];
    }
  | { readonly status: "unavailable"; readonly cause: string };

export interface SessionFacts {
  readonly labels: readonly string[];
  readonly counts: ReadonlyMap<string, number>;
  /** By check id. Null once a turn has gone unscored. */
  readonly scores: ReadonlyMap<string, number | null>;
}

const NO_RULES: Phase = { layers: [], session: undefined, emergencies: [] };

export function phaseOf({ action, result }: Question): Phase {
  if (result === undefined) return action.request;
  return action.result ?? NO_RULES;
}
