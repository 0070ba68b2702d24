import { randomUUID } from "node:crypto";
import type { PolicyEvent } from "../audit/events.js";
import type { Journal } from "../audit/journal.js";
import { BundleError, type Catalog, changesBetween, type Policy, sizeOf } from "../catalog/index.js";
import type { Principal } from "../identity/index.js";
import { quoted } from "../protocol/printable.js";
import { Refusal } from "../protocol/refusal.js";
import type {
  PolicyFile,
  Publication,
  Release,
  Version,
  VersionDetail,
  VersionDiff,
  VersionList,
} from "../protocol/version.js";
import { noSuchVersion, type ReleaseRecord, type VersionRecords } from "../state/index.js";
import { operationDeadline, recordAfter, recordFirst } from "./record.js";
import type { ShadowReport } from "./shadow-report.js";

const SHORTEST_PREFIX = 4;

/** Publishes bundles and chooses which are in use. A version is named by its hash, a prefix of it, `active` or `shadow`. */
export class Versions {
  private readonly records: VersionRecords;
  private readonly catalog: Catalog;
  private readonly journal: Journal;
  private readonly shadowReport: ShadowReport;

  constructor(records: VersionRecords, catalog: Catalog, journal: Journal, shadowReport: ShadowReport) {
    this.records = records;
    this.catalog = catalog;
    this.journal = journal;
    this.shadowReport = shadowReport;
  }

  async list(): Promise<VersionList> {
    const { source, policies } = this.catalog;
    const enforced = { source, policyVersion: policies.active?.version };
    if (source === "files") {
      return { ...enforced, active: policies.active?.bundleVersion, versions: [], shadowDifferences: [] };
    }
    const release = await this.records.release(operationDeadline());
    const versions = await this.records.list(operationDeadline());
    return {
      ...enforced,
      ...viewOf(release),
      versions,
      shadowDifferences: this.shadowReport.of(release.shadow),
    };
  }

  async show(name: string): Promise<VersionDetail> {
    const version = await this.find(name);
    return { ...version, files: await this.records.files(version.version, operationDeadline()) };
  }

  async diff(fromName: string, toName: string): Promise<VersionDiff> {
    const [from, to] = [await this.show(fromName), await this.show(toName)];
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

  async activate(admin: Principal, name: string): Promise<Release> {
    const version = await this.usable(name);
    return this.change(admin, "activated", ({ active, shadow, history }) => ({
      active: version,
      shadow: shadow === version ? undefined : shadow,
      history: active === undefined || active === version ? history : [...history, active],
    }));
  }

  async rollBack(admin: Principal): Promise<Release> {
    this.requireStore();
    const previous = (await this.records.release(operationDeadline())).history.at(-1);
    if (previous === undefined) throw new Refusal("conflict", "No other version was active before this one.");
    await this.usable(previous);
    return this.change(admin, "rolled_back", ({ shadow, history }) => {
      // Two admins who roll back at once mean one step, not two.
      if (history.at(-1) !== previous)
        throw new Refusal("conflict", "The active version has just been changed.");
      return {
        active: previous,
        shadow: shadow === previous ? undefined : shadow,
        history: history.slice(0, -1),
      };
    });
  }

  /** Without a name, stops shadowing. */
  async shadow(admin: Principal, name: string | undefined): Promise<Release> {
    this.requireStore();
    const shadow = name === undefined ? undefined : await this.usable(name);
    return this.change(admin, "shadowed", (release) => ({ ...release, shadow }));
  }

  async delete(admin: Principal, name: string): Promise<Version> {
    const version = await this.find(name);
    await this.records.delete(version.version, operationDeadline());
    await recordAfter(this.journal, eventOf("deleted", version.version, admin));
    return version;
  }

  private async change(
    admin: Principal,
    change: "activated" | "rolled_back" | "shadowed",
    next: (release: ReleaseRecord) => ReleaseRecord,
  ): Promise<Release> {
    const release = await recordFirst(this.journal, (record, deadline) =>
      this.records.changeRelease(deadline, async (before) => {
        const after = next(before);
        await record(eventOf(change, change === "shadowed" ? after.shadow : after.active, admin));
        return after;
      }),
    );
    await this.catalog.refresh();
    return viewOf(release);
  }

  /** The floor, or the hosts that checks may use, may have changed since it was published. */
  private async usable(name: string): Promise<string> {
    const { version, files } = await this.show(name);
    await this.compile(files);
    return version;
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
    const prefix =
      name === "active" || name === "shadow" ? (await this.records.release(operationDeadline()))[name] : name;
    if (prefix === undefined || prefix.length < SHORTEST_PREFIX) throw noSuchVersion(name);
    const [found, other] = (await this.records.list(operationDeadline())).filter(({ version }) =>
      version.startsWith(prefix),
    );
    if (found === undefined) throw noSuchVersion(name);
    if (other) throw new Refusal("conflict", `More than one version starts with ${quoted(name)}.`);
    return found;
  }

  private requireStore(): void {
    if (this.catalog.source === "store") return;
    throw new Refusal(
      "conflict",
      "This server reads its policies from files. Publishing needs `--policies store`.",
    );
  }
}

function viewOf({ active, shadow, history }: ReleaseRecord): Release {
  return { active, shadow, previous: history.at(-1) };
}

function eventOf(change: PolicyEvent["change"], version: string | undefined, admin: Principal): PolicyEvent {
  return { event: "policy", id: randomUUID(), change, version, by: admin.id };
}
