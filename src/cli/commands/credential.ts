import { type Command, Option } from "commander";
import type { CreateFlags, FileFlags } from "../credential-actions.js";

const load = (): Promise<typeof import("../credential-actions.js")> => import("../credential-actions.js");

function fileOption(): Option {
  return new Option("--credentials <file>", "the credentials file").env("FAILSHUT_CREDENTIALS");
}

export function register(program: Command): void {
  const credential = program.command("credential").description("Create, list and remove credentials.");

  credential
    .command("create")
    .aliases(["add", "new"])
    .summary("Make a token, and print it once.")
    .description(
      "Make a token, print it once, and add its hash to the credentials file.\n" +
        "Without a file, print the entry to paste into one.",
    )
    .argument("<id>", "the name that the audit trail and approvals know it by")
    .requiredOption(
      "--role <role...>",
      "caller, reviewer, admin, monitor, or a role that a policy names; TEAM:ROLE holds in one team, and *:ROLE in all",
    )
    .option("--subject <glob...>", "the subjects that it may ask about (default: any)")
    .option("--expires <when>", "a duration such as 90d, a date, or a time with a zone (default: never)")
    .addOption(fileOption())
    .option("--json", "print the token and the entry as JSON")
    .addHelpText(
      "after",
      "\nExamples:\n" +
        "  failshut credential create support --role caller --subject 'support-*' --credentials credentials.yaml\n" +
        "  failshut credential create finance-1 --role reviewer finance --expires 90d",
    )
    .action(async (id: string, flags: CreateFlags, command: Command) =>
      (await load()).create(id, flags, command),
    );

  credential
    .command("list")
    .description("Check the credentials file, and list who is in it.")
    .addOption(fileOption().makeOptionMandatory())
    .option("--json", "print a JSON array")
    .addHelpText("after", "\nExample:\n  failshut credential list --credentials credentials.yaml")
    .action(async (flags: FileFlags) => (await load()).list(flags));

  credential
    .command("remove")
    .description("Remove a credential. A running server refuses its token within a second.")
    .argument("<id>", "the credential's id")
    .addOption(fileOption().makeOptionMandatory())
    .addHelpText("after", "\nExample:\n  failshut credential remove finance-1 --credentials credentials.yaml")
    .action(async (id: string, flags: FileFlags) => (await load()).remove(id, flags));

  credential
    .command("hash")
    .description("Print the `sha256` of a token read from standard input.")
    .addHelpText("after", "\nExample:\n  failshut credential hash < token.txt")
    .action(async () => (await load()).hash());
}
