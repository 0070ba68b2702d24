import type { Budget } from "../budget.js";
import type { Unknown } from "../unknown.js";
import { Timestamp, type Outcome, type Value } from "../value.js";

/** What expressions can read. */
export interface Roots {
  readonly subject: Value | Unknown;
  readonly action: Value | Unknown;
  readonly resource: Value | Unknown;
  readonly args: Value | Unknown;
  readonly context: Value | Unknown;
  readonly caller: Value | Unknown;
  readonly data: Value | Unknown;
  readonly session: Value | Unknown;
  readonly checks: Value | Unknown;
  readonly result: Value | Unknown;
  /** Milliseconds since 1970; expressions see a timestamp. */
  readonly now: number;
  emergency(name: string): boolean | Unknown;
}

/** A compiled expression. Neither method ever throws, and each call has a step budget of its own. */
export interface Program {
  readonly source: string;
  /** Whether all that it can give is made of `data` and literals. */
  readonly isFromData?: boolean;
  run(scope: Scope): Value | Unknown;
  /** As `run`, but anything other than a Boolean is a fault. */
  test(scope: Scope): boolean | Unknown;
}

/** A compiled sub-expression. It throws when the budget is used up. */
export type Evaluate = (scope: Scope) => Outcome;

/** One policy layer's view of one request. */
export class Scope {
  #vars: Map<Program, Outcome> | undefined;
  #now: Timestamp | undefined;

  constructor(
    readonly roots: Roots,
    readonly budget: Budget,
  ) {}

  get now(): Timestamp {
    return (this.#now ??= new Timestamp(BigInt(Math.floor(this.roots.now)) * 1_000_000n));
  }

  /** A var runs at most once, on its own allowance, so what it gives does not depend on who reads it first. */
  variable(program: Program): Outcome {
    this.#vars ??= new Map();
    let outcome = this.#vars.get(program);
    if (outcome === undefined) {
      outcome = program.run(this);
      this.#vars.set(program, outcome);
    }
    return outcome;
  }
}
