import type { Budget, Builtin, Builtins } from "../budget.js";
import { NO_SUCH_INDEX, WRONG_TYPES } from "../unknown.js";
import { isList, type Outcome, type Value } from "../value.js";

// The library's own versions count UTF-16 units, drop the tail of a limited split, and replace in quadratic time.

/** V8 searches forwards in linear time for needles up to this long. */
const LINEAR_NEEDLE = 250;
const STEPS_PER_PIECE = 4;
const NON_ASCII = /[^\0-\x7f]/; // oxlint-disable-line no-control-regex

function payForSearch(
  budget: Budget,
  text: string,
  needle: string,
  linear = needle.length <= LINEAR_NEEDLE,
): void {
  const positions = Math.max(0, text.length - needle.length + 1);
  budget.spend(Math.floor(text.length / 6) + (linear ? 0 : Math.floor((positions * needle.length) / 16)));
}

/** A method of a string that takes a string, and perhaps an int. */
function onStrings(apply: (budget: Budget, text: string, other: string, count?: bigint) => Outcome): Builtin {
  return (budget, text, other, count) =>
    typeof text === "string" && typeof other === "string" && isOptionalInt(count)
      ? apply(budget, text, other, count)
      : WRONG_TYPES;
}

function isOptionalInt(value: Value | undefined): value is bigint | undefined {
  return value === undefined || typeof value === "bigint";
}

function search(direction: "indexOf" | "lastIndexOf"): Builtin {
  return onStrings((budget, text, needle, from) => {
    const offset = from === undefined ? undefined : offsetOf(budget, text, from);
    if (from !== undefined && offset === undefined) return NO_SUCH_INDEX;
    payForSearch(budget, text, needle, direction === "indexOf" && needle.length <= LINEAR_NEEDLE);
    const found = text[direction](needle, offset);
    return found < 0 ? -1n : BigInt(countCodePoints(budget, text.slice(0, found)));
  });
}

/** Cuts at the first `cuts` separators, or at all of them if that is negative. */
function cut(budget: Budget, text: string, separator: string, cuts: number): string[] {
  payForSearch(budget, text, separator);
  const pieces: string[] = [];
  let start = 0;
  while (pieces.length !== cuts) {
    const end = separator === "" ? start + widthAt(text, start) : text.indexOf(separator, start);
    if (end < 0 || end >= text.length) break;
    budget.spend(STEPS_PER_PIECE);
    pieces.push(text.slice(start, end));
    start = end + separator.length;
  }
  pieces.push(text.slice(start));
  return pieces;
}

function join(budget: Budget, pieces: Value, separator: Value = ""): Outcome {
  if (!isList(pieces) || typeof separator !== "string") return WRONG_TYPES;
  for (const piece of pieces) {
    if (typeof piece !== "string") return WRONG_TYPES;
    budget.spend(2 + ((piece.length + separator.length) >> 2));
  }
  return (pieces as readonly string[]).join(separator);
}

function replace(budget: Budget, text: Value, old?: Value, replacement?: Value, limit: Value = -1n): Outcome {
  if (typeof text !== "string" || typeof old !== "string" || typeof replacement !== "string")
    return WRONG_TYPES;
  if (typeof limit !== "bigint") return WRONG_TYPES;
  if (old !== "" || limit === 0n) return join(budget, cut(budget, text, old, Number(limit)), replacement);
  // The empty string is found before every code point, and at the end.
  const pieces = ["", ...cut(budget, text, "", Number(limit) - 1)];
  if (text !== "" && (limit < 0n || pieces.length <= limit)) pieces.push("");
  return join(budget, pieces, replacement);
}

function substring(budget: Budget, text: Value, from?: Value, to?: Value): Outcome {
  if (typeof text !== "string" || typeof from !== "bigint" || !isOptionalInt(to)) return WRONG_TYPES;
  const start = offsetOf(budget, text, from);
  const end = to === undefined ? text.length : offsetOf(budget, text, to);
  return start === undefined || end === undefined || start > end ? NO_SUCH_INDEX : text.slice(start, end);
}

function charAt(budget: Budget, text: Value, index?: Value): Outcome {
  if (typeof text !== "string" || typeof index !== "bigint") return WRONG_TYPES;
  const start = offsetOf(budget, text, index);
  return start === undefined ? NO_SUCH_INDEX : text.slice(start, start + widthAt(text, start));
}

function changeAsciiCase(method: "toLowerCase" | "toUpperCase", firstLetter: string): Builtin {
  const first = firstLetter.charCodeAt(0);
  return (budget, text) => {
    if (typeof text !== "string") return WRONG_TYPES;
    budget.spend(text.length >> 3);
    if (!NON_ASCII.test(text)) return text[method]();
    budget.spend(20 + (text.length >> 2));
    const units = Buffer.from(text, "utf16le");
    for (let offset = 0; offset < units.length; offset += 2) {
      const low = units[offset] ?? 0;
      if (low >= first && low < first + 26 && units[offset + 1] === 0) units[offset] = low ^ 0x20;
    }
    return units.toString("utf16le");
  };
}

export const STRINGS: Builtins = {
  contains: onStrings((budget, text, needle) => {
    payForSearch(budget, text, needle);
    return text.includes(needle);
  }),
  startsWith: onStrings((budget, text, prefix) => {
    budget.spend(prefix.length >> 2);
    return text.startsWith(prefix);
  }),
  endsWith: onStrings((budget, text, suffix) => {
    budget.spend(suffix.length >> 2);
    return text.endsWith(suffix);
  }),
  split: onStrings((budget, text, separator, limit = -1n) =>
    limit === 0n || (text === "" && separator === "") ? [] : cut(budget, text, separator, Number(limit) - 1),
  ),
  indexOf: search("indexOf"),
  lastIndexOf: search("lastIndexOf"),
  lowerAscii: changeAsciiCase("toLowerCase", "A"),
  upperAscii: changeAsciiCase("toUpperCase", "a"),
  charAt,
  join,
  replace,
  substring,
};

// CEL counts a string's code points, where JavaScript counts UTF-16 units.

const SURROGATE = /[\uD800-\uDFFF]/;

export function countCodePoints(budget: Budget, text: string): number {
  budget.spend(text.length >> 4);
  if (!SURROGATE.test(text)) return text.length;
  budget.spend(text.length >> 2);
  let count = 0;
  for (let offset = 0; offset < text.length; offset += widthAt(text, offset)) count++;
  return count;
}

/** Where code point number `index` starts, or undefined if that is outside the text. Its end counts as inside. */
function offsetOf(budget: Budget, text: string, index: bigint): number | undefined {
  if (index < 0n || index > text.length) return undefined;
  let left = Number(index);
  budget.spend(left >> 2);
  let offset = 0;
  for (; left > 0 && offset < text.length; left--) offset += widthAt(text, offset);
  return left === 0 ? offset : undefined;
}

/** The number of UTF-16 units in the code point at `offset`. */
function widthAt(text: string, offset: number): 1 | 2 {
  return (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
}
