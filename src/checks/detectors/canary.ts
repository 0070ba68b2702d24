import { hash } from "node:crypto";
import type { CanaryCheck } from "../../policy/check-model.js";
import { RunAnchor, type Search, SLICE_LENGTH } from "../search.js";
import { type Environment, readVariable } from "../../remote/variables.js";
import { anyMatchOf, type Detector, type Pattern } from "./detector.js";

const TOKEN_LENGTH = { min: 8, max: 256 };
const REMEMBERED_WORDS = 16_384;
const WORD_CHARACTER = /[^ \t\n\r"'`<>()[\]{},;]/;

/** A digest does not say how long its token is, so the longest run of each of these alphabets is tried. */
const ALPHABETS = [/[A-Za-z\d]/, /[\w-]/, /[\w.@+-]/, WORD_CHARACTER];
/** Each alphabet holds the one before it. This gives the first that has an ASCII character. */
const ASCII_RANKS = Uint8Array.from({ length: 128 }, (_, code) => rankOf(String.fromCharCode(code)));

function rankOf(character: string): number {
  const rank = ALPHABETS.findIndex((alphabet) => alphabet.test(character));
  return rank < 0 ? ALPHABETS.length : rank;
}

function rankAt(text: string, index: number): number {
  if (index < 0 || index >= text.length) return ALPHABETS.length;
  const code = text.charCodeAt(index);
  return code < ASCII_RANKS.length ? (ASCII_RANKS[code] as number) : ALPHABETS.length - 1;
}

/** The end of a run that starts at `start` and has one of the digests, if there is one. */
function endOfToken(text: string, start: number, digests: ReadonlySet<string>): number | undefined {
  const before = rankAt(text, start - 1);
  let tried = start + TOKEN_LENGTH.min - 1;
  for (let rank = rankAt(text, start), runEnd = start; rank < before; rank++) {
    while (runEnd - start <= TOKEN_LENGTH.max && rankAt(text, runEnd) <= rank) runEnd++;
    if (runEnd <= tried) continue;
    // Punctuation at the end is the sentence's or the token's own.
    let trimmed = runEnd;
    while (trimmed > tried && ".:!?".includes(text.charAt(trimmed - 1))) trimmed--;
    for (let end = Math.max(trimmed, tried + 1); end <= Math.min(runEnd, trimmed + 2); end++) {
      if (digests.has(hash("sha256", text.slice(start, end), "binary"))) return end;
      tried = end;
    }
  }
  return undefined;
}

function byDigest(inHex: readonly string[]): Pattern {
  const digests = new Set(inHex.map((digest) => Buffer.from(digest, "hex").toString("binary")));
  // Hashing is most of the cost, and a long text repeats its words.
  const clearedWords = new WeakMap<Search, Set<string>>();
  function clearedIn(search: Search): Set<string> {
    const cleared = clearedWords.get(search) ?? new Set<string>();
    if (cleared.size === 0) clearedWords.set(search, cleared);
    return cleared;
  }

  return {
    anchor: new RunAnchor(
      WORD_CHARACTER,
      TOKEN_LENGTH.min,
      new RegExp(`${WORD_CHARACTER.source}{1,64}`, "y"),
    ),
    read(word, search) {
      const { text } = search;
      const whole =
        rankAt(text, word.start - 1) === ALPHABETS.length && rankAt(text, word.end) === ALPHABETS.length;
      const cleared = whole && text.length > SLICE_LENGTH ? clearedIn(search) : undefined;
      if (cleared?.has(word.groups[0])) {
        search.skipTo(word.end);
        return undefined;
      }
      const lastStart = word.end - TOKEN_LENGTH.min;
      for (let start = word.start; start <= lastStart; start++) {
        // No run starts after a letter or a digit.
        const end = rankAt(text, start - 1) === 0 ? undefined : endOfToken(text, start, digests);
        if (end === undefined) continue;
        search.skipTo(start + 1);
        return { start, end, kind: "canary" };
      }
      search.skipTo(lastStart + 1);
      if (cleared !== undefined && cleared.size < REMEMBERED_WORDS) cleared.add(word.groups[0]);
      return undefined;
    },
  };
}

function byValue(token: string): Pattern {
  const opening = token.slice(0, 256).replace(/[\\^$.*+?()[\]{}|]/g, String.raw`\$&`);
  return {
    farReaching: true,
    anchor: new RegExp(opening, "g"),
    read: ({ start }, { text }) =>
      text.startsWith(token, start) ? { start, end: start + token.length, kind: "canary" } : undefined,
  };
}

/** Finds planted tokens. Undefined if one of the check's variables is unset or blank, or it names no token. */
export function canaryDetector(check: CanaryCheck, environment: Environment): Detector | undefined {
  const patterns = check.sha256.length > 0 ? [byDigest(check.sha256)] : [];
  for (const variable of check.env) {
    const token = readVariable(environment, variable);
    if (token === undefined) return undefined;
    patterns.push(...[...new Set([token, token.normalize("NFKC")])].map(byValue));
  }
  return patterns.length > 0 ? anyMatchOf(patterns) : undefined;
}
