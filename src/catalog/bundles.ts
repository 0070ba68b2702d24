import { describeChanges } from "../policy/diff.js";
import {
  actionIn,
  type BundleContent,
  checkFloor,
  type Diagnostic,
  formatDiagnostic,
  isError,
  loadPolicy,
  type Policy,
  readBundleContent,
} from "../policy/index.js";
import { pauseEvery } from "../protocol/pause.js";
import type { PolicyFile } from "../protocol/version.js";

const LOAD_SLICE_MS = 2;
const MAX_DIAGNOSTICS_SHOWN = 50;

type Files = readonly PolicyFile[];

/** A bundle or a floor cannot be used. The message is for its author. */
export class BundleError extends Error {
  override readonly name = "BundleError";
}

/** Rejects with a `BundleError`. A load that no request waits beside is quicker without pauses. */
export async function join(
  bundle: Files,
  floor: Files | undefined,
  besideRequests: boolean,
): Promise<{ policy: Policy; warnings: string }> {
  const pause = besideRequests ? pauseEvery(LOAD_SLICE_MS) : undefined;
  const { policy, diagnostics } = await loadPolicy({ bundle, floor }, { pause });
  if (policy === undefined) throw new BundleError(describe(diagnostics));
  return { policy, warnings: describe(diagnostics) };
}

export async function faultInFloor(floor: Files): Promise<BundleError | undefined> {
  const diagnostics = await checkFloor(floor, { pause: pauseEvery(LOAD_SLICE_MS) });
  return diagnostics.some(isError) ? new BundleError(describe(diagnostics)) : undefined;
}

export async function sizeOf(files: Files): Promise<{ actions: number; rules: number }> {
  const { actions, rules } = await contentOf(files);
  return { actions: Object.keys(actions).length, rules: rules.length };
}

/** What changed between two bundles, in words. */
export async function changesBetween(from: Files, to: Files): Promise<string[]> {
  return describeChanges(await contentOf(from), await contentOf(to));
}

/** The emergencies that `to` does not declare, or no longer reads for an action that it still has. */
export function droppedEmergencies(from: Policy, to: Policy): string[] {
  const reads = (policy: Policy, action: string, phase: "request" | "result", name: string): boolean =>
    actionIn(policy, action, Date.now)?.[phase]?.emergencies.includes(name) === true;
  const isLost = (name: string, action: string): boolean =>
    actionIn(to, action, Date.now) !== undefined &&
    (["request", "result"] as const).some(
      (phase) => reads(from, action, phase, name) && !reads(to, action, phase, name),
    );
  // An emergency may have covered these while they were undeclared.
  const declaredSince = from.undeclaredActions ? [...to.actions.keys()] : [];
  return [...from.emergencies.values()]
    .filter(
      ({ name, actions }) =>
        !to.emergencies.has(name) || [...actions, ...declaredSince].some((action) => isLost(name, action)),
    )
    .map(({ name }) => name);
}

/** The same from a bundle that this server may be unable to enforce. Undefined if it does not compile. */
export async function droppedFrom(bundle: Files, to: Policy): Promise<string[] | undefined> {
  const { policy } = await loadPolicy({ bundle }, { pause: pauseEvery(LOAD_SLICE_MS) });
  return policy && droppedEmergencies(policy, to);
}

async function contentOf(files: Files): Promise<BundleContent> {
  const content = await readBundleContent(files, { pause: pauseEvery(LOAD_SLICE_MS) });
  if (content === undefined) throw new BundleError("This release cannot read the bundle.");
  return content;
}

function describe(diagnostics: readonly Diagnostic[]): string {
  const shown = diagnostics.slice(0, MAX_DIAGNOSTICS_SHOWN).map(formatDiagnostic);
  const more = diagnostics.length - shown.length;
  return [...shown, ...(more > 0 ? [`And ${more} more. \`failshut validate\` lists them all.`] : [])].join(
    "\n\n",
  );
}
