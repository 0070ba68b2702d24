import { specTypeSchemas, type Tool } from "@modelcontextprotocol/client";
import { Ajv } from "ajv";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { quoted } from "../../protocol/printable.js";
import { isReserved } from "./actions.js";

export interface Sifted {
  readonly tools: Tool[];
  /** A sentence for each tool that is left out or changed. */
  readonly notes: string[];
}

/** The tools of a server's list that can work through the gateway. Clients refuse a whole list for one odd tool. */
export function sift(listed: readonly Json[]): Sifted {
  const sifted: Sifted = { tools: [], notes: [] };
  const tools = listed.map((tool) => (isJsonObject(tool) ? tidied(tool) : {}));
  const counts = new Map<Json | undefined, number>();
  for (const { name } of tools) counts.set(name, (counts.get(name) ?? 0) + 1);

  for (const [index, tool] of tools.entries()) {
    const label =
      typeof tool.name === "string" ? `The tool ${quoted(tool.name)}` : `Tool number ${index + 1}`;
    const { outputSchema, ...rest } = tool;
    const problem = problemOf(rest, Number(counts.get(tool.name)));
    if (problem !== undefined) {
      sifted.notes.push(`${label} is not listed: ${problem}.`);
    } else if (outputSchema === undefined || compiles(outputSchema)) {
      sifted.tools.push(tool as Tool);
    } else {
      sifted.notes.push(`${label} is listed without its \`outputSchema\`, which clients cannot compile.`);
      sifted.tools.push(rest as Tool);
    }
  }
  return sifted;
}

function problemOf(tool: JsonObject, count: number): string | undefined {
  const [issue] = specTypeSchemas.Tool["~standard"].validate(tool).issues ?? [];
  if (issue)
    return `its ${quoted(issue.path?.map(String).join(".") ?? "")} is missing, or is not as MCP has it`;
  const { name, execution } = tool as Tool;
  if (isReserved(name)) return "the gateway uses that name itself";
  if (count > 1) return "the list has several tools of that name";
  return execution?.taskSupport === "required" ? "it runs only as a task, and tasks do not pass" : undefined;
}

/** The same tool, without two ways of writing it that some clients take and others refuse. */
function tidied(listed: JsonObject): JsonObject {
  const tool = withoutNulls(listed);
  if (isJsonObject(tool.annotations)) tool.annotations = withoutNulls(tool.annotations);
  for (const key of ["inputSchema", "outputSchema"]) {
    const schema = tool[key];
    if (!isJsonObject(schema) || !isJsonObject(schema.properties)) continue;
    const asObject = (part: Json): Json => (typeof part !== "boolean" ? part : part ? {} : { not: {} });
    const properties = Object.entries(schema.properties).map(([name, part]) => [name, asObject(part)]);
    tool[key] = { ...schema, properties: Object.fromEntries(properties) as JsonObject };
  }
  return tool;
}

function withoutNulls(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, member]) => member !== null));
}

/** As the official client does for every tool, on getting the list. */
function compiles(schema: Json): boolean {
  try {
    const options = {
      strict: false,
      meta: false,
      validateSchema: false,
      validateFormats: false,
      logger: false,
    } as const;
    return isJsonObject(schema) && Boolean(new Ajv(options).compile(schema));
  } catch {
    return false;
  }
}
