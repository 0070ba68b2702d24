import type { Principal } from "../identity/index.js";
import { MAX_TIMEOUT_MS } from "../protocol/constants.js";
import { sha256 } from "../protocol/digest.js";
import type { ExplainRequest } from "../protocol/explanation.js";
import type { Json } from "../protocol/json.js";

const MAX_MARGIN_MS = 50;
const TRACEPARENT = /^(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(?:-|$)/;

/** One message from a caller, which may hold many requests. Times are on the `performance.now()` clock. */
export interface Call {
  readonly arrivedAt: number;
  readonly deadline: number;
  readonly traceId: string | undefined;
  /** Unknown if the call was refused before its credential, or its body, had been read. */
  readonly caller: Principal | undefined;
  readonly digest: string | undefined;
  readonly bytes: number;
  /** No caller can change its requests, so they may still be read after the reply. */
  readonly ownsBody?: true;
  /** Whether the caller has hung up. */
  readonly abandoned: () => boolean;
  /** Whether this process has had no time to spare since the call was taken up. */
  readonly wasBusy: () => boolean;
}

export interface AcceptedCall extends Call {
  readonly caller: Principal;
  readonly digest: string;
  /** Made up for an explanation or a policy test. A real call has only a token. */
  readonly user?: ExplainRequest["user"];
}

/** A call from a command or a policy test. It has all the time there is, so that a busy machine changes no answer. */
export function localCall(caller: Principal, body: Json, user?: AcceptedCall["user"]): AcceptedCall {
  const text = JSON.stringify(body);
  const arrivedAt = performance.now();
  return {
    arrivedAt,
    deadline: arrivedAt + MAX_TIMEOUT_MS,
    traceId: undefined,
    caller,
    user,
    digest: sha256(text),
    bytes: Buffer.byteLength(text),
    abandoned: () => false,
    wasBusy: () => false,
  };
}

export function traceIdOf(traceparent: unknown): string | undefined {
  return typeof traceparent === "string" ? TRACEPARENT.exec(traceparent)?.[1] : undefined;
}

/** When waiting must stop: a little before the deadline, so that the caller still hears why. */
export function cutoffOf({ arrivedAt, deadline }: Call): number {
  return deadline - Math.min(MAX_MARGIN_MS, (deadline - arrivedAt) / 10);
}

export function isOverdue(call: Call): boolean {
  return performance.now() >= cutoffOf(call) || call.abandoned();
}
