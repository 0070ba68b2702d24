import type { Builtin } from "../budget.js";
import { AmbiguousInput, FUNCTIONS, type PolicyFunction } from "../functions/index.js";
import { Unknown, WRONG_TYPES } from "../unknown.js";
import { COLLECTIONS } from "./collections.js";
import { CONVERSIONS, OPERATORS } from "./operators.js";
import { PATTERNS } from "./patterns.js";
import { STRINGS } from "./strings.js";
import { CALENDAR, TIME } from "./time.js";

const STEPS_PER_CALL = 50;
const STEPS_PER_THROW = 500;

function adapt(policyFunction: PolicyFunction): Builtin {
  return (budget, ...given) => {
    const args = given.filter((arg) => arg !== undefined);
    if (!args.every((arg) => typeof arg === "string")) return WRONG_TYPES;
    const length = args.reduce((sum, arg) => sum + arg.length, 0);
    budget.spend(STEPS_PER_CALL + Math.ceil(length * policyFunction.stepsPerCharacter));
    try {
      return policyFunction.call(...args);
    } catch (error) {
      if (!(error instanceof AmbiguousInput)) throw error;
      budget.spend(STEPS_PER_THROW);
      return Unknown.failed(error.message);
    }
  };
}

/** What runs before the library is asked, or in its place. */
export const BUILTINS: ReadonlyMap<string, Builtin> = new Map([
  ...Object.entries({
    ...OPERATORS,
    ...COLLECTIONS,
    ...STRINGS,
    ...PATTERNS,
    ...CONVERSIONS,
    ...TIME,
    ...CALENDAR,
  }),
  ...Array.from(FUNCTIONS, ([name, policyFunction]) => [name, adapt(policyFunction)] as const),
]);
