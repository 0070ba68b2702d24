import type { Command } from "commander";
import type { ValidateFlags } from "../load-folder.js";

const HELP = `
Errors and warnings go to standard error. The exit status is 1 if there is an error.
A folder with no actions and no allow rules is checked as a floor.

Examples:
  $ failshut validate policies/starter --floor policies/floor
  $ failshut validate policies/floor
  $ failshut validate policies/starter --json`;

/** Adds `failshut validate`. */
export function register(program: Command): void {
  program
    .command("validate")
    .description("Check a policy folder for errors, without serving it.")
    .argument("<dir>", "a folder of policy files, or one file")
    .option("--floor <dir>", "check it together with this floor")
    .option("--json", "print the findings as JSON")
    .addHelpText("after", HELP)
    .action(async (dir: string, flags: ValidateFlags) => {
      const { validateFolder } = await import("../load-folder.js");
      await validateFolder(dir, flags);
    });
}
