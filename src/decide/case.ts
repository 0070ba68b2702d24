import { randomUUID } from "node:crypto";
import type { Facts, Question } from "../rules/index.js";
import type { Principal } from "../identity/index.js";
import type { Policy } from "../policy/index.js";
import type { Json } from "../protocol/json.js";
import type { Outcome } from "../protocol/reasons.js";
import type { DecisionRequest } from "../protocol/request.js";
import type { Attempt } from "../state/index.js";
import type { StoppingLayer } from "./failures.js";

const MAX_MARGIN_MS = 50;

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

/** One request on its way through the pipeline, and what has been learnt of it so far. */
export class Case<C extends Call = AcceptedCall> {
  readonly id: string = randomUUID();
  readonly call: C;
  readonly policy: Policy | undefined;
  /** When waiting must stop, a little before the deadline, so that the caller still hears why. */
  readonly cutoff: number;
  /** The layer at work, which answers for anything that is thrown. */
  layer: StoppingLayer = "request";
  request: DecisionRequest | undefined;
  result: Json | undefined;
  facts: Facts | undefined;
  /** The redacted form, if the rules were asked about one. */
  redacted: { readonly question: Question; readonly facts: Facts } | undefined;
  /** What the rules alone said, for the shadow to be compared with. */
  ruled: Outcome | undefined;
  /** Set from the moment that a commit for an allow may have taken effect. */
  taken: Attempt | undefined;

  constructor(call: C, policy: Policy | undefined) {
    this.call = call;
    this.policy = policy;
    this.cutoff = call.deadline - Math.min(MAX_MARGIN_MS, (call.deadline - call.arrivedAt) / 10);
  }

  get overdue(): boolean {
    return performance.now() >= this.cutoff || this.call.abandoned();
  }
}
