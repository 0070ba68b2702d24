import { readPolicyFolder } from "../catalog/folder.js";
import {
  checkBrokenFloor,
  checkFloor,
  type Diagnostic,
  formatDiagnostic,
  isError,
  isFloor,
  loadPolicy,
  type Policy,
  readBundleContent,
} from "../policy/index.js";
import { counted } from "../policy/wording.js";
import { printable } from "../protocol/printable.js";
import type { PolicyFile } from "../protocol/version.js";
import { printJson } from "./output.js";

/** The policy in `dir`, over the floor in `floorDir`. Prints its diagnostics, and throws if any is an error. */
export async function loadPolicyFolder(dir: string, floorDir?: string): Promise<Policy> {
  const bundle = await readPolicyFiles(dir);
  const floor = floorDir === undefined ? undefined : await readPolicyFiles(floorDir);
  const { policy, diagnostics } = await loadPolicy({ bundle, floor });
  printDiagnostics(diagnostics);
  if (!policy) throw invalidPolicy(diagnostics);
  return policy;
}

/** The policy files of a folder, of which there must be some. */
export async function readPolicyFiles(dir: string): Promise<PolicyFile[]> {
  const { files } = await readPolicyFolder(dir);
  if (files.length > 0) return files;
  throw noPolicyFile(dir);
}

export function noPolicyFile(dir: string): Error {
  return new Error(`There is no policy file (.yaml, .yml or .json, tests aside) in \`${printable(dir)}\`.`);
}

/** Writes each diagnostic to standard error. */
export function printDiagnostics(diagnostics: readonly Diagnostic[]): void {
  for (const diagnostic of diagnostics) console.error(`${formatDiagnostic(diagnostic)}\n`);
}

/** The error that ends a command once these diagnostics have been printed. */
function invalidPolicy(diagnostics: readonly Diagnostic[]): Error {
  return new Error(`The policy has ${counted(diagnostics.filter(isError).length, "error")}.`);
}

export interface ValidateFlags {
  readonly floor?: string;
  readonly json?: boolean;
}

interface Findings {
  valid: boolean;
  checkedAs: "bundle" | "floor";
  policyVersion?: string;
  counts?: { actions: number; rules: number; limits: number; checks: number; lookups: number };
  diagnostics: readonly Diagnostic[];
}

/** Prints what is wrong with a folder, or what it holds. Throws if it has an error. */
export async function validateFolder(dir: string, { floor, json }: ValidateFlags): Promise<void> {
  const findings = await examine(dir, floor);
  if (json) {
    printJson(findings);
  } else {
    printDiagnostics(findings.diagnostics);
    if (findings.valid) console.log(summary(dir, floor, findings));
  }
  if (!findings.valid) throw invalidPolicy(findings.diagnostics);
}

async function examine(dir: string, floorDir: string | undefined): Promise<Findings> {
  const bundle = await readPolicyFiles(dir);
  const floor = floorDir === undefined ? undefined : await readPolicyFiles(floorDir);
  const content = await readBundleContent(bundle);
  const counts = content && {
    actions: Object.keys(content.actions).length,
    rules: content.rules.length,
    limits: content.limits.length,
    checks: Object.keys(content.checks).length,
    lookups: Object.keys(content.facts ?? {}).length,
  };
  if (!floor && content && isFloor(content)) {
    const diagnostics = await checkFloor(bundle);
    return { valid: !diagnostics.some(isError), checkedAs: "floor", counts, diagnostics };
  }
  const { policy, diagnostics } = await loadPolicy({ bundle, floor });
  const asFloor = !floor && !content && (await checkBrokenFloor(bundle, diagnostics));
  if (asFloor) return { valid: false, checkedAs: "floor", diagnostics: asFloor };
  return {
    valid: policy !== undefined,
    checkedAs: "bundle",
    policyVersion: policy?.version,
    counts,
    diagnostics,
  };
}

function summary(dir: string, floorDir: string | undefined, findings: Findings): string {
  const { checkedAs, counts, diagnostics, policyVersion } = findings;
  const tally = Object.entries({ ...counts, warnings: diagnostics.length })
    .filter(([, count]) => count > 0)
    .map(([plural, count]) => counted(count, plural.slice(0, -1)));
  const over = floorDir === undefined ? "" : ` over the floor ${printable(floorDir)}`;
  const verdict = `${printable(dir)} is valid${checkedAs === "floor" ? " as a floor" : over}: ${tally.join(", ")}.`;
  return `${verdict}\n${policyVersion ? `Policy version: ${policyVersion}` : "It allows nothing by itself: serve it with --floor, under a bundle."}`;
}
