// All of a load that gives plain data, and so can run in a worker.
import type { PolicyFile } from "../protocol/version.js";
import { type BundleContent, contentOf, versionOf } from "./content.js";
import { type Declarations, readDeclarations } from "./declarations.js";
import { type Diagnostic, Report } from "./diagnostic.js";
import { Compilations } from "./expressions.js";
import { lintLayer } from "./lint/layer.js";
import type { Layer } from "./model.js";
import { startOf } from "./source/parse-file.js";

export interface PolicySources {
  readonly bundle: readonly PolicyFile[];
  /** Left out means no floor. A floor without files is an error, as it is when its folder failed to mount. */
  readonly floor?: readonly PolicyFile[] | undefined;
}

/** A bundle or the floor, found free of errors. */
export interface SoundLayer {
  readonly source: Layer["source"];
  readonly content: BundleContent;
  readonly version: string;
}

export interface SoundPolicy {
  readonly bundle: SoundLayer;
  readonly floor: SoundLayer | undefined;
}

interface Validated<T> {
  /** Present only if no diagnostic is an error. */
  readonly sound: T | undefined;
  readonly diagnostics: Diagnostic[];
}

const TOO_MANY_ERRORS = new Error("There are too many errors to go on.");

export function validatePolicy(
  sources: PolicySources,
  now: number,
  compilations = { bundle: new Compilations(), floor: new Compilations() },
): Validated<SoundPolicy> {
  return validate("bundle", (report) => {
    const bundle = readDeclarations("bundle", sources.bundle, report);
    const floor = sources.floor && readDeclarations("floor", sources.floor, report);
    if (floor) lintLayer(floor, compilations.floor, { report, now, bundle });
    lintLayer(bundle, compilations.bundle, { report, now, bundle });
    return report.errors > 0 ? undefined : { bundle: soundLayer(bundle), floor: floor && soundLayer(floor) };
  });
}

export function validateFloor(files: readonly PolicyFile[], now: number): Diagnostic[] {
  return validate("floor", (report) =>
    lintLayer(readDeclarations("floor", files, report), new Compilations(), {
      report,
      now,
      bundle: undefined,
    }),
  ).diagnostics;
}

export function validateFormat(files: readonly PolicyFile[]): BundleContent | undefined {
  return validate("bundle", (report) => {
    const declared = readDeclarations("bundle", files, report);
    return report.errors > 0 ? undefined : contentOf(declared);
  }).sound;
}

/** What nobody foresaw stops a load like any other error. */
export function reportCrash(source: Layer["source"], error: unknown): Diagnostic[] {
  const report = new Report();
  startOf(source, report).error(
    `the policy could not be compiled: ${String(error)}`,
    "this is a fault in failshut; please report it",
  );
  return report.diagnostics();
}

function validate<T>(source: Layer["source"], work: (report: Report) => T | undefined): Validated<T> {
  const report = new Report(() => {
    throw TOO_MANY_ERRORS;
  });
  try {
    return { sound: work(report), diagnostics: report.diagnostics() };
  } catch (error) {
    const diagnostics = error === TOO_MANY_ERRORS ? report.diagnostics() : reportCrash(source, error);
    return { sound: undefined, diagnostics };
  }
}

function soundLayer(declared: Declarations): SoundLayer {
  const content = contentOf(declared);
  return { source: declared.source, content, version: versionOf(content) };
}
