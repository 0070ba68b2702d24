import { isReserved } from "../../adapters/mcp/actions.js";
import { compileArguments, type SchemaProblem } from "../../policy/args/index.js";
import { isError, loadPolicy } from "../../policy/index.js";
import type { ArgumentSchema } from "../../policy/model.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { quoted } from "../../protocol/printable.js";
import { exampleOf } from "./example.js";
import type { ToolList } from "./tool-list.js";
import { yamlText } from "./yaml-text.js";

const MAX_DESCRIPTION_LENGTH = 300;

/** A tool as an action that the policy loader is known to take. */
export interface DraftAction {
  readonly name: string;
  readonly isReadOnly: boolean;
  readonly definition: object;
  /** What its schema has lost. */
  readonly omissions: readonly string[];
  /** Arguments that its schema accepts, if any were found. */
  readonly example: JsonObject | undefined;
}

export interface Draft {
  readonly actions: DraftAction[];
  /** A sentence for each tool that is not declared, and so is denied. */
  readonly leftOut: string[];
}

export async function draftActions({ tools, methods }: ToolList, prefix: string): Promise<Draft> {
  const draft: Draft = { actions: [], leftOut: [] };
  const listed = [...tools, ...methods].map((tool) => (isJsonObject(tool) ? tool : {}));
  const counts = new Map<Json | undefined, number>();
  for (const { name } of listed.slice(0, tools.length)) counts.set(name, (counts.get(name) ?? 0) + 1);

  for (const [index, tool] of listed.entries()) {
    const { name } = tool;
    try {
      if (typeof name !== "string" || name === "") throw new Error("it has no name");
      if (index < tools.length && isReserved(name)) throw new Error("the gateway uses that name itself");
      if (Number(counts.get(name)) > 1) throw new Error("the list has several tools of that name");
      draft.actions.push(await draftAction(prefix + name, tool));
    } catch (error) {
      const label = typeof name === "string" && name !== "" ? quoted(name) : `Tool number ${index + 1}`;
      const cause =
        error instanceof RangeError ? "its schema is nested too deeply" : (error as Error).message;
      draft.leftOut.push(`${label} is not declared, so calls to it are denied: ${cause}.`);
    }
  }
  return draft;
}

async function draftAction(
  name: string,
  { description, inputSchema, annotations }: JsonObject,
): Promise<DraftAction> {
  if (!isJsonObject(inputSchema)) throw new Error("it has no `inputSchema`");
  const adopted = adoptSchema(inputSchema);
  const isReadOnly = isJsonObject(annotations) && annotations.readOnlyHint === true;
  const definition = {
    description: typeof description === "string" ? summaryOf(description) : undefined,
    consequence: isReadOnly ? "reversible" : "irreversible",
    args: adopted.schema,
  };
  await tryLoading(name, definition);
  const example = exampleOf(adopted.schema);
  const { valid } = adopted.compiled.check(example);
  return { name, isReadOnly, definition, omissions: adopted.omissions, example: valid ? example : undefined };
}

/** Reviewers see it beside each proposal. The rest of a tool's description is written for models. */
function summaryOf(description: string): string {
  const [sentence = ""] = description.trim().split(/(?<=[a-z]{2}\.)\s+(?=[A-Z])|\n\s*\n/, 1);
  const line = sentence.replace(/\s+/g, " ");
  return (
    line.length > MAX_DESCRIPTION_LENGTH ? `${line.slice(0, MAX_DESCRIPTION_LENGTH)}…` : line
  ).toWellFormed();
}

/** The loader has the last word, so that one odd tool does not cost the whole bundle. */
export async function tryLoading(name: string, definition: object): Promise<void> {
  const rules = [{ id: "trial", effect: "allow", actions: [name] }];
  const text = yamlText({ failshut: 1, actions: { [name]: definition }, rules });
  const { diagnostics } = await loadPolicy({ bundle: [{ path: "trial.yaml", text }] });
  const error = diagnostics.find(isError);
  if (error) throw new Error(error.message);
}

/** Without one of these, a schema still says which arguments there are, and of what type. */
const DISPENSABLE = new Set(
  "$schema pattern format default minimum maximum exclusiveMinimum exclusiveMaximum maxLength maxItems".split(
    " ",
  ),
);

interface AdoptedSchema {
  readonly schema: JsonObject;
  readonly compiled: ArgumentSchema;
  readonly omissions: string[];
}

/** A tool's schema as a policy can hold it, with a line for each keyword that had to go. Throws if that is not enough. */
function adoptSchema(original: JsonObject): AdoptedSchema {
  const schema = structuredClone(original);
  const omissions: string[] = [];
  for (let problems = inexactNumbers(schema, []); ;) {
    for (const problem of problems) {
      const place = quoted(["inputSchema", ...problem.path].join("."));
      if (!omit(schema, problem)) throw new Error(`at ${place}, ${problem.message}`);
      omissions.push(`${place} is left out: ${problem.message}`);
    }
    // Some problems, such as a bad default, show only once the others are gone.
    const compiled = compileArguments(schema);
    if (!("problems" in compiled)) return { schema, compiled: compiled.schema, omissions };
    problems = [
      ...new Map(compiled.problems.map((problem) => [JSON.stringify(problem.path), problem])).values(),
    ];
  }
}

function omit(schema: JsonObject, { path, at }: SchemaProblem): boolean {
  const keyword = path.at(-1);
  if (typeof keyword !== "string" || (at !== "key" && !DISPENSABLE.has(keyword))) return false;
  const owner = path
    .slice(0, -1)
    .reduce<Json | undefined>((part, step) => (part as JsonObject | undefined)?.[step], schema);
  return isJsonObject(owner) && Object.hasOwn(owner, keyword) && delete owner[keyword];
}

function inexactNumbers(value: Json, path: string[]): SchemaProblem[] {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    return [{ path, at: "value", message: "the number is past 2^53" }];
  }
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) => inexactNumbers(member, [...path, key]));
}
