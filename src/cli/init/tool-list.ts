import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { ACTIONS } from "../../adapters/mcp/actions.js";
import type { Target } from "../../adapters/mcp/connect.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { printable } from "../../protocol/printable.js";

/** What a server offers. The tools are as it listed them, and nothing about them is trusted. */
export interface ToolList {
  readonly tools: readonly Json[];
  /** The gateway's actions for resources and prompts, in the form of tools. */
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

/** Lists what a server offers, and calls none of it. */
export async function askServer(target: Target): Promise<ToolList> {
  const { connect } = await import("../../adapters/mcp/connect.js");
  const client = await connect(target);
  try {
    const { resources, prompts } = client.getServerCapabilities() ?? {};
    const methods = [
      ...(resources ? [{ ...READ_RESOURCE, name: ACTIONS.readResource }] : []),
      ...(prompts ? [{ ...GET_PROMPT, name: ACTIONS.getPrompt }] : []),
    ];
    return { tools: (await client.listTools()).tools as Json[], methods };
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
