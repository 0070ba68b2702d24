import type { ValidateFunction } from "ajv";
import type { Json, JsonObject } from "../../protocol/json.js";
import type { Pattern } from "./formats.js";

export type SchemaPath = (string | number)[];

/** A fault in a schema, at the key or the value that `path` leads to. */
export interface SchemaProblem {
  path: SchemaPath;
  at: "key" | "value";
  message: string;
  help?: string;
}

/** `if`, `then` and `else`. A dependency on a property is read as one of these too. */
export interface Conditional {
  readonly test: SchemaNode;
  readonly met: SchemaNode | undefined;
  readonly unmet: SchemaNode | undefined;
}

/** One schema or subschema, the same whichever draft it was written in, with its `$ref` resolved. */
export class SchemaNode {
  /** Its index among the nodes of the whole schema. */
  readonly id: number;
  readonly path: SchemaPath;
  /** The keywords that hold no subschema, as Ajv is given them. `false` accepts nothing. */
  assertions: JsonObject | false;
  /** What `type` lists. */
  types?: readonly string[];
  required?: readonly string[];
  default?: Json;
  writeOnly?: boolean;

  properties?: ReadonlyMap<string, SchemaNode>;
  patternProperties?: readonly { readonly pattern: Pattern; readonly node: SchemaNode }[];
  additionalProperties?: SchemaNode;
  unevaluatedProperties?: SchemaNode;
  propertyNames?: SchemaNode;
  /** The usable defaults of `properties`. */
  defaults?: Map<string, Json>;

  prefixItems?: readonly SchemaNode[];
  items?: SchemaNode;
  unevaluatedItems?: SchemaNode;
  contains?: { readonly node: SchemaNode; readonly min: number; readonly max: number | undefined };

  ref?: SchemaNode;
  allOf?: readonly SchemaNode[];
  anyOf?: readonly SchemaNode[];
  oneOf?: readonly SchemaNode[];
  not?: SchemaNode;
  conditionals?: readonly Conditional[];

  /** Generated on first use: a large bundle would spend seconds on code that may never run. */
  validate?: ValidateFunction;
  /** Kept by `typesOf`. */
  admittedTypes?: number;
  /** Kept by `sharedValues`. Null when they are not listed. */
  admittedValues?: readonly Json[] | null;

  // A class gives all nodes one layout, which keeps the walks fast across thousands of schemas.
  constructor(id: number, path: SchemaPath, assertions: JsonObject | false) {
    this.id = id;
    this.path = path;
    this.assertions = assertions;
  }
}

/** A place in the schema as a JSON pointer, such as `#/properties/amount`. */
export function pointerTo(path: SchemaPath): string {
  return ["#", ...path.map((step) => String(step).replaceAll("~", "~0").replaceAll("/", "~1"))].join("/");
}

/** Sets of JSON types, as bits. */
export const TYPES = { null: 1, boolean: 2, string: 4, array: 8, object: 16, integer: 32, number: 32 | 64 };
const ANY_TYPE = 127;

/** The types of which some value may pass `node`. */
export function typesOf(node: SchemaNode): number {
  return (node.admittedTypes ??= findTypes(node));
}

/** The types that pass all of `nodes`. */
export function sharedTypes(nodes: readonly SchemaNode[]): number {
  return nodes.reduce((shared, node) => shared & typesOf(node), ANY_TYPE);
}

/** False only if `value` cannot pass `node`. */
export function admitsTypeOf(node: SchemaNode, value: Json): boolean {
  return (typesOf(node) & typeOf(value)) !== 0;
}

/** The only values that may pass all of `nodes`, if an `enum` or a `const` lists them. */
export function sharedValues(nodes: readonly SchemaNode[]): readonly Json[] | undefined {
  return common(nodes.map(valuesOf));
}

function valuesOf(node: SchemaNode): readonly Json[] | undefined {
  if (node.admittedValues === undefined) {
    const { ref, allOf = [], anyOf, oneOf } = node;
    const choices = [anyOf, oneOf].map((choice) => {
      const each = choice?.map(valuesOf);
      return each?.every((values) => values !== undefined) ? [...new Set(each.flat())] : undefined;
    });
    const own = listedBy(node) ?? (typesOf(node) === TYPES.null ? [null] : undefined);
    const values = common([own, ...choices, sharedValues(ref ? [ref, ...allOf] : allOf)]);
    node.admittedValues = values?.filter((value) => admitsTypeOf(node, value)) ?? null;
  }
  return node.admittedValues ?? undefined;
}

function common(lists: readonly (readonly Json[] | undefined)[]): readonly Json[] | undefined {
  const [first, ...others] = lists.filter((list) => list !== undefined);
  const sets = others.map((list) => new Set(list));
  return first?.filter((value) => sets.every((set) => set.has(value)));
}

function listedBy({ assertions }: SchemaNode): Json[] | undefined {
  if (assertions === false) return [];
  return assertions.const === undefined ? (assertions.enum as Json[] | undefined) : [assertions.const];
}

function findTypes(node: SchemaNode): number {
  const { types, ref, allOf = [], anyOf, oneOf } = node;
  return (
    union(types, (name) => TYPES[name as keyof typeof TYPES]) &
    union(listedBy(node), typeOf) &
    union(anyOf, typesOf) &
    union(oneOf, typesOf) &
    sharedTypes(ref ? [ref, ...allOf] : allOf)
  );
}

function union<T>(choices: readonly T[] | undefined, typesOfChoice: (choice: T) => number): number {
  return choices?.reduce((all, choice) => all | typesOfChoice(choice), 0) ?? ANY_TYPE;
}

function typeOf(value: Json): number {
  if (typeof value === "string") return TYPES.string;
  if (typeof value === "number") return TYPES.number;
  if (typeof value === "boolean") return TYPES.boolean;
  if (value === null) return TYPES.null;
  return Array.isArray(value) ? TYPES.array : TYPES.object;
}
