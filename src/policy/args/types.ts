import type { Json } from "../../protocol/json.js";
import type { SchemaNode } from "./node.js";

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
