import { timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import {
  localhostHostValidation,
  localhostOriginValidation,
  toNodeHandler,
} from "@modelcontextprotocol/node";
import {
  createMcpHandler,
  INVALID_REQUEST,
  isLegacyRequest,
  type JSONRPCMessage,
} from "@modelcontextprotocol/server";
import { sha256 } from "../../protocol/digest.js";
import { readUpTo } from "../../protocol/read-up-to.js";
import { unmarkNumbers } from "./exact-result.js";
import {
  type ErrorReply,
  errorReply,
  type Listener,
  MAX_READ_BYTES,
  type GatedServers,
  readMessage,
  TOO_LARGE,
} from "./listener.js";
import { Sessions } from "./sessions.js";

const PATH = "/mcp";

export interface HttpOptions {
  readonly host: string;
  readonly port: number;
  /** The bearer token that clients must present. Without one, only local clients are served. */
  readonly token?: string | undefined;
  /** The web pages that may call, besides local ones. */
  readonly origins: readonly string[];
}

/** Serves any number of clients over Streamable HTTP, in either revision. */
export async function listenOnHttp(
  servers: GatedServers,
  { host, port, token, origins }: HttpOptions,
): Promise<Listener> {
  const modern = createMcpHandler(servers.createServer, { legacy: "reject", bus: servers.changes });
  const sessions = new Sessions(servers);
  const dispatch = toNodeHandler({
    async fetch(request, options) {
      const message = options?.parsedBody as JSONRPCMessage | undefined;
      const isLegacy = await isLegacyRequest(request, message);
      return withExactNumbers(
        await (isLegacy ? sessions.serve(request, message) : modern.fetch(request, options)),
      );
    },
  });
  const admissions = [token === undefined ? localhostHostValidation() : bearer(token), originIn(origins)];

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!admissions.every((admits) => admits(request, response))) return;
    if (request.url?.split("?")[0] !== PATH) {
      return refuse(response, 404, errorReply(INVALID_REQUEST, `MCP is served at ${PATH}.`));
    }
    if (request.method !== "POST") return dispatch(request, response);
    const body = await readUpTo(request.iterator({ destroyOnReturn: false }), MAX_READ_BYTES);
    if (body.length > MAX_READ_BYTES)
      return refuse(response.setHeader("connection", "close"), 413, TOO_LARGE);
    const read = readMessage(body);
    return read.kind === "refused"
      ? refuse(response, 400, read.reply)
      : dispatch(request, response, read.message);
  }

  const server = createServer((request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  await once(server.listen(port, host), "listening");
  const bound = (server.address() as AddressInfo).port;
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${bound}${PATH}`,
    ended: new Promise((resolve) => server.on("close", resolve)),
    async close() {
      server.close();
      await Promise.all([modern.close(), sessions.close()]);
      server.closeAllConnections();
    },
  };
}

/** The SDK writes each message as one chunk. */
function withExactNumbers(response: Response): Response {
  const unmarking = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, output) => output.enqueue(Buffer.from(unmarkNumbers(Buffer.from(chunk).toString()))),
  });
  return response.body ? new Response(response.body.pipeThrough(unmarking), response) : response;
}

/** Answers a request that it does not admit. */
type Admission = (request: IncomingMessage, response: ServerResponse) => boolean;

function originIn(origins: readonly string[]): Admission {
  const isLocal = localhostOriginValidation();
  return (request, response) => origins.includes(request.headers.origin ?? "") || isLocal(request, response);
}

function bearer(token: string): Admission {
  const expected = Buffer.from(sha256(token));
  return (request, response) => {
    const [, given = ""] = /^bearer +(\S+)$/i.exec(request.headers.authorization ?? "") ?? [];
    if (timingSafeEqual(Buffer.from(sha256(given)), expected)) return true;
    response.setHeader("www-authenticate", "Bearer");
    refuse(response, 401, errorReply(INVALID_REQUEST, "The bearer token is missing or wrong."));
    return false;
  };
}

function refuse(response: ServerResponse, status: number, reply: ErrorReply): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
}
