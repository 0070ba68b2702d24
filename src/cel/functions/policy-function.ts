import type { Json } from "../../protocol/json.js";
import type { Shape } from "../shape.js";

/** A helper that policies call with strings. */
export interface PolicyFunction {
  readonly arity: readonly [min: number, max: number];
  readonly returns: Shape;
  /** What the caller charges beforehand, for each character of each argument. A step is about 20 ns. */
  readonly stepsPerCharacter: number;
  /** @throws {AmbiguousInput} */
  call(...args: string[]): Json;
  /** Why a literal argument can never work, for a diagnostic at load time. */
  checkLiteral?(index: number, literal: string): string | undefined;
}

/** Input that two parsers could read differently. The message names the cause and never quotes the input. */
export class AmbiguousInput extends Error {
  override readonly name = "AmbiguousInput";
}

/** A pattern that input must not match, and what the input then has. */
export type Trap = readonly [pattern: RegExp, cause: string];

export const CONTROL_CHARACTER: Trap = [/[\p{Cc}\p{Cs}\u2028\u2029]/u, "a control character"];
export const BACKSLASH: Trap = [/\\/, "a backslash"];
export const OUTER_SPACE: Trap = [/^\s|\s$/, "white space at its start or end"];

export function ambiguous(noun: string, cause: string): AmbiguousInput {
  return new AmbiguousInput(`The ${noun} has ${cause}.`);
}

export function refuseLonger(noun: string, text: string, maxLength: number): void {
  if (text.length > maxLength) throw ambiguous(noun, `more than ${maxLength} characters`);
}

export function refuseTraps(noun: string, text: string, traps: readonly Trap[]): void {
  for (const [pattern, cause] of traps) {
    if (pattern.test(text)) throw ambiguous(noun, cause);
  }
}

/** The message with which `read` refuses its input, if it does. */
export function refusalOf(read: () => unknown): string | undefined {
  try {
    read();
    return undefined;
  } catch (error) {
    if (error instanceof AmbiguousInput) return error.message;
    throw error;
  }
}
