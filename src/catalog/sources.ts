import { type FSWatcher, watch } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { PolicyFile } from "../protocol/version.js";
import { StoreError, type VersionRecords } from "../state/index.js";
import { type Entry, listFolder, type Listing, markOf, readSteadily } from "./folder.js";

/** Half of a copy can be a valid bundle that lacks its deny rules, so a folder must hold still for this long. */
const STILL_MS = 150;
/** A look that has had no notice checks this share of a folder's entries, up to the most. */
const SAMPLE_SHARE = 0.1;
const MAX_SAMPLE = 100;
/** A folder that cannot be read is tried again after this many times as long as the last try took. */
const RETRY_FACTOR = 100;
const STORE_TIMEOUT_MS = 5000;

export interface Bundle {
  /** Changes whenever the files may have. */
  readonly name: string;
  readonly files: PolicyFile[];
}

export interface Wanted {
  readonly active?: Bundle | undefined;
  readonly shadow?: Bundle | undefined;
  /** Of the release that names them, if they are published. */
  readonly revision?: string | undefined;
}

/** Where bundles come from. */
export interface BundleSource {
  readonly kind: "files" | "store";
  /** One at a time. It is cheap while nothing changes, and may then be late to see a change, unless it is `thorough`. */
  look(thorough: boolean): Promise<Wanted>;
  close(): void;
}

/**
 * Listing 10,000 files costs too much to repeat, so the system's notices say when to. A network share gives
 * none, nor does a link further up the path, so each look also checks the top and a few entries in turn.
 */
export class FolderSource implements BundleSource {
  readonly kind = "files";
  private readonly folder: string;
  private readonly onNotice: () => void;
  private listing: Listing | undefined;
  private read: PromiseSettledResult<Wanted> = { status: "fulfilled", value: {} };
  private watchers: FSWatcher[] = [];
  private scanAt = 0;
  private nextSample = 0;

  constructor(folder: string, onNotice: () => void) {
    this.folder = folder;
    this.onNotice = onNotice;
  }

  async look(thorough: boolean): Promise<Wanted> {
    if (thorough || performance.now() >= this.scanAt || (await this.sampleDiffers())) await this.scan();
    if (this.read.status === "rejected") throw this.read.reason;
    return this.read.value;
  }

  close(): void {
    for (const watcher of this.watchers.splice(0)) watcher.close();
  }

  private async scan(): Promise<void> {
    const began = performance.now();
    this.scanAt = Infinity;
    const first = await listFolder(this.folder);
    this.watch(first.entries);
    const isSame = first.signature === this.listing?.signature;
    if (isSame && this.read.status === "fulfilled") return void (this.listing = first);
    const stillMs = this.listing === undefined || isSame ? 0 : STILL_MS;
    const { listing, read } = await readSteadily(this.folder, first, stillMs).catch((error: unknown) => {
      this.scanAt = 0;
      throw error;
    });
    this.listing = listing;
    this.read =
      read.status === "rejected"
        ? read
        : { status: "fulfilled", value: { active: { name: listing.signature, files: read.value.files } } };
    if (listing.signature !== first.signature) this.scanAt = 0;
    if (read.status === "rejected") {
      const tookMs = performance.now() - began - stillMs;
      this.scanAt = Math.min(this.scanAt, began + tookMs * RETRY_FACTOR);
    }
  }

  private async sampleDiffers(): Promise<boolean> {
    const entries = this.listing?.entries ?? [];
    const from = this.nextSample < entries.length ? this.nextSample : 0;
    this.nextSample = from + Math.min(MAX_SAMPLE, Math.ceil(entries.length * SAMPLE_SHARE));
    const sample = new Set([...entries.slice(0, 1), ...entries.slice(from, this.nextSample)]);
    return (await Promise.all([...sample].map(hasChanged))).includes(true);
  }

  private watch(entries: readonly Entry[]): void {
    const listed = new Set(entries.map(({ real }) => real));
    const folders = new Set(entries.map(({ real, stats }) => (stats.isDirectory() ? real : dirname(real))));
    const watchers = [...folders].flatMap((folder) => {
      try {
        return watch(folder, { persistent: false }, (event, name) => {
          // Writes to another file, such as a log, change no policy.
          if (event === "change" && name !== null && !listed.has(join(folder, name))) return;
          this.scanAt = 0;
          this.onNotice();
        }).on("error", () => {});
      } catch {
        // The system has no more watches to give, or the folder has just gone. The samples cover both.
        return [];
      }
    });
    this.close();
    this.watchers = watchers;
  }
}

function hasChanged({ path, stats }: Entry): Promise<boolean> {
  return stat(path, { bigint: true }).then(
    (now) => markOf(now) !== markOf(stats),
    () => true,
  );
}

/** Remembers what it last saw, so that a replica that loses the store, or its records, keeps what it has. */
export function storeSource(versions: VersionRecords): BundleSource {
  let wanted: Wanted = {};
  const deadline = (): number => performance.now() + STORE_TIMEOUT_MS;
  async function bundleOf(name: string | undefined): Promise<Bundle | undefined> {
    if (name === undefined) return undefined;
    const held = [wanted.active, wanted.shadow].find((bundle) => bundle?.name === name);
    return held ?? { name, files: await versions.files(name, deadline()) };
  }
  return {
    kind: "store",
    async look() {
      try {
        const { active = wanted.active?.name, shadow, revision } = await versions.release(deadline());
        wanted = { active: await bundleOf(active), shadow: await bundleOf(shadow), revision };
      } catch (error) {
        if (!(error instanceof StoreError)) throw error;
      }
      return wanted;
    },
    close() {},
  };
}
