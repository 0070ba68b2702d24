import { distance } from "fastest-levenshtein";
import { quoted } from "../protocol/printable.js";

/** The candidate that `word` is most likely a slip for, if any is near enough. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  const plain = simplify(word);
  let best: string | undefined;
  let bestDistance = Math.min(3, Math.ceil(plain.length / 3)) + 1;
  for (const candidate of candidates) {
    const other = simplify(candidate);
    if (Math.abs(other.length - plain.length) >= bestDistance) continue;
    const apart = distance(plain, other);
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best;
}

/** As `nearest`, but only for a slip of one letter, two swapped ones, or case and punctuation. */
export function slipFor(word: string, candidates: Iterable<string>): string | undefined {
  const match = nearest(word, candidates);
  if (match === undefined) return undefined;
  const [typed, meant] = [simplify(word), simplify(match)];
  const letters = (text: string): string => text.split("").sort().join("");
  const allowed = typed.length < 4 ? 0 : letters(typed) === letters(meant) ? 2 : 1;
  // `tier1` is no slip for `tier2`.
  const isSibling = typed !== meant && typed.replace(/\d/g, "") === meant.replace(/\d/g, "");
  return !isSibling && distance(typed, meant) <= allowed ? match : undefined;
}

function simplify(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, "");
}

/** Help that names the nearest candidate, if there is one. */
export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const match = nearest(word, candidates);
  return match === undefined ? undefined : `did you mean ${quoted(match)}?`;
}

/** Words such as "a, b or c". */
export function series(words: readonly string[], conjunction: "and" | "or"): string {
  return words.length < 2
    ? words.join("")
    : `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}

/** The first few names in backticks, and how many more there are. */
export function someOf(names: readonly string[], total = names.length): string {
  const shown = names.slice(0, 3).map(quoted);
  return series(total > shown.length ? [...shown, `${total - shown.length} more`] : shown, "and");
}

/** Words such as "1 rule" and "2 rules". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
