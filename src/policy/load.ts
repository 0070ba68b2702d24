import type { PolicyFile } from "../protocol/version.js";
import { buildPolicy, type SoundBundle } from "./build/policy.js";
import { type BundleContent, contentOf } from "./content.js";
import { type Declarations, readDeclarations } from "./declarations.js";
import type { Diagnostic } from "./diagnostic.js";
import { lintLayer } from "./lint/layer.js";
import type { Layer, Policy } from "./model.js";
import { startOf } from "./source/parse-file.js";
import { Report } from "./source/report.js";
import { type Pause, run, type Steps } from "./steps.js";

export interface PolicySources {
  readonly bundle: readonly PolicyFile[];
  /** Left out means no floor. A floor without files is an error, as it is when its folder failed to mount. */
  readonly floor?: readonly PolicyFile[] | undefined;
}

export interface LoadOptions {
  /** Called between short stretches of work. */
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
  const report = new Report();
  function* load(): Steps<Policy | undefined> {
    const declared = yield* readDeclarations("bundle", sources.bundle, report);
    const floor = sources.floor && (yield* readLayer("floor", sources.floor, report, now, declared));
    const linted = yield* lintLayer(declared, { report, now, bundle: declared });
    const bundle = report.errors === 0 && {
      source: "bundle" as const,
      content: contentOf(declared),
      ...linted,
    };
    return bundle && report.errors === 0 ? yield* buildPolicy(bundle, floor) : undefined;
  }
  const policy = await run(guarded("bundle", load(), report), pause);
  return { policy, diagnostics: report.diagnostics() };
}

/** Checks a floor by itself. No bundle can make a floor wrong. */
export async function checkFloor(
  floor: readonly PolicyFile[],
  { pause, now = Date.now() }: LoadOptions = {},
): Promise<Diagnostic[]> {
  const report = new Report();
  await run(guarded("floor", readLayer("floor", floor, report, now), report), pause);
  return report.diagnostics();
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
  const report = new Report();
  const declared = await run(guarded("bundle", readDeclarations("bundle", files, report), report), pause);
  return declared && report.errors === 0 ? contentOf(declared) : undefined;
}

function* readLayer(
  source: Layer["source"],
  files: readonly PolicyFile[],
  report: Report,
  now: number,
  bundle?: Declarations,
): Steps<SoundBundle | undefined> {
  const declared = yield* readDeclarations(source, files, report);
  const linted = yield* lintLayer(declared, { report, now, bundle });
  return report.errors === 0 ? { source, content: contentOf(declared), ...linted } : undefined;
}

/** Gives up in a flood of errors. Input that nobody foresaw stops the load like any other error. */
function* guarded<T>(source: Layer["source"], steps: Steps<T>, report: Report): Steps<T | undefined> {
  try {
    for (let step = steps.next(); !report.isFull; step = steps.next()) {
      if (step.done) return step.value;
      yield;
    }
    return undefined;
  } catch (error) {
    startOf(source, report).error(
      `the policy could not be compiled: ${String(error)}`,
      "this is a fault in failshut; please report it",
    );
    return undefined;
  }
}
