import type { Meter } from "./regex.js";
import type { Outcome, Value } from "./value.js";

// A step is about 20 ns of work.
export const EXPRESSION_STEPS = 5_000_000;
const REQUEST_STEPS = 12_000_000;
// Once the pool is spent, each expression still gets a little, so that a cheap deny rule stays a deny.
const RESERVE_STEPS = 3_000_000;
const STEPS_FROM_RESERVE = 20_000;
const STEPS_AT_LAST = 500;

/** Thrown by `spend`. There is only one, because capturing a stack is work too. */
export const EXHAUSTED = new Error("the step budget is used up");

/**
 * The work that one request's expressions may do. Only work that grows with the data is counted,
 * and it is counted before it is done: the rest is bounded by the size of the policy.
 * No price depends on what a cache holds, so the same request always gets the same outcome.
 */
export class Budget implements Meter {
  #spent = 0;
  #limit = EXPRESSION_STEPS;
  #made: Map<unknown, unknown> | undefined;

  /** The steps used so far. */
  get spent(): number {
    return this.#spent;
  }

  /** For work that a request pays for only the first time. */
  once<T>(key: unknown, make: () => T): T {
    this.#made ??= new Map();
    let made = this.#made.get(key) as T | undefined;
    if (made === undefined) this.#made.set(key, (made = make()));
    return made;
  }

  /** Pays for work about to be done, or throws `EXHAUSTED`. */
  spend(steps: number): void {
    const spent = this.#spent + steps;
    if (spent > this.#limit) throw EXHAUSTED;
    this.#spent = spent;
  }

  /** Gives an expression its own allowance. Returns what the interrupted one had left, for `limitTo`. */
  open(): number {
    const left = this.#limit - this.#spent;
    this.#limit = this.#spent + this.#allowance();
    return left;
  }

  /** Lets the work at hand go on for at most `steps` more. */
  limitTo(steps: number): void {
    this.#limit = this.#spent + Math.min(steps, this.#allowance());
  }

  #allowance(): number {
    const pool = REQUEST_STEPS - this.#spent;
    if (pool > STEPS_FROM_RESERVE) return Math.min(pool, EXPRESSION_STEPS);
    return pool > -RESERVE_STEPS ? STEPS_FROM_RESERVE : STEPS_AT_LAST;
  }
}

/**
 * A function or operator over known values; a method's receiver comes first. It pays for its own work,
 * and gives undefined for operands that it leaves to the library.
 */
export type Builtin = (budget: Budget, a: Value, b?: Value, c?: Value, d?: Value) => Outcome | undefined;

/** Builtins by the name that CEL gives them. */
export type Builtins = Readonly<Record<string, Builtin>>;
