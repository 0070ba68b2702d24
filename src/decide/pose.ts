import type { Question } from "../rules/index.js";
import type { Policy } from "../policy/index.js";
import { conformTo } from "../protocol/conform.js";
import type { Json, JsonObject } from "../protocol/json.js";
import { quoted } from "../protocol/printable.js";
import { Refusal } from "../protocol/refusal.js";
import { DecisionRequest, ResultRequest } from "../protocol/request.js";
import type { Case } from "./case.js";
import { denied, failed, type Ruling } from "./ruling.js";

export type PhaseName = "request" | "result";

const NO_ARGS: JsonObject = Object.freeze({});
const asDecisionRequest = conformTo(DecisionRequest);
const asResultRequest = conformTo(ResultRequest);

/** Turns a body into a question for the rules, or rules on it at once if it cannot be one. */
export function pose(current: Case, body: Json, phase: PhaseName): Question | Ruling {
  const { caller } = current.call;
  try {
    if (phase === "result") current.result = asResultRequest(body).result;
    current.request = phase === "result" ? (body as ResultRequest) : asDecisionRequest(body);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // The message can hold the name of a field that the caller made up, so the trail does not get it.
    return failed("request", "malformed", { cause: "a field is missing, unknown or wrong" }, error.message);
  }
  if (current.overdue) return failed("request", "late");

  current.layer = "credentials";
  if (!caller.maySpeakFor(current.request.subject.id)) {
    return failed("credentials", "unavailable", { cause: "the credential may not speak for this subject" });
  }

  current.layer = "policy";
  if (current.policy === undefined) return failed("policy", "unavailable");
  const question = ask(current.policy, current, current.request);
  if ("answer" in question) current.ruled = "deny";
  else if (current.overdue) return failed("arguments", "late");
  return question;
}

/** The question that a request puts to one policy, or the denial of an unknown action or bad arguments. */
export function ask(policy: Policy, current: Case, request: DecisionRequest): Question | Ruling {
  const action = policy.actions.get(request.action);
  if (action === undefined) return denied("unknown_action", {});

  current.layer = "arguments";
  const args = action.args.check(request.args ?? NO_ARGS);
  if (args.valid) return { caller: current.call.caller, request, action, args, result: current.result };
  const { argument, cause } = args;
  const message =
    argument === undefined ? undefined : `The argument ${quoted(argument)} is missing or not valid.`;
  return denied("invalid_arguments", { cause }, { message });
}
