import {
  InMemoryServerEventBus,
  type ServerCapabilities,
  type ServerEventBus,
} from "@modelcontextprotocol/server";
import { AS_SENT, LISTS, OWN_IDENTITY } from "./connect.js";
import { gatedServer, type Offer } from "./gated-server.js";
import { type HttpOptions, listenOnHttp } from "./http.js";
import { JoinedLists } from "./joined-lists.js";
import type { Listener } from "./listener.js";
import { LockFile } from "./lock.js";
import type { RelayOptions } from "./relay.js";
import { listenOnStdio } from "./stdio.js";
import { type ServerEntry, Upstream } from "./upstream.js";

export interface GatewayOptions extends RelayOptions {
  readonly servers: readonly ServerEntry[];
  /** The file of pinned tools. */
  readonly lock?: string | undefined;
  /** How long the start, and a list, wait for one of several servers. */
  readonly listTimeoutMs: number;
  /** Left out means standard input and output. */
  readonly http?: HttpOptions | undefined;
}

/**
 * An MCP server to its clients and an MCP client to the upstreams. No message passes through: each request to
 * an upstream is written anew. Closing the gateway closes `gate`.
 */
export async function startGateway({
  servers,
  listTimeoutMs,
  http,
  ...options
}: GatewayOptions): Promise<Listener> {
  const { questions, warn } = options;
  const changes = new InMemoryServerEventBus();
  const lock = options.lock === undefined ? undefined : await LockFile.open(options.lock);
  const upstreams = servers.map((server) => new Upstream(server, { lock, questions, changes, warn }));
  const closing = new AbortController();
  async function closeUpstreams(): Promise<void> {
    closing.abort();
    await Promise.all(upstreams.map((upstream) => upstream.close()));
  }
  lock?.follow((cause) => {
    if (cause !== undefined) warn(`No tool is listed. ${cause}`);
    changes.publish({ kind: "tools_list_changed" });
  }, closing.signal);

  try {
    const only = upstreams.find(({ name }) => name === undefined);
    const offer = only ? await offerOf(only) : await joinedOffer(upstreams, changes, listTimeoutMs);
    const gated = { createServer: () => gatedServer(offer, options), changes };
    const listener = http ? await listenOnHttp(gated, http) : listenOnStdio(gated);
    return {
      ...listener,
      async close() {
        await listener.close();
        await Promise.all([options.gate.close(), closeUpstreams()]);
      },
    };
  } catch (error) {
    await closeUpstreams();
    throw error;
  }
}

/** Of all that a server may offer, these are what the gateway can gate. */
const GATED = ["tools", "resources", "prompts"] as const;

function capabilitiesFor(lists: readonly string[]): ServerCapabilities {
  return Object.fromEntries(lists.map((list) => [list, { listChanged: true }]));
}

/** The gateway takes the place of its one server, under that server's name. */
async function offerOf(upstream: Upstream): Promise<Offer> {
  const { client } = await upstream.open();
  return {
    identity: client.getServerVersion() ?? OWN_IDENTITY,
    capabilities: capabilitiesFor(GATED.filter((list) => client.getServerCapabilities()?.[list])),
    instructions: () => upstream.instructions,
    async list(list, cursor, signal) {
      if (list === "tools") return { tools: await upstream.listTools() };
      const request = { method: LISTS[list].method, params: { cursor } };
      return (await upstream.connection()).send((current) => current.request(request, AS_SENT, { signal }));
    },
    ownerOfName: () => upstream,
    ownerOfUri: async () => upstream,
  };
}

async function joinedOffer(
  upstreams: Upstream[],
  changes: ServerEventBus,
  listTimeoutMs: number,
): Promise<Offer> {
  const lists = new JoinedLists(upstreams, changes, listTimeoutMs);
  await lists.start();
  return {
    identity: OWN_IDENTITY,
    // A server that is not up yet may turn out to have any of them.
    capabilities: capabilitiesFor(GATED),
    instructions: () =>
      upstreams
        .flatMap(({ name, prefix, instructions }) =>
          instructions ? `# ${name}, whose tools start with ${prefix}\n\n${instructions}` : [],
        )
        .join("\n\n"),
    list: async (list) => ({ [list]: await lists.list(list) }),
    ownerOfName: (name) => upstreams.find(({ prefix }) => name.startsWith(prefix)),
    ownerOfUri: (uri) => lists.ownerOf(uri),
  };
}
