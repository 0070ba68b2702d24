import type { Command } from "commander";
import type { DecideFlags } from "../decide-request.js";
import { duration, talksToServer, userOptions } from "../options.js";
import { printError } from "../output.js";

const EXIT_STATUSES = new Map([
  ["allow", 0],
  ["deny", 1],
  ["pending_approval", 3],
]);
/** Also for every error, because the usual 1 would read as a deny. */
const NO_DECISION = 4;

const HELP = `
Exit status: 0 allow, 1 deny, 2 wrong usage, 3 pending approval, 4 indeterminate or any other error.

Without --policies, the service makes a real decision: it may use a grant, charge a limit or open a proposal.
With --policies or --explain nothing is committed, so an allow is no leave to act.
With either, the request may make up a "caller" and a "user". Lookups are really fetched.
With --result, an allow says that the result may be released, and nothing about whether the action may run.

Examples:
  $ failshut decide request.json
  $ failshut decide request.json --explain --token "$FAILSHUT_ADMIN_TOKEN"
  $ failshut decide - --policies policies/starter --explain < request.json`;

/** Adds `failshut decide`. */
export function register(program: Command): void {
  const decide = program
    .command("decide")
    .description("Decide one request, from a policy folder or a running service.")
    .argument("<file>", "the request as JSON, or - for standard input")
    .option("--policies <dir>", "decide here, from this folder and an empty memory store")
    .option("--floor <dir>", "the floor to go with --policies")
    .option("--result", "judge the request's `result` by the result rules, in place of the action")
    .option("--explain", "show every rule's value; a service asks for the role `admin`")
    .option("--json", "print an explanation as JSON, as a decision always is");
  for (const option of userOptions()) decide.addOption(option.helpGroup("With --policies:"));
  talksToServer(decide)
    .option("--timeout <duration>", "how long to wait for the service (default: 5s)", duration)
    .addHelpText("after", HELP)
    .action(async (file: string, flags: DecideFlags) => {
      process.exitCode = NO_DECISION;
      process.on("uncaughtException", (error) => {
        printError(error);
        process.exit(NO_DECISION);
      });
      if (flags.policies === undefined && flags.floor !== undefined)
        decide.error("error: --floor goes with --policies. A service has its own floor.");
      if (flags.policies === undefined && decide.getOptionValueSource("userIssuer") === "cli")
        decide.error("error: --user-issuer goes with --policies. A service has its own.");
      if (flags.policies !== undefined && decide.getOptionValueSource("url") === "cli")
        decide.error("error: give either --policies or --url, not both.");
      try {
        const { decideRequest } = await import("../decide-request.js");
        process.exitCode = EXIT_STATUSES.get(await decideRequest(file, flags)) ?? NO_DECISION;
      } catch (error) {
        printError(error);
      }
    });
}
