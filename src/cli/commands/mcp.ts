import { type Command, InvalidArgumentError } from "commander";
import { MAX_TIMEOUT_MS } from "../../protocol/constants.js";
import type { Decision } from "../../protocol/decision.js";
import { DAY, MINUTE, SECOND } from "../../protocol/duration.js";
import { printable } from "../../protocol/printable.js";
import { wildcard } from "../../protocol/wildcard.js";
import { type McpFlags, questionsOf, serversOf, talksToMcp } from "../mcp/options.js";
import { commaList, isWord, type ServerFlags, setting, span, talksToServer } from "../options.js";

const HELP = `
Each tool call is decided as an action of the tool's name. Resources and prompts are decided as
resources/read and prompts/get. Write a first policy with \`failshut init --from-mcp\`.

Examples:
  $ failshut mcp --subject desktop -- npx -y @modelcontextprotocol/server-filesystem /srv/workspace
  $ failshut mcp --config servers.json --lock policies/mcp.lock
  $ failshut mcp --listen 7481 --upstream https://mcp.example.com/mcp`;

interface Flags extends ServerFlags, McpFlags {
  readonly subject: string;
  readonly session?: string;
  readonly sessionPerClient?: true;
  readonly audience?: string;
  readonly userTokenFile?: string;
  readonly prefix?: string;
  readonly listen?: { host: string; port: number };
  readonly listenToken?: string;
  readonly listenOrigin?: string[];
  readonly failsMidway?: string[];
  readonly listTimeout: number;
  readonly timeout: number;
  readonly wait: number;
  readonly callTimeout: number;
}

/** Adds `failshut mcp`. */
export function register(program: Command): void {
  const mcp = program
    .command("mcp")
    .description("Stand in front of MCP servers, and let through only the calls that are allowed.")
    .usage("[options] [--config FILE | --upstream URL | -- COMMAND...]")
    .argument("[command...]", "starts the MCP server, which speaks on standard input and output")
    .passThroughOptions()
    .addOption(setting("--subject <id>", "who the calls are made for").argParser(name).default("mcp-client"))
    .addOption(setting("--session <id>", "the session that the calls belong to").argParser(name))
    .option("--session-per-client", "give each client of --listen a session of its own")
    .addOption(
      setting("--audience <name>", "send the server a permit for this name with each call").argParser(name),
    )
    .addOption(setting("--user-token-file <file>", "holds the JWT of the person behind the calls"))
    .addOption(setting("--prefix <text>", "put before each tool's name to make the action"));
  talksToServer(talksToMcp(mcp))
    .option("--lock <file>", "list and call only the tools that `failshut pin` has pinned there")
    .option("--fails-midway <actions>", "actions whose errors may come after some of their work", commaList)
    .option("--listen <[host:]port>", "serve Streamable HTTP at /mcp, not standard input and output", address)
    .addOption(setting("--listen-token <token>", "the bearer token that clients of --listen must present"))
    .option("--listen-origin <origins>", "web pages that may call, besides local ones", origins)
    .addOption(
      span("--list-timeout <duration>", "how long a list waits for one of several servers", 10 * SECOND, [
        1,
        DAY,
      ]),
    )
    .addOption(span("--timeout <duration>", "how long a decision may take", 5 * SECOND, [1, MAX_TIMEOUT_MS]))
    .addOption(span("--wait <duration>", "how long a call waits for reviewers", 45 * SECOND, [0, DAY]))
    .addOption(
      span("--call-timeout <duration>", "how long the server may be silent on a call", 5 * MINUTE, [1, DAY]),
    )
    .addHelpText("after", HELP)
    .action(runGateway);
}

async function runGateway(words: string[], flags: Flags, usage: Command): Promise<void> {
  process.stderr.on("error", () => {});
  const servers = await serversOf(words, flags, usage, warn);
  const { listen, listenToken, subject, session, audience, prefix = "" } = flags;
  if (listenToken !== undefined && !isWord(listenToken)) {
    usage.error("error: --listen-token must be one word of ASCII.");
  }
  if (listen && listenToken === undefined && !["127.0.0.1", "::1", "localhost"].includes(listen.host)) {
    usage.error("error: without --listen-token anyone could call, so --listen binds only to loopback.");
  }
  if (flags.sessionPerClient && !listen) usage.error("error: --session-per-client needs --listen.");
  const { createClient } = await import("../../client/index.js");
  const { startGateway } = await import("../../adapters/mcp/gateway.js");

  const failingMidway = (flags.failsMidway ?? []).map(wildcard);
  const gateway = await startGateway({
    gate: createClient({ url: flags.url, token: flags.token, timeoutMs: flags.timeout, onDecision }),
    servers,
    lock: flags.lock,
    questions: questionsOf(flags),
    http: listen && { ...listen, token: listenToken, origins: flags.listenOrigin ?? [] },
    subject,
    session,
    sessionPerClient: flags.sessionPerClient,
    audience,
    userTokenFile: flags.userTokenFile,
    prefix,
    waitForApprovalMs: flags.wait,
    callTimeoutMs: flags.callTimeout,
    listTimeoutMs: flags.listTimeout,
    mayFailMidway: (action) => failingMidway.some((matches) => matches(action)),
    warn,
  });
  const signalled = new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
  if (gateway.url) warn(`listening on ${gateway.url}`);
  await Promise.race([gateway.ended, signalled]);
  await gateway.close();
  // A process that the server left behind may hold its pipes open.
  process.exit();
}

/** The service cannot log what never reached it, and a reviewer needs the id of what waits. */
function onDecision(decision: Decision, { action }: { action: string }): void {
  if (decision.outcome === "allow") return;
  const approval = decision.outcome === "pending_approval" ? `, approval ${decision.approval.id}` : "";
  warn(`${action}: ${decision.outcome} (${decision.reason.code})${approval}`);
}

function warn(message: string): void {
  console.error(`failshut mcp: ${printable(message)}`);
}

function name(text: string): string {
  if (text.length >= 1 && text.length <= 512) return text;
  throw new InvalidArgumentError("It must have from 1 to 512 characters.");
}

/** As a browser writes them, since they are compared as text. */
function origins(text: string, earlier: readonly string[] = []): string[] {
  return commaList(text, earlier).map((origin) => {
    if (origin !== "null" && !origin.includes("://"))
      throw new InvalidArgumentError("Each must be an origin such as https://chat.example.com.");
    return (/^https?:/i.test(origin) && URL.parse(origin)?.origin) || origin;
  });
}

function address(text: string): Flags["listen"] {
  const [, host = "127.0.0.1", port] = /^(?:\[?([^[\]]+)\]?:)?(\d{1,5})$/.exec(text) ?? [];
  if (Number(port) <= 65_535) return { host, port: Number(port) };
  throw new InvalidArgumentError("It must be a port such as 7481, or a host and port such as 0.0.0.0:7481.");
}
