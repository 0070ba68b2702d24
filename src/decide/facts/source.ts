import { describeFault } from "../../protocol/fault.js";
import type { Json } from "../../protocol/json.js";
import { type Facts, MISSING, type ValidRequest } from "../../rules/index.js";
import { type Conditions, RecordError, StoreError } from "../../state/index.js";
import { failed, type Stop } from "../answer.js";
import type { Mode, StoppingLayer } from "../failures.js";
import type { Parts } from "../parts.js";

/** Somewhere that rules get facts from. docs/architecture.md tells how to add one. */
export interface FactSource {
  /** The row of the failure table that answers if `read` throws. */
  readonly layer: StoppingLayer;
  /** It sends part of the request elsewhere, so it sees only what the floor has passed. */
  readonly afterFloor: boolean;
  /** Nothing about it is checked at the commit, so its reading is kept after a conflict, unless it came from a cache. */
  readonly keptOnConflict: boolean;
  isNeeded(request: ValidRequest): boolean;
  read(parts: Parts, input: ReadInput): Promise<Reading>;
}

export interface ReadInput {
  readonly request: ValidRequest;
  /** The arguments, or the result. After the floor, this lacks what the floor redacts. */
  readonly content: Json;
  /** What was gathered before the floor, for a source that comes after it. */
  readonly known: Facts;
  readonly deadline: number;
  /** The request is being evaluated again, so no cache will do. */
  readonly fresh: boolean;
}

export interface Reading {
  readonly facts: Partial<Facts>;
  /** What must still hold at the commit. If it does not, the source is read again. */
  readonly conditions?: Conditions;
  /** For each fact that could not be had, by its name in `MISSING`: the answer if a rule needs it. */
  readonly failures?: ReadonlyMap<string, Stop>;
  /** The answer, whatever the rules would say. */
  readonly stop?: Stop;
  /** Some of it came from a cache. It is read again before a grant is used. */
  readonly cached?: boolean;
}

/** The reading of a source whose store failed. The rules still run, because a deny may be known without it. */
export function unread(error: unknown, deadline: number): Reading {
  const { mode, cause } = storeFailure(error, deadline);
  return { facts: {}, failures: new Map([[MISSING.store, failed("facts", mode, { cause })]]) };
}

function storeFailure(error: unknown, deadline: number): { mode: Mode; cause: string } {
  if (error instanceof RecordError) return { mode: "malformed", cause: error.message };
  if (!(error instanceof StoreError)) return { mode: "throws", cause: describeFault(error) };
  // A timer can fire a moment before the time that it was set for.
  return { mode: performance.now() + 2 >= deadline ? "late" : "unavailable", cause: error.message };
}
