import type { Budget } from "../budget.js";
import { NO_SUCH_KEY, NO_SUCH_NAME, NOT_A_MAP, type Unknown } from "../unknown.js";
import { isPlainMap, isUnknown, KeyedMap, type Outcome, Timestamp, type Value } from "../value.js";

/** What expressions can read. */
export interface Roots {
  readonly subject: Value | Unknown;
  readonly action: Value | Unknown;
  readonly resource: Value | Unknown;
  readonly args: Value | Unknown;
  readonly context: Value | Unknown;
  readonly caller: Value | Unknown;
  readonly service: Value | Unknown;
  readonly user: Value | Unknown;
  readonly facts: Value | Unknown;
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

const ROOTS = new Map<string, Evaluate>([
  ["subject", (scope) => scope.roots.subject],
  ["action", (scope) => scope.roots.action],
  ["resource", (scope) => scope.roots.resource],
  ["args", (scope) => scope.roots.args],
  ["context", (scope) => scope.roots.context],
  ["caller", (scope) => scope.roots.caller],
  ["service", (scope) => scope.roots.service],
  ["user", (scope) => scope.roots.user],
  ["facts", (scope) => scope.roots.facts],
  ["data", (scope) => scope.roots.data],
  ["session", (scope) => scope.roots.session],
  ["checks", (scope) => scope.roots.checks],
  ["result", (scope) => scope.roots.result],
  ["now", (scope) => scope.now],
]);

/** A root by name. */
export function root(name: string): Evaluate {
  return ROOTS.get(name) ?? constant(NO_SUCH_NAME.at(name));
}

/** A literal, or something worked out at load. */
export function constant(outcome: Outcome): Evaluate {
  return () => outcome;
}

/** `vars.NAME`. */
export function variable(program: Program | undefined, text: string): Evaluate {
  return program ? (scope) => scope.variable(program) : constant(NO_SUCH_NAME.at(text));
}

/** `emergency("name")`. */
export function emergency(name: string, text: string): Evaluate {
  return (scope) => traced(scope.roots.emergency(name), text);
}

/** Notes which sub-expression an unknown came from. */
export function traced(outcome: Outcome, text: string): Outcome {
  return isUnknown(outcome) ? outcome.at(text) : outcome;
}

function member(value: Outcome, field: string): Outcome | undefined {
  if (isPlainMap(value)) return Object.hasOwn(value, field) ? value[field] : undefined;
  if (value instanceof KeyedMap) return value.entries.get(field)?.value;
  return isUnknown(value) ? value : NOT_A_MAP;
}

/** `operand.field`. */
export function select(operand: Evaluate, field: string, text: string): Evaluate {
  return (scope) => {
    const value = member(operand(scope), field);
    return traced(value === undefined ? NO_SUCH_KEY : value, text);
  };
}

/** `has(operand.field)`. Whether an unknown member is there is unknown. */
export function has(operand: Evaluate, field: string, text: string): Evaluate {
  return (scope) => {
    const value = member(operand(scope), field);
    return isUnknown(value) ? value.at(text) : value !== undefined;
  };
}
