import { type Command, Option } from "commander";
import type { ToolList } from "../init/tool-list.js";
import { recordedTeam, talksToMcp, type TargetFlags, targetOf } from "../options.js";

const HELP = `
Tools that are marked read-only start as allowed, and the others need approval. With no tools to start
from, it writes a small example. It never overwrites a file.

Examples:
  $ failshut init
  $ failshut init policies/files --from-mcp -- npx -y @modelcontextprotocol/server-filesystem /srv/workspace
  $ failshut init policies/crm --upstream https://mcp.example.com/mcp
  $ failshut init policies/crm --tools tools.json
  $ failshut init policies/shop --from-records ./records`;

interface Flags extends TargetFlags {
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
    .usage("[dir] [--from-records DIR | --tools FILE | --upstream URL | --from-mcp -- COMMAND...]")
    .argument("[dir]", "a new folder, or one with no policy in it (default: policies)")
    .argument("[command...]", "starts the MCP server")
    .option("--tools <file>", "a saved result of tools/list, or - for standard input")
    .addOption(
      new Option("--from-records <dir>", "a folder that `failshut serve --record` has written").conflicts([
        "tools",
        "fromMcp",
        "upstream",
        "prefix",
      ]),
    )
    .addOption(recordedTeam())
    .option("--from-mcp", "ask the server that the command after -- starts");
  talksToMcp(init)
    .option("--prefix <text>", "put before each tool's name, as for `failshut mcp`")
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
  const { tools, fromMcp, upstream, prefix = "" } = flags;
  const isLive = fromMcp || upstream !== undefined;
  if (isLive && tools !== undefined)
    usage.error("error: take the tools from a file or from a server, not both.");

  const { askServer, readSavedList } = await import("../init/tool-list.js");
  const { initFolder } = await import("../init/run.js");
  const target = isLive ? targetOf(words, flags, usage) : undefined;
  let source: (() => Promise<ToolList>) | undefined;
  if (target) source = () => askServer(target);
  else if (tools !== undefined) source = () => readSavedList(tools);
  await initFolder(dir, prefix, source);
}
