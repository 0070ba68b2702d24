import type { Journal } from "../audit/journal.js";
import type { Catalog } from "../catalog/index.js";
import { Refusal } from "../protocol/refusal.js";
import {
  ApprovalRecords,
  CursorError,
  EmergencyRecords,
  Receipts,
  RecordError,
  type Roster,
  RunRecords,
  type Store,
  StoreError,
} from "../state/index.js";
import { Approvals } from "./approvals.js";
import { Emergencies } from "./emergencies.js";
import { Restarts } from "./restarts.js";
import { Runs } from "./runs.js";
import type { ShadowReport } from "./shadow-report.js";
import { Versions } from "./versions.js";

export { ShadowReport } from "./shadow-report.js";

/** What people do with an engine. */
export interface Operations {
  readonly approvals: Approvals;
  readonly runs: Runs;
  readonly versions: Versions;
  readonly emergencies: Emergencies;
  readonly restarts: Restarts;
}

export function createOperations(parts: {
  readonly store: Store;
  readonly roster: Roster;
  readonly catalog: Catalog;
  readonly journal: Journal;
  readonly shadowReport: ShadowReport;
}): Operations {
  const { store, roster, catalog, journal, shadowReport } = parts;
  return {
    approvals: new Approvals(new ApprovalRecords(store, roster), journal),
    runs: new Runs(new RunRecords(store), new Receipts(store), journal),
    restarts: new Restarts(store, journal),
    versions: new Versions(store, catalog, journal, shadowReport),
    emergencies: new Emergencies(new EmergencyRecords(store), catalog, journal),
  };
}

/** What to tell a person whose operation threw, unless it was a fault of the service's own. */
export function refusalFor(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof CursorError)
    return new Refusal("invalid", "`after` must be the `next` of an earlier page.");
  if (error instanceof RecordError) return new Refusal("unavailable", error.message);
  if (error instanceof StoreError) {
    return new Refusal("unavailable", "The store is unavailable. A change may or may not have been made.");
  }
  return undefined;
}
