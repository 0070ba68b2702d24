import {
  type CallToolRequest,
  type CallToolResult,
  type Implementation,
  INVALID_PARAMS,
  type JSONRPCRequest,
  ProtocolError,
  type Result,
  Server,
  type ServerCapabilities,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { quoted } from "../../protocol/printable.js";
import { ACTIONS } from "./actions.js";
import { Caller } from "./caller.js";
import { type List, LISTS } from "./connect.js";
import { Undelivered } from "./connection.js";
import { problemWith } from "./input-schema.js";
import { relay, type RelayOptions } from "./relay.js";
import { invalidArgumentsReply, toolReply, valueOrThrow } from "./replies.js";
import type { Upstream } from "./upstream.js";

/** What clients are offered, and which upstream is behind each part of it. */
export interface Offer {
  readonly identity: Implementation;
  readonly capabilities: ServerCapabilities;
  instructions(): string | undefined;
  list(list: List, cursor: string | undefined, signal: AbortSignal): Promise<Result>;
  /** Of a tool or a prompt. */
  ownerOfName(name: string): Upstream | undefined;
  ownerOfUri(uri: string): Promise<Upstream | undefined>;
}

type Handler = (request: JSONRPCRequest, context: ServerContext) => Promise<Result>;

/** The SDK would drop the members of a tool's result that it does not know. It checks the request in any case. */
class RelayServer extends Server {
  protected override _wrapHandler(method: string, handler: Handler): Handler {
    return method === "tools/call" ? handler : super._wrapHandler(method, handler);
  }
}

/** The allow-list: a method with no handler here is unknown to the client, and never seen by an upstream. */
export function gatedServer(offer: Offer, options: RelayOptions): Server {
  const { identity, capabilities } = offer;
  const server = new RelayServer(identity, { capabilities, instructions: offer.instructions() });
  for (const list of Object.keys(LISTS) as List[]) {
    const { method, capability } = LISTS[list];
    if (!capabilities[capability]) continue;
    server.setRequestHandler(
      method,
      ({ params }, { mcpReq }) => offer.list(list, params?.cursor, mcpReq.signal) as Promise<never>,
    );
  }

  async function pass(caller: Caller, upstream: Upstream, method: string, args: object): Promise<never> {
    const call = { prefix: upstream.prefix, connection: await upstream.connection(), method, args };
    return valueOrThrow(await relay(options, caller, { ...call, paramsOf: (checked) => checked })) as never;
  }

  if (capabilities.tools) {
    server.setRequestHandler("tools/call", ({ params }, context) =>
      Caller.serve(server, context, (caller) =>
        callTool(options, caller, offer.ownerOfName(params.name) ?? thereIsNo("tool", params.name), params),
      ),
    );
  }
  if (capabilities.resources) {
    server.setRequestHandler(ACTIONS.readResource, ({ method, params: { uri } }, context) =>
      Caller.serve(server, context, async (caller) =>
        pass(caller, (await offer.ownerOfUri(uri)) ?? thereIsNo("resource", uri), method, { uri }),
      ),
    );
  }
  if (capabilities.prompts) {
    server.setRequestHandler(
      ACTIONS.getPrompt,
      ({ method, params: { name, arguments: args = {} } }, context) => {
        const upstream = offer.ownerOfName(name) ?? thereIsNo("prompt", name);
        const params = { name: name.slice(upstream.prefix.length), arguments: args };
        return Caller.serve(server, context, (caller) => pass(caller, upstream, method, params));
      },
    );
  }
  return server;
}

async function callTool(
  options: RelayOptions,
  caller: Caller,
  upstream: Upstream,
  params: CallToolRequest["params"],
  mayRepeat = true,
): Promise<CallToolResult> {
  const { prefix } = upstream;
  const [name, args = {}] = [params.name.slice(prefix.length), params.arguments];
  const connection = await upstream.connection();
  const repeat = (): Promise<CallToolResult> => callTool(options, caller, upstream, params, false);
  const tool = await upstream.findTool(connection, name).catch((error: unknown) => {
    if (mayRepeat && hasLostSession(error)) return "lost" as const;
    throw error;
  });
  if (tool === "lost") return repeat();
  if (tool === undefined) return thereIsNo("tool", params.name);
  const problem = problemWith(args, tool.inputSchema);
  if (problem !== undefined) return invalidArgumentsReply(problem);

  const relayed = await relay(options, caller, {
    prefix,
    connection,
    method: "tools/call",
    tool,
    args,
    paramsOf: (checked) =>
      params.arguments || Object.keys(checked).length > 0 ? { arguments: checked } : {},
    confirm: upstream.isLocked
      ? async () => (await upstream.findTool(connection, name)) ?? thereIsNo("tool", name)
      : undefined,
  });
  // The call is decided afresh for the new session. An approval is spent by now, so that is for the model to ask again.
  if (
    mayRepeat &&
    relayed.status === "failed" &&
    !relayed.decision.approval &&
    hasLostSession(relayed.unchecked.error)
  )
    return repeat();
  return caller.server.projectCallToolResult(toolReply(relayed), tool.outputSchema);
}

function hasLostSession(error: unknown): boolean {
  return error instanceof Undelivered && error.status === 404;
}

function thereIsNo(kind: string, name: string): never {
  throw new ProtocolError(INVALID_PARAMS, `There is no ${kind} ${quoted(name)}.`);
}
