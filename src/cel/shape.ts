import type { Json } from "../protocol/json.js";
import { kindOf, type Value } from "./value.js";

/** What is known about a value before any request arrives. `dyn` is anything. */
export type Shape = ScalarShape | { readonly kind: "list"; readonly items: Shape } | MapShape;

export interface ScalarShape {
  readonly kind:
    | "dyn"
    | "null"
    | "bool"
    | "int"
    | "uint"
    | "double"
    | "string"
    | "bytes"
    | "timestamp"
    | "duration"
    | "type";
  /** All that it can be, if that is known. */
  readonly values?: ReadonlySet<Json> | undefined;
  /** Set for text whose ASCII letters are all of one case. */
  readonly letterCase?: "lower" | "upper";
}

export interface MapShape {
  readonly kind: "map";
  readonly fields: ReadonlyMap<string, Field>;
  /** The shape of keys that `fields` does not list; undefined when there can be none. */
  readonly rest: Shape | undefined;
}

export interface Field {
  readonly shape: Shape;
  readonly optional: boolean;
}

export const DYN: ScalarShape = { kind: "dyn" };
export const BOOL: Shape = { kind: "bool" };
export const STRING: Shape = { kind: "string" };
export const LOWER_CASE: Shape = { kind: "string", letterCase: "lower" };
export const STRINGS: Shape = { kind: "list", items: STRING };

const NOUNS: Readonly<Record<Shape["kind"], string>> = {
  dyn: "a value",
  null: "null",
  bool: "a Boolean",
  int: "an int",
  uint: "a uint",
  double: "a double",
  string: "a string",
  bytes: "bytes",
  timestamp: "a timestamp",
  duration: "a duration",
  type: "a type",
  list: "a list",
  map: "a map",
};

/** A type as a message names it. */
export function noun(kind: Shape["kind"]): string {
  return NOUNS[kind];
}

export function shapeOfLiteral(value: Value): Shape {
  const kind = kindOf(value);
  return kind === "list" || kind === "map" ? DYN : { kind };
}

export function isNumeric({ kind }: Shape): boolean {
  return kind === "int" || kind === "uint" || kind === "double";
}

/** What is known of a value that has one of these shapes. */
export function either(shapes: readonly Shape[]): Shape {
  const [first] = shapes;
  if (!first || shapes.some(({ kind }) => kind !== first.kind)) return DYN;
  if (shapes.every((shape) => shape === first)) return first;
  if (first.kind === "map") return { kind: "map", fields: new Map(), rest: DYN };
  return first.kind === "list" ? { kind: "list", items: either(shapes.map(itemsOf)) } : { kind: first.kind };
}

/** The shape of a list's items. */
export function itemsOf(shape: Shape): Shape {
  return shape.kind === "list" ? shape.items : DYN;
}

/** The shape of whichever member of a map. */
export function membersOf({ fields, rest }: MapShape): Shape {
  return either([...Array.from(fields.values(), ({ shape }) => shape), ...(rest ? [rest] : [])]);
}

/** The shape of a map's keys. One without named fields may be a literal, whose keys need not be strings. */
export function keysOf({ fields }: MapShape): Shape {
  return fields.size > 0 ? STRING : DYN;
}

/** Whether values of two shapes can be equal, other than by both being empty lists. */
export function canEqual(a: Shape, b: Shape): boolean {
  if (a.kind === "dyn" || b.kind === "dyn" || (isNumeric(a) && isNumeric(b))) return true;
  return a.kind === "list" && b.kind === "list" ? canEqual(a.items, b.items) : a.kind === b.kind;
}

/** A shape as a message names it. */
export function describe(shape: Shape): string {
  if (shape.kind !== "list" || shape.items.kind === "dyn") return noun(shape.kind);
  return `a list of ${noun(shape.items.kind).replace(/^an? /, "").replace(/s?$/, "s")}`;
}
