import { DYN, type Field, type MapShape, type ScalarShape, type Shape } from "../../cel/shape.js";
import { listsProperties, typesInteger } from "./admit.js";
import { certainPartsOf, expand, memberNodes, type Nodes, partsOf } from "./applicable.js";
import { type SchemaNode, sharedTypes, sharedValues, TYPES, typesOf } from "./node.js";

const MAX_DEPTH = 16;

const SCALARS = new Map<number, ScalarShape>([
  [TYPES.null, { kind: "null" }],
  [TYPES.boolean, { kind: "bool" }],
  [TYPES.string, { kind: "string" }],
  [TYPES.integer, { kind: "int" }],
  [TYPES.number, { kind: "double" }],
]);

/** What conditions can rely on in arguments that have passed `root`; undefined if no object can pass. */
export function shapeOf(root: SchemaNode): MapShape | undefined {
  return typesOf(root) & TYPES.object ? new ShapeFinder().mapAt(placeOf([root]), 0) : undefined;
}

class ShapeFinder {
  readonly #shapes = new Map<string, Shape>();
  readonly #closed = new Map<SchemaNode, boolean>();

  mapAt(place: Place, depth: number): MapShape {
    const fields = new Map<string, Field>();
    const required = new Set(place.certain.flatMap((node) => node.required ?? []));
    for (const name of new Set([...namesAt(place), ...required])) {
      const optional = !required.has(name) && !place.certain.some((node) => node.defaults?.has(name));
      fields.set(name, { shape: this.#shapeAt(memberPlace(place, name), depth + 1), optional });
    }
    const others = unnamedMemberPlace(place);
    const closed =
      place.certain.some((node) => this.#closes(node)) &&
      others.possible.every((node) => node.assertions === false) &&
      !withTests(place.possible).some((node) => node.patternProperties);
    return { kind: "map", fields, rest: closed ? undefined : this.#shapeAt(others, depth + 1) };
  }

  #shapeAt(place: Place, depth: number): Shape {
    const types = sharedTypes(place.certain);
    if (types === TYPES.number && place.possible.some(typesInteger)) return DYN;
    if (types !== TYPES.object && types !== TYPES.array) {
      const values = sharedValues(place.certain);
      const scalar = SCALARS.get(types) ?? DYN;
      return values ? { ...scalar, values: new Set(values) } : scalar;
    }
    const key = keyOf(place);
    const known = this.#shapes.get(key);
    if (known || depth > MAX_DEPTH || this.#shapes.size > MAX_PLACES) return known ?? DYN;
    // What a recursive schema finds when it meets itself.
    this.#shapes.set(key, DYN);
    const shape: Shape =
      types === TYPES.object
        ? this.mapAt(place, depth)
        : { kind: "list", items: this.#shapeAt(itemPlace(place), depth + 1) };
    this.#shapes.set(key, shape);
    return shape;
  }

  /** Whether every object that passes `node` is closed, unless some node speaks about other keys. */
  #closes(node: SchemaNode): boolean {
    const closes = (part: SchemaNode): boolean => this.#closes(part) || !(typesOf(part) & TYPES.object);
    const closed =
      this.#closed.get(node) ??
      (listsProperties(node) ||
        node.additionalProperties?.assertions === false ||
        certainPartsOf(node).some(closes) ||
        [node.anyOf, node.oneOf].some((choice) => choice?.every(closes)));
    this.#closed.set(node, closed);
    return closed;
  }
}

/** A schema's parts can combine into exponentially many places, so a survey stops after this many. */
export const MAX_PLACES = 5000;

/** What is known at load about one position in the arguments. */
export interface Place {
  /** The nodes that apply to every value there. */
  readonly certain: Nodes;
  /** Those, and the ones that apply to some. */
  readonly possible: Nodes;
}

export function placeOf(certain: Nodes, possible: Nodes = certain): Place {
  return { certain: expand(certain, certainPartsOf), possible: expand(possible, partsOf) };
}

export function memberPlace({ certain, possible }: Place, name: string): Place {
  // Whether `unevaluatedProperties` applies depends on the branches taken.
  const unevaluated = possible.flatMap((node) => node.unevaluatedProperties ?? []);
  const sure = memberNodes(certain, name).filter((node) => !unevaluated.includes(node));
  return placeOf(sure, [...memberNodes(possible, name), ...unevaluated]);
}

/** The place of every member that no node names. */
export function unnamedMemberPlace({ certain, possible }: Place): Place {
  const sure = certain.flatMap((node) => (node.patternProperties ? [] : (node.additionalProperties ?? [])));
  const others = possible.flatMap(({ patternProperties = [], additionalProperties, unevaluatedProperties }) =>
    [
      patternProperties.map(({ node }) => node),
      additionalProperties ?? [],
      unevaluatedProperties ?? [],
    ].flat(),
  );
  return placeOf(sure, others);
}

/** The place of every item. */
export function itemPlace({ certain, possible }: Place): Place {
  const sure = certain.flatMap((node) => (node.prefixItems?.length ? [] : (node.items ?? [])));
  const others = possible.flatMap(({ prefixItems = [], items, unevaluatedItems }) =>
    [prefixItems, items ?? [], unevaluatedItems ?? []].flat(),
  );
  return placeOf(sure, others);
}

/** The properties that the nodes at a place name, those of `if` included. */
export function namesAt({ possible }: Place): string[] {
  return [...new Set(withTests(possible).flatMap((node) => [...(node.properties?.keys() ?? [])]))];
}

/** `nodes` with their `if` schemas, which can name a property too. */
export function withTests(nodes: Nodes): Nodes {
  return expand(nodes, (node) => [...partsOf(node), ...(node.conditionals?.map(({ test }) => test) ?? [])]);
}

/** Equal for places with the same nodes. */
export function keyOf({ certain, possible }: Place): string {
  return `${certain.map(({ id }) => id).join()}/${possible.map(({ id }) => id).join()}`;
}
