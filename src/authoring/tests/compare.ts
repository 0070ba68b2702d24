import type { DecisionDetail } from "../../audit/events.js";
import { series } from "../../policy/wording.js";
import type { Decision } from "../../protocol/decision.js";
import { canonicalJson } from "../../protocol/digest.js";
import type { Explanation } from "../../protocol/explanation.js";
import type { Json } from "../../protocol/json.js";
import type { Expectation } from "./format.js";
import type { Ask } from "./model.js";

export interface Answer {
  readonly decision: Decision;
  readonly detail: DecisionDetail;
  readonly explanation: Explanation;
}

/** Denials that a slip in a test brings about before any rule is reached. */
const SLIPS: readonly string[] = ["unknown_action", "invalid_arguments"];

/** A sentence for each way in which an answer is not the expected one. */
export function compare({ expected, body }: Ask, answer: Answer): string[] {
  const { decision, explanation } = answer;
  const wrongOutcome = compareOutcome(expected, decision);
  if (wrongOutcome) return [wrongOutcome];

  const involved = involvedIn(answer);
  const absent = expected.rules?.filter((id) => !involved.includes(id)) ?? [];
  const degraded = "degraded" in decision ? decision.degraded : undefined;
  // A pending decision carries no obligations yet, so the explanation says what its allow would.
  const mayRun = decision.outcome === "allow" || decision.outcome === "pending_approval";
  const obligations = decision.outcome === "allow" ? decision.obligations : explanation.obligations;
  const args = obligations.find((each) => each.type === "replace_args") ?? { args: body.args ?? {} };
  const result = obligations.find((each) => each.type === "replace_result") ?? body;
  return [
    ...absent.map((id) => `expected ${id} to have a part, but ${series(involved, "and") || "no rule"} had`),
    ...differ("message", expected.message, decision.reason.message),
    ...differ("args", expected.args, mayRun ? args.args : undefined),
    ...differ("result", expected.result, mayRun ? result.result : undefined),
    ...differ("runFields", expected.runFields, mayRun ? explanation.runFields : undefined),
    ...differ("degraded", expected.degraded?.toSorted(), degraded?.toSorted() ?? []),
    ...differ("noted", expected.noted?.toSorted(), explanation.noted?.map(({ rule }) => rule).sort() ?? []),
  ];
}

function compareOutcome({ outcome, code }: Expectation, decision: Decision): string | undefined {
  const wanted = outcome && code ? `${outcome} (${code})` : (outcome ?? code);
  const mismatch = `expected ${wanted}, got ${decision.outcome} (${decision.reason.code})`;
  if (outcome !== undefined && outcome !== decision.outcome) return mismatch;
  if (code !== undefined) return code === decision.reason.code ? undefined : mismatch;
  if (!SLIPS.includes(decision.reason.code)) return undefined;
  return `${mismatch}, which reaches no rule; if that is meant, write \`expect: ${decision.reason.code}\``;
}

/** The evaluator stops at the first grant, but the order of rules must not matter to a test either. */
function involvedIn({ detail: { rules = [], charged = [] }, explanation }: Answer): string[] {
  const grants = explanation.rules
    .filter(({ effect, value }) => effect === "allow" && value === "true")
    .map(({ id }) => id);
  return [...new Set([...rules, ...(grants.some((id) => rules.includes(id)) ? grants : []), ...charged])];
}

function differ(label: string, expected: Json | undefined, actual: Json | undefined): string[] {
  if (expected === undefined) return [];
  const [wanted, got] = [canonicalJson(expected), actual === undefined ? "none" : canonicalJson(actual)];
  return wanted === got ? [] : [`expected ${label} ${wanted}`, `     got ${label} ${got}`];
}
