import { createRequire } from "node:module";
import {
  Client,
  type ClientOptions,
  type JSONRPCResponse,
  ProtocolError,
  type Request,
  type RequestOptions,
  type Result,
  type StandardSchemaV1,
  type Tool,
} from "@modelcontextprotocol/client";
import { isJsonObject, type Json } from "../../protocol/json.js";
import { quoted } from "../../protocol/printable.js";
import type { Question } from "./actions.js";
import { type Target, transportTo } from "./transports.js";

const { name, version } = createRequire(import.meta.url)("../../../package.json") as Record<
  "name" | "version",
  string
>;
export const OWN_IDENTITY = { name, version };

/** The SDK's own schemas drop the members that they do not know, and refuse a whole result for one odd part. */
export const AS_SENT: StandardSchemaV1<Result> = {
  "~standard": { version: 1, vendor: name, validate: (value) => ({ value: value as Result }) },
};

/** Each list that a server can be asked for, with the capability that offers it. */
export const LISTS = {
  tools: { method: "tools/list", capability: "tools" },
  prompts: { method: "prompts/list", capability: "prompts" },
  resources: { method: "resources/list", capability: "resources" },
  resourceTemplates: { method: "resources/templates/list", capability: "resources" },
} as const;
export type List = keyof typeof LISTS;

const MAX_PAGES = 1000;
const SET_ASIDE = "failshut/tools";

/** A client that hands on a server's results as they were sent. */
export class RelayClient extends Client {
  /** The items of every page, of which nothing is known. */
  async listAll(list: List): Promise<Json[]> {
    const { method, capability } = LISTS[list];
    if (!this.getServerCapabilities()?.[capability]) return [];
    const pages: Json[][] = [];
    const cursors = new Set<unknown>();
    for (let cursor: unknown; !cursors.has(cursor);) {
      if (cursors.add(cursor).size > MAX_PAGES) throw new Error(`The list has over ${MAX_PAGES} pages.`);
      const page: Result = await this.request({ method, params: cursor ? { cursor } : undefined }, AS_SENT);
      const items = page[SET_ASIDE] ?? page[list];
      if (Array.isArray(items)) pages.push(items as Json[]);
      cursor = page.nextCursor || undefined;
    }
    return pages.flat();
  }

  /** Given the tool, the SDK mirrors its arguments in headers, and does not send a call again over a mismatch. */
  relay(request: Request, options: RequestOptions, tool?: Tool): Promise<Result> {
    if (tool === undefined) return this.request(request, AS_SENT, options);
    const toolDefinition = { name: tool.name, inputSchema: tool.inputSchema };
    return this.callTool({ ...request.params, name: tool.name }, { ...options, toolDefinition });
  }

  // `callTool` takes no schema.
  override request(request: Request, schemaOrOptions?: object, options?: RequestOptions): Promise<never> {
    const rest = request.method === "tools/call" ? [AS_SENT, schemaOrOptions] : [schemaOrOptions, options];
    return super.request(request, ...(rest as [StandardSchemaV1<never>, RequestOptions]));
  }

  // In the newer revision the SDK checks a list of tools whole, whatever schema it is given.
  protected override _onresponse(response: JSONRPCResponse): void {
    const { result } = response as { result?: unknown };
    if (isJsonObject(result) && Array.isArray(result.tools) && result.content === undefined)
      Object.assign(result, { tools: [], [SET_ASIDE]: result.tools });
    super._onresponse(response);
  }
}

export interface ConnectOptions {
  /** Declared to the server, which may offer other tools for them. */
  readonly questions: readonly Question[];
  readonly listChanged?: ClientOptions["listChanged"];
  /** Ends the attempt. */
  readonly signal?: AbortSignal;
}

/** Connects in whichever protocol revision the server speaks. */
export async function connect(
  target: Target,
  { questions, listChanged, signal }: ConnectOptions,
): Promise<RelayClient> {
  async function attempt(mode: "legacy" | "auto"): Promise<RelayClient> {
    signal?.throwIfAborted();
    const client = new RelayClient(OWN_IDENTITY, {
      // No roots, above all: they would replace the folders that a filesystem server was started with.
      capabilities: Object.fromEntries(questions.map((question) => [question, {}])),
      // Or the SDK would send a call again, on the strength of one allow.
      inputRequired: { autoFulfill: false },
      // Its diagnostics would go to standard output, which carries the protocol.
      logger: {},
      listChanged,
      versionNegotiation: { mode },
    });
    const transport = transportTo(target);
    const end = (): void => void transport.close();
    signal?.addEventListener("abort", end);
    await client.connect(transport).finally(() => signal?.removeEventListener("abort", end));
    return client;
  }
  try {
    if (target.kind === "url") return await attempt("auto");
    // Many an older command ends on a request that it does not know, so only one without `initialize` is asked.
    return await attempt("legacy").catch((error: unknown) =>
      error instanceof ProtocolError ? attempt("auto") : Promise.reject(error),
    );
  } catch (cause) {
    const server = target.kind === "url" ? `at ${new URL(target.url).origin}` : quoted(target.command);
    const problem = signal?.aborted ? "it had not answered" : (cause as Error).message;
    throw new Error(`Could not connect to the MCP server ${server}: ${problem}`, { cause });
  }
}
