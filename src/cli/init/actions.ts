import { isReserved, prefixOf } from "../../adapters/mcp/actions.js";
import { isError, loadPolicy } from "../../policy/index.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { quoted } from "../../protocol/printable.js";
import { adoptSchema } from "./adopt-schema.js";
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

export async function draftActions(lists: readonly ToolList[], prefix: string): Promise<Draft> {
  const draft: Draft = { actions: [], leftOut: [] };
  for (const list of lists) await addActions(draft, list, prefix + prefixOf(list.server));
  return draft;
}

async function addActions(draft: Draft, { server, tools, methods }: ToolList, prefix: string): Promise<void> {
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
      draft.leftOut.push(
        `${label}${server === undefined ? "" : ` of ${quoted(server)}`} is not declared, so calls to it are denied: ${cause}.`,
      );
    }
  }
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
