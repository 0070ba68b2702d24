// The most steps that a call can take from the budget, whatever the request. It mirrors the prices in `cel/builtins`.
import { REQUEST_LIMITS } from "../../protocol/strict-json.js";
import type { Symbolic } from "./symbolic.js";

const LONGEST_TEXT = REQUEST_LIMITS.maxBytes;
const LONGEST_LIST = REQUEST_LIMITS.maxBytes / 2;
/** Loading a time zone is the dearest thing that does not grow with the request. */
const DEAREST_TIME_CALL = 11_000;
const LIBRARY_CALL = 1500;

/** Infinity wherever no useful bound is known. */
export function mostSteps(name: string, operands: readonly Symbolic[]): number {
  const mayBe = (index: number, ...kinds: string[]): boolean =>
    operands[index]?.forms.some(({ kind }) => kinds.includes(kind)) ?? false;
  const lengths = operands.map(({ constant }, index) => {
    if (typeof constant === "string") return constant.length;
    return mayBe(index, "string", "other") ? LONGEST_TEXT : 0;
  });
  const [first = 0, second = 0] = lengths;
  const isCollection = (index: number): boolean => mayBe(index, "list", "map", "other");

  if (/^(?:!_|dyn|type)$/.test(name)) return 0;
  if (/^_[=!]=_$/.test(name))
    return isCollection(0) && isCollection(1) ? Infinity : Math.min(first, second) / 32;
  if (/^(?:_[<>]=?_|-_|_[-*/%]_)$/.test(name)) return LIBRARY_CALL + (first + second) / 2;
  if (/^(?:_\[_\]|startsWith|endsWith)$/.test(name)) return second / 4;
  if (name === "contains") return second <= 250 ? first / 6 : Infinity;
  if (name === "size") return mayBe(0, "map", "other") ? Infinity : LIBRARY_CALL + first / 3;
  if (name === "@in") return isCollection(0) ? Infinity : stepsToSearch(first, operands[1]);
  const isSmall = operands.every(
    ({ constant }, index) => !isCollection(index) && (constant !== undefined || !mayBe(index, "string")),
  );
  return isSmall && /^(?:_\+_|int|double|timestamp|get[A-Z]\w+)$/.test(name) ? DEAREST_TIME_CALL : Infinity;
}

/** Only texts of the same length are compared, and those of a request share its size. */
function stepsToSearch(length: number, collection: Symbolic | undefined): number {
  const prices = (collection?.forms ?? []).map((form) => {
    if (form.kind !== "list") return 0;
    if (!form.list.items) return LONGEST_LIST + LONGEST_TEXT / 32;
    return form.list.items.reduce(
      (steps, { constant }) => steps + 1 + (typeof constant === "string" ? constant.length : length) / 32,
      0,
    );
  });
  return 16 + length / 16 + Math.max(0, ...prices);
}
