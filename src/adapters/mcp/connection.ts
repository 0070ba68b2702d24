import { setMaxListeners } from "node:events";
import {
  INVALID_REQUEST,
  type ListChangedOptions,
  ProtocolError,
  type Request,
  type Result,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from "@modelcontextprotocol/client";
import type { ServerEvent } from "@modelcontextprotocol/server";
import { ACTIONS } from "./actions.js";
import { connect, type ConnectOptions, type RelayClient } from "./connect.js";
import { sift, type Sifted } from "./tools.js";
import type { Target } from "./transports.js";

/** The request never got as far as the server's handlers. */
export class Undelivered extends Error {
  /** The server's, if it gave one. */
  readonly status: number | undefined;

  constructor(cause?: unknown) {
    const status = cause instanceof SdkHttpError ? cause.status : undefined;
    const problem = status === undefined ? "is unavailable" : `turned the request away with status ${status}`;
    super(`The MCP server ${problem}.`, { cause });
    this.status = status;
  }
}

/** A call in flight, through which the server can put a question to the client that made it. */
export interface Asker {
  /** The same for the calls of one client. */
  readonly client: object;
  ask(question: Request, signal?: AbortSignal): Promise<Result>;
}

/** After these the session may have expired, or the server restarted. */
const SESSION_LOST = [400, 401, 403, 404];
/** These are about the one request: its size, its form or its rate. */
const REQUEST_REFUSED = [405, 406, 411, 413, 414, 415, 429, 431];

/** One connection to an upstream, with the tools that it was last seen to have. */
export class Connection {
  readonly client: RelayClient;
  readonly #loss = new AbortController();
  readonly #askers = new Set<Asker>();
  #tools: Promise<Sifted> | undefined;
  #lastList: { text: string; sifted: Sifted } | undefined;
  #inFlight = 0;

  private constructor(client: RelayClient, { questions }: ConnectOptions) {
    this.client = client;
    client.onclose = () => this.#loss.abort();
    // Each waiting call listens.
    setMaxListeners(0, this.lost);
    for (const question of questions) {
      client.setRequestHandler(
        ACTIONS[question],
        (request, { mcpReq }) => this.#asker().ask(request, mcpReq.signal) as Promise<never>,
      );
    }
  }

  static async open(
    target: Target,
    options: ConnectOptions,
    onChange: (change: ServerEvent) => void,
  ): Promise<Connection> {
    let connection: Connection | undefined;
    const relay = (list: "tools" | "prompts" | "resources"): ListChangedOptions<unknown> => ({
      autoRefresh: false,
      debounceMs: 0,
      onChanged: (): void => {
        if (connection) connection.#tools = undefined;
        onChange({ kind: `${list}_list_changed` });
      },
    });
    const listChanged = { tools: relay("tools"), prompts: relay("prompts"), resources: relay("resources") };
    return (connection = new Connection(await connect(target, { ...options, listChanged }), options));
  }

  /** Aborts once nothing more can be sent. */
  get lost(): AbortSignal {
    return this.#loss.signal;
  }

  /** The last list of tools, unless the server has announced a change since. */
  get knownTools(): Promise<Sifted | undefined> | undefined {
    return this.#tools?.catch(() => undefined);
  }

  /** Asks the server afresh. An unchanged list gives the same objects, and so keeps their compiled schemas. */
  listTools(): Promise<Sifted> {
    return (this.#tools = this.send((client) => client.listAll("tools")).then((listed) => {
      const text = JSON.stringify(listed);
      if (text !== this.#lastList?.text) this.#lastList = { text, sifted: sift(listed) };
      return this.#lastList.sifted;
    }));
  }

  /** Throws the server's own ProtocolError, `Undelivered`, or a fixed text when no answer came. */
  async send<Value>(request: (client: RelayClient) => Promise<Value>, asker?: Asker): Promise<Value> {
    if (this.lost.aborted) throw new Undelivered();
    this.#inFlight++;
    if (asker) this.#askers.add(asker);
    try {
      return await request(this.client);
    } catch (error) {
      if (error instanceof ProtocolError) throw error;
      const status = error instanceof SdkHttpError ? error.status : 0;
      if (SESSION_LOST.includes(status) || failedToConnect(error)) this.#loss.abort();
      else if (!REQUEST_REFUSED.includes(status)) throw unanswered(error);
      throw new Undelivered(error);
    } finally {
      if (asker) this.#askers.delete(asker);
      if (--this.#inFlight === 0 && this.lost.aborted) this.client.close().catch(() => {});
    }
  }

  /** In the older revision a question names no call, and one client must never get another's. */
  #asker(): Asker {
    const askers = [...this.#askers];
    const latest = askers.at(-1);
    if (latest && askers.every(({ client }) => client === latest.client)) return latest;
    throw new ProtocolError(INVALID_REQUEST, "The gateway cannot tell which client this is meant for.");
  }
}

function failedToConnect(error: unknown): boolean {
  const { cause } = error as { cause?: { code?: string } };
  return ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"].includes(cause?.code ?? "");
}

/** The SDK's own text may quote a URL or the body of a reply. */
function unanswered(cause: unknown): Error {
  // The SDK gives a cancellation the code of a timeout.
  const gaveUp = cause instanceof SdkError && cause.code === SdkErrorCode.RequestTimeout;
  const problem = gaveUp ? "had not answered when the call was ended" : "gave no usable answer";
  return new Error(`The MCP server ${problem}.`, { cause });
}
