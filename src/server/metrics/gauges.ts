import { collectDefaultMetrics, type Registry } from "prom-client";
import type { Trail } from "../../audit/index.js";
import type { Catalog } from "../../catalog/index.js";
import type { Engine } from "../../engine/engine.js";
import type { Admission } from "../../http/admission.js";
import type { Services } from "../../http/services.js";
import { ApprovalRecords, EmergencyRecords, type Roster, RunRecords, type Store } from "../../state/index.js";
import { gauge, MAX_SERIES, type Sample, totals } from "./instruments.js";

const READ_TIMEOUT_MS = 1000;

/** Gauges that prom-client names as if they were counters. Each is the sum of another. */
const MISNAMED = ["handles", "requests", "resources"].map((kind) => `nodejs_active_${kind}_total`);

export interface Watched {
  readonly catalog: Catalog;
  readonly store: Store;
  readonly roster: Roster;
  readonly signer: Services["signer"];
  readonly trail: Pick<Trail, "healthy">;
  readonly admission: Admission;
  readonly engine: Engine;
}

/** What this process knows of itself without asking the store. */
export function watchReplica(
  registry: Registry,
  { catalog, store, signer, trail, admission, engine }: Watched,
): void {
  collectDefaultMetrics({ register: registry });
  for (const name of MISNAMED) registry.removeSingleMetric(name);

  const plain = (name: string, help: string, read: () => number | boolean): unknown =>
    gauge(registry, name, help, () => [[read()]]);
  plain("store_up", "Whether the store is available.", () => store.available);
  plain("trail_up", "Whether the audit trail can be written.", () => trail.healthy);
  plain("policy_up", "Whether a policy is in force.", () => catalog.policies.active !== undefined);
  plain("calls_in_flight", "Calls that are being decided.", () => admission.inFlight);
  plain("calls_in_flight_max", "Calls in flight from which the next is shed.", () => admission.maxInFlight);
  plain("held_bytes", "Bytes of the calls that are arriving or being decided.", () => admission.heldBytes);
  plain("held_bytes_max", "Held bytes before which calls are shed.", () => Math.floor(admission.maxBytes));
  plain(
    "queue_wait_seconds",
    "How long the oldest call has waited for its turn.",
    () => admission.waitMs / 1000,
  );

  const versions = (): Sample[] =>
    (["active", "shadow"] as const).flatMap((role): Sample[] => {
      const policy = catalog.policies[role];
      return policy ? [[1, { role, version: policy.version }]] : [];
    });
  gauge(registry, "policy_info", "The policy versions in use.", versions, ["role", "version"]);

  const keys = (): Sample[] =>
    (signer?.keySet.keys ?? []).map(({ kid }, index) => [
      1,
      { role: index === 0 ? "signing" : "listed", kid },
    ]);
  gauge(registry, "permit_key_info", "The keys that permits are verified with.", keys, ["role", "kid"]);

  const exceptions = (): Sample[] =>
    (catalog.policies.active?.checks ?? [])
      .flatMap(({ id, skipWhenUnavailable: exception }): Sample[] =>
        exception ? [[exception.until / 1000, { check: id }]] : [],
      )
      .slice(0, MAX_SERIES);
  gauge(
    registry,
    "check_skippable_until_timestamp_seconds",
    "When a check's skipWhenUnavailable ends.",
    exceptions,
    ["check"],
  );

  totals(
    registry,
    "shadow_comparisons_total",
    "Requests offered to the shadow bundle, by how that went.",
    () => Object.entries(engine.shadow.tally).map(([result, count]) => ({ labels: { result }, count })),
    ["result"],
  );
}

/**
 * Gauges of what the store holds, which every replica shows alike. Call the result before each
 * scrape: it never rejects, and ends within a second. Scrapes that overlap share one reading.
 */
export function watchStore(registry: Registry, { catalog, store, roster }: Watched): () => Promise<void> {
  const approvals = new ApprovalRecords(store, roster);
  const runs = new RunRecords(store);
  const emergencies = new EmergencyRecords(store);
  const reads: ((deadline: number) => Promise<Sample[]>)[] = [];
  let samples: (Sample[] | undefined)[] = [];
  let reading: Promise<void> | undefined;

  function stored(name: string, help: string, labelNames: string[], read: (typeof reads)[number]): void {
    const index = reads.push(read) - 1;
    gauge(registry, name, help, () => samples[index] ?? [], labelNames);
  }
  stored(
    "approvals_open",
    "Approvals that are pending, or granted and not used up.",
    [],
    async (deadline) => [[await approvals.countOpen(deadline)]],
  );
  stored(
    "approval_longest_wait_seconds",
    "The age of the oldest pending approval among those nearest their end.",
    [],
    async (deadline) => {
      const waitMs = await approvals.longestWaitMs(deadline);
      return [[waitMs && waitMs / 1000]];
    },
  );
  stored("runs_unsettled", "Runs that are running, or whose outcome is unknown.", ["status"], (deadline) =>
    Promise.all(
      (["running", "outcome_unknown"] as const).map(async (status) => [
        await runs.count(status, deadline),
        { status },
      ]),
    ),
  );
  stored(
    "runs_disputed",
    "Runs whose caller has contradicted how they were settled.",
    [],
    async (deadline) => [[await runs.count("disputed", deadline)]],
  );
  stored("emergency_active", "Whether a declared emergency is in force.", ["emergency"], async (deadline) => {
    const names = [...(catalog.policies.active?.emergencies.keys() ?? [])].slice(0, MAX_SERIES);
    const records = await emergencies.read(names, deadline);
    return names.map((emergency, index) => [records[index] !== undefined, { emergency }]);
  });
  gauge(registry, "store_scrape_success", "Whether this scrape could read the store.", () => [
    [!samples.includes(undefined)],
  ]);

  async function readAll(): Promise<void> {
    const deadline = performance.now() + READ_TIMEOUT_MS;
    const results = await Promise.allSettled(reads.map(async (read) => read(deadline)));
    samples = results.map((result) => (result.status === "fulfilled" ? result.value : undefined));
    reading = undefined;
  }
  return () => (reading ??= readAll());
}
