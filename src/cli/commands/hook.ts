import { Argument, type Command, Option } from "commander";
import { type HostName, HOSTS } from "../../adapters/hooks/hosts.js";
import type { HookOptions } from "../../adapters/hooks/options.js";
import { MAX_TIMEOUT_MS } from "../../protocol/constants.js";
import { HOUR, SECOND } from "../../protocol/duration.js";
import { setting, span, talksToServer } from "../options.js";

const HELP = `
The host sends a tool call on standard input. The exit status is 0 if the policy has no objection,
and 2, which blocks the call, for everything else.

Examples:
  $ failshut hook claude-code --settings
  $ failshut hook codex --settings --wait 2m --token-file ~/.failshut-token`;

/** Adds `failshut hook`. */
export function register(program: Command): void {
  const hook = program
    .command("hook")
    .description("Check each tool call of a coding agent, as its hook.")
    .addArgument(new Argument("<host>", "the coding agent").choices(Object.keys(HOSTS)))
    .option("--settings", "print the settings that install the hook with these options");
  talksToServer(hook)
    .addOption(setting("--token-file <file>", "a file that holds the token, in place of --token"))
    .addOption(
      new Option("--policies <dir>", "decide on this machine, as `failshut install` arranges").conflicts(
        "wait",
      ),
    )
    .option("--state <dir>", "with --policies, the folder for the trail and the process that decides")
    .addOption(setting("--subject <id>", "who is acting (default: the host's name)"))
    .addOption(setting("--session <id>", "the session (default: the host's own)"))
    .addOption(setting("--prefix <text>", "put before each tool's name to make the action"))
    .addOption(span("--timeout <duration>", "how long a decision may take", 3 * SECOND, [1, MAX_TIMEOUT_MS]))
    .addOption(span("--wait <duration>", "how long to wait for reviewers", 0, [0, HOUR]))
    .addHelpText("after", HELP)
    .action(async (host: HostName, options: HookOptions & { settings?: true }) => {
      if ((options.policies === undefined) !== (options.state === undefined))
        hook.error("error: --policies and --state go together.");
      if (options.settings) await printSettings(host, options);
      else await (await import("../../adapters/hooks/run.js")).runHook(host, options);
    });
}

async function printSettings(host: HostName, options: HookOptions): Promise<void> {
  if (process.platform === "win32") {
    throw new Error("These settings need a POSIX shell. On Windows, run the agent and failshut under WSL.");
  }
  const { settingsFor } = await import("../../adapters/hooks/settings.js");
  const { printJson } = await import("../output.js");
  // The whole paths of Node and of this command, because an editor's PATH is often not the terminal's.
  printJson(settingsFor(host, options, process.argv.slice(0, 2)));
  console.error(`Merge this into ${HOSTS[host].settingsFile}. ${HOSTS[host].caution}`);
  if (options.token && options.tokenFile === undefined) {
    console.error("The token is left out. Set FAILSHUT_TOKEN where the agent runs, or use --token-file.");
  }
}
