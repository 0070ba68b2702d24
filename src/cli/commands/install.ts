import { Argument, type Command } from "commander";
import { type HostName, HOSTS } from "../../adapters/hooks/hosts.js";
import { HOUR } from "../../protocol/duration.js";
import type { InstallFlags } from "../agents/install.js";
import { httpUrl, span } from "../options.js";

const HELP = `
Without --url, calls are decided on this machine, by your own copy of the coding-agent pack.
For codex, it also has Codex record your trust in this one hook.

Examples:
  $ failshut install claude-code
  $ failshut install codex --url https://gate.example --token-file ~/.failshut-token`;

/** Adds `failshut install`. */
export function register(program: Command): void {
  program
    .command("install")
    .description("Guard a coding agent's tool calls.")
    .addArgument(new Argument("<host>", "the coding agent").choices(Object.keys(HOSTS)))
    .option("--url <url>", "ask this service", httpUrl)
    .option("--token-file <file>", "with --url, a file that holds a caller's token")
    .addOption(span("--wait <duration>", "with --url, how long to wait for reviewers", 0, [0, HOUR]))
    .addHelpText("after", HELP)
    .action(async (host: HostName, flags: InstallFlags, command: Command) => {
      if (flags.url === undefined && (flags.tokenFile !== undefined || flags.wait > 0))
        command.error("error: --token-file and --wait go with --url.");
      await (await import("../agents/install.js")).install(host, flags);
    });
}
