import { type Command, Option } from "commander";
import { APPROVAL_STATUSES } from "../../protocol/constants.js";
import type { ListFlags, Vote } from "../admin/approvals.js";
import { searchable, serverCommand, type ServerFlags } from "../options.js";

const load = (): Promise<typeof import("../admin/approvals.js")> => import("../admin/approvals.js");

const VOTES: [Vote, string][] = [
  ["approve", "Vote for a request. With its quorum, the caller can ask again and be allowed."],
  ["reject", "End a request, and deny the same one until it would have expired."],
  ["revoke", "Take back an approval that has not been used up."],
  ["cancel", "Withdraw a request, as its caller or an admin."],
];

export function register(program: Command): void {
  const approvals = program
    .command("approvals")
    .description("See and settle requests that wait for a person.")
    .addHelpText(
      "after",
      '\nExamples:\n  failshut approvals list\n  failshut approvals approve ID --comment "Checked the order"',
    );

  searchable(serverCommand(approvals, "list", "List or search approvals."))
    .addOption(
      new Option("--status <status>", "which to list")
        .choices([...APPROVAL_STATUSES, "all"])
        .default("pending"),
    )
    .option("--mine", "only those that need a vote from you")
    .addOption(new Option("--order <order>", "put those that end soonest first").choices(["expiring"]))
    .action(async (flags: ListFlags) => (await load()).list(flags));

  serverCommand(
    approvals,
    "show <id>",
    "Show the exact request, why it needs approval, and what a grant covers.",
  ).action(async (id: string, flags: ServerFlags) => (await load()).show(id, flags));

  for (const [vote, description] of VOTES) {
    const command = serverCommand(approvals, `${vote} <id>`, description)
      .option("--comment <text>", "a note for other reviewers and the trail")
      .action(async (id: string, flags: ServerFlags) => (await load()).vote(vote, id, flags));
    if (vote === "reject") command.option("--message <text>", "what to tell the caller");
  }
}
