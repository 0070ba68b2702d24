import { Type } from "@sinclair/typebox";
import type { FastifyRequest } from "fastify";
import { type AcceptedCall, type Call, failed, type Stop, traceIdOf } from "../decide/index.js";
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS, TIMEOUT_HEADER } from "../protocol/constants.js";
import { sha256 } from "../protocol/digest.js";
import { describeFault } from "../protocol/fault.js";
import { watchLoad } from "../protocol/pause.js";
import { Refusal, REFUSAL_STATUSES } from "../protocol/refusal.js";
import { principalOf } from "./access.js";
import { bytesOf, unreadable } from "./body.js";

export const CallHeaders = Type.Object({
  "Failshut-Timeout-Ms": Type.Optional(
    Type.Integer({
      minimum: 0,
      default: DEFAULT_TIMEOUT_MS,
      description: `The time that the caller has left. More than ${MAX_TIMEOUT_MS} counts as that.`,
    }),
  ),
  traceparent: Type.Optional(
    Type.String({ description: "W3C trace context. Its trace id goes in the trail." }),
  ),
});

/** The time that a request says it has. Undefined if that cannot be read. */
export function timeoutOf({ headers }: FastifyRequest): number | undefined {
  const header = headers[TIMEOUT_HEADER];
  if (header === undefined) return DEFAULT_TIMEOUT_MS;
  return typeof header === "string" && /^\d+(\.\d+)?$/.test(header)
    ? Math.min(Number(header), MAX_TIMEOUT_MS)
    : undefined;
}

/** A call whose credential and body have been read. */
export function acceptCall(request: FastifyRequest): AcceptedCall {
  const timeoutMs = timeoutOf(request);
  if (timeoutMs === undefined)
    throw new Refusal("invalid", "The header `Failshut-Timeout-Ms` must be a number of milliseconds.");
  return callOf(request, timeoutMs, principalOf(request), sha256(bytesOf(request)));
}

/** A call whose body has not been read. */
export function unreadCall(request: FastifyRequest): Call {
  return callOf(request, DEFAULT_TIMEOUT_MS, request.principal, undefined);
}

/** A call that failed on its way to the engine: what is known of it, its answer and its status. */
export function refuseCall(
  request: FastifyRequest,
  error: unknown,
): { call: Call; stop: Stop; status: number } {
  const digest = Buffer.isBuffer(request.body) ? sha256(request.body) : undefined;
  const call = callOf(request, DEFAULT_TIMEOUT_MS, request.principal, digest);
  const refusal = error instanceof Refusal ? error : unreadable(error);
  if (refusal) return { call, stop: stopFor(refusal), status: REFUSAL_STATUSES[refusal.kind] };
  const layer = request.principal ? "request" : "credentials";
  return { call, stop: failed(layer, "throws", { cause: describeFault(error) }), status: 503 };
}

function stopFor({ kind, message }: Refusal): Stop {
  if (kind === "unauthenticated") return failed("credentials", "malformed");
  if (kind === "forbidden") return failed("credentials", "unavailable", { cause: message }, message);
  // The message can hold the name of a field that the caller made up, so the trail gets only its kind.
  return failed("request", "malformed", { cause: kind }, message);
}

function callOf<Caller, Digest>(
  request: FastifyRequest,
  timeoutMs: number,
  caller: Caller,
  digest: Digest,
): Omit<Call, "caller" | "digest"> & { caller: Caller; digest: Digest } {
  const { arrivedAt, headers, socket } = request;
  const bytes = bytesOf(request).length;
  return {
    arrivedAt,
    deadline: arrivedAt + timeoutMs,
    traceId: traceIdOf(headers.traceparent),
    caller,
    digest,
    bytes,
    ownsBody: true,
    abandoned: () => !socket.writable,
    wasBusy: watchLoad(),
  };
}
