import type { Outcome, Value } from "../../cel/value.js";
import { free, type Term, TRUE } from "../terms.js";
import type { Symbolic } from "./symbolic.js";

/** What earlier rounds of one search have found out from the real evaluator. All of it is true. */
export class Knowledge {
  /** By function, and then by operands. */
  readonly results = new Map<string, Map<string, { operands: readonly Value[]; outcome: Outcome }>>();
  /** Doubles around which rounding is spelt out exactly. */
  readonly landmarks = new Set<number>();
  /** Whether the calls have been tried on made-up texts. That is done once, or the texts would breed. */
  hasSamples = false;
}

/** From the wishes that are given up last to those that are given up first. */
export const WISHES = ["buildable", "ordinary", "exact"] as const;

/** A call whose result the encoding cannot work out, though the real evaluator can for given operands. */
export interface OpaqueCall {
  /** Names the function together with its constant operands. */
  readonly key: string;
  /** The other operands. */
  readonly operands: readonly Symbolic[];
  readonly when: Term;
  /** Whether a text can be built to give whichever result the solver chooses. */
  readonly isBuildable: boolean;
  /** Texts that its constant operands suggest. */
  readonly hints: readonly string[];
  readonly result: Symbolic;
  /** Undefined if it takes too long. */
  run(operands: readonly Value[]): Outcome | undefined;
}

export type Affix = "startsWith" | "endsWith" | "contains";

/** What has been asked about one text. */
export interface TextQuestions {
  readonly term: Term;
  size?: Term;
  readonly affixes: Map<string, { readonly name: Affix; readonly part: string; readonly holds: Term }>;
}

/** A member of a list or map of any size. Only as many are spelt out as the questions about it need. */
export interface Slot {
  readonly there: Term;
  readonly value: Symbolic;
  /** Its key or index, unless it stands for some member that is not named. */
  readonly place?: string | number;
}

/** Whether some member passes a test. */
export interface Quantifier {
  readonly holds: Term;
  readonly slots: readonly Slot[];
  /** Stands for a member that passes, if there is one. */
  readonly witness: Slot;
  readonly tested: Map<Slot, Term>;
  readonly test: (slot: Slot) => Term;
}

/**
 * One question for the solver, as it is being put together. Every real request can be made to fit the facts, so
 * what they rule out cannot happen. Wishes only steer the search for an example, and no proof rests on them.
 */
export class Problem {
  readonly facts: Term[] = [];
  readonly wishes: Record<(typeof WISHES)[number], Term[]> = { buildable: [], ordinary: [], exact: [] };
  /** What the encoding does not know, in words for the author. */
  readonly gaps = new Set<string>();

  readonly calls = new Map<string, OpaqueCall>();
  readonly texts = new Map<string, TextQuestions>();
  readonly doubles: Term[] = [];
  /** Those that come from strict JSON. */
  readonly finite = new Set<Term>();
  readonly roundings: { readonly exact: Term; readonly rounded: Term }[] = [];
  readonly quantifiers: Quantifier[] = [];
  /** What is left to say once every slot is known. */
  readonly lastWords: (() => void)[] = [];
  readonly values = new Map<string, Symbolic>();

  constructor(readonly knowledge: Knowledge) {}

  assume(fact: Term): void {
    if (fact !== TRUE) this.facts.push(fact);
  }

  wish(kind: (typeof WISHES)[number], wish: Term): void {
    if (wish !== TRUE) this.wishes[kind].push(wish);
  }

  /** Something that may be so or not, as far as the encoding knows. */
  unknowable(key: string, gap: string): Term {
    this.gaps.add(gap);
    return free(key);
  }
}
