import type { ValidateFunction } from "ajv";
import type { Json, JsonObject } from "../../protocol/json.js";
import type { Pattern } from "./pattern.js";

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
