import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Journal } from "../audit/journal.js";
import { type Catalog, droppedEmergencies, type Emergency } from "../catalog/index.js";
import type { Principal } from "../identity/index.js";
import { within } from "../protocol/deadline.js";
import { formatDuration } from "../protocol/duration.js";
import type {
  EmergencyEnd,
  EmergencyList,
  EmergencyStart,
  EmergencyState,
  Start,
} from "../protocol/emergency.js";
import { quoted } from "../protocol/printable.js";
import { Refusal } from "../protocol/refusal.js";
import { timestamp } from "../protocol/timestamp.js";
import type { Replica } from "../protocol/version.js";
import { type ActiveEmergency, type EmergencyRecords, type StartRecord, StoreError } from "../state/index.js";
import { operationDeadline, recordFirst } from "./record.js";

/** How long a start waits for replicas to reach the active version. They look once a second. */
const CATCH_UP_MS = 2500;
const CATCH_UP_POLL_MS = 100;

/** A fixed policy has no source. */
type Followed = Pick<Catalog, "policies"> & Partial<Pick<Catalog, "source" | "refresh" | "reporter">>;

/** Starts and ends the emergencies that the active bundle declares. Either can widen, so both are recorded first. */
export class Emergencies {
  private readonly records: EmergencyRecords;
  private readonly catalog: Followed;
  private readonly journal: Journal;

  constructor(records: EmergencyRecords, catalog: Followed, journal: Journal) {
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
    const unconfirmed = records.some(Boolean) ? await this.unconfirmed() : [];
    return { emergencies: shown.map((emergency, index) => stateOf(emergency, records[index], unconfirmed)) };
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
    const policy = this.catalog.policies.active;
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
    const unconfirmed = await this.catchUp();
    // Another replica may have activated a version a moment before, when there was nothing in force to drop.
    const latest = this.catalog.policies.active;
    if (policy && latest && latest !== policy && droppedEmergencies(policy, latest).includes(name)) {
      throw new Refusal(
        "conflict",
        `The policy has just changed, and has dropped the emergency ${quoted(name)}.`,
      );
    }
    return stateOf(emergency, started, unconfirmed);
  }

  async end(
    name: string,
    person: Principal,
    { comment: reason, expect }: EmergencyEnd,
  ): Promise<EmergencyState> {
    const emergency = this.declared(name);
    if (!mayStart(person, emergency) && !person.holds("admin")) throw notTheirs();
    await recordFirst(this.journal, (record, deadline) =>
      this.records.end(name, deadline, async ({ startedAt }) => {
        if (expect !== undefined && (expect === null || Date.parse(expect) !== startedAt)) {
          throw new Refusal(
            "conflict",
            `The latest start of ${quoted(name)}, at ${timestamp(startedAt)}, is not the one that was expected. Look at it again.`,
          );
        }
        await record({ event: "emergency", id: randomUUID(), change: "ended", name, by: person.id, reason });
      }),
    );
    return stateOf(emergency, undefined, []);
  }

  /** An emergency binds only the versions that read it, so this waits for the replicas, and gives those that are left. */
  private async catchUp(): Promise<Replica[]> {
    const until = performance.now() + CATCH_UP_MS;
    try {
      for (;;) {
        if (this.catalog.source === "store" && this.catalog.refresh)
          await within(this.catalog.refresh(), until);
        const left = await this.unconfirmed();
        const mayCatchUp = left.some(({ status }) => status !== "silent" && status !== "failed");
        if (!mayCatchUp || performance.now() >= until) return left;
        await sleep(CATCH_UP_POLL_MS);
      }
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      throw new Refusal(
        "unavailable",
        "It was started, but the store was lost before the replicas had confirmed it. Start it again.",
      );
    }
  }

  private async unconfirmed(): Promise<Replica[]> {
    return this.catalog.reporter ? this.catalog.reporter.unconfirmed(operationDeadline()) : [];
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

function stateOf(
  emergency: Emergency,
  record: ActiveEmergency | undefined,
  replicas: readonly Replica[],
): EmergencyState {
  const { name, description, roles, actions, maxDurationMs } = emergency;
  const unconfirmed = replicas.length > 0 ? replicas.map(({ id }) => id) : undefined;
  const active = record && { ...startOf(record), starts: record.starts.map(startOf), unconfirmed };
  return { name, description, roles: [...roles], actions: [...actions], maxDurationMs, active };
}

function startOf({ by, reason, startedAt, endsAt }: StartRecord): Start {
  return { by, reason, startedAt: timestamp(startedAt), endsAt: timestamp(endsAt) };
}
