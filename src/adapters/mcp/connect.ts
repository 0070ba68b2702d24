import { createRequire } from "node:module";
import {
  Client,
  type ClientOptions,
  isJSONRPCRequest,
  ProtocolError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { quoted } from "../../protocol/printable.js";

/** An MCP server: a command to start, or the URL of one that runs. */
export type Target =
  | { readonly kind: "command"; readonly command: string; readonly args: readonly string[] }
  | { readonly kind: "url"; readonly url: string; readonly token?: string | undefined };

const { name, version } = createRequire(import.meta.url)("../../../package.json") as Record<
  "name" | "version",
  string
>;
export const OWN_IDENTITY = { name, version };

/** The SDK drops the connection over a longer message. Its default would not carry a file of 6 MB. */
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

const CLIENT_OPTIONS: ClientOptions = {
  // No roots, above all: they would replace the folders that a filesystem server was started with.
  capabilities: {},
  // Or the SDK would send a call again, on the strength of one allow.
  inputRequired: { autoFulfill: false },
  // Its diagnostics would go to standard output, which carries the protocol.
  logger: {},
};

/** Connects in whichever protocol revision the server speaks. */
export async function connect(target: Target, listChanged?: ClientOptions["listChanged"]): Promise<Client> {
  async function attempt(mode: "legacy" | "auto"): Promise<Client> {
    const client = new Client(OWN_IDENTITY, { ...CLIENT_OPTIONS, listChanged, versionNegotiation: { mode } });
    await client.connect(transportTo(target));
    return client;
  }
  try {
    if (target.kind === "url") return await attempt("auto");
    // Asking a command for its revision starts it a second time, so that is left for one that has no `initialize`.
    return await attempt("legacy").catch((error: unknown) =>
      error instanceof ProtocolError ? attempt("auto") : Promise.reject(error),
    );
  } catch (cause) {
    const server = target.kind === "url" ? `at ${new URL(target.url).origin}` : quoted(target.command);
    throw new Error(`Could not connect to the MCP server ${server}: ${(cause as Error).message}`, { cause });
  }
}

function transportTo(target: Target): Transport {
  if (target.kind === "url") {
    const headers = target.token === undefined ? undefined : { authorization: `Bearer ${target.token}` };
    return new WatchfulHttp(new URL(target.url), { requestInit: { headers } });
  }
  // With the gateway's token, a server could ask for decisions and report runs in its name.
  const inherited = Object.entries(process.env).filter(([variable]) => !/^FAILSHUT_/i.test(variable));
  const env = Object.fromEntries(inherited) as Record<string, string>;
  const { command, args } = target;
  return new StdioClientTransport({ command, args: [...args], env, maxBufferSize: MAX_REPLY_BYTES });
}

/** The SDK leaves a request waiting until its timeout when the stream that was to answer it ends. */
class WatchfulHttp extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    // After a real answer, the SDK ignores this one.
    const error = { code: -32000, message: "The MCP server's connection closed." };
    const giveUp = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd: options?.onRequestStreamEnd ?? giveUp });
  }
}
