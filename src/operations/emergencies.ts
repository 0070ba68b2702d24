import { randomUUID } from "node:crypto";
import type { Journal } from "../audit/journal.js";
import type { Catalog, Emergency } from "../catalog/index.js";
import type { Principal } from "../identity/index.js";
import { formatDuration } from "../protocol/duration.js";
import type { EmergencyList, EmergencyStart, EmergencyState } from "../protocol/emergency.js";
import { quoted } from "../protocol/printable.js";
import { Refusal } from "../protocol/refusal.js";
import { timestamp } from "../protocol/timestamp.js";
import type { EmergencyRecords, EmergencyRecord } from "../state/index.js";
import { operationDeadline, recordFirst } from "./record.js";

/** Starts and ends the emergencies that the active bundle declares. Either can widen, so both are recorded first. */
export class Emergencies {
  private readonly records: EmergencyRecords;
  private readonly catalog: Pick<Catalog, "policies">;
  private readonly journal: Journal;

  constructor(records: EmergencyRecords, catalog: Pick<Catalog, "policies">, journal: Journal) {
    this.records = records;
    this.catalog = catalog;
    this.journal = journal;
  }

  /** Admins see them all, and others the ones that they may start. */
  async list(viewer: Principal): Promise<EmergencyList> {
    const declared = [...(this.catalog.policies.active?.emergencies.values() ?? [])];
    const shown = declared.filter((emergency) => viewer.holds("admin") || mayStart(viewer, emergency));
    const records = await this.records.read(
      shown.map(({ name }) => name),
      operationDeadline(),
    );
    return { emergencies: shown.map((emergency, index) => stateOf(emergency, records[index])) };
  }

  async start(name: string, person: Principal, order: EmergencyStart): Promise<EmergencyState> {
    const emergency = this.declared(name);
    if (!mayStart(person, emergency)) throw notTheirs();
    const { reason, durationMs = emergency.maxDurationMs } = order;
    if (reason.trim() === "") throw new Refusal("invalid", "An emergency needs a reason.");
    if (durationMs > emergency.maxDurationMs) {
      throw new Refusal(
        "invalid",
        `This emergency lasts at most ${formatDuration(emergency.maxDurationMs)}.`,
      );
    }
    const by = person.id;
    const started = await recordFirst(this.journal, (record, deadline) =>
      this.records.start(name, { by, reason, durationMs }, deadline, ({ endsAt }) =>
        record({
          event: "emergency",
          id: randomUUID(),
          change: "started",
          name,
          by,
          reason,
          endsAt: timestamp(endsAt),
        }),
      ),
    );
    return stateOf(emergency, started);
  }

  async end(name: string, person: Principal, reason: string | undefined): Promise<EmergencyState> {
    const emergency = this.declared(name);
    if (!mayStart(person, emergency) && !person.holds("admin")) throw notTheirs();
    const ended = await recordFirst(this.journal, (record, deadline) =>
      this.records.end(name, deadline, () =>
        record({
          event: "emergency",
          id: randomUUID(),
          change: "ended",
          name,
          by: person.id,
          reason,
          endsAt: undefined,
        }),
      ),
    );
    if (!ended) throw new Refusal("conflict", `The emergency ${quoted(name)} is not in force.`);
    return stateOf(emergency, undefined);
  }

  private declared(name: string): Emergency {
    const emergency = this.catalog.policies.active?.emergencies.get(name);
    if (emergency === undefined)
      throw new Refusal("not_found", `The policy declares no emergency ${quoted(name)}.`);
    return emergency;
  }
}

function mayStart(person: Principal, { roles }: Emergency): boolean {
  return roles.some((role) => person.holds(role));
}

function notTheirs(): Refusal {
  return new Refusal("forbidden", "This needs one of the roles that the emergency lists.");
}

function stateOf(emergency: Emergency, record: EmergencyRecord | undefined): EmergencyState {
  const { name, description, roles, actions, maxDurationMs } = emergency;
  const active = record && {
    by: record.by,
    reason: record.reason,
    startedAt: timestamp(record.startedAt),
    endsAt: timestamp(record.endsAt),
  };
  return { name, description, roles: [...roles], actions: [...actions], maxDurationMs, active };
}
