// Texts to try on the helpers and patterns that the solver cannot see into. They are only ever put to the rules.

export const USUAL_TEXTS = [
  "",
  "a",
  "A",
  "1",
  "a@other.example",
  "https://other.example/",
  "/other",
  "192.0.2.1",
  "2026-01-05",
  "2026-01-05T12:00:00Z",
  "1h",
  "123e4567-e89b-42d3-a456-426614174000",
];

/** What a policy that names `text` may be about: an address at it, a path in it, a match of it. */
export function textsLike(text: string): string[] {
  const like = [
    ...matchesOf(text),
    text.replaceAll(/\*+/g, "a"),
    text.replace(/\/\d+$/, ""),
    text.toUpperCase(),
  ];
  if (/^[\w-]+(?:\.[\w-]+)+$/.test(text)) like.push(`a@${text}`, `https://${text}/`);
  if (text.startsWith("/")) like.push(`${text.replace(/\/$/, "")}/a`);
  return like;
}

const PIECE = /(\\.|\[(?:\\.|[^\]])+\]|\((?:\?[a-z]*:?)?|[^])(\{(\d+)[,\d]*\}|[*+?])?\??/gu;
const MEMBERS = "a0A -_./@";
const MAX_MATCHES = 30;

/** Guesses at short texts that a regular expression matches, one for each of its alternatives. */
function matchesOf(pattern: string): string[] {
  const pieces = [...pattern.matchAll(PIECE)];
  function alternatives(): string[] {
    const finished: string[] = [];
    let texts = [""];
    for (let piece = pieces.shift(); piece && piece[1] !== ")"; piece = pieces.shift()) {
      const [, atom = "", repeat, least] = piece;
      if (atom === "|") {
        finished.push(...texts);
        texts = [""];
        continue;
      }
      const times = least === undefined ? Number(repeat === undefined || repeat === "+") : Number(least);
      const ends = atom.startsWith("(") ? alternatives() : [memberOf(atom).repeat(Math.min(times, 1000))];
      texts = texts.flatMap((start) => ends.map((end) => start + end)).slice(0, MAX_MATCHES);
    }
    return [...finished, ...texts];
  }
  return alternatives().slice(0, MAX_MATCHES);
}

function memberOf(atom: string): string {
  if (atom === "^" || atom === "$" || /^\\[bAz]$/.test(atom)) return "";
  if (!/^(?:\[.|\\[a-z]|\.$)/i.test(atom)) return atom.replace(/^\\/, "");
  try {
    // One class cannot backtrack.
    const test = new RegExp(atom);
    return Array.from(MEMBERS + atom).find((member) => test.test(member)) ?? "a";
  } catch {
    return "a";
  }
}
