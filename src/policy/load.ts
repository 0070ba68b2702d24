import type { PolicyFile } from "../protocol/version.js";
import { callInWorker, WORTH_A_WORKER } from "../protocol/worker.js";
import { buildPolicy, type Pause } from "./build/policy.js";
import type { BundleContent } from "./content.js";
import type { Diagnostic } from "./diagnostic.js";
import { Compilations } from "./expressions.js";
import type { Policy } from "./model.js";
import {
  type PolicySources,
  reportCrash,
  validateFloor,
  validateFormat,
  validatePolicy,
} from "./validate.js";

const VALIDATE = "policy/validate.js";

export interface LoadOptions {
  /** For a load beside requests. A worker then reads and checks large files, and the build calls this often. */
  readonly pause?: Pause | undefined;
  /** In epoch milliseconds, for the warning about an exception that has ended. */
  readonly now?: number | undefined;
}

export interface Loaded {
  /** Present only if no diagnostic is an error. */
  readonly policy: Policy | undefined;
  readonly diagnostics: Diagnostic[];
}

/** Compiles a bundle and the floor, all or nothing. Bad input gives diagnostics, never a rejection. */
export async function loadPolicy(
  sources: PolicySources,
  { pause, now = Date.now() }: LoadOptions = {},
): Promise<Loaded> {
  // Closures cannot leave a worker, so after one the build compiles again what the lint has compiled.
  const compilations = { bundle: new Compilations(), floor: new Compilations() };
  try {
    const { sound, diagnostics } =
      pause && isLarge(sources.bundle.concat(sources.floor ?? []))
        ? await callInWorker(VALIDATE, validatePolicy, sources, now)
        : validatePolicy(sources, now, compilations);
    return { policy: sound && (await buildPolicy(sound, compilations, pause)), diagnostics };
  } catch (error) {
    return { policy: undefined, diagnostics: reportCrash("bundle", error) };
  }
}

/** Checks a floor by itself. No bundle can make a floor wrong. */
export async function checkFloor(
  files: readonly PolicyFile[],
  { pause, now = Date.now() }: LoadOptions = {},
): Promise<Diagnostic[]> {
  return pause && isLarge(files)
    ? callInWorker(VALIDATE, validateFloor, files, now)
    : validateFloor(files, now);
}

/**
 * For files too broken to say what they are: their diagnostics as a floor, if those are only some of the ones
 * that they have as a bundle. A floor must not be told to declare its actions.
 */
export async function checkBrokenFloor(
  files: readonly PolicyFile[],
  asBundle: readonly Diagnostic[],
): Promise<Diagnostic[] | undefined> {
  const asFloor = await checkFloor(files);
  const shared = new Set(asBundle.map((diagnostic) => JSON.stringify(diagnostic)));
  const fewer = asFloor.length > 0 && asFloor.length < shared.size;
  return fewer && asFloor.every((diagnostic) => shared.has(JSON.stringify(diagnostic))) ? asFloor : undefined;
}

/** What a bundle's files say, without compiling it; undefined if they do not fit the format. */
export async function readBundleContent(
  files: readonly PolicyFile[],
  { pause }: LoadOptions = {},
): Promise<BundleContent | undefined> {
  return pause && isLarge(files) ? callInWorker(VALIDATE, validateFormat, files) : validateFormat(files);
}

function isLarge(files: readonly PolicyFile[]): boolean {
  return files.reduce((size, { text }) => size + text.length, 0) > WORTH_A_WORKER;
}
