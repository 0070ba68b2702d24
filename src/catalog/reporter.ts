import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import type { Policy } from "../policy/index.js";
import { DAY, SECOND } from "../protocol/duration.js";
import { timestamp } from "../protocol/timestamp.js";
import type { PolicyFile, Replica } from "../protocol/version.js";
import {
  EmergencyRecords,
  type ReplicaRecord,
  ReplicaRecords,
  type SeenReplica,
  type Store,
  VersionRecords,
} from "../state/index.js";
import { droppedEmergencies } from "./bundles.js";

const HEARTBEAT_MS = 10 * SECOND;
const SILENT_AFTER_MS = 25 * SECOND;
const TIMEOUT_MS = SECOND;
const MAX_PROBLEM_LENGTH = 1000;

/** How things stand on this replica. */
export interface Enforced extends Pick<ReplicaRecord, "source" | "tried" | "followed" | "problem"> {
  readonly policy: Policy | undefined;
  readonly floor: PolicyFile[] | undefined;
}

/**
 * Tells others what this replica enforces: the other replicas, whoever looks up a `policyVersion`, and whoever
 * counts on an emergency that it has dropped. What the store does not take is told again later.
 */
export class Reporter {
  private readonly id = `${hostname()}-${randomBytes(3).toString("hex")}`;
  private readonly replicas: ReplicaRecords;
  private readonly versions: VersionRecords;
  private readonly emergencies: EmergencyRecords;
  private readonly shared: boolean;
  private readonly enforced: () => Enforced;
  private readonly onDropped: (emergency: string) => void;
  private readonly heartbeat = new Repeated(HEARTBEAT_MS);
  private readonly floorKept = new Repeated(DAY);
  private checkedForDrops: Policy | undefined;
  private reporting: Promise<unknown> | undefined;

  constructor(
    { store, shared }: { store: Store; shared: boolean },
    enforced: () => Enforced,
    onDropped: (emergency: string) => void,
  ) {
    this.replicas = new ReplicaRecords(store);
    this.versions = new VersionRecords(store);
    this.emergencies = new EmergencyRecords(store);
    this.shared = shared;
    this.enforced = enforced;
    this.onDropped = onDropped;
  }

  /** Never rejects. Between heartbeats it asks nothing of the store, unless something has changed. */
  async report(): Promise<void> {
    while (this.reporting) await this.reporting;
    const enforced = this.enforced();
    const deadline = performance.now() + TIMEOUT_MS;
    const record = this.recordOf(enforced);
    this.reporting = Promise.allSettled([
      this.shared && this.heartbeat.run(JSON.stringify(record), () => this.replicas.put(record, deadline)),
      this.keepFloor(enforced, deadline),
      this.checkForDrops(enforced, deadline),
    ]).then(() => (this.reporting = undefined));
    await this.reporting;
  }

  /** Each replica, this one first, judged against the `active` published version. */
  async list(active: string | undefined, deadline: number): Promise<Replica[]> {
    return (await this.seen(deadline)).map((seen) => viewOf(seen, active));
  }

  /** The replicas that are not known to enforce the active version or, where none is published, the same one as this. */
  async unconfirmed(deadline: number): Promise<Replica[]> {
    const { source, policy } = this.enforced();
    const release = source === "store" ? await this.versions.release(deadline) : undefined;
    const wanted = release?.active ?? policy?.bundleVersion;
    const hasFollowed = (record: ReplicaRecord): boolean =>
      release === undefined || record.source === "files" || record.followed === release.revision;
    return (await this.seen(deadline))
      .filter(({ record }) => record.version !== wanted || !hasFollowed(record))
      .map((seen) => viewOf(seen, release?.active));
  }

  async close(): Promise<void> {
    while (this.reporting) await this.reporting;
    // Without the store, the others see this replica fall silent instead.
    await this.replicas.delete(this.id, performance.now() + TIMEOUT_MS).catch(() => {});
  }

  private async seen(deadline: number): Promise<SeenReplica[]> {
    const others = (await this.replicas.list(deadline))
      .filter(({ record }) => record.id !== this.id)
      .sort((a, b) => (a.record.id < b.record.id ? -1 : 1));
    return [{ record: this.recordOf(this.enforced()), seenAt: Date.now(), silentMs: 0 }, ...others];
  }

  private recordOf({ source, policy, tried, followed, problem }: Enforced): ReplicaRecord {
    return {
      id: this.id,
      source,
      version: policy?.bundleVersion,
      policyVersion: policy?.version,
      problem: problem?.slice(0, MAX_PROBLEM_LENGTH).toWellFormed(),
      tried,
      followed,
    };
  }

  private async keepFloor({ source, policy, floor }: Enforced, deadline: number): Promise<void> {
    if (source === "files" || policy === undefined || floor === undefined) return;
    await this.floorKept.run(policy.version, () =>
      this.versions.keepJoined(policy.version, policy.bundleVersion, floor, deadline),
    );
  }

  private async checkForDrops({ policy }: Enforced, deadline: number): Promise<void> {
    const before = this.checkedForDrops;
    if (policy === undefined || policy === before) return;
    // A rollout replaces the process along with the files, and then only the store knows what was there before.
    const lost = before
      ? droppedEmergencies(before, policy)
      : (await this.emergencies.names(deadline)).filter((name) => !policy.emergencies.has(name));
    const active = await this.emergencies.read(lost, deadline);
    this.checkedForDrops = policy;
    lost.filter((_name, index) => active[index]).forEach(this.onDropped);
  }
}

/** A write that is made when its content changes, and otherwise once in a period. */
class Repeated {
  private readonly periodMs: number;
  private last: { readonly content: string; readonly at: number } | undefined;

  constructor(periodMs: number) {
    this.periodMs = periodMs;
  }

  async run(content: string, write: () => Promise<void>): Promise<void> {
    const at = performance.now();
    if (content === this.last?.content && at < this.last.at + this.periodMs) return;
    await write();
    this.last = { content, at };
  }
}

function viewOf(seen: SeenReplica, active: string | undefined): Replica {
  const { id, source, version, policyVersion, problem } = seen.record;
  const status = statusOf(seen, active);
  return { id, source, status, version, policyVersion, problem, seenAt: timestamp(seen.seenAt) };
}

function statusOf({ record, silentMs }: SeenReplica, active: string | undefined): Replica["status"] {
  const { source, version, tried, problem } = record;
  if (silentMs > SILENT_AFTER_MS) return "silent";
  if (source === "files" || active === undefined) return problem === undefined ? "current" : "failed";
  if (version === active) return "current";
  return tried === active && problem !== undefined ? "failed" : "behind";
}
