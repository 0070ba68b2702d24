import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { PolicyEvent } from "../audit/events.js";
import type { Journal } from "../audit/journal.js";
import {
  BundleError,
  type Catalog,
  changesBetween,
  droppedEmergencies,
  droppedFrom,
  type Policy,
  sizeOf,
} from "../catalog/index.js";
import type { Principal } from "../identity/index.js";
import { quoted } from "../protocol/printable.js";
import { Refusal } from "../protocol/refusal.js";
import type {
  Activation,
  PolicyFile,
  Publication,
  Release,
  Replica,
  Unshadowing,
  Version,
  VersionDetail,
  VersionDiff,
  VersionList,
} from "../protocol/version.js";
import {
  EmergencyRecords,
  noSuchVersion,
  type ReleaseRecord,
  type Store,
  StoreError,
  VersionRecords,
} from "../state/index.js";
import { operationDeadline, recordAfter, recordFirst } from "./record.js";
import type { ShadowReport } from "./shadow-report.js";

const SHORTEST_PREFIX = 4;
/** How long a change waits for the other replicas. They look once a second. */
const REPLICAS_WAIT_MS = 4000;
const REPLICAS_POLL_MS = 100;

/** Publishes bundles and chooses which are in use. A version is named by its hash, a prefix of it, `active` or `shadow`. */
export class Versions {
  private readonly records: VersionRecords;
  private readonly emergencies: EmergencyRecords;
  private readonly catalog: Catalog;
  private readonly journal: Journal;
  private readonly shadowReport: ShadowReport;

  constructor(store: Store, catalog: Catalog, journal: Journal, shadowReport: ShadowReport) {
    this.records = new VersionRecords(store);
    this.emergencies = new EmergencyRecords(store);
    this.catalog = catalog;
    this.journal = journal;
    this.shadowReport = shadowReport;
  }

  async list(): Promise<VersionList> {
    const { source, policies } = this.catalog;
    const enforced = { source, policyVersion: policies.active?.version };
    if (source === "files") {
      const replicas = await this.replicas(undefined);
      return {
        ...enforced,
        active: policies.active?.bundleVersion,
        replicas,
        versions: [],
        shadowDifferences: [],
      };
    }
    const release = await this.release();
    const versions = await this.records.list(operationDeadline());
    return {
      ...enforced,
      ...viewOf(release),
      replicas: await this.catalog.reporter.list(release.active, operationDeadline()),
      versions,
      shadowDifferences: await this.shadowReport.of(release.active, release.shadow, operationDeadline()),
    };
  }

  /** A decision's `policyVersion` names one too, along with the floor that it had. */
  async show(name: string): Promise<VersionDetail> {
    try {
      return await this.bundle(name);
    } catch (error) {
      if (!(error instanceof Refusal && error.kind === "not_found")) throw error;
      const joined = only(
        name,
        await this.records.joined(operationDeadline()),
        ({ policyVersion }) => policyVersion,
      );
      const floor = await this.records.floor(joined, operationDeadline());
      return { ...(await this.bundle(joined.version)), policyVersion: joined.policyVersion, floor };
    }
  }

  async diff(fromName: string, toName: string): Promise<VersionDiff> {
    const [from, to] = [await this.bundle(fromName), await this.bundle(toName)];
    return { from: from.version, to: to.version, changes: await changesBetween(from.files, to.files) };
  }

  async publish(admin: Principal, { files, comment }: Publication): Promise<Version> {
    this.requireStore();
    const { bundleVersion: version } = await this.compile(files);
    const described = { version, publishedBy: admin.id, comment, ...(await sizeOf(files)) };
    await recordFirst(this.journal, async (record, deadline) => {
      await record(eventOf("published", version, admin));
      await this.records.publish(described, files, deadline);
    });
    return this.find(version);
  }

  async activate(admin: Principal, name: string, options: Activation): Promise<Release> {
    const seen = await this.release();
    requireExpected("active", seen.active, options.expect);
    const target = await this.usable(name);
    const version = target.bundleVersion;
    return this.enforce(admin, "activated", target, options, ({ active, shadow, history }) => {
      if (active !== seen.active && active !== version) throw overtaken();
      return {
        active: version,
        shadow: shadow === version ? undefined : shadow,
        history: active === undefined || active === version ? history : [...history, active],
      };
    });
  }

  async rollBack(admin: Principal, options: Activation): Promise<Release> {
    const seen = await this.release();
    requireExpected("active", seen.active, options.expect);
    const previous = seen.history.at(-1);
    if (previous === undefined) throw new Refusal("conflict", "No other version was active before this one.");
    return this.enforce(
      admin,
      "rolled_back",
      await this.usable(previous),
      options,
      ({ active, shadow, history }) => {
        if (active !== seen.active || history.at(-1) !== previous) throw overtaken();
        return {
          active: previous,
          shadow: shadow === previous ? undefined : shadow,
          history: history.slice(0, -1),
        };
      },
    );
  }

  async shadow(admin: Principal, name: string): Promise<Release> {
    return this.changeShadow(admin, (await this.usable(name)).bundleVersion, undefined);
  }

  async unshadow(admin: Principal, { expect }: Unshadowing): Promise<Release> {
    this.requireStore();
    return this.changeShadow(admin, undefined, expect);
  }

  async delete(admin: Principal, name: string): Promise<Version> {
    const version = await this.find(name);
    await this.records.delete(version.version, operationDeadline());
    await recordAfter(this.journal, eventOf("deleted", version.version, admin));
    return version;
  }

  /** Makes `target` the active version, unless that drops an emergency in force, and waits for the replicas to take it. */
  private async enforce(
    admin: Principal,
    change: "activated" | "rolled_back",
    target: Policy,
    { expect, force }: Activation,
    next: (release: ReleaseRecord) => ReleaseRecord,
  ): Promise<Release> {
    const atRisk = await this.droppedBy(target);
    // One that the version does not declare could not be seen or ended, and would come back with a later version.
    const isEnded = (name: string): boolean => !target.emergencies.has(name);
    let dropped: string[] = [];
    const release = await recordFirst(this.journal, (record, deadline) =>
      this.records.changeRelease(deadline, async (before) => {
        requireExpected("active", before.active, expect);
        const changed = next(before);
        const { inForce, operations } = await this.emergencies.planDrop(atRisk, isEnded, deadline);
        if (inForce.length > 0 && !force) throw wouldDrop(inForce);
        dropped = inForce;
        await record({
          ...eventOf(change, changed.active, admin),
          dropped: dropped.length > 0 ? dropped : undefined,
        });
        return { changed, operations };
      }),
    );
    for (const name of dropped.filter(isEnded)) {
      const reason = "A forced change of version dropped it.";
      await recordAfter(this.journal, {
        event: "emergency",
        id: randomUUID(),
        change: "ended",
        name,
        by: admin.id,
        reason,
      });
    }
    return { ...viewOf(release), replicas: await this.replicasOnceSettled(release.active) };
  }

  /** The emergencies that `target` would drop, were they in force. */
  private async droppedBy(target: Policy): Promise<string[]> {
    await this.catalog.refresh();
    const { active } = await this.release();
    const enforced = this.catalog.policies.active;
    const here = enforced ? droppedEmergencies(enforced, target) : [];
    if (active === undefined || active === enforced?.bundleVersion) return here;
    // This replica is held back, but others may enforce the active version.
    const elsewhere =
      (await droppedFrom((await this.bundle(active)).files, target)) ??
      (await this.emergencies.names(operationDeadline())).filter((name) => !target.emergencies.has(name));
    return [...new Set([...here, ...elsewhere])];
  }

  private async changeShadow(
    admin: Principal,
    shadow: string | undefined,
    expect: Unshadowing["expect"],
  ): Promise<Release> {
    const release = await recordFirst(this.journal, (record, deadline) =>
      this.records.changeRelease(deadline, async (before) => {
        requireExpected("shadow", before.shadow, expect);
        await record(eventOf("shadowed", shadow, admin));
        return { changed: { ...before, shadow } };
      }),
    );
    await this.catalog.refresh();
    return viewOf(release);
  }

  private async replicasOnceSettled(active: string | undefined): Promise<Replica[] | undefined> {
    const until = performance.now() + REPLICAS_WAIT_MS;
    await this.catalog.refresh();
    for (;;) {
      const replicas = await this.replicas(active);
      if (!replicas?.some(({ status }) => status === "behind") || performance.now() >= until) return replicas;
      await sleep(REPLICAS_POLL_MS);
    }
  }

  /** Undefined while the store cannot be read, which must not pass for there being no others. */
  private async replicas(active: string | undefined): Promise<Replica[] | undefined> {
    try {
      return await this.catalog.reporter.list(active, operationDeadline());
    } catch (error) {
      if (error instanceof StoreError) return undefined;
      throw error;
    }
  }

  private async bundle(name: string): Promise<VersionDetail> {
    const version = await this.find(name);
    return { ...version, files: await this.records.files(version.version, operationDeadline()) };
  }

  /** The floor, or the hosts that checks may use, may have changed since it was published. */
  private async usable(name: string): Promise<Policy> {
    return this.compile((await this.bundle(name)).files);
  }

  private async compile(files: readonly PolicyFile[]): Promise<Policy> {
    try {
      return await this.catalog.compile(files);
    } catch (error) {
      throw error instanceof BundleError ? new Refusal("unprocessable", error.message) : error;
    }
  }

  private async find(name: string): Promise<Version> {
    this.requireStore();
    const prefix = name === "active" || name === "shadow" ? (await this.release())[name] : name;
    if (prefix === undefined) throw noSuchVersion(name);
    return only(prefix, await this.records.list(operationDeadline()), ({ version }) => version);
  }

  private release(): Promise<ReleaseRecord> {
    this.requireStore();
    return this.records.release(operationDeadline());
  }

  private requireStore(): void {
    if (this.catalog.source === "store") return;
    throw new Refusal(
      "conflict",
      "This server reads its policies from files. Publishing needs `--policies store`.",
    );
  }
}

function names(prefix: string, version: string): boolean {
  return prefix.length >= SHORTEST_PREFIX && version.startsWith(prefix);
}

function only<T>(prefix: string, candidates: readonly T[], versionOf: (candidate: T) => string): T {
  const [found, other] = candidates.filter((candidate) => names(prefix, versionOf(candidate)));
  if (found === undefined) throw noSuchVersion(prefix);
  if (other) throw new Refusal("conflict", `More than one version starts with ${quoted(prefix)}.`);
  return found;
}

function requireExpected(
  use: "active" | "shadow",
  version: string | undefined,
  expect: Activation["expect"],
): void {
  if (expect === undefined) return;
  if (version === undefined ? expect === null : expect !== null && names(expect, version)) return;
  const now =
    version === undefined
      ? `There is no ${use} version`
      : `The ${use} version is ${quoted(version.slice(0, 12))}`;
  throw new Refusal("conflict", `${now}, which is not what was expected. Look at the versions again.`);
}

function overtaken(): Refusal {
  return new Refusal("conflict", "The active version has just been changed.");
}

function wouldDrop(emergencies: readonly string[]): Refusal {
  return new Refusal(
    "conflict",
    `This version would drop an emergency in force: ${emergencies.map(quoted).join(", ")}. End it first, or force the change.`,
  );
}

function viewOf({ active, shadow, history }: ReleaseRecord): Release {
  return { active, shadow, previous: history.at(-1) };
}

function eventOf(change: PolicyEvent["change"], version: string | undefined, admin: Principal): PolicyEvent {
  return { event: "policy", id: randomUUID(), change, version, by: admin.id };
}
