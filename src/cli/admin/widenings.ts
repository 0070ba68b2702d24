// What a published version lets through that the active one did not. It is news, and never stops a publication.
import type { PolicyFile, VersionDetail } from "../../protocol/version.js";
import { Solver, SolverMissing } from "../../prove/solver.js";
import type { ServerFlags } from "../options.js";
import { printError, printLine } from "../output.js";
import { withAdmin } from "./connect.js";

const TIMEOUT_MS = 15_000;
const MAX_EXAMPLES = 5;

/** The active version, with the floor that the service has. Undefined if there is none to be had. */
export function readActive({ url, token }: ServerFlags): Promise<VersionDetail | undefined> {
  return withAdmin({ url, token }, async ({ policies }) => {
    const { active, policyVersion } = await policies.list();
    return active === undefined ? undefined : policies.get(policyVersion ?? active);
    // Publishing says what is wrong with the service or the token.
  }).catch(() => undefined);
}

/** Says nothing where the solver is not installed. */
export async function printWidenings(files: readonly PolicyFile[], active: VersionDetail): Promise<void> {
  let solver: Solver | undefined;
  try {
    solver = await Solver.load();
    (await compare(solver, files, active)).forEach(printLine);
  } catch (error) {
    if (!(error instanceof SolverMissing))
      printError(`It could not be compared with the earlier version. ${String(error)}`);
  } finally {
    await solver?.close();
  }
}

async function compare(
  solver: Solver,
  files: readonly PolicyFile[],
  active: VersionDetail,
): Promise<string[]> {
  const { loadProvable } = await import("../../prove/claims.js");
  const { proveNoFurther } = await import("../../prove/prove.js");
  const { requestLines, whyUndecided } = await import("../../prove/report.js");
  const { provable: next } = await loadProvable({ files, floor: active.floor });
  const { provable: old } = await loadProvable(active);
  if (!next || !old) throw new Error("One of the two does not load here.");

  const options = { solver, timeoutMs: TIMEOUT_MS, today: Date.now(), texts: [], examples: MAX_EXAMPLES };
  const proof = await proveNoFurther(next, old, options);
  const earlier = active.version.slice(0, 12);
  switch (proof.status) {
    case "proved":
      return ["", `Nothing gets further than under ${earlier}.`];
    case "undecided":
      return ["", `Whether anything gets further than under ${earlier} is undecided. ${whyUndecided(proof)}`];
    case "refuted":
      return [
        "",
        `It lets more through than ${earlier}. For example:`,
        ...proof.counterexamples.flatMap(requestLines),
      ];
  }
}
