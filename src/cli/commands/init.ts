import { type Command, Option } from "commander";
import type { ToolList } from "../init/tool-list.js";
import { type McpFlags, questionsOf, serversOf, talksToMcp } from "../mcp/options.js";
import { recordedTeam } from "../options.js";
import { printWarning } from "../output.js";

const HELP = `
Tools that are marked read-only start as allowed, and the others need approval. With no tools to start
from, it writes a small example. It never overwrites a file.

Examples:
  $ failshut init
  $ failshut init policies/files --from-mcp -- npx -y @modelcontextprotocol/server-filesystem /srv/workspace
  $ failshut init policies --config servers.json
  $ failshut init policies/crm --upstream https://mcp.example.com/mcp
  $ failshut init policies/crm --tools tools.json
  $ failshut init policies/shop --from-records ./records`;

interface Flags extends McpFlags {
  readonly tools?: string;
  readonly fromMcp?: true;
  readonly fromRecords?: string;
  readonly team: string;
  readonly prefix?: string;
}

/** Adds `failshut init`. */
export function register(program: Command): void {
  const init = program
    .command("init")
    .description("Write a first policy, with tests, for the tools of an MCP server or for recorded requests.")
    .usage(
      "[dir] [--from-records DIR | --tools FILE | --config FILE | --upstream URL | --from-mcp -- COMMAND...]",
    )
    .argument("[dir]", "a new folder, or one with no policy in it (default: policies)")
    .argument("[command...]", "starts the MCP server")
    .option("--tools <file>", "a saved result of tools/list, or - for standard input")
    .addOption(
      new Option("--from-records <dir>", "a folder that `failshut serve --record` has written").conflicts([
        "tools",
        "fromMcp",
        "upstream",
        "config",
        "lock",
        "prefix",
      ]),
    )
    .addOption(recordedTeam())
    .option("--from-mcp", "ask the server that the command after -- starts");
  talksToMcp(init)
    .option("--prefix <text>", "put before each tool's name, as for `failshut mcp`")
    .option("--lock <file>", "where the tools are pinned (default: mcp.lock in the folder)")
    .addHelpText("after", HELP)
    .action(run);
}

async function run(_dir: unknown, _words: unknown, flags: Flags, usage: Command): Promise<void> {
  // Commander does not say which operands came after `--`, and the folder may be left out.
  const dashes = process.argv.indexOf("--");
  const words = flags.fromMcp && dashes >= 0 ? process.argv.slice(dashes + 1) : [];
  const [dir = "policies", ...extra] = usage.args.slice(0, usage.args.length - words.length);
  if (dir === "" || extra.length > 0) {
    usage.error("error: name one folder. To start a server, write --from-mcp -- COMMAND.");
  }
  if (flags.fromRecords !== undefined) {
    const { initFromRecords } = await import("../init/from-records.js");
    return initFromRecords(dir, flags.fromRecords, flags.team);
  }
  const { tools, fromMcp, upstream, config, lock, prefix = "" } = flags;
  const isLive = fromMcp || upstream !== undefined || config !== undefined;
  if (isLive && tools !== undefined)
    usage.error("error: take the tools from a file or from a server, not both.");

  const { askServers, readSavedList } = await import("../init/tool-list.js");
  const { initFolder } = await import("../init/run.js");
  const servers = isLive ? await serversOf(words, flags, usage, printWarning) : undefined;
  let source: (() => Promise<ToolList[]>) | undefined;
  if (servers) source = () => askServers(servers, questionsOf(flags));
  else if (tools !== undefined) source = async () => [await readSavedList(tools)];
  else if (lock !== undefined) usage.error("error: --lock needs a server, or --tools.");
  await initFolder(dir, { prefix, lock }, source);
}
