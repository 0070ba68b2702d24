import type { Command } from "commander";
import { type McpFlags, questionsOf, serversOf, talksToMcp } from "../mcp/options.js";
import { printWarning } from "../output.js";

const HELP = `
\`failshut mcp --lock FILE\` neither lists nor calls a tool that is new or differs. Give this command the
same servers, and the same --sampling and --elicitation.

Examples:
  $ failshut pin --lock policies/mcp.lock -- npx -y @modelcontextprotocol/server-filesystem /srv/workspace
  $ failshut pin --lock policies/mcp.lock --config servers.json`;

interface Flags extends McpFlags {
  readonly lock: string;
  readonly check?: true;
}

/** Adds `failshut pin`. */
export function register(program: Command): void {
  const pin = program
    .command("pin")
    .description("Show what has changed in an MCP server's tools, and pin them as they are now.")
    .usage("--lock FILE [--config FILE | --upstream URL | -- COMMAND...]")
    .argument("[command...]", "starts the MCP server")
    .passThroughOptions()
    .requiredOption("--lock <file>", "the file of pinned tools")
    .option("--check", "write nothing, and exit with 1 if anything has changed");
  talksToMcp(pin).addHelpText("after", HELP).action(run);
}

async function run(words: string[], flags: Flags, usage: Command): Promise<void> {
  const unusable: string[] = [];
  const servers = await serversOf(words, flags, usage, printWarning, (name) => unusable.push(name));
  const { askServers } = await import("../init/tool-list.js");
  const { pin } = await import("../mcp/pin.js");
  const lists = await askServers(servers, questionsOf(flags));
  const mayDiffer = await pin(flags.lock, lists, { isTrial: flags.check === true, unusable });
  if (lists.length < servers.length || (flags.check && mayDiffer)) process.exitCode = 1;
}
