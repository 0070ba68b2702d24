import { type Command, Option } from "commander";
import { RUN_STATUSES } from "../../protocol/constants.js";
import type { Resolution } from "../../protocol/run.js";
import type { ListFlags } from "../admin/runs.js";
import { searchable, serverCommand, type ServerFlags } from "../options.js";

const load = (): Promise<typeof import("../admin/runs.js")> => import("../admin/runs.js");

export function register(program: Command): void {
  const runs = program
    .command("runs")
    .description("See what became of allowed actions, and resolve the unknown ones.")
    .addHelpText(
      "after",
      "\nExamples:\n  failshut runs list --status outcome_unknown\n  failshut runs resolve ID --status failed",
    );

  searchable(serverCommand(runs, "list", "List or search runs."))
    .addOption(new Option("--status <status>", "only those with this status").choices(RUN_STATUSES))
    .option("--session <id>", "only those of this session")
    .option("--disputed", "only those whose caller has contradicted how they were settled")
    .action(async (flags: ListFlags) => (await load()).list(flags));

  serverCommand(runs, "show <id>", "Show a run.").action(async (id: string, flags: ServerFlags) =>
    (await load()).show(id, flags),
  );

  serverCommand(
    runs,
    "resolve <id>",
    "Say what became of a run, so that the same request can be made under a new key. It also ends a dispute.",
  )
    .addOption(
      new Option("--status <status>", "whether it took effect")
        .choices(["completed", "failed"])
        .makeOptionMandatory(),
    )
    .option("--comment <text>", "how you found out")
    .action(async (id: string, flags: ServerFlags & Resolution) => (await load()).resolve(id, flags));
}
