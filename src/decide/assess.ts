import { isRemote, type Redaction } from "../checks/index.js";
import { evaluate, type Form, phaseOf, type Question, type Verdict } from "../rules/index.js";
import { isJsonObject, type Json } from "../protocol/json.js";
import type { Outcome } from "../protocol/reasons.js";
import type { Case } from "./case.js";
import { contentOf, type Gathered, redactWith, type Sources } from "./inquiry.js";
import { failed, type Ruling } from "./ruling.js";
import { rulingAgainst } from "./blame.js";

/** The rules permit the request, both as it was sent and in the form that would run. */
export interface Permitted {
  readonly sent: Form;
  readonly final: Form;
  readonly redactions: readonly Redaction[] | undefined;
}

export function outcomeOf(verdict: Verdict): Outcome {
  switch (verdict.kind) {
    case "deny":
      return "deny";
    case "undecided":
      return "indeterminate";
    case "permit":
      return verdict.approvals.length > 0 ? "pending_approval" : "allow";
  }
}

/** Puts the question to the rules and, if they call for redaction, puts the redacted one as well. */
export function assess(
  sources: Sources,
  current: Case,
  question: Question,
  gathered: Gathered,
): Permitted | Ruling | Promise<Permitted | Ruling> {
  const { facts } = gathered;
  current.layer = "rules";
  const verdict = evaluate(question, facts);
  current.facts = facts;
  current.ruled = outcomeOf(verdict);
  if (verdict.kind !== "permit") return rulingAgainst(verdict, gathered);
  const sent = { question, facts, permit: verdict };
  if (verdict.redact.length === 0) return { sent, final: sent, redactions: undefined };
  return assessRedacted(sources, current, sent, gathered);
}

async function assessRedacted(
  sources: Sources,
  current: Case,
  sent: Form,
  gathered: Gathered,
): Promise<Permitted | Ruling> {
  current.layer = "redaction";
  const { rules } = sent.permit;
  const { value, redactions } = redactWith(
    sent.permit.redact,
    contentOf(sent.question),
    gathered.facts.checks,
  );
  const question = withContent(sent.question, value);
  if (question === undefined)
    return failed("redaction", "malformed", { rules, cause: "it breaks the schema" });

  // Remote checks are not asked twice: their first answer stands.
  const local = phaseOf(question).layers.flatMap(({ checks }) => checks.filter((check) => !isRemote(check)));
  const again = await sources.checker.run(local, value, current.cutoff);
  for (const { id } of sent.permit.redact) {
    const result = again.get(id);
    if (result?.status === "done" && !result.found) continue;
    if (result?.status === "done")
      return failed("redaction", "malformed", { rules, cause: `check ${id} still finds something` });
    return failed("redaction", result?.cause === "deadline" ? "late" : "unavailable", {
      rules,
      cause: `check ${id}`,
    });
  }

  current.layer = "rules";
  const facts = { ...gathered.facts, checks: new Map([...gathered.facts.checks, ...again]) };
  current.redacted = { question, facts };
  const verdict = evaluate(question, facts);
  if (verdict.kind !== "permit") return rulingAgainst(verdict, { ...gathered, facts });
  if (verdict.redact.length > 0)
    return failed("redaction", "malformed", { rules, cause: "it calls for more redaction" });
  return { sent, final: { question, facts, permit: verdict }, redactions };
}

function withContent(question: Question, content: Json): Question | undefined {
  if (question.result !== undefined) return { ...question, result: content };
  const args = isJsonObject(content) ? question.action.args.check(content) : undefined;
  return args?.valid ? { ...question, args } : undefined;
}
