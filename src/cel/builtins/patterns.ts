import type { Builtin, Builtins } from "../budget.js";
import { compileRegex, Regex } from "../regex.js";
import { BAD_PATTERN, WRONG_TYPES } from "../unknown.js";

const MAX_DYNAMIC_LENGTH = 1024;
const MAX_INSTRUCTIONS = 20_000;
const STEPS_PER_PATTERN = 2000;
/** RE2 refuses a larger count, or nested counts with a larger product. */
const MAX_REPEAT = 1000;
/** No later code point has a case. */
const CASED_CODE_POINTS = 0x1e943;

type Compiled = ReturnType<typeof compileRegex>;

/** As `compileRegex`, within the size that expressions may use. */
export function compilePattern(pattern: string): Compiled {
  const compiled = compileRegex(pattern);
  const isTooLarge = compiled instanceof Regex && compiled.instructions > MAX_INSTRUCTIONS;
  return isTooLarge ? { reason: "it repeats too much" } : compiled;
}

/** Compiling cannot be stopped midway, so it is priced first, by the three things that make it slow. */
function stepsToCompile(pattern: string): number {
  const counts = Array.from(pattern.matchAll(/\{(?:\d+,)?(\d+),?\}/g), ([, count]) => Number(count) + 1);
  const copies = Math.min(
    MAX_REPEAT,
    counts.reduce((product, count) => product * count, 1),
  );
  const unicodeClasses = pattern.match(/\\p/gi)?.length ?? 0;
  const folded = /\(\?\w*i/.test(pattern) ? codePointsInRanges(pattern) : 0;
  return (
    STEPS_PER_PATTERN +
    pattern.length * (200 + 20 * copies) +
    (unicodeClasses * CASED_CODE_POINTS + folded) * 12
  );
}

/** An upper bound on the code points whose case is folded one at a time, in ranges such as `[a-é]`. */
function codePointsInRanges(pattern: string): number {
  const ends = Array.from(pattern.matchAll(/-(\\x\{|[^ -~])/gu), ([, end = ""]) =>
    end.length > 1 ? CASED_CODE_POINTS : end.charCodeAt(0),
  );
  return ends.reduce((sum, end) => sum + end, 0);
}

/** `matches` with a pattern that is known at load. */
export function matchesLiteral(pattern: string): Builtin {
  const compiled = compilePattern(pattern);
  if (!(compiled instanceof Regex)) return () => BAD_PATTERN;
  return (budget, text) => (typeof text === "string" ? compiled.test(budget, text) : WRONG_TYPES);
}

/** `matches` with patterns from `data`. They are kept as long as the policy, so a request pays little for them. */
export function matchesData(): Builtin {
  const kept = new Map<string, Compiled>();
  return matchesComputed(
    () => STEPS_PER_PATTERN,
    (pattern) => {
      if (!kept.has(pattern)) kept.set(pattern, compilePattern(pattern));
      return kept.get(pattern) as Compiled;
    },
  );
}

function matchesComputed(price: (pattern: string) => number, compile: typeof compilePattern): Builtin {
  return (budget, text, pattern) => {
    if (typeof text !== "string" || typeof pattern !== "string") return WRONG_TYPES;
    if (pattern.length > MAX_DYNAMIC_LENGTH) return BAD_PATTERN;
    budget.spend(4 + (pattern.length >> 4));
    const compiled = budget.once(`pattern ${pattern}`, () => {
      budget.spend(price(pattern));
      return compile(pattern);
    });
    return compiled instanceof Regex ? compiled.test(budget, text) : BAD_PATTERN;
  };
}

export const PATTERNS: Builtins = { matches: matchesComputed(stepsToCompile, compilePattern) };
