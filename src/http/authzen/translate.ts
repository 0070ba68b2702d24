import { type AuthzenDecision, AuthzenEvaluation } from "../../protocol/authzen.js";
import { conformTo } from "../../protocol/conform.js";
import type { Decision } from "../../protocol/decision.js";
import type { Json } from "../../protocol/json.js";
import type { DecisionRequest, Subject } from "../../protocol/request.js";

const asEvaluation = conformTo(AuthzenEvaluation);

/**
 * The request that an evaluation stands for. Only `userToken` and the standard's fields are carried over, so it never has
 * `accepts`, and an action with an obligation is never allowed to a caller that could not know of it.
 * @throws {Refusal}
 */
export function requestOf(evaluation: Json): DecisionRequest {
  const { subject, action, resource, context, userToken } = asEvaluation(evaluation);
  return {
    subject: entityOf(subject),
    action: action.name,
    resource: entityOf(resource),
    ...(action.properties && { args: action.properties }),
    ...(context && { context }),
    ...(userToken !== undefined && { userToken }),
  };
}

function entityOf({ type, id, properties }: AuthzenEvaluation["subject" | "resource"]): Subject {
  return { type, id, ...(properties && { properties }) };
}

export function answerOf(decision: Decision): AuthzenDecision {
  switch (decision.outcome) {
    case "allow":
      return { decision: true };
    case "deny":
      return { decision: false };
    case "pending_approval":
    case "indeterminate":
      return { decision: false, context: decision };
  }
}
