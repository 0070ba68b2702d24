import type { Registry } from "prom-client";
import type { Catalog } from "../../catalog/index.js";
import { ApprovalRecords, EmergencyRecords, type Roster, RunRecords, type Store } from "../../state/index.js";
import { type Definition, MAX_SERIES, publish, type Sample } from "./instruments.js";

const READ_TIMEOUT_MS = 1000;

export interface StateParts {
  readonly catalog: Catalog;
  readonly store: Store;
  readonly roster: Roster;
}

interface Records {
  readonly catalog: Catalog;
  readonly approvals: ApprovalRecords;
  readonly runs: RunRecords;
  readonly emergencies: EmergencyRecords;
}

interface StateGauge extends Definition {
  read(records: Records, deadline: number): Promise<Sample[]>;
}

const GAUGES: readonly StateGauge[] = [
  {
    name: "approvals_open",
    help: "Approvals that are pending, or granted and not used up.",
    read: async ({ approvals }, deadline) => [[await approvals.countOpen(deadline)]],
  },
  {
    name: "approval_longest_wait_seconds",
    help: "The age of the oldest pending approval among those nearest their end.",
    async read({ approvals }, deadline) {
      const waitMs = await approvals.longestWaitMs(deadline);
      return waitMs === undefined ? [] : [[waitMs / 1000]];
    },
  },
  {
    name: "runs_unsettled",
    help: "Runs that are running, or whose outcome is unknown.",
    read: ({ runs }, deadline) =>
      Promise.all(
        (["running", "outcome_unknown"] as const).map(async (status) => [
          await runs.count(status, deadline),
          { status },
        ]),
      ),
  },
  {
    name: "emergency_active",
    help: "Whether a declared emergency is in force.",
    async read({ catalog, emergencies }, deadline) {
      const names = [...(catalog.policies.active?.emergencies.keys() ?? [])].slice(0, MAX_SERIES);
      const records = await emergencies.read(names, deadline);
      return names.map((emergency, index) => [records[index] !== undefined, { emergency }]);
    },
  },
];

/**
 * Gauges of what the store holds, which every replica shows alike. Call the result before each
 * scrape: it never rejects, and ends within a second. Scrapes that overlap share one reading.
 */
export function watchSharedState(
  registry: Registry,
  { catalog, store, roster }: StateParts,
): () => Promise<void> {
  const records = {
    catalog,
    approvals: new ApprovalRecords(store, roster),
    runs: new RunRecords(store),
    emergencies: new EmergencyRecords(store),
  };
  let samples: (Sample[] | undefined)[] = [];
  let reading: Promise<void> | undefined;
  for (const [index, definition] of GAUGES.entries())
    publish(registry, "gauge", definition, () => samples[index] ?? []);
  publish(
    registry,
    "gauge",
    { name: "store_scrape_success", help: "Whether this scrape could read the store." },
    () => [[!samples.includes(undefined)]],
  );

  async function readAll(): Promise<void> {
    const deadline = performance.now() + READ_TIMEOUT_MS;
    const results = await Promise.allSettled(GAUGES.map(async (each) => each.read(records, deadline)));
    samples = results.map((result) => (result.status === "fulfilled" ? result.value : undefined));
    reading = undefined;
  }
  return () => (reading ??= readAll());
}
