import { collectDefaultMetrics, type Registry } from "prom-client";
import type { Trail } from "../../audit/index.js";
import type { Exception } from "../../catalog/index.js";
import type { Admission } from "../../http/admission.js";
import type { Services } from "../../http/services.js";
import type { Recorder } from "../../recording/recorder.js";
import { ApprovalRecords, EmergencyRecords, RunRecords } from "../../state/index.js";
import type { Team } from "../teams.js";
import { gauge, MAX_SERIES, ofTeam, type Sample, totals } from "./instruments.js";

const READ_TIMEOUT_MS = 1000;

/** Gauges that prom-client names as if they were counters. Each is the sum of another. */
const MISNAMED = ["handles", "requests", "resources"].map((kind) => `nodejs_active_${kind}_total`);

export interface Watched {
  readonly teams: () => Team[];
  readonly signer: Services["signer"];
  readonly trail: Pick<Trail, "healthy"> | undefined;
  readonly recorder: Pick<Recorder, "tally"> | undefined;
  readonly admission: Admission;
}

function labelled({ label }: Team, samples: readonly Sample[]): Sample[] {
  return samples.map(([value, labels]) => [value, ofTeam(label, labels)]);
}

/** What this process knows of itself without asking the store. */
export function watchReplica(
  registry: Registry,
  { teams, signer, trail, recorder, admission }: Watched,
): void {
  collectDefaultMetrics({ register: registry });
  for (const name of MISNAMED) registry.removeSingleMetric(name);

  const plain = (name: string, help: string, read: () => number | boolean): unknown =>
    gauge(registry, name, help, () => [[read()]]);
  const byTeam = (
    name: string,
    help: string,
    read: (team: Team) => Sample[],
    labelNames: string[] = [],
  ): unknown =>
    gauge(registry, name, help, () => teams().flatMap((team) => labelled(team, read(team))), [
      "team",
      ...labelNames,
    ]);
  byTeam("store_up", "Whether the store is available.", ({ store }) => [[store.available]]);
  plain("trail_up", "Whether the audit trail can be written.", () => trail?.healthy === true);
  byTeam("policy_up", "Whether a policy is in force.", ({ catalog }) => [
    [catalog.policies.active !== undefined],
  ]);
  plain("calls_in_flight", "Calls that are being decided.", () => admission.inFlight);
  plain("calls_in_flight_max", "Calls in flight from which the next is shed.", () => admission.maxInFlight);
  plain("held_bytes", "Bytes of the calls that are arriving or being decided.", () => admission.heldBytes);
  plain("held_bytes_max", "Held bytes before which calls are shed.", () => Math.floor(admission.maxBytes));
  plain(
    "queue_wait_seconds",
    "How long the oldest call has waited for its turn.",
    () => admission.waitMs / 1000,
  );

  const versions = ({ catalog }: Team): Sample[] =>
    (["active", "shadow"] as const).flatMap((role): Sample[] => {
      const policy = catalog.policies[role];
      return policy ? [[1, { role, version: policy.version }]] : [];
    });
  byTeam("policy_info", "The policy versions in use.", versions, ["role", "version"]);

  const keys = (): Sample[] =>
    (signer?.keySet.keys ?? []).map(({ kid }, index) => [
      1,
      { role: index === 0 ? "signing" : "listed", kid },
    ]);
  gauge(registry, "permit_key_info", "The keys that permits are verified with.", keys, ["role", "kid"]);

  const exceptionsOf = ({ catalog }: Team): Exception[] =>
    (catalog.policies.active?.exceptions ?? []).slice(0, MAX_SERIES);
  byTeam(
    "exception_end_timestamp_seconds",
    "When an undeclaredActions, enforceFrom or skipWhenUnavailable ends.",
    (team) => exceptionsOf(team).map(({ key, id = "", until }) => [until / 1000, { exception: key, id }]),
    ["exception", "id"],
  );
  byTeam(
    "check_skippable_until_timestamp_seconds",
    "When a check's skipWhenUnavailable ends.",
    (team) =>
      exceptionsOf(team)
        .filter(({ key }) => key === "skipWhenUnavailable")
        .map(({ id = "", until }) => [until / 1000, { check: id }]),
    ["check"],
  );

  totals(
    registry,
    "records_total",
    "Requests offered to --record, by whether they were written or dropped.",
    () => Object.entries(recorder?.tally ?? {}).map(([result, count]) => ({ labels: { result }, count })),
    ["result"],
  );
  totals(
    registry,
    "shadow_comparisons_total",
    "Requests offered to the shadow bundle, by how that went.",
    () =>
      teams().flatMap(({ label, services }) =>
        Object.entries(services.engine.shadow.tally).map(([result, count]) => ({
          labels: ofTeam(label, { result }),
          count,
        })),
      ),
    ["team", "result"],
  );
}

/**
 * Gauges of what the store holds, which every replica shows alike. Call the result before each
 * scrape: it never rejects, and ends within a second. Scrapes that overlap share one reading.
 */
export function watchStore(registry: Registry, { teams }: Watched): () => Promise<void> {
  type Read = (team: Team, deadline: number) => Promise<Sample[]>;
  const reads: Read[] = [];
  let readings: { team: Team; samples: (Sample[] | undefined)[] }[] = [];
  let reading: Promise<void> | undefined;

  function stored(name: string, help: string, labelNames: string[], read: Read): void {
    const index = reads.push(read) - 1;
    const latest = (): Sample[] =>
      readings.flatMap(({ team, samples }) => labelled(team, samples[index] ?? []));
    gauge(registry, name, help, latest, ["team", ...labelNames]);
  }
  stored(
    "approvals_open",
    "Approvals that are pending, or granted and not used up.",
    [],
    async ({ store, roster }, deadline) => [[await new ApprovalRecords(store, roster).countOpen(deadline)]],
  );
  stored(
    "approval_longest_wait_seconds",
    "The age of the oldest pending approval among those nearest their end.",
    [],
    async ({ store, roster }, deadline) => {
      const waitMs = await new ApprovalRecords(store, roster).longestWaitMs(deadline);
      return [[waitMs && waitMs / 1000]];
    },
  );
  stored(
    "runs_unsettled",
    "Runs that are running, or whose outcome is unknown.",
    ["status"],
    ({ store }, deadline) =>
      Promise.all(
        (["running", "outcome_unknown"] as const).map(async (status) => [
          await new RunRecords(store).count(status, deadline),
          { status },
        ]),
      ),
  );
  stored(
    "runs_disputed",
    "Runs whose caller has contradicted how they were settled.",
    [],
    async ({ store }, deadline) => [[await new RunRecords(store).count("disputed", deadline)]],
  );
  stored(
    "emergency_active",
    "Whether a declared emergency is in force.",
    ["emergency"],
    async ({ store, catalog }, deadline) => {
      const names = [...(catalog.policies.active?.emergencies.keys() ?? [])].slice(0, MAX_SERIES);
      const records = await new EmergencyRecords(store).read(names, deadline);
      return names.map((emergency, index) => [records[index] !== undefined, { emergency }]);
    },
  );
  const successes = (): Sample[] =>
    readings.flatMap(({ team, samples }) => labelled(team, [[!samples.includes(undefined)]]));
  gauge(registry, "store_scrape_success", "Whether this scrape could read the store.", successes, ["team"]);

  async function readAll(): Promise<void> {
    const deadline = performance.now() + READ_TIMEOUT_MS;
    const samplesOf = (team: Team): Promise<(Sample[] | undefined)[]> =>
      Promise.all(
        reads.map(async (read) => read(team, deadline)).map((samples) => samples.catch(() => undefined)),
      );
    readings = await Promise.all(teams().map(async (team) => ({ team, samples: await samplesOf(team) })));
    reading = undefined;
  }
  return () => (reading ??= readAll());
}
