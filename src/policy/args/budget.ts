import type { Meter } from "../../cel/regex.js";
import { remember } from "../remember.js";

/** Synchronous work cannot be timed out, so it is counted. A step is roughly ten nanoseconds. */
const STEPS_PER_CHECK = 60_000_000;

/** Ends a check at once. It is thrown, not returned, so that `not` and `if` cannot turn it into a pass. */
export class Rejection extends Error {
  override readonly name = "Rejection";

  constructor(cause: string) {
    // An everyday answer, whose stack would cost more than the check did.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(cause);
    Error.stackTraceLimit = stackTraceLimit;
  }
}

// Shared by the module because Ajv gives patterns and formats no context. Checks never overlap.
let spent = 0;
let made: Map<unknown, unknown> | undefined;

/** The budget as patterns see it. Their steps are twice as long. */
export const METER: Meter = {
  spend: (steps) => spend(2 * steps),
  once: <T>(key: unknown, make: () => T) => remember((made ??= new Map()), key, make) as T,
};

export function resetBudget(): void {
  spent = 0;
  made = undefined;
}

export function stepsSpent(): number {
  return spent;
}

export function spend(steps: number): void {
  spent += steps;
  if (spent > STEPS_PER_CHECK) throw new Rejection("the arguments take too many steps to check");
}
