import { formatDuration } from "../protocol/duration.js";
import type { CheckValue, Explanation, LookupValue, RuleValue } from "../protocol/explanation.js";
import { describeNoted, UNDECLARED_NOTE } from "../protocol/noted.js";
import { printable } from "../protocol/printable.js";
import { whoIsAsked } from "../protocol/voter.js";

const LABEL_WIDTH = 13;

/** An explanation for a terminal. Every line is printable. */
export function explanationLines(explanation: Explanation): string[] {
  const { outcome, reason } = explanation;
  const reasoning = reasoningLines(explanation);
  const headline = printable(`${outcome} (${reason.code}): ${reason.message}`);
  return reasoning.length > 0 ? [headline, "", ...reasoning] : [headline];
}

/** Every rule's value, and then the facts and terms behind the outcome. */
export function reasoningLines(explanation: Explanation): string[] {
  const { rules, rulesAfterRedaction } = explanation;
  const sections = [
    ruleLines(rules),
    rulesAfterRedaction ? ["After redaction:", ...ruleLines(rulesAfterRedaction)] : [],
    notesOn(explanation).map(([label, text]) => label.padEnd(LABEL_WIDTH) + text),
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? ["", ...lines.map(printable)] : [])).slice(1);
}

function ruleLines(rules: readonly RuleValue[]): string[] {
  const widest = (key: "value" | "effect" | "id"): number =>
    rules.reduce((most, rule) => Math.max(most, rule[key].length), 0);
  const [valueWidth, effectWidth, idWidth] = [widest("value"), widest("effect"), widest("id")];
  return rules.flatMap(({ value, effect, id, when = "always", enforceFrom, unknown }) => {
    const row = [
      value.padEnd(valueWidth),
      effect.padEnd(effectWidth),
      id.padEnd(idWidth),
      oneLine(when, 100) + (enforceFrom ? `  (enforced from ${enforceFrom})` : ""),
    ];
    const why =
      unknown && `${" ".repeat(valueWidth)}  \`${oneLine(unknown.expression, 200)}\`: ${unknown.cause}`;
    return why ? [row.join("  "), why] : [row.join("  ")];
  });
}

function oneLine(source: string, max: number): string {
  const line = source.trim().replace(/\s+/g, " ");
  return line.length > max ? `${line.slice(0, max)}…` : line;
}

function notesOn(explanation: Explanation): [label: string, text: string][] {
  const { decidedBy, cause, checks, facts = [], user, degraded, session, emergencies } = explanation;
  const { approvals, charges, runFields, redactedBy, obligations, permit } = explanation;
  const { undeclared, noted = [] } = explanation;
  const notes = {
    "Decided by": [decidedBy.join(", ")],
    Cause: [cause ?? ""],
    Action: undeclared ? [UNDECLARED_NOTE] : [],
    Noted: noted.map(describeNoted),
    User: [user?.id ?? ""],
    Fact: facts.map(factText),
    Check: checks.map(checkText),
    Skipped: [degraded.join(", ")],
    Session: session ? [sessionText(session)] : [],
    Emergencies: [emergencies.join(", ")],
    Approval: approvals.map(
      ({ rule, roles, by, quorum, unsure }) =>
        `${rule}: ${quorum} of ${whoIsAsked({ roles, by })}${unsure ? ", because it is unsure" : ""}`,
    ),
    Charge: charges.map(
      ({ limit, amount, max, windowMs }) => `${limit}: ${amount} of ${max} in ${formatDuration(windowMs)}`,
    ),
    "Run keeps": runFields ? [JSON.stringify(runFields)] : [],
    "Redacted by": [redactedBy.join(", ")],
    Obligation: obligations.map((obligation) => JSON.stringify(obligation)),
    Permit: permit ? [`for ${permit.audience}, with args digest ${permit.argsDigest}`] : [],
  };
  return Object.entries(notes).flatMap(([label, texts]) =>
    texts.filter(Boolean).map((text): [string, string] => [label, text]),
  );
}

function factText(fact: LookupValue): string {
  if (fact.status === "unavailable") return `${fact.name}: no value (${fact.cause})`;
  return `${fact.name}: ${JSON.stringify(fact.value)}${fact.status === "cached" ? " (cached)" : ""}`;
}

function checkText(check: CheckValue): string {
  if (check.status === "unavailable") return `${check.id}: no value (${check.cause})`;
  const found = check.found ? `found ${check.kinds.join(", ") || "something"}` : "found nothing";
  return `${check.id}: ${found}, score ${check.score}`;
}

function sessionText({ labels, counts, scores }: NonNullable<Explanation["session"]>): string {
  const facts = [
    ...labels.map((label) => `label ${label}`),
    ...counts.map(({ action, count }) => `${count} × ${action}`),
    ...scores.map(({ check, score }) => `${check} at ${score ?? "an unknown score"}`),
  ];
  return facts.join(", ") || "no history";
}
