import { setMaxListeners } from "node:events";
import {
  type Client,
  type ListChangedOptions,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Tool,
} from "@modelcontextprotocol/client";
import { InMemoryServerEventBus, type ServerEvent } from "@modelcontextprotocol/server";
import { connect, type Target } from "./connect.js";

/** The server behind the gateway. When it is lost, the next request starts it or connects to it again. */
export class Upstream {
  readonly changes = new InMemoryServerEventBus();
  readonly #target: Target;
  readonly #warn: (message: string) => void;
  #current: Connection | undefined;
  #opening: Promise<Connection> | undefined;
  #closed = false;

  constructor(target: Target, warn: (message: string) => void) {
    this.#target = target;
    this.#warn = warn;
  }

  /** Throws an error for the operator. */
  open(): Promise<Connection> {
    return (this.#opening ??= Connection.open(this.#target, (change) => this.changes.publish(change))
      .then((connection) => (this.#current = connection))
      .finally(() => (this.#opening = undefined)));
  }

  /** Throws an error that is safe to show a model. */
  async connection(): Promise<Connection> {
    if (this.#closed) throw new Undelivered();
    if (this.#current?.lost.aborted === false) return this.#current;
    if (!this.#opening) this.#warn("The MCP server was lost. Connecting to it again.");
    try {
      return await this.open();
    } catch (error) {
      this.#warn((error as Error).message);
      throw new Undelivered(error);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#opening?.catch(() => {});
    await this.#current?.client.close();
  }
}

/** The request never got as far as the server's handlers. */
export class Undelivered extends Error {
  constructor(cause?: unknown) {
    super("The MCP server is unavailable.", { cause });
  }
}

/** One connection to the upstream, with the tools that it was last seen to have. */
export class Connection {
  readonly client: Client;
  readonly #loss = new AbortController();
  #tools: Promise<Tool[]> | undefined;
  #inFlight = 0;

  private constructor(client: Client) {
    this.client = client;
    client.onclose = () => this.#loss.abort();
    // Each waiting call listens.
    setMaxListeners(0, this.lost);
  }

  static async open(target: Target, onChange: (change: ServerEvent) => void): Promise<Connection> {
    let connection: Connection | undefined;
    const relay = (list: "tools" | "prompts" | "resources"): ListChangedOptions<unknown> => ({
      autoRefresh: false,
      debounceMs: 0,
      onChanged: (): void => {
        if (connection) connection.#tools = undefined;
        onChange({ kind: `${list}_list_changed` });
      },
    });
    const lists = { tools: relay("tools"), prompts: relay("prompts"), resources: relay("resources") };
    return (connection = new Connection(await connect(target, lists)));
  }

  /** Aborts once nothing more can be sent. */
  get lost(): AbortSignal {
    return this.#loss.signal;
  }

  /** Asks the server afresh, over all pages. */
  listTools(): Promise<Tool[]> {
    const listed = this.send((client) => client.listTools(undefined, { cacheMode: "bypass" }));
    return (this.#tools = listed.then(({ tools }) => tools));
  }

  /** A name that is not in the last list is looked for in a new one, as not every server announces changes. */
  async findTool(name: string): Promise<Tool | undefined> {
    const named = (tool: Tool): boolean => tool.name === name;
    const known = await this.#tools?.catch(() => undefined);
    return known?.find(named) ?? (await this.listTools()).find(named);
  }

  /** Throws the server's own ProtocolError, `Undelivered`, or a fixed text when no answer came. */
  async send<Result>(request: (client: Client) => Promise<Result>): Promise<Result> {
    if (this.lost.aborted) throw new Undelivered();
    this.#inFlight++;
    try {
      return await request(this.client);
    } catch (error) {
      if (error instanceof ProtocolError) throw error;
      if (!wasTurnedAway(error)) throw unanswered(error);
      // The session may have expired, or the server restarted.
      this.#loss.abort();
      throw new Undelivered(error);
    } finally {
      if (--this.#inFlight === 0 && this.lost.aborted) this.client.close().catch(() => {});
    }
  }
}

function wasTurnedAway(error: unknown): boolean {
  if (error instanceof SdkHttpError) return [400, 401, 403, 404].includes(error.status);
  const { cause } = error as { cause?: { code?: unknown } };
  return cause?.code === "ECONNREFUSED";
}

/** The SDK's own text may quote a URL or the body of a reply. */
function unanswered(cause: unknown): Error {
  // The SDK gives a cancellation the code of a timeout.
  const gaveUp = cause instanceof SdkError && cause.code === SdkErrorCode.RequestTimeout;
  const problem = gaveUp ? "had not answered when the call was ended" : "gave no usable answer";
  return new Error(`The MCP server ${problem}.`, { cause });
}
