import type { CheckFact, Facts, SessionFacts } from "../../rules/index.js";
import type { Phase } from "../../policy/model.js";
import type { CheckValue, Explanation } from "../../protocol/explanation.js";

/** Only a bundle's remote check can go unasked, and only when the floor stops the request. */
const NOT_ASKED: CheckFact = {
  status: "unavailable",
  cause: "not asked, as the floor did not pass the request",
};

/** The facts that the rules were given. */
export function describeFacts(
  { layers }: Phase,
  { checks, session, emergencies }: Facts,
): Pick<Explanation, "checks" | "session" | "emergencies"> {
  return {
    checks: layers.flatMap((layer) =>
      layer.checks.map(({ id }) => describeCheck(id, checks.get(id) ?? NOT_ASKED)),
    ),
    session: typeof session === "string" ? undefined : describeSession(session),
    emergencies: emergencies === "unread" ? [] : [...emergencies],
  };
}

/** Field by field, because a finding also holds the text in which it was made. */
function describeCheck(id: string, fact: CheckFact): CheckValue {
  if (fact.status === "unavailable") return { id, status: fact.status, cause: fact.cause };
  return { id, status: fact.status, found: fact.found, score: fact.score, kinds: [...fact.kinds] };
}

function describeSession({ labels, counts, scores }: SessionFacts): Explanation["session"] {
  return {
    labels: [...labels],
    counts: [...counts].map(([action, count]) => ({ action, count })),
    scores: [...scores].map(([check, score]) => ({ check, score })),
  };
}
