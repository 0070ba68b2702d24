import type { Command } from "commander";
import { duration } from "../options.js";
import type { ProveFlags } from "../run-proofs.js";

const HELP = `
The claims are those under \`claims\` in the folder's *.test.yaml files. It needs the solver: npm install z3-solver
The exit status is 0 if all are proved, 1 if one is refuted or a file has an error, and else 4 if one is undecided.

Examples:
  $ failshut prove policies/starter --floor policies/floor
  $ failshut prove policies/new --against policies/old --json`;

/** Adds `failshut prove`. */
export function register(program: Command): void {
  program
    .command("prove")
    .description("Prove a policy folder's claims for every request, or find one that breaks them.")
    .argument("<dir>", "a folder of policy files and their tests")
    .option("--floor <dir>", "prove them over this floor")
    .option("--against <dir>", "also prove that nothing gets further than under this older folder")
    .option(
      "--timeout <duration>",
      "the time for each claim, after which it is undecided (default: 60s)",
      duration,
    )
    .option("--json", "print the results as JSON")
    .addHelpText("after", HELP)
    .action(async (dir: string, flags: ProveFlags) => {
      const { runProofs } = await import("../run-proofs.js");
      const status = await runProofs(dir, flags);
      // A solver that had to be killed leaves a timer of ten minutes behind.
      process.stdout.write("", () => process.exit(status));
    });
}
