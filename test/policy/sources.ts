import { expect } from "vitest";
import { formatDiagnostic, loadPolicy } from "../../src/policy/index.js";

export const NOW = Date.parse("2026-06-01T00:00:00Z");

/** One file for a text, or one for each entry of a map from path to text. */
export function files(texts, path = "policy.yaml") {
  const entries = Object.entries<string>(typeof texts === "string" ? { [path]: texts } : texts);
  return entries.map(([path, text]) => ({ path, text }));
}

export function load(bundle, floor?) {
  return loadPolicy({ bundle: files(bundle), floor: floor && files(floor, "floor.yaml") }, { now: NOW });
}

export async function loadSound(bundle, floor?) {
  const { policy, diagnostics } = await load(bundle, floor);
  expect(diagnostics.map(formatDiagnostic)).toEqual([]);
  return policy!;
}

/** Declarations for the cases to use, so that each case holds only its fault. */
const BASE = `failshut: 1
data: {domain: acme.example, ceiling: 100}
actions:
  refund:
    args:
      type: object
      required: [amount, order]
      properties: {amount: {type: number}, order: {type: string}, note: {type: string}}
  ship:
    labels: [shipped]
    args: {type: object, required: [order], properties: {order: {type: integer}}}
  search: {consequence: none}
  orphan: {}
checks:
  keys: {kind: secrets}
  planted: {kind: injection, accumulate: true}
  remote: {kind: http, url: "http://127.0.0.1:9000/score"}
emergencies:
  outage: {roles: [oncall], actions: [refund], maxDuration: 1h}
rules:
  - {id: base, effect: allow, actions: [refund, ship, search]}
`;

/**
 * Loads a text beside the base declarations. «Guillemets» mark each span that must be underlined, and
 * `expected` has a piece of "severity: message | help" for each, in order. Nothing else may be reported.
 */
export async function expectDiagnostics(
  marked: string,
  expected: string[],
  path = "case.yaml",
  loads = expected.every((piece) => piece.startsWith("warning")),
) {
  const spans = [...marked.matchAll(/«([^»]*)»/g)].map(({ 1: span, index }) => {
    const lines = marked.slice(0, index).replace(/[«»]/g, "").split("\n");
    return { file: path, line: lines.length, column: lines.at(-1)!.length + 1, length: span!.length || 1 };
  });
  const own = { [path]: marked.replace(/[«»]/g, "") };
  const base = { "base.yaml": BASE };
  const { policy, diagnostics } = await (path === "floor.yaml" ? load(base, own) : load({ ...base, ...own }));

  const texts = diagnostics.map(({ severity, message, help }) => `${severity}: ${message} | ${help ?? ""}`);
  expect(texts).toEqual(expected.map((piece) => expect.stringContaining(piece)));
  expect(diagnostics.map(({ file, line, column, length }) => ({ file, line, column, length }))).toEqual(
    spans,
  );
  expect(policy !== undefined).toBe(loads);
}

export const expectWarning = (marked: string, piece: string) =>
  expectDiagnostics(marked, [piece], undefined, true);

export const document = (body: string) => `failshut: 1\n${body}\n`;

export const rule = (keys: string, effect = "deny", actions = "refund") =>
  document(`rules:\n  - id: r\n    effect: ${effect}\n    actions: [${actions}]\n    ${keys}`);
