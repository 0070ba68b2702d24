import { DEFAULT_VALID_FOR_MS, RUN_STATUSES } from "../protocol/constants.js";
import type { Decision } from "../protocol/decision.js";
import { isJsonObject, type Json, type JsonObject } from "../protocol/json.js";
import { REASONS } from "../protocol/reasons.js";
import { type JsonLimits, parseStrictJson } from "../protocol/strict-json.js";

/** Roomier than a request's, since a reply may carry the request's args with defaults filled in. */
export const REPLY_LIMITS: JsonLimits = { maxBytes: 16 * 1024 * 1024, maxDepth: 72 };

const NOT_ALLOWING = [REASONS.deny, REASONS.pending_approval, REASONS.indeterminate].flatMap(Object.keys);
const CONSEQUENCES = ["none", "reversible", "irreversible"];

/** The object in a reply's body; undefined for anything else, ambiguous JSON included. */
export function parseReply(body: Uint8Array): JsonObject | undefined {
  try {
    const value = parseStrictJson(body, REPLY_LIMITS);
    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The decision in `value`, if it is well formed and answers the bytes with this digest. */
export function readDecision(value: Json | undefined, digest: string): Decision | undefined {
  if (!isJsonObject(value) || !isDecision(value, digest)) return undefined;
  if (value.outcome === "allow") {
    value.validForMs ??= DEFAULT_VALID_FOR_MS;
    value.obligations ??= [];
  }
  return value as Decision;
}

// Checked by hand because loading the schemas would double the client's start-up time.
function isDecision(value: JsonObject, digest: string): boolean {
  const { reason, requestDigest } = value;
  const wellFormed =
    isText(value.id) &&
    isJsonObject(reason) &&
    isText(reason.code) &&
    isText(reason.message) &&
    optional(value.retryAfterMs, isDuration) &&
    optional(value.approval, isApproval) &&
    optional(value.run, isRun) &&
    optional(value.degraded, (checks) => Array.isArray(checks) && checks.every(isText));
  if (!wellFormed) return false;
  if (value.permit !== undefined && value.outcome !== "allow") return false;
  const answers = requestDigest === digest && isText(value.policyVersion);
  switch (value.outcome) {
    case "allow":
      return (
        answers &&
        !isOneOf(reason.code, NOT_ALLOWING) &&
        optional(value.validForMs, isDuration) &&
        optional(value.obligations, areObligations) &&
        optional(value.permit, isText) &&
        optional(value.consequence, (consequence) => isOneOf(consequence, CONSEQUENCES))
      );
    case "deny":
      return answers;
    case "pending_approval":
      return answers && value.approval !== undefined;
    case "indeterminate":
      return requestDigest === undefined || requestDigest === digest;
    default:
      return false;
  }
}

function areObligations(list: Json): boolean {
  if (!Array.isArray(list) || !list.every(isObligation)) return false;
  return new Set(list.map(({ type }) => type)).size === list.length;
}

function isObligation(value: Json): value is JsonObject {
  if (!isJsonObject(value)) return false;
  if (value.type === "replace_args") return isJsonObject(value.args);
  if (value.type === "replace_result") return value.result !== undefined;
  return isText(value.type);
}

function isApproval(value: Json): boolean {
  return isJsonObject(value) && isText(value.id) && isText(value.expiresAt);
}

function isRun(value: Json): boolean {
  return isJsonObject(value) && isText(value.id) && isOneOf(value.status, RUN_STATUSES);
}

function isDuration(value: Json): boolean {
  return typeof value === "number" && Number.isInteger(value) && value >= 0;
}

function isText(value: Json | undefined): value is string {
  return typeof value === "string";
}

function isOneOf(value: Json | undefined, choices: readonly string[]): boolean {
  return isText(value) && choices.includes(value);
}

function optional(value: Json | undefined, isValid: (value: Json) => boolean): boolean {
  return value === undefined || isValid(value);
}
