import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { ACTIONS, type Question } from "../../adapters/mcp/actions.js";
import type { ServerEntry } from "../../adapters/mcp/upstream.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { printable, quoted } from "../../protocol/printable.js";
import { printWarning } from "../output.js";

/** What a server offers. The tools are as it listed them, and nothing about them is trusted. */
export interface ToolList {
  /** Its name, if it is one of several. */
  readonly server?: string | undefined;
  readonly instructions?: string | undefined;
  readonly tools: readonly Json[];
  /** The gateway's actions for resources, prompts and questions, in the form of tools. */
  readonly methods: readonly JsonObject[];
}

const TEXT = { type: "string" };

const READ_RESOURCE: JsonObject = {
  description: "Read one of the server's resources",
  inputSchema: { type: "object", required: ["uri"], properties: { uri: TEXT } },
};

const GET_PROMPT: JsonObject = {
  description: "Fill in one of the server's prompts",
  inputSchema: {
    type: "object",
    required: ["name", "arguments"],
    properties: { name: TEXT, arguments: { type: "object", additionalProperties: TEXT } },
  },
};

const QUESTION_ACTIONS: Record<Question, JsonObject> = {
  sampling: {
    description: "Let the server put a prompt to the client's model",
    inputSchema: { type: "object" },
  },
  elicitation: {
    description: "Let the server ask the user to fill in a form",
    inputSchema: { type: "object" },
  },
};

const MAX_WAIT_MS = 30_000;

/** Lists what servers offer, and calls none of it. One of several that does not answer is named and left out. */
export async function askServers(
  servers: readonly ServerEntry[],
  questions: readonly Question[],
): Promise<ToolList[]> {
  const asked = servers.map((server) =>
    askServer(server, questions).catch((error: Error) => {
      if (server.name === undefined) throw error;
      printWarning(`The server ${quoted(server.name)} is left out. ${error.message}`);
      return [];
    }),
  );
  return (await Promise.all(asked)).flat();
}

async function askServer({ name, target }: ServerEntry, questions: readonly Question[]): Promise<ToolList> {
  const { connect } = await import("../../adapters/mcp/connect.js");
  const signal = name === undefined ? undefined : AbortSignal.timeout(MAX_WAIT_MS);
  const client = await connect(target, { questions, signal });
  try {
    const { resources, prompts } = client.getServerCapabilities() ?? {};
    const methods = [
      ...(resources ? [{ ...READ_RESOURCE, name: ACTIONS.readResource }] : []),
      ...(prompts ? [{ ...GET_PROMPT, name: ACTIONS.getPrompt }] : []),
      ...questions.map((question) => ({ ...QUESTION_ACTIONS[question], name: ACTIONS[question] })),
    ];
    return {
      server: name,
      instructions: client.getInstructions(),
      tools: await client.listAll("tools"),
      methods,
    };
  } finally {
    await client.close();
  }
}

/** Reads a `tools/list` result, the JSON-RPC response around one, or the bare list. `-` is standard input. */
export async function readSavedList(file: string): Promise<ToolList> {
  const name = file === "-" ? "Standard input" : `\`${printable(file)}\``;
  const bytes = await (file === "-" ? buffer(process.stdin) : readFile(file)).catch((error: Error) => {
    throw new Error(`${name} cannot be read: ${error.message}`);
  });
  let saved: Json;
  try {
    // Not the strict parser, which refuses the 64-bit bounds that schemas from Go and Rust are full of.
    saved = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)) as Json;
  } catch (error) {
    throw new Error(`${name} is not JSON in UTF-8: ${printable((error as Error).message)}`);
  }
  const result = isJsonObject(saved) ? (saved.result ?? saved) : { tools: saved };
  if (!isJsonObject(result) || !Array.isArray(result.tools)) {
    throw new Error(`${name} is not the result of \`tools/list\`, which looks like {"tools": [...]}.`);
  }
  if (result.nextCursor) {
    throw new Error(`${name} is one page of several. Join their \`tools\`, and take \`nextCursor\` out.`);
  }
  return { tools: result.tools, methods: [] };
}
