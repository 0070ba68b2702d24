import type { Json } from "../protocol/json.js";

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
