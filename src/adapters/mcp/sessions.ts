import { randomUUID } from "node:crypto";
import {
  INVALID_REQUEST,
  isInitializeRequest,
  type JSONRPCMessage,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { notifyListChanged, errorReply, type GatedServers } from "./listener.js";

/** Clients seldom end their sessions, so a new one past this count ends the one that was used longest ago. */
const MAX_SESSIONS = 1000;

interface Session {
  readonly server: Server;
  readonly transport: WebStandardStreamableHTTPServerTransport;
}

/**
 * HTTP sessions for the revisions up to 2025-11-25. Their clients cancel in a request of its own, which the
 * SDK's stateless mode hands to a new server, so the call would go on waiting and run once it was approved.
 */
export class Sessions {
  readonly #open = new Map<string, Session>();
  readonly #createServer: GatedServers["createServer"];

  constructor({ createServer, changes }: GatedServers) {
    this.#createServer = createServer;
    changes.subscribe((change) => this.#open.forEach(({ server }) => notifyListChanged(server, change)));
  }

  async serve(request: Request, parsedBody: JSONRPCMessage | undefined): Promise<Response> {
    if (isInitializeRequest(parsedBody)) return (await this.#begin()).handleRequest(request, { parsedBody });
    const id = request.headers.get("mcp-session-id");
    if (id === null) {
      const message = "Send `initialize` first, and then its Mcp-Session-Id header with each request.";
      return Response.json(errorReply(INVALID_REQUEST, message), { status: 400 });
    }
    const session = this.#open.get(id);
    if (!session) return Response.json(errorReply(INVALID_REQUEST, "No such session."), { status: 404 });
    this.#open.delete(id);
    this.#open.set(id, session);
    return session.transport.handleRequest(request, { parsedBody });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open.values()].map(({ server }) => server.close()));
  }

  async #begin(): Promise<Session["transport"]> {
    const id = randomUUID();
    const server = this.#createServer();
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => id,
      onsessioninitialized: async () => {
        this.#open.set(id, { server, transport });
        const [idlest] = this.#open.values();
        if (this.#open.size > MAX_SESSIONS) await idlest?.server.close();
      },
    });
    server.onclose = () => this.#open.delete(id);
    await server.connect(transport);
    return transport;
  }
}
