import type { Principal } from "../identity/index.js";
import { MAX_TIMEOUT_MS } from "../protocol/constants.js";
import { sha256 } from "../protocol/digest.js";
import type { Json } from "../protocol/json.js";
import { Refusal } from "../protocol/refusal.js";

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
  /** Whether the caller has hung up. */
  abandoned(): boolean;
}

export interface AcceptedCall extends Call {
  readonly caller: Principal;
  readonly digest: string;
}

/** A call from a command or a policy test. It has all the time there is, so that a busy machine changes no answer. */
export function localCall(caller: Principal, body: Json): AcceptedCall {
  const text = JSON.stringify(body);
  const arrivedAt = performance.now();
  return {
    arrivedAt,
    deadline: arrivedAt + MAX_TIMEOUT_MS,
    traceId: undefined,
    caller,
    digest: sha256(text),
    bytes: Buffer.byteLength(text),
    abandoned: () => false,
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

/** Sheds load: past a number of calls in flight, the next is refused before any work is done for it. */
export class Admission {
  inFlight = 0;
  private readonly max: number;
  private readonly refusal = new Refusal("unavailable", "The policy service is overloaded.");

  constructor(max: number) {
    this.max = max;
  }

  get full(): boolean {
    return this.inFlight >= this.max;
  }

  async admit<T>(work: () => Promise<T>): Promise<T> {
    if (this.full) throw this.refusal;
    this.inFlight++;
    try {
      return await work();
    } finally {
      this.inFlight--;
    }
  }
}
