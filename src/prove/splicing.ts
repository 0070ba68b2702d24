// One text often has to suit several calls at once, such as a path within a folder that also ends in `.pem`.
import type { Value } from "../cel/value.js";
import { remember } from "../policy/remember.js";
import type { OpaqueCall, Problem } from "./encode/problem.js";
import type { Reading } from "./reading.js";

/** How often the real evaluator is asked, in one round. */
const MAX_RUNS = 4000;
const PIECES_A_CALL = 3;
const LONGEST_PIECE = 200;
const WORD_EDGE = /\b|$/g;

/** What the solver has chosen as a call's result. */
interface Want {
  readonly call: OpaqueCall;
  readonly result: Value;
}

/** For each text that the solver has chosen, one that comes closer to the results that it has chosen for it. */
export function splicedTexts(problem: Problem, reading: Reading): string[] {
  const wants = wantsByText(problem, reading);
  let runs = 0;

  function fit(text: string, chosen: string, goesOn = true): number {
    const shares = (wants.get(chosen) ?? []).map(({ call, result }) => {
      runs++;
      const outcome = call.run([text]);
      if (outcome === result) return 1;
      // Another text may do as well, if it suits the calls that are made on this result.
      return goesOn && typeof outcome === "string" && typeof result === "string"
        ? fit(outcome, result, false)
        : 0;
    });
    return shares.reduce((sum, share) => sum + share, 0) / Math.max(1, shares.length);
  }

  return [...wants].flatMap(([chosen, wanted]) => {
    if (chosen.length > LONGEST_PIECE || wanted.every(({ call }) => call.isBuildable)) return [];
    const pieces = new Set([chosen, ...wanted.flatMap((want) => piecesFor(problem, want))]);
    let best = { text: chosen, fit: fit(chosen, chosen) };
    for (const piece of pieces) {
      for (const text of splices(best.text, piece)) {
        if (best.fit === 1 || runs > MAX_RUNS) break;
        const tried = { text, fit: fit(text, chosen) };
        if (tried.fit > best.fit) best = tried;
      }
    }
    return best.text === chosen ? [] : [best.text];
  });
}

function wantsByText({ calls }: Problem, reading: Reading): Map<string, Want[]> {
  const wants = new Map<string, Want[]>();
  for (const call of calls.values()) {
    const [text, ...others] = call.operands.map((operand) => reading.scalar(operand));
    if (typeof text !== "string" || others.length > 0 || !reading.holds(call.when)) continue;
    const result = reading.scalar(call.result);
    if (result !== undefined) remember(wants, text, () => []).push({ call, result });
  }
  return wants;
}

/** Texts that are known to give the result, and the result itself. */
function piecesFor({ knowledge }: Problem, { call, result }: Want): string[] {
  const known = [...(knowledge.results.get(call.key)?.values() ?? [])];
  const givers = call.isBuildable ? [] : known.filter(({ outcome }) => outcome === result);
  return [...givers.slice(0, PIECES_A_CALL).map(({ operands }) => operands[0]), result].filter(
    (piece): piece is string => typeof piece === "string" && piece.length <= LONGEST_PIECE,
  );
}

function* splices(a: string, b: string): Iterable<string> {
  const edgesOf = (text: string): number[] => [
    0,
    ...Array.from(text.matchAll(WORD_EDGE), ({ index }) => index),
  ];
  yield* [b, b.toUpperCase()];
  for (const i of edgesOf(a)) {
    for (const j of edgesOf(b)) {
      yield* [b.slice(0, j) + a.slice(i), a.slice(0, i) + b.slice(j)];
      yield b.slice(0, j) + a.slice(i) + b.slice(j);
    }
  }
}
