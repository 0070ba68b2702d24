import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { printError } from "./output.js";

const WRONG_USAGE = 2;

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

/** Runs the command line with the commands that `register` adds, and sets the exit status if it fails. */
export async function runProgram(register: (program: Command) => void | Promise<void>): Promise<void> {
  const program = new Command("failshut")
    .description("Decide whether an agent's tool call or a service's operation may run.")
    .version(version)
    .showHelpAfterError("Add --help to see how this command is used.")
    // Help is often piped to a reader that stops early.
    .configureOutput({ writeOut: (text) => void process.stdout.once("error", () => {}).write(text) })
    .enablePositionalOptions()
    .exitOverride();
  try {
    await register(program);
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE;
    } else {
      printError(error);
      process.exitCode = 1;
    }
  }
}
