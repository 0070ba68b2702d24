import { readPolicyFolder } from "../catalog/folder.js";
import { isError } from "../policy/index.js";
import { counted } from "../policy/wording.js";
import { printable } from "../protocol/printable.js";
import type { PolicyFile } from "../protocol/version.js";
import { loadClaims, loadProvable } from "../prove/claims.js";
import type { Provable } from "../prove/encode/action.js";
import { type Proof, proveClaim, proveNoFurther } from "../prove/prove.js";
import { proofJson, proofLines } from "../prove/report.js";
import { Solver } from "../prove/solver.js";
import { noPolicyFile, printDiagnostics, readPolicyFiles } from "./load-folder.js";
import { printJson } from "./output.js";

export interface ProveFlags {
  readonly floor?: string;
  readonly against?: string;
  readonly timeout?: number;
  readonly json?: boolean;
}

const DEFAULT_TIMEOUT_MS = 60_000;
const EXIT = { refuted: 1, undecided: 4, proved: 0 } as const;
const WORST_FIRST = Object.keys(EXIT) as Proof["status"][];
const MAX_WIDENINGS = 5;

/** Proves a folder's claims and prints how it went. Gives the exit status. */
export async function runProofs(dir: string, flags: ProveFlags): Promise<number> {
  const { files, tests } = await readPolicyFolder(dir);
  if (files.length === 0) throw noPolicyFile(dir);
  const floor = flags.floor === undefined ? undefined : await readPolicyFiles(flags.floor);
  const { claimed, diagnostics } = await loadClaims({ files, tests, floor });
  printDiagnostics(diagnostics);
  if (!claimed) throw new Error("Nothing was proved, because the files have errors.");
  const old = flags.against === undefined ? undefined : await loadOld(flags.against, floor);
  if (!old && claimed.claims.length === 0)
    throw new Error(
      `There is no claim in \`${printable(dir)}\`. Write \`claims\` in a *.test.yaml file, or give --against.`,
    );

  const solver = await Solver.load();
  const options = {
    solver,
    timeoutMs: flags.timeout ?? DEFAULT_TIMEOUT_MS,
    today: Date.now(),
    texts: claimed.texts,
    examples: 1,
  };
  const proofs: Proof[] = [];
  const add = (proof: Proof, never?: readonly string[]): void => {
    proofs.push(proof);
    if (!flags.json) console.log(proofLines(proof, never).join("\n"));
  };
  try {
    for (const claim of claimed.claims) add(await proveClaim(claimed, claim, options), claim.never);
    if (old)
      add(
        await proveNoFurther(claimed.provable, old, { ...options, examples: flags.json ? 1 : MAX_WIDENINGS }),
      );
  } finally {
    await solver.close();
  }

  const tally = WORST_FIRST.map(
    (status) => [status, proofs.filter((proof) => proof.status === status).length] as const,
  ).filter(([, count]) => count > 0);
  if (flags.json) printJson({ claims: proofs.map(proofJson) });
  else
    console.log(
      `${counted(proofs.length, "claim")}: ${tally.map(([status, count]) => `${count} ${status}`).join(", ")}.`,
    );
  return EXIT[tally[0]?.[0] ?? "undecided"];
}

async function loadOld(dir: string, floor: readonly PolicyFile[] | undefined): Promise<Provable> {
  const { provable, diagnostics } = await loadProvable({ files: await readPolicyFiles(dir), floor });
  printDiagnostics(diagnostics.filter(isError));
  if (provable) return provable;
  throw new Error(`Nothing was proved, because \`${printable(dir)}\` has errors.`);
}
