import type { Command } from "commander";
import type { AllowFlags } from "../agents/allow.js";

const HELP = `
A command is named by its first words. With nothing named, the list is printed. What is denied stays denied.

Examples:
  $ failshut allow npm install
  $ failshut allow --everywhere gh pr view
  $ failshut allow --tool 'mcp__tracker__*'
  $ failshut allow --remove npm install`;

/** Adds `failshut allow`. */
export function register(program: Command): void {
  program
    .command("allow")
    .description("Stop being asked about something that your coding agent does in this project.")
    .argument("[command...]", "the first words of a shell command")
    .option("--tool <name>", "a tool that the policy does not know; `*` stands for any text")
    .option("--folder <dir>", "a folder to treat as part of the project")
    .option("--site <host>", "a site to fetch pages from")
    .option("--everywhere", "for every project")
    .option("--remove", "be asked again")
    .passThroughOptions()
    .addHelpText("after", HELP)
    .action(async (words: string[], flags: AllowFlags) =>
      (await import("../agents/allow.js")).allow(words, flags),
    );
}
