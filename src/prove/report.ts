// Proofs for people and for programs.
import { stringify } from "yaml";
import { series } from "../policy/wording.js";
import type { Decision } from "../protocol/decision.js";
import type { JsonObject } from "../protocol/json.js";
import { escapeHidden, printable, quoted } from "../protocol/printable.js";
import { timestamp } from "../protocol/timestamp.js";
import type { Example } from "./encode/request.js";
import type { Counterexample, Proof } from "./prove.js";

export function proofJson(proof: Proof): object {
  const { id, status } = proof;
  if (proof.status === "undecided") return { id, status, reason: whyUndecided(proof) };
  const [first] = proof.status === "refuted" ? proof.counterexamples : [];
  if (first === undefined) return { id, status };
  const { example, decision, before } = first;
  return {
    id,
    status,
    request: example.body,
    given: givenOf(example),
    outcome: decision.outcome,
    before: before?.outcome,
  };
}

export function proofLines(proof: Proof, never: readonly string[] = []): string[] {
  const heading = printable(`${proof.status.padEnd(9)}  ${proof.id}`);
  if (proof.status === "proved") return [heading];
  if (proof.status === "undecided") return [heading, `  ${printable(whyUndecided(proof))}`, ""];
  const lines = proof.counterexamples.flatMap((counterexample) => [
    ...requestLines(counterexample),
    "As a test, which fails until that is mended:",
    ...testLines(proof.id, counterexample, never).map((line) => `  ${line}`),
    "",
  ]);
  return [heading, ...lines.map((line) => line && `  ${line}`)];
}

/** What happens to the request, and the request itself. */
export function requestLines({ example, decision, before }: Counterexample): string[] {
  const said = ({ outcome, reason }: Decision): string => `${outcome} (${reason.code})`;
  const given = givenOf(example);
  const what = example.body.result === undefined ? "request" : "result";
  return [
    `This ${what} gets ${said(decision)}${before ? `, where it got ${said(before)}` : ""}:`,
    `  ${escapeHidden(JSON.stringify(example.body))}`,
    ...(given ? [`  given ${escapeHidden(JSON.stringify(given))}`] : []),
  ];
}

export function whyUndecided({ cause, action, gaps }: Extract<Proof, { status: "undecided" }>): string {
  const where = action === undefined ? "undeclared actions" : quoted(action);
  if (cause === "late") return `The time was up at ${where}.`;
  const unknown = gaps.length > 0 ? ` The solver cannot see into ${series(gaps, "or")}.` : "";
  return `For ${where} there is no proof, and no request was found that breaks it.${unknown}`;
}

/** As a policy test writes it. Undefined if the request needs nothing around it. */
function givenOf({ given, now, session, emergencies }: Example): JsonObject | undefined {
  const all = {
    ...(now !== undefined && { now: timestamp(now) }),
    ...(session && { session }),
    ...(emergencies && { emergencies }),
    ...given,
  };
  return Object.keys(all).length > 0 ? (all as JsonObject) : undefined;
}

/** What a claim most likely wants in place of what it rules out. */
const STRICTEST_FIRST = ["deny", "pending_approval", "allow", "indeterminate"];
const BEFORE_ANY_RULE = ["unknown_action", "invalid_arguments"];

function testLines(id: string, { example, before }: Counterexample, never: readonly string[]): string[] {
  const { result, ...request } = example.body;
  const earlier =
    before && (BEFORE_ANY_RULE.includes(before.reason.code) ? before.reason.code : before.outcome);
  const wanted = STRICTEST_FIRST.filter((outcome) => !never.includes(outcome));
  const name = before ? `${request.action as string} gets no further than before` : id;
  const fields = Object.entries({ name, given: givenOf(example), request, result }).filter(
    ([, value]) => value !== undefined,
  );
  const flow = (value: unknown): string =>
    escapeHidden(
      stringify(value, {
        collectionStyle: "flow",
        lineWidth: 0,
        defaultStringType: "QUOTE_DOUBLE",
        defaultKeyType: "PLAIN",
        doubleQuotedAsJSON: true,
        aliasDuplicateObjects: false,
      }).trimEnd(),
    );
  const [first = "deny", ...others] = earlier ? [earlier] : wanted;
  return [
    ...fields.map(([key, value], index) => `${index === 0 ? "-" : " "} ${key}: ${flow(value)}`),
    `  expect: ${first}${others.length > 0 ? ` # or ${series(others, "or")}` : ""}`,
  ];
}
