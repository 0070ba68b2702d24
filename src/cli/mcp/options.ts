import type { Command } from "commander";
import { type Question, QUESTIONS } from "../../adapters/mcp/actions.js";
import type { Target } from "../../adapters/mcp/transports.js";
import type { ServerEntry } from "../../adapters/mcp/upstream.js";
import { httpUrl, isWord, setting } from "../options.js";

export interface McpFlags extends Partial<Record<Question, true>> {
  readonly config?: string;
  readonly upstream?: string;
  readonly upstreamToken?: string;
  readonly lock?: string;
}

/** Adds the options that name MCP servers, and that say what the servers are told of their client. */
export function talksToMcp(command: Command): Command {
  return command
    .option("--config <file>", "a client's file of `mcpServers`, in place of a command")
    .option("--upstream <url>", "a Streamable HTTP server, in place of a command", httpUrl)
    .addOption(setting("--upstream-token <token>", "the bearer token for --upstream"))
    .option("--sampling", "let servers ask the client's model, as the action sampling/createMessage")
    .option("--elicitation", "let servers ask the client's user, as the action elicitation/create");
}

export function questionsOf(flags: McpFlags): Question[] {
  return QUESTIONS.filter((question) => flags[question]);
}

/** The servers that the command line names. Anything but exactly one way of naming them is wrong usage. */
export async function serversOf(
  words: readonly string[],
  flags: McpFlags,
  usage: Command,
  warn: (message: string) => void,
  onUnusable?: (name: string) => void,
): Promise<ServerEntry[]> {
  if (flags.config === undefined) return [{ name: undefined, target: targetOf(words, flags, usage) }];
  if (words.length > 0 || flags.upstream !== undefined)
    usage.error("error: --config takes the place of a command and of --upstream.");
  const { readConfig } = await import("./config.js");
  return readConfig(flags.config, process.env, warn, onUnusable);
}

function targetOf(words: readonly string[], flags: McpFlags, usage: Command): Target {
  const [command, ...args] = words;
  const { upstream: url, upstreamToken: token } = flags;
  if (command && url === undefined) return { kind: "command", command, args };
  if (command !== undefined || url === undefined) {
    return usage.error(
      "error: name one MCP server: its command after `--`, or its URL with --upstream. For several, use --config.",
    );
  }
  // Either would be quoted in the error that `fetch` throws for it.
  const { username, password } = new URL(url);
  if (username || password) usage.error("error: --upstream takes no credentials. Use --upstream-token.");
  if (token !== undefined && !isWord(token))
    usage.error("error: --upstream-token must be one word of ASCII.");
  return { kind: "url", url, headers: token === undefined ? {} : { authorization: `Bearer ${token}` } };
}
