import { randomUUID } from "node:crypto";
import type { Journal } from "../audit/journal.js";
import {
  checkFloor,
  type Diagnostic,
  formatDiagnostic,
  isError,
  loadPolicy,
  type Policy,
} from "../policy/index.js";
import { pauseEvery } from "../protocol/pause.js";
import type { PolicyFile } from "../protocol/version.js";
import type { BundleSource } from "./sources.js";

const POLL_MS = 400;
export const LOAD_SLICE_MS = 2;
const MAX_DIAGNOSTICS_SHOWN = 50;

/** Each is joined with the floor. */
export interface Policies {
  readonly active: Policy | undefined;
  readonly shadow: Policy | undefined;
}
type Slot = keyof Policies;

/** A bundle cannot be used. The message is for its author. */
export class BundleError extends Error {
  override readonly name = "BundleError";
}

export interface CatalogOptions {
  readonly source: BundleSource;
  readonly floor: BundleSource | undefined;
  readonly journal: Journal;
  /** Reasons, besides its own errors, why a policy cannot be used on this server. */
  readonly objections: (policy: Policy) => string[];
  /** Readies what a policy needs, before any request can meet it. */
  readonly prepare: (policy: Policy) => Promise<void>;
  readonly onWarnings: (text: string) => void;
  /** Called once for each change that could not be loaded. */
  readonly onFailure: (message: string) => void;
}

/** Follows a source, and swaps in each bundle whole, once it has loaded without an error. */
export class Catalog {
  policies: Policies = { active: undefined, shadow: undefined };
  /** The source holds a change that could not be loaded. */
  stale = false;
  private readonly options: CatalogOptions;
  private readonly tried: Record<Slot, { name: string | undefined; failure?: Error }> = {
    active: { name: undefined },
    shadow: { name: undefined },
  };
  private floor: { name: string | undefined; files: PolicyFile[] } | undefined;
  private reported: string | undefined;
  private refreshing: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  private constructor(options: CatalogOptions) {
    this.options = options;
  }

  /** Rejects if a folder does not load. A published bundle that does not can be replaced while the service runs. */
  static async open(options: CatalogOptions): Promise<Catalog> {
    const catalog = new Catalog(options);
    if (options.source.kind === "files") {
      await catalog.follow();
    } else {
      const floor = await catalog.readFloor();
      if (floor) throwOnErrors(await checkFloor(floor.files));
      await catalog.refresh();
    }
    catalog.poll();
    return catalog;
  }

  get source(): BundleSource["kind"] {
    return this.options.source.kind;
  }

  /** Catches up with the source. Never rejects. */
  refresh(): Promise<void> {
    this.refreshing = this.refreshing
      .then(() => this.follow())
      .then(
        () => this.report(undefined),
        (error: unknown) => this.report(error instanceof Error ? error.message : String(error)),
      )
      .catch(() => {});
    return this.refreshing;
  }

  /** A bundle joined with this server's floor. Rejects with a `BundleError`. */
  async compile(bundle: readonly PolicyFile[]): Promise<Policy> {
    const sources = { bundle, floor: this.floor?.files };
    // No request waits for the first load, which is quicker in place.
    const pause = this.timer && pauseEvery(LOAD_SLICE_MS);
    const { policy, diagnostics } = await loadPolicy(sources, { pause });
    if (policy === undefined) throw new BundleError(describe(diagnostics));
    const objections = this.options.objections(policy);
    if (objections.length > 0) throw new BundleError(objections.join("\n"));
    if (diagnostics.length > 0) this.options.onWarnings(describe(diagnostics));
    await this.options.prepare(policy);
    return policy;
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.timer);
    await this.refreshing;
  }

  private poll(): void {
    if (!this.closed)
      this.timer = setTimeout(() => void this.refresh().then(() => this.poll()), POLL_MS).unref();
  }

  private async follow(): Promise<void> {
    const floor = await this.readFloor();
    const wanted = await this.options.source.look();
    for (const slot of ["active", "shadow"] as const) {
      const bundle = wanted[slot];
      const name = bundle && `${bundle} ${floor?.name}`;
      if (name === this.tried[slot].name) continue;
      const files = bundle === undefined ? undefined : await this.options.source.read(bundle);
      try {
        this.swap(slot, files && (await this.compile(files)));
        this.tried[slot] = { name };
      } catch (error) {
        if (!(error instanceof BundleError)) throw error;
        this.tried[slot] = { name, failure: error };
        if (slot === "shadow") this.swap(slot, undefined);
      }
    }
    const failure = this.tried.active.failure ?? this.tried.shadow.failure;
    if (failure) throw failure;
  }

  private async readFloor(): Promise<typeof this.floor> {
    const source = this.options.floor;
    const name = (await source?.look())?.active;
    if (source && name !== undefined && name !== this.floor?.name)
      this.floor = { name, files: await source.read(name) };
    return this.floor;
  }

  private swap(slot: Slot, policy: Policy | undefined): void {
    if (policy?.version === this.policies[slot]?.version) return;
    this.policies = { ...this.policies, [slot]: policy };
    if (slot === "shadow" || policy === undefined) return;
    const { bundleVersion: version, version: policyVersion } = policy;
    this.options.journal.note({
      event: "policy",
      id: randomUUID(),
      change: "loaded",
      version,
      policyVersion,
    });
  }

  private report(failure: string | undefined): void {
    const isNew = failure !== this.reported;
    this.reported = failure;
    this.stale = failure !== undefined;
    if (failure !== undefined && isNew) this.options.onFailure(failure);
  }
}

function throwOnErrors(diagnostics: readonly Diagnostic[]): void {
  if (diagnostics.some(isError)) throw new BundleError(describe(diagnostics));
}

function describe(diagnostics: readonly Diagnostic[]): string {
  const shown = diagnostics.slice(0, MAX_DIAGNOSTICS_SHOWN).map(formatDiagnostic);
  const more = diagnostics.length - shown.length;
  return [...shown, ...(more > 0 ? [`And ${more} more. \`failshut validate\` lists them all.`] : [])].join(
    "\n\n",
  );
}
