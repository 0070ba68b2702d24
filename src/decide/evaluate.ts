import { isRemote, type Redaction } from "../checks/index.js";
import {
  evaluate,
  type Evaluation,
  type Facts,
  factsFor,
  MISSING,
  missingIn,
  type NoVerdict,
  phaseOf,
  type ValidRequest,
} from "../rules/index.js";
import { denied, failed, orStop, type Stop, thrown } from "./answer.js";
import { contentOf, failureBehind, type Gathered, withoutFindings } from "./facts/gather.js";
import type { Parts } from "./parts.js";
import { withContent } from "./validate.js";

/** The rules pass the request, both as it was sent and in the form that would run. It is not yet an allow. */
export interface Passed {
  readonly kind: "passed";
  readonly original: Evaluation;
  readonly final: Evaluation;
  readonly redactions: readonly Redaction[] | undefined;
}

/** Facts that waiting will not bring. */
const LASTING: readonly string[] = [
  MISSING.absent,
  MISSING.failed_over,
  MISSING.unscored,
  MISSING.result,
  MISSING.user,
];

/** Puts a request to the rules. It reads nothing and changes nothing. */
export function evaluateRules(request: ValidRequest, gathered: Gathered): Passed | Stop {
  const { facts } = gathered;
  const verdict = orStop("rules", () => evaluate(request, facts));
  switch (verdict.kind) {
    case "pass": {
      const original = { request, facts, verdict };
      return { kind: "passed", original, final: original, redactions: undefined };
    }
    case "deny": {
      const { code, rules, message } = verdict;
      return denied(code, { rules, emergencies: emergenciesIn(facts) }, { message });
    }
    case "unknown":
      return { ...blame(verdict, gathered), missing: missingIn(verdict) };
    case "stop":
      return verdict;
  }
}

/** A broken rule is named before an outage, because callers may fall back on an outage. */
function blame({ unknown }: NoVerdict, gathered: Gathered): Stop {
  const rules = [...new Set(unknown.map(({ rule }) => rule))];
  const broken = unknown.find(({ fault }) => fault !== undefined);
  if (broken)
    return failed("rules", broken.overBudget ? "late" : "malformed", {
      rules,
      cause: `${broken.rule}: ${broken.fault}`,
    });
  const missing = unknown.flatMap((rule) => rule.missing);
  const lasting = missing.find((fact) => LASTING.includes(fact));
  if (lasting) return failed("rules", "unavailable", { rules, cause: `missing ${lasting}` });
  const outage = failureBehind(gathered, missing);
  if (outage) return { ...outage, detail: { ...outage.detail, rules } };
  return failed("rules", "malformed", { rules, cause: `missing ${missing.join(", ")}` });
}

export function emergenciesIn({ emergencies }: Facts): readonly string[] | undefined {
  return emergencies === "unread" || emergencies.length === 0 ? undefined : emergencies;
}

/** Removes what the rules say must go. What is left must fit the schema and pass the rules as well. */
export async function redact(
  parts: Pick<Parts, "checker">,
  passed: Passed,
  gathered: Gathered,
  deadline: number,
): Promise<Passed | Stop> {
  const { original } = passed;
  if (original.verdict.redact.length === 0) return passed;
  const redacted = await redactedForm(parts, original, deadline);
  if (redacted.kind === "stop") return redacted;
  const again = evaluateRules(redacted.request, { ...gathered, facts: redacted.facts });
  if (again.kind === "stop") return again;
  if (again.final.verdict.redact.length > 0)
    return failed("redaction", "malformed", {
      rules: original.verdict.rules,
      cause: "it calls for more redaction",
    });
  return { kind: "passed", original, final: again.final, redactions: redacted.redactions };
}

/** The request without what was found in it, and the facts about that. */
export async function redactedForm(
  { checker }: Pick<Parts, "checker">,
  { request: original, facts, verdict: { rules, redact: checks } }: Evaluation,
  deadline: number,
): Promise<{ kind: "redacted"; request: ValidRequest; facts: Facts; redactions: Redaction[] } | Stop> {
  const removed = withoutFindings(contentOf(original), checks, facts);
  if (removed.kind === "stop") return removed;
  try {
    const request = withContent(original, removed.value);
    if (request === undefined)
      return failed("redaction", "malformed", { rules, cause: "it breaks the schema" });
    const { lookups } = factsFor(request, facts);
    if (lookups.size < facts.lookups.size)
      return failed("redaction", "malformed", { rules, cause: "it changes a lookup's URL" });
    // Remote checks are not asked twice: their first answer stands.
    const local = phaseOf(request).layers.flatMap((layer) =>
      layer.checks.filter((check) => !isRemote(check)),
    );
    const again = await checker.run(local, removed.value, deadline);
    for (const { id } of checks) {
      const result = again.get(id);
      if (result?.status !== "done")
        return failed("redaction", result?.cause === "deadline" ? "late" : "unavailable", {
          rules,
          cause: `check ${id}`,
        });
      if (result.found)
        return failed("redaction", "malformed", { rules, cause: `check ${id} still finds something` });
    }
    const { redactions } = removed;
    return {
      kind: "redacted",
      request,
      facts: { ...facts, lookups, checks: new Map([...facts.checks, ...again]) },
      redactions,
    };
  } catch (error) {
    return thrown("redaction", error);
  }
}

/** One of the lists that the rules gave, for both forms of the request together. */
export function merged({ original, final }: Passed, list: "rules" | "degraded"): string[] | undefined {
  const items =
    original === final
      ? [...original.verdict[list]]
      : [...new Set([...original.verdict[list], ...final.verdict[list]])];
  return items.length > 0 ? items : undefined;
}
