import type { MapShape } from "../../cel/shape.js";
import { fingerprint } from "../../protocol/digest.js";
import type { Json } from "../../protocol/json.js";
import { printable, quoted } from "../../protocol/printable.js";
import type { ArgumentSchema } from "../model.js";
import { didYouMean } from "../wording.js";
import { listsProperties } from "./admit.js";
import { certainPartsOf, expand, lists } from "./applicable.js";
import { Rejection, resetBudget } from "./budget.js";
import { pointerTo, type SchemaNode, type SchemaProblem } from "./node.js";
import { readSchema, type SchemaGraph } from "./read.js";
import {
  itemPlace,
  keyOf,
  MAX_PLACES,
  memberPlace,
  namesAt,
  type Place,
  placeOf,
  shapeOf,
  unnamedMemberPlace,
  withTests,
} from "./shape.js";
import { ArgumentValidator } from "./validator.js";

export type { SchemaProblem } from "./node.js";

export type CompiledArguments =
  | { schema: ArgumentSchema; shape: MapShape; warnings: SchemaProblem[] }
  | { problems: SchemaProblem[] };

const NO_ARGUMENTS: Json = { type: "object", properties: {} };

/** Compiles an action's `args` schema, or tells all that is wrong with it. No schema takes no arguments. */
export function compileArguments(schema: Json | undefined): CompiledArguments {
  const { graph, problems, warnings } = readSchema(schema === undefined ? NO_ARGUMENTS : schema);
  if (problems.length > 0) return { problems };
  try {
    resetBudget();
    return compileGraph(graph, fingerprint(schema), warnings);
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    return { problems: [{ path: [], at: "value", message: "the schema is too intricate to check" }] };
  }
}

function compileGraph(graph: SchemaGraph, definition: string, warnings: SchemaProblem[]): CompiledArguments {
  const schema = new ArgumentValidator(graph, definition);
  const problems = [...unlistedRequired(graph.root), ...installDefaults(graph, schema)];
  const shape = shapeOf(graph.root);
  if (!shape) {
    const message = "arguments are always an object, which this schema does not accept";
    const help = "write `type: object`, and list the arguments under `properties`";
    return {
      problems: [...problems, { path: graph.root.types ? ["type"] : [], at: "value", message, help }],
    };
  }
  return problems.length > 0 ? { problems } : { schema, shape, warnings };
}

/** Gives each object node the defaults of its properties, and reports those that could never be used. */
function installDefaults({ nodes }: SchemaGraph, validator: ArgumentValidator): SchemaProblem[] {
  const declared = nodes.flatMap((owner) =>
    [...(owner.properties ?? [])].flatMap(([name, property]) => {
      const source = expand([property], certainPartsOf).find((part) => part.default !== undefined);
      if (source?.default === undefined) return [];
      // Generators write `default: null` on a type that excludes null to say "may be left out".
      if (source.default === null && !validator.checkAgainst(property, null).valid) return [];
      (owner.defaults ??= new Map()).set(name, source.default);
      return [{ name, property, value: source.default, path: [...source.path, "default"] }];
    }),
  );
  // Only now, since a default's own members take defaults too.
  return declared.flatMap(({ name, property, value, path }): SchemaProblem[] => {
    const checked = validator.checkAgainst(property, value);
    if (checked.valid) return [];
    const message = `the default of ${quoted(name)} breaks its own schema (${printable(checked.cause)})`;
    return [{ path, at: "value", message, help: "correct the default, or leave it out" }];
  });
}

/** Finds the names that a closed object requires and yet does not allow, so that no call could pass. */
function unlistedRequired(root: SchemaNode): SchemaProblem[] {
  const problems = new Map<string, SchemaProblem>();
  const top = placeOf([root]);
  const places = new Map([[keyOf(top), top]]);
  for (const place of places.values()) {
    for (const problem of problemsAt(place)) problems.set(pointerTo(problem.path), problem);
    const members = namesAt(place).map((name) => memberPlace(place, name));
    for (const inner of [...members, unnamedMemberPlace(place), itemPlace(place)]) {
      if (places.size < MAX_PLACES && inner.possible.some(holdsOthers)) places.set(keyOf(inner), inner);
    }
  }
  return [...problems.values()];
}

function holdsOthers(node: SchemaNode): boolean {
  return (
    (node.properties ??
      node.patternProperties ??
      node.additionalProperties ??
      node.items ??
      node.prefixItems) !== undefined
  );
}

function problemsAt(place: Place): SchemaProblem[] {
  const opens = (rest: SchemaNode | undefined): boolean => rest !== undefined && rest.assertions !== false;
  if (place.possible.some((node) => opens(node.additionalProperties) || opens(node.unevaluatedProperties)))
    return [];
  const closed = place.certain.some(listsProperties);
  const naming = withTests(place.possible);
  return place.possible
    .filter((node) => closed || listsProperties(node))
    .flatMap(({ path, required = [] }) =>
      required.flatMap((name, index): SchemaProblem[] => {
        if (naming.some((node) => lists(node, name))) return [];
        const message = `${quoted(name)} is required, but \`properties\` does not list it`;
        const help = didYouMean(name, namesAt(place)) ?? "list it, or set `additionalProperties: true`";
        return [{ path: [...path, "required", index], at: "value", message, help }];
      }),
    );
}
