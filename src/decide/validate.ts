import { actionIn, type Policy } from "../policy/index.js";
import type { Action, CheckedArguments, InvalidArguments } from "../policy/model.js";
import { conformTo } from "../protocol/conform.js";
import { OMIT_UNREAD_DEFAULTS } from "../protocol/constants.js";
import { isJsonObject, type Json, type JsonObject } from "../protocol/json.js";
import { quoted } from "../protocol/printable.js";
import { Refusal } from "../protocol/refusal.js";
import { DecisionRequest, ResultRequest } from "../protocol/request.js";
import type { ValidRequest } from "../rules/index.js";
import { denied, failed, orStop, type Stop, thrown } from "./answer.js";
import { type AcceptedCall, isOverdue } from "./call.js";
import type { Parts } from "./parts.js";
import { audienceOf, NO_KEY } from "./permit.js";

/** Whether a caller asks to act, or to release the result of having acted. */
export type PhaseName = "request" | "result";

/** For an explanation or a policy test, where no route says which is meant. */
export function phaseIn({ result }: { readonly result?: Json }): PhaseName {
  return result === undefined ? "request" : "result";
}

/** A body that has the shape of a request. */
export type SentRequest = ValidRequest["sent"];

/** A request that cannot be put to the rules. */
export interface InvalidRequest {
  readonly kind: "invalid";
  readonly sent: SentRequest | undefined;
  readonly stop: Stop;
}

const NO_ARGS: JsonObject = Object.freeze({});
const SHAPES = { request: conformTo(DecisionRequest), result: conformTo(ResultRequest) };

/** Checks a body's shape, that its caller may speak for its subject, and its action and arguments. */
export function validate(
  { signer, clock }: Pick<Parts, "signer" | "clock">,
  policy: Policy | undefined,
  call: AcceptedCall,
  body: Json,
  phase: PhaseName,
): ValidRequest | InvalidRequest {
  let sent: SentRequest;
  try {
    sent = SHAPES[phase](body);
  } catch (error) {
    return { kind: "invalid", sent: undefined, stop: malformed(error) };
  }
  const checked = orStop("credentials", () => {
    if (isOverdue(call)) return failed("request", "late");
    if (!call.caller.maySpeakFor(sent.subject.id))
      return failed("credentials", "unavailable", { cause: "the credential may not speak for this subject" });
    // Now, so that no reviewer is asked for what could never be allowed.
    if (signer === undefined && audienceOf(sent) !== undefined) return NO_KEY;
    return policy ? checkAction(policy, call.caller, sent, clock) : failed("policy", "unavailable");
  });
  if (checked.kind === "stop") return { kind: "invalid", sent, stop: checked };
  if (isOverdue(call)) return { kind: "invalid", sent, stop: failed("arguments", "late") };
  return call.user ? { ...checked, givenUser: { claims: { sub: call.user.id }, ...call.user } } : checked;
}

/** The request with other arguments or another result, unless those break the schema. */
export function withContent(request: ValidRequest, content: Json): ValidRequest | undefined {
  if (request.result !== undefined) return { ...request, result: content };
  if (content === request.args.json) return request;
  const args = isJsonObject(content) ? checkArgs(request.action, request.sent, content) : undefined;
  return args?.valid ? { ...request, args } : undefined;
}

/** Denies an action that the policy does not know, and arguments that break its schema. */
export function checkAction(
  policy: Policy,
  caller: ValidRequest["caller"],
  sent: SentRequest,
  clock: () => number,
): ValidRequest | Stop {
  return orStop("policy", () => {
    const action = actionIn(policy, sent.action, clock);
    if (action === undefined) return denied("unknown_action", {});
    return orStop("arguments", (): ValidRequest | Stop => {
      const args = checkArgs(action, sent, sent.args ?? NO_ARGS);
      if (args.valid) return { kind: "valid", caller, sent, action, args, result: sent.result };
      const { argument, cause } = args;
      const message =
        argument === undefined ? undefined : `The argument ${quoted(argument)} is missing or not valid.`;
      return denied("invalid_arguments", { cause }, { message });
    });
  });
}

function checkArgs(
  action: Action,
  { accepts }: SentRequest,
  args: JsonObject,
): CheckedArguments | InvalidArguments {
  return action.args.check(args, accepts?.includes(OMIT_UNREAD_DEFAULTS) ? action.argsRead : undefined);
}

function malformed(error: unknown): Stop {
  if (!(error instanceof Refusal)) return thrown("request", error);
  // The message can hold the name of a field that the caller made up, so the trail does not get it.
  return failed("request", "malformed", { cause: "a field is missing, unknown or wrong" }, error.message);
}
