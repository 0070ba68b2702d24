import { randomUUID } from "node:crypto";
import type { Journal } from "../audit/journal.js";
import type { Policy } from "../policy/index.js";
import type { PolicyFile } from "../protocol/version.js";
import { type Store, VersionRecords } from "../state/index.js";
import { BundleError, faultInFloor, join } from "./bundles.js";
import { type Enforced, Reporter } from "./reporter.js";
import { type Bundle, type BundleSource, FolderSource, storeSource, type Wanted } from "./sources.js";

const POLL_MS = 1000;
/** One save in an editor gives several notices. */
const AFTER_NOTICE_MS = 50;

/** Each is joined with the floor. */
export interface Policies {
  readonly active: Policy | undefined;
  readonly shadow: Policy | undefined;
}

export interface CatalogOptions {
  /** A folder, or `store`. */
  readonly policies: string;
  readonly floor: string | undefined;
  readonly store: Store;
  /** Other replicas may use the store. */
  readonly shared: boolean;
  readonly journal: Journal;
  /** What stops a start if it does not load. Anything else leaves the catalog without a policy until it is mended. */
  readonly mustLoad: { readonly floor: boolean; readonly bundle: boolean };
  /** Reasons, besides its own errors, why a policy cannot be used on this server. */
  readonly objections: (policy: Policy, source: BundleSource["kind"]) => string[];
  /** Readies what a policy needs, before any request can meet it. */
  readonly prepare: (policy: Policy) => Promise<void>;
  readonly onWarnings: (text: string) => void;
  /** Called once for each change that could not be loaded. */
  readonly onFailure: (message: string) => void;
  /** Called for each emergency in force that a new policy drops. */
  readonly onDropped: (emergency: string) => void;
}

type Use = "active" | "shadow" | "lastGood";

/** Follows a bundle's source and the floor, and swaps in each policy whole, once it has loaded without an error. */
export class Catalog {
  policies: Policies = { active: undefined, shadow: undefined };
  readonly reporter: Reporter;
  private readonly options: CatalogOptions;
  private policiesFrom: string;
  private bundles: BundleSource;
  private readonly floors: BundleSource | undefined;
  /** The latest floor without an error. */
  private floor: Bundle | undefined;
  private checkedFloor: { readonly name: string; readonly fault: BundleError | undefined } | undefined;
  /** What the active policy was made from. */
  private enforced: { readonly bundle: Bundle; readonly floor: Bundle | undefined } | undefined;
  private readonly compiled = new Map<
    Use,
    { readonly name: string; readonly result: Policy | BundleError }
  >();
  private outcome: Pick<Enforced, "tried" | "followed" | "problem"> = {};
  private following: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private noticed = false;
  private isOpen = false;
  private closed = false;

  private constructor(options: CatalogOptions) {
    const { policies, floor } = options;
    this.options = options;
    this.policiesFrom = policies;
    this.bundles = this.sourceOf(policies);
    this.floors = floor === undefined ? undefined : new FolderSource(floor, () => this.notice());
    this.reporter = new Reporter(
      options,
      () => ({
        source: this.source,
        policy: this.policies.active,
        floor: this.enforced?.floor?.files,
        ...this.outcome,
      }),
      (name) => {
        options.journal.note({ event: "emergency", id: randomUUID(), change: "dropped", name });
        options.onDropped(name);
      },
    );
  }

  /** Rejects if a folder does not load. A published bundle that does not can be replaced while the service runs. */
  static async open(options: CatalogOptions): Promise<Catalog> {
    const catalog = new Catalog(options);
    try {
      if (options.mustLoad.floor) await catalog.followFloor(false);
      if (options.mustLoad.bundle && catalog.source === "files")
        await catalog.followBundles(await catalog.bundles.look(false));
    } catch (error) {
      await catalog.close();
      throw error;
    }
    await catalog.poll();
    // The others know of this replica only now, so a stop that was started meanwhile did not wait for it.
    if (catalog.source === "store") await catalog.follow(false);
    catalog.isOpen = true;
    return catalog;
  }

  get source(): BundleSource["kind"] {
    return this.bundles.kind;
  }

  /** A source holds a change that could not be loaded. */
  get stale(): boolean {
    return this.outcome.problem !== undefined;
  }

  /** Catches up with the sources, and reports that. Never rejects. */
  async refresh(): Promise<void> {
    await this.follow(true);
    await this.reporter.report();
  }

  /** Follows another folder, or the store. What is in force stays until a bundle from there has loaded. */
  moveTo(policies: string): void {
    if (policies === this.policiesFrom) return;
    this.policiesFrom = policies;
    this.following = this.following.then(() => {
      this.bundles.close();
      this.bundles = this.sourceOf(policies);
    });
    this.notice();
  }

  /** A bundle joined with this server's floor. Rejects with a `BundleError`. */
  async compile(bundle: readonly PolicyFile[]): Promise<Policy> {
    const { policy, warnings } = await join(bundle, this.floor?.files, this.isOpen);
    const objections = this.options.objections(policy, this.source);
    if (objections.length > 0) throw new BundleError(objections.join("\n"));
    if (warnings !== "") this.options.onWarnings(warnings);
    await this.options.prepare(policy);
    return policy;
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.timer);
    await this.following;
    this.bundles.close();
    this.floors?.close();
    await this.reporter.close();
  }

  private sourceOf(policies: string): BundleSource {
    if (policies === "store") return storeSource(new VersionRecords(this.options.store));
    return new FolderSource(policies, () => this.notice());
  }

  private async poll(): Promise<void> {
    this.timer = undefined;
    this.noticed = false;
    await this.follow(false);
    if (!this.closed) await this.reporter.report();
    this.schedule();
  }

  private schedule(): void {
    if (this.closed) return;
    this.timer = setTimeout(() => void this.poll(), this.noticed ? AFTER_NOTICE_MS : POLL_MS).unref();
  }

  private notice(): void {
    if (this.noticed) return;
    this.noticed = true;
    // Without a timer a poll is under way, and its end sets the next.
    if (this.timer === undefined) return;
    clearTimeout(this.timer);
    this.schedule();
  }

  private follow(thorough: boolean): Promise<void> {
    this.following = this.following
      .then(async () => {
        const before = this.outcome.problem;
        const { problem } = (this.outcome = await this.followBoth(thorough));
        if (problem !== undefined && problem !== before) this.options.onFailure(problem);
      })
      .catch(() => {});
    return this.following;
  }

  /** A broken floor holds back the bundle, which may count on it. A broken bundle never holds back the floor. */
  private async followBoth(thorough: boolean): Promise<typeof this.outcome> {
    const [floor, wanted] = await Promise.allSettled([
      this.followFloor(thorough),
      this.bundles.look(thorough),
    ]);
    const { active, revision } = wanted.status === "fulfilled" ? wanted.value : {};
    const seen = { tried: active?.name, followed: revision };
    if (floor.status === "rejected")
      return { ...seen, problem: `The floor does not load. ${messageOf(floor.reason)}` };
    try {
      if (wanted.status === "rejected") throw wanted.reason;
      await this.followBundles(wanted.value);
      return seen;
    } catch (error) {
      // If the floor does not go with this bundle either, the error at hand says why.
      if (this.enforced && this.enforced.floor !== this.floor)
        await this.enforce("lastGood", this.enforced.bundle).catch(() => {});
      return { ...seen, problem: messageOf(error) };
    }
  }

  private async followFloor(thorough: boolean): Promise<void> {
    const floor = (await this.floors?.look(thorough))?.active;
    if (floor === undefined) return;
    if (floor.name !== this.checkedFloor?.name)
      this.checkedFloor = { name: floor.name, fault: await faultInFloor(floor.files) };
    if (this.checkedFloor.fault) throw this.checkedFloor.fault;
    this.floor = floor;
  }

  private async followBundles({ active, shadow }: Wanted): Promise<void> {
    const [enforcing] = await Promise.allSettled([active && this.enforce("active", active)]);
    if (shadow === undefined) this.compiled.delete("shadow");
    const compiled = shadow && (await this.compileOnce("shadow", shadow));
    this.swap("shadow", compiled instanceof BundleError ? undefined : compiled);
    if (enforcing.status === "rejected") throw enforcing.reason;
    if (compiled instanceof BundleError) throw compiled;
  }

  private async enforce(use: Use, bundle: Bundle): Promise<void> {
    const policy = await this.compileOnce(use, bundle);
    if (policy instanceof BundleError) throw policy;
    this.compiled.delete("lastGood");
    this.enforced = { bundle, floor: this.floor };
    const { bundleVersion: version, version: policyVersion } = policy;
    const isNew = policyVersion !== this.policies.active?.version;
    this.swap("active", policy);
    if (isNew)
      this.options.journal.note({
        event: "policy",
        id: randomUUID(),
        change: "loaded",
        version,
        policyVersion,
      });
  }

  private swap(slot: keyof Policies, policy: Policy | undefined): void {
    if (policy !== this.policies[slot]) this.policies = { ...this.policies, [slot]: policy };
  }

  private async compileOnce(use: Use, bundle: Bundle): Promise<Policy | BundleError> {
    const name = `${bundle.name} ${this.floor?.name}`;
    const known = this.compiled.get(use);
    if (known?.name === name) return known.result;
    const result = await this.compile(bundle.files).catch((error: unknown) => {
      if (error instanceof BundleError) return error;
      throw error;
    });
    this.compiled.set(use, { name, result });
    return result;
  }
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
