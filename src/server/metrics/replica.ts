import { collectDefaultMetrics, type Registry } from "prom-client";
import type { Trail } from "../../audit/index.js";
import type { Catalog } from "../../catalog/index.js";
import type { Admission } from "../../decide/index.js";
import type { Engine } from "../../engine/engine.js";
import type { Store } from "../../state/index.js";
import { MAX_SERIES, publish, type Sample } from "./instruments.js";

/** Gauges that prom-client names as if they were counters. Each is the sum of another. */
const MISNAMED = ["handles", "requests", "resources"].map((kind) => `nodejs_active_${kind}_total`);

export interface ReplicaParts {
  readonly catalog: Catalog;
  readonly store: Store;
  readonly trail: Pick<Trail, "healthy">;
  readonly admission: Admission;
  readonly engine: Engine;
  readonly maxInFlight: number;
}

/** What this process knows of itself without asking the store. */
export function watchReplica(registry: Registry, parts: ReplicaParts): void {
  const { catalog, store, trail, admission, engine, maxInFlight } = parts;
  collectDefaultMetrics({ register: registry });
  for (const name of MISNAMED) registry.removeSingleMetric(name);

  const gauge = (name: string, help: string, read: () => Sample[]): void =>
    publish(registry, "gauge", { name, help }, read);
  gauge("store_up", "Whether the store is available.", () => [[store.available]]);
  gauge("trail_up", "Whether the audit trail can be written.", () => [[trail.healthy]]);
  gauge("policy_up", "Whether a policy is in force.", () => [[catalog.policies.active !== undefined]]);
  gauge("calls_in_flight", "Calls that are being decided.", () => [[admission.inFlight]]);
  gauge("calls_in_flight_max", "Calls in flight from which the next is shed.", () => [[maxInFlight]]);
  gauge("policy_info", "The policy versions in use.", () =>
    (["active", "shadow"] as const).flatMap((role): Sample[] => {
      const policy = catalog.policies[role];
      return policy ? [[1, { role, version: policy.version }]] : [];
    }),
  );
  gauge("check_skippable_until_timestamp_seconds", "When a check's skipWhenUnavailable ends.", () =>
    (catalog.policies.active?.checks ?? [])
      .flatMap(({ id, skipWhenUnavailable: exception }): Sample[] =>
        exception ? [[exception.until / 1000, { check: id }]] : [],
      )
      .slice(0, MAX_SERIES),
  );
  publish(
    registry,
    "counter",
    { name: "shadow_comparisons_total", help: "Requests offered to the shadow bundle, by how that went." },
    () => Object.entries(engine.shadow.tally).map(([result, count]) => [count, { result }]),
  );
}
