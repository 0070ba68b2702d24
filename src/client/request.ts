import { randomUUID } from "node:crypto";
import type { Indeterminate } from "../protocol/decision.js";
import { isJsonObject, type JsonObject } from "../protocol/json.js";
import { JsonError } from "../protocol/strict-json.js";
import { undecided } from "./own-decision.js";
import { copyAsJson } from "./plain-json.js";

/** What to decide on. Everything in it must be plain JSON data. */
export interface DecisionRequest<Args extends object = object> {
  subject: { type?: string; id: string; properties?: object };
  action: string;
  resource?: { type?: string; id?: string; properties?: object };
  args?: Args;
  context?: object;
  /** The JWT of the person behind the agent, which the service verifies. Conditions read it as `user`. */
  userToken?: string;
  session?: string;
  /** Names one intended execution. A second request with this key is a duplicate. */
  runKey?: string;
  /** The obligations that the caller honours. `guard` honours all of them, unless this lists fewer. */
  accepts?: readonly string[];
  /** The tool that will check the call. An allow then carries a `permit` for it. */
  audience?: string;
  /** Unique for each attempt. Give one to `decide` in order to `report` on it; `guard` makes its own. */
  requestId?: string;
}

/** Settings for one call. */
export interface CallOptions {
  signal?: AbortSignal;
  /** A W3C trace context for the audit trail. One that is not well formed is left out. */
  traceparent?: string;
}

/** The client's private copy of a request, which its caller can no longer change. */
export interface Snapshot extends JsonObject {
  requestId: string;
}

/** Throws for a request that cannot be sent as it is. Its fields are for the service to judge. */
export function takeSnapshot(request: unknown): Snapshot {
  const copy = copyAsJson(request);
  if (!isJsonObject(copy)) throw new JsonError("The request must be an object.");
  copy.requestId ??= randomUUID();
  return copy as Snapshot;
}

/** Reads the options once. Throws for any that cannot be honoured. */
export function readCallOptions({ signal, traceparent }: CallOptions): CallOptions {
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw new JsonError("`signal` must be an AbortSignal.");
  }
  return { signal, traceparent: typeof traceparent === "string" ? traceparent : undefined };
}

/** The decision for a call that could not be read. The text of a caller's own exception stays out of it. */
export function unreadable(error: unknown): Indeterminate {
  const known = error instanceof JsonError;
  return undecided(
    "invalid_request",
    known ? error.message : "The request or its options could not be read.",
  );
}
