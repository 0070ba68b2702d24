import type { Client as McpClient } from "@modelcontextprotocol/client";
import {
  type Implementation,
  INVALID_PARAMS,
  ProtocolError,
  Server,
  type ServerCapabilities,
} from "@modelcontextprotocol/server";
import { quoted } from "../../protocol/printable.js";
import { ACTIONS, isReserved } from "./actions.js";
import { OWN_IDENTITY, type Target } from "./connect.js";
import { type HttpOptions, listenOnHttp } from "./http.js";
import { problemWith } from "./input-schema.js";
import type { Listener } from "./listener.js";
import { relay, type RelayOptions } from "./relay.js";
import { invalidArgumentsReply, toolReply, valueOrThrow } from "./replies.js";
import { listenOnStdio } from "./stdio.js";
import { Upstream } from "./upstream.js";

export interface GatewayOptions extends RelayOptions {
  readonly target: Target;
  /** Left out means standard input and output. */
  readonly http?: HttpOptions | undefined;
}

/**
 * An MCP server to its clients and an MCP client to the upstream. No message passes through: each request to
 * the upstream is written anew. Closing the gateway closes `gate`.
 */
export async function startGateway({ target, http, ...options }: GatewayOptions): Promise<Listener> {
  const upstream = new Upstream(target, options.warn);
  const info = serverInfoOf((await upstream.open()).client);
  const servers = {
    createServer: () => gatedServer(upstream, info, options),
    changes: upstream.changes,
  };
  let listener: Listener;
  try {
    listener = http ? await listenOnHttp(servers, http) : listenOnStdio(servers);
  } catch (error) {
    await upstream.close();
    throw error;
  }
  return {
    ...listener,
    async close() {
      await listener.close();
      await Promise.all([options.gate.close(), upstream.close()]);
    },
  };
}

/** How the upstream introduced itself. */
interface ServerInfo {
  readonly identity: Implementation;
  readonly instructions: string | undefined;
  readonly capabilities: ServerCapabilities;
}

/** Of all that a server may offer, only what the gateway can gate. */
function serverInfoOf(client: McpClient): ServerInfo {
  const offered = client.getServerCapabilities();
  const lists = (["tools", "resources", "prompts"] as const).filter((list) => offered?.[list]);
  return {
    identity: client.getServerVersion() ?? OWN_IDENTITY,
    instructions: client.getInstructions(),
    capabilities: Object.fromEntries(lists.map((list) => [list, { listChanged: true }])),
  };
}

/** The allow-list: a method with no handler here is unknown to the client, and never seen by the upstream. */
function gatedServer(upstream: Upstream, info: ServerInfo, options: RelayOptions): Server {
  const { identity, instructions, capabilities } = info;
  const server = new Server(identity, { capabilities, instructions });
  if (capabilities.tools) serveTools(server, upstream, options);
  if (capabilities.resources) serveResources(server, upstream, options);
  if (capabilities.prompts) servePrompts(server, upstream, options);
  return server;
}

function serveTools(server: Server, upstream: Upstream, options: RelayOptions): void {
  server.setRequestHandler("tools/list", async () => {
    const tools = await (await upstream.connection()).listTools();
    return { tools: tools.filter(({ name }) => !isReserved(name)) };
  });

  server.setRequestHandler("tools/call", async ({ params: { name, arguments: args = {} } }, context) => {
    const connection = await upstream.connection();
    const tool = isReserved(name) ? undefined : await connection.findTool(name);
    if (!tool) throw new ProtocolError(INVALID_PARAMS, `There is no tool ${quoted(name)}.`);
    const problem = problemWith(args, tool.inputSchema);
    if (problem !== undefined) return invalidArgumentsReply(problem);

    // Given the definition, the SDK does not send a call a second time over a header mismatch.
    const toolDefinition = { name, inputSchema: tool.inputSchema };
    const relayed = await relay(options, context, {
      connection,
      action: name,
      args,
      send: (client, checked, sending, meta) =>
        client.callTool({ name, arguments: checked, ...meta }, { ...sending, toolDefinition }),
    });
    return server.projectCallToolResult(toolReply(relayed), tool.outputSchema);
  });
}

function serveResources(server: Server, upstream: Upstream, options: RelayOptions): void {
  serveList(server, upstream, "resources/list");
  serveList(server, upstream, "resources/templates/list");
  server.setRequestHandler("resources/read", async ({ params: { uri } }, context) => {
    const relayed = await relay(options, context, {
      connection: await upstream.connection(),
      action: ACTIONS.readResource,
      args: { uri },
      send: (client, params, sending, meta) =>
        client.request({ method: "resources/read", params: { ...params, ...meta } }, sending),
    });
    return valueOrThrow(relayed);
  });
}

function servePrompts(server: Server, upstream: Upstream, options: RelayOptions): void {
  serveList(server, upstream, "prompts/list");
  server.setRequestHandler("prompts/get", async ({ params: { name, arguments: args = {} } }, context) => {
    const relayed = await relay(options, context, {
      connection: await upstream.connection(),
      action: ACTIONS.getPrompt,
      args: { name, arguments: args },
      send: (client, params, sending, meta) =>
        client.request({ method: "prompts/get", params: { ...params, ...meta } }, sending),
    });
    return valueOrThrow(relayed);
  });
}

function serveList(
  server: Server,
  upstream: Upstream,
  method: "resources/list" | "resources/templates/list" | "prompts/list",
): void {
  server.setRequestHandler(method, async ({ params }, { mcpReq: { signal } }) => {
    const request = { method, params: { cursor: params?.cursor } };
    return (await upstream.connection()).send((client) => client.request(request, { signal }));
  });
}
