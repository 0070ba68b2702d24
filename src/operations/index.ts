import { Refusal } from "../protocol/refusal.js";
import { CursorError, RecordError, StoreError } from "../state/index.js";
import type { Approvals } from "./approvals.js";
import type { Emergencies } from "./emergencies.js";
import type { Restarts } from "./restarts.js";
import type { Runs } from "./runs.js";
import type { Versions } from "./versions.js";

/** What people do with an engine. */
export interface Operations {
  readonly approvals: Approvals;
  readonly runs: Runs;
  readonly versions: Versions;
  readonly emergencies: Emergencies;
  readonly restarts: Restarts;
}

/** What to tell a person whose operation threw, unless it was a fault of the service's own. */
export function refusalFor(error: unknown, isRead = false): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof CursorError)
    return new Refusal("invalid", "`after` must be the `next` of an earlier page.");
  if (error instanceof RecordError) return new Refusal("unavailable", error.message);
  if (error instanceof StoreError) {
    const doubt = isRead ? "" : " A change may or may not have been made.";
    return new Refusal("unavailable", `The store is unavailable.${doubt}`);
  }
  return undefined;
}
