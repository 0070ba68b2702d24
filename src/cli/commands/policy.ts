import type { Command } from "commander";
import type { ActivateFlags, PublishFlags } from "../admin/policy.js";
import { serverCommand, type ServerFlags } from "../options.js";

const load = (): Promise<typeof import("../admin/policy.js")> => import("../admin/policy.js");

const AFTER_HELP = `
The service must run with --policies store. A version is named by its hash, a prefix of that, \`active\` or \`shadow\`.

Examples:
  failshut policy publish policies/starter --activate
  failshut policy diff 3f2a9c
  failshut policy rollback`;

function activating(command: Command): Command {
  return command
    .option(
      "--expect <version>",
      "only if this is the active version; by default, the one that is active now",
    )
    .option("--force", "even if that drops an emergency in force");
}

export function register(program: Command): void {
  const policy = program
    .command("policy")
    .description("Publish, compare, activate and roll back policy versions.")
    .addHelpText("after", AFTER_HELP);

  activating(serverCommand(policy, "publish <dir>", "Compile a bundle and store it as a version."))
    .option("--activate", "also enforce it")
    .option("--comment <text>", "what changed, and why")
    .action(async (dir: string, flags: PublishFlags, command: Command) => {
      if (!flags.activate && (flags.force || flags.expect !== undefined))
        command.error("error: --force and --expect go with --activate.");
      await (await load()).publish(dir, flags);
    });

  serverCommand(
    policy,
    "list",
    "List the versions, what each replica enforces, and where the shadow has differed.",
  ).action(async (flags: ServerFlags) => (await load()).list(flags));

  serverCommand(
    policy,
    "show [version]",
    "Print the files of a version or of a decision's policyVersion; by default the active one's.",
  ).action(async (version: string | undefined, flags: ServerFlags) =>
    (await load()).show(version ?? "active", flags),
  );

  serverCommand(
    policy,
    "diff <version> [later]",
    "Tell what changes from the active version to this one, or between two.",
  ).action(async (version: string, later: string | undefined, flags: ServerFlags) =>
    later === undefined
      ? (await load()).diff("active", version, flags)
      : (await load()).diff(version, later, flags),
  );

  activating(
    serverCommand(policy, "activate <version>", "Enforce a version, and fail if a replica does not take it."),
  ).action(async (version: string, flags: ActivateFlags) => (await load()).activate(version, flags));

  activating(serverCommand(policy, "rollback", "Go back to the version that was active before.")).action(
    async (flags: ActivateFlags) => (await load()).rollback(flags),
  );

  serverCommand(
    policy,
    "shadow [version]",
    "Compare a version with the active one on real requests. It changes nothing.",
  )
    .option("--off", "stop comparing")
    .action(async (version: string | undefined, flags: ServerFlags & { off?: boolean }, command: Command) => {
      if ((version === undefined) !== (flags.off === true))
        command.error("error: give either a version or --off.");
      await (await load()).shadow(version, flags);
    });

  serverCommand(policy, "delete <version>", "Delete a version that is not in use.").action(
    async (version: string, flags: ServerFlags) => (await load()).remove(version, flags),
  );
}
