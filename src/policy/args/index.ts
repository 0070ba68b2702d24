import type { MapShape } from "../../cel/shape.js";
import type { Json } from "../../protocol/json.js";
import type { ArgumentSchema } from "../model.js";
import { Rejection, resetBudget } from "./budget.js";
import { ArgumentValidator } from "./checker.js";
import type { SchemaProblem } from "./node.js";
import { readSchema, type SchemaGraph } from "./read.js";
import { shapeOf } from "./shape.js";
import { unlistedRequired } from "./unlisted-required.js";
import { installDefaults } from "./usable-defaults.js";

export type { SchemaProblem } from "./node.js";

export type CompiledArguments = { schema: ArgumentSchema; shape: MapShape } | { problems: SchemaProblem[] };

const NO_ARGUMENTS: Json = { type: "object", properties: {} };

/** Compiles an action's `args` schema, or tells all that is wrong with it. No schema takes no arguments. */
export function compileArguments(schema: Json | undefined): CompiledArguments {
  const { graph, problems } = readSchema(schema === undefined ? NO_ARGUMENTS : schema);
  if (problems.length > 0) return { problems };
  try {
    resetBudget();
    return compileGraph(graph);
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    return { problems: [{ path: [], at: "value", message: "the schema is too intricate to check" }] };
  }
}

function compileGraph(graph: SchemaGraph): CompiledArguments {
  const schema = new ArgumentValidator(graph);
  const problems = [...unlistedRequired(graph.root), ...installDefaults(graph, schema)];
  const shape = shapeOf(graph.root);
  if (!shape) {
    const message = "arguments are always an object, which this schema does not accept";
    const help = "write `type: object`, and list the arguments under `properties`";
    return {
      problems: [...problems, { path: graph.root.types ? ["type"] : [], at: "value", message, help }],
    };
  }
  return problems.length > 0 ? { problems } : { schema, shape };
}
