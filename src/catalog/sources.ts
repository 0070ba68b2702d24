import { setTimeout as sleep } from "node:timers/promises";
import type { PolicyFile } from "../protocol/version.js";
import { StoreError, type VersionRecords } from "../state/index.js";
import { folderSignature, readPolicyFolder } from "./folder.js";

const SETTLE_MS = 150;
const MAX_SETTLE_ROUNDS = 20;
const STORE_TIMEOUT_MS = 5000;

/** Names that change whenever the content may have. */
export interface Wanted {
  readonly active: string | undefined;
  readonly shadow: string | undefined;
}

/** Where bundles come from. */
export interface BundleSource {
  readonly kind: "files" | "store";
  look(): Promise<Wanted>;
  read(name: string): Promise<PolicyFile[]>;
}

export function folderSource(folder: string): BundleSource {
  let signature: string | undefined;
  return {
    kind: "files",
    async look() {
      let latest = await folderSignature(folder);
      // Half of a copy can be a valid bundle that lacks its deny rules, so wait for the folder to hold still.
      for (let round = 0; signature !== undefined && latest !== signature; round++) {
        if (round === MAX_SETTLE_ROUNDS) throw new Error(`The files in ${folder} keep changing.`);
        signature = latest;
        await sleep(SETTLE_MS);
        latest = await folderSignature(folder);
      }
      signature = latest;
      return { active: signature, shadow: undefined };
    },
    read: async () => (await readPolicyFolder(folder)).files,
  };
}

/** Remembers what it last saw, so that a replica that loses the store, or its records, keeps what it has. */
export function storeSource(versions: VersionRecords): BundleSource {
  let wanted: Wanted = { active: undefined, shadow: undefined };
  const files = new Map<string, PolicyFile[]>();
  const deadline = (): number => performance.now() + STORE_TIMEOUT_MS;
  return {
    kind: "store",
    async look() {
      try {
        const { active = wanted.active, shadow } = await versions.release(deadline());
        for (const version of [active, shadow]) {
          if (version !== undefined && !files.has(version))
            files.set(version, await versions.files(version, deadline()));
        }
        for (const version of files.keys())
          if (version !== active && version !== shadow) files.delete(version);
        wanted = { active, shadow };
      } catch (error) {
        if (!(error instanceof StoreError)) throw error;
      }
      return wanted;
    },
    read: async (version) => files.get(version) ?? versions.files(version, deadline()),
  };
}
