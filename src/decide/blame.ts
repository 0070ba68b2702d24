import type { Unavailable } from "../checks/index.js";
import { type Denial, MISSING, type Undecided } from "../rules/index.js";
import type { StoppingMode } from "./failures.js";
import type { Gathered } from "./inquiry.js";
import { denied, failed, type Ruling } from "./ruling.js";

const LASTING: readonly string[] = [MISSING.absent, MISSING.failed_over, MISSING.unscored, MISSING.result];

const CHECK_FAILURES: Record<Unavailable["cause"], StoppingMode<"checks">> = {
  throws: "throws",
  late: "late",
  deadline: "late",
  malformed: "malformed",
  refused: "malformed",
  unavailable: "unavailable",
  misconfigured: "unavailable",
  too_large: "full",
};

/** The ruling for a verdict that is no permit. */
export function rulingAgainst(verdict: Denial | Undecided, gathered: Gathered): Ruling {
  const emergencies = emergenciesIn(gathered);
  if (verdict.kind === "deny")
    return denied(verdict.code, { rules: verdict.rules, emergencies }, { message: verdict.message });

  // A broken rule is named before an outage, because callers may fall back on an outage.
  const { doubts } = verdict;
  const rules = [...new Set(doubts.map(({ rule }) => rule))];
  for (const { rule, fault, overBudget } of doubts) {
    if (fault === undefined) continue;
    return failed("rules", overBudget ? "late" : "malformed", {
      rules,
      cause: `${rule}: ${fault}`,
    });
  }
  const missing = doubts.flatMap((doubt) => doubt.missing);
  const lasting = missing.find((fact) => LASTING.includes(fact));
  if (lasting) return failed("rules", "unavailable", { rules, cause: `missing ${lasting}` });
  if (gathered.unread && missing.includes(MISSING.store)) {
    return failed("facts", gathered.unread.mode, { rules, cause: gathered.unread.cause });
  }
  for (const [id, result] of gathered.facts.checks) {
    if (result.status === "done" || !missing.includes(MISSING.check(id))) continue;
    return failed("checks", CHECK_FAILURES[result.cause], { rules, cause: `check ${id}: ${result.cause}` });
  }
  return failed("rules", "malformed", { rules, cause: `missing ${missing.join(", ")}` });
}

export function emergenciesIn({ reading }: Gathered): readonly string[] | undefined {
  return reading && reading.emergencies.length > 0 ? reading.emergencies : undefined;
}
