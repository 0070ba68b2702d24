import type { Command } from "commander";
import type { HoldFlags } from "../admin/store.js";
import { duration, serverCommand, type ServerFlags } from "../options.js";

const load = (): Promise<typeof import("../admin/store.js")> => import("../admin/store.js");

export function register(program: Command): void {
  const store = program
    .command("store")
    .description("Keep grants and sessions over a restart of Redis.")
    .addHelpText(
      "after",
      '\nExample:\n  failshut store hold --reason "Upgrading Redis"\n  systemctl restart redis\n  failshut store resume',
    );

  serverCommand(store, "show", "Show the stamp, the hold, and the sessions that are unknown.").action(
    async (flags: ServerFlags) => (await load()).show(flags),
  );

  serverCommand(store, "hold", "Before a planned restart or failover: stop changes to grants and sessions.")
    .requiredOption("--reason <text>", "why, for the audit trail")
    .option("--for <duration>", "when it resumes by itself (default: 5m)", duration)
    .action(async (flags: HoldFlags) => (await load()).hold(flags));

  serverCommand(store, "resume", "End the hold. Fails unless grants and sessions were kept.")
    .option("--force", "end it even if the replica that began it is gone, which voids them")
    .action(async (flags: ServerFlags & { force?: boolean }) => (await load()).resume(flags));

  serverCommand(
    store,
    "recover <stamp>",
    "After a restart without a hold: vouch for the sessions of that stamp.",
  )
    .requiredOption("--reason <text>", "how you know that Redis has lost no write since")
    .action(async (stamp: string, flags: HoldFlags) => (await load()).recover(stamp, flags));
}
