import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { Command } from "commander";

export const withSubcommands = (command: Command): Command[] => [
  command,
  ...command.commands.flatMap(withSubcommands),
];

/** The real command line, whose commands do nothing once they are parsed. */
export async function inertProgram() {
  const program = new Command("failshut")
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ writeOut() {}, writeErr() {} });
  for (const file of readdirSync("src/cli/commands"))
    (await import(`../../src/cli/commands/${basename(file, ".ts")}.ts`)).register(program);
  for (const command of withSubcommands(program)) if (command.commands.length === 0) command.action(() => {});
  return program;
}
