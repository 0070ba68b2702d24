import { type Command, InvalidArgumentError } from "commander";
import { commaList, recordedTeam } from "../options.js";
import type { ReplayFlags } from "../run-replay.js";

const FAILURES = ["further", "changed", "undecidable"];

const HELP = `
It commits nothing, and calls no check or lookup. The exit status is 1 only for an error, or under --fail-on.

Examples:
  $ failshut replay ./records --policies policies/next --floor policies/floor
  $ failshut replay ./records --policies policies/next --fail-on further --json
  $ failshut replay --transcripts ~/.claude/projects`;

/** Adds `failshut replay`. */
export function register(program: Command): void {
  program
    .command("replay")
    .description("Decide past requests again under a policy, and tell what would change.")
    .argument("[dir]", "a folder that `failshut serve --record` has written")
    .option(
      "--transcripts <dir>",
      "in place of records, Claude Code's history: how often would it have asked?",
    )
    .option("--policies <dir>", "the policy to try")
    .option("--floor <dir>", "try it over this floor")
    .addOption(recordedTeam())
    .option("--fail-on <kinds>", `fail if any record is one of: ${FAILURES.join(", ")}`, failures)
    .option("--json", "print the findings as JSON")
    .addHelpText("after", HELP)
    .action(run);
}

function failures(text: string, earlier?: string[]): string[] {
  const kinds = commaList(text, earlier);
  if (kinds.length > 0 && kinds.every((kind) => FAILURES.includes(kind))) return kinds;
  throw new InvalidArgumentError(`It must be one or more of: ${FAILURES.join(", ")}.`);
}

type Flags = Omit<ReplayFlags, "policies"> & { readonly policies?: string; readonly transcripts?: string };

async function run(
  dir: string | undefined,
  { policies, transcripts, ...flags }: Flags,
  usage: Command,
): Promise<void> {
  if (transcripts !== undefined) {
    if (dir !== undefined || flags.failOn)
      return usage.error("error: --transcripts takes no records and no --fail-on.");
    const { replayTranscripts } = await import("../agents/transcripts.js");
    return replayTranscripts(transcripts, { ...flags, policies });
  }
  if (dir === undefined) return usage.error("error: name the folder of records.");
  if (policies === undefined) return usage.error("error: name the policy to try, with --policies.");
  const { replayRecords } = await import("../run-replay.js");
  await replayRecords(dir, { ...flags, policies });
}
