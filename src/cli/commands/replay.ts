import type { Command } from "commander";

interface Flags {
  readonly policies?: string;
  readonly floor?: string;
  readonly json?: boolean;
}

/** Adds `failshut replay`. */
export function register(program: Command): void {
  program
    .command("replay")
    .description("Decide past requests again under a policy, and tell what would change.")
    .argument("[dir]", "a folder that `failshut serve --record` has written")
    .option("--policies <dir>", "the policy to try")
    .option("--floor <dir>", "try it over this floor")
    .option("--json", "print the findings as JSON")
    .action(run);
}

async function run(dir: string | undefined, flags: Flags, usage: Command): Promise<void> {
  if (dir === undefined) return usage.error("error: name the folder of records.");
  if (flags.policies === undefined) return usage.error("error: name the policy to try, with --policies.");
  throw new Error("This release cannot read records.");
}
