// Generators write JSON Schema in many dialects. This is the one place that knows what each of them means.
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import {
  assertionsBesideRef,
  HOLDS_SCHEMAS,
  isAssertion,
  isBeforeDraft2019,
  NAMES_SCHEMAS,
} from "../../protocol/json-schema.js";

export type SchemaPath = (string | number)[];

/** Calls `visit` for a schema and then for each that it holds. `visit` may change what it is given. */
export function eachSchema(
  schema: Json | undefined,
  visit: (schema: JsonObject, path: SchemaPath) => void,
  path: SchemaPath = [],
): void {
  if (Array.isArray(schema)) schema.forEach((part, index) => eachSchema(part, visit, [...path, index]));
  if (!isJsonObject(schema)) return;
  visit(schema, path);
  for (const keyword of HOLDS_SCHEMAS) eachSchema(schema[keyword], visit, [...path, keyword]);
  for (const keyword of [...NAMES_SCHEMAS, "$defs", "definitions"]) {
    const named = schema[keyword];
    if (!isJsonObject(named)) continue;
    for (const [name, part] of Object.entries(named)) eachSchema(part, visit, [...path, keyword, name]);
  }
}

/** A copy that says in standard terms what its server means by it. `onIgnored` hears of what its draft ignores. */
export function standardised(original: JsonObject, onIgnored?: (path: SchemaPath) => void): JsonObject {
  const root = structuredClone(original);
  const isOldDraft = isBeforeDraft2019(root);
  eachSchema(root, (schema, path) => {
    for (const keyword of isOldDraft ? assertionsBesideRef(schema) : []) {
      delete schema[keyword];
      onIgnored?.([...path, keyword]);
    }
    fromDraft4(schema);
    // A pydantic union whose tags have defaults matches several branches, and takes the one that is named.
    if (schema.discriminator !== undefined) asAnyOf(schema);
    if (schema.nullable === true) admitNull(schema);
  });
  return root;
}

export function asAnyOf(schema: JsonObject): void {
  if (schema.oneOf === undefined || schema.anyOf !== undefined) return;
  schema.anyOf = schema.oneOf;
  delete schema.oneOf;
}

function fromDraft4(schema: JsonObject): void {
  for (const [bound, exclusive] of [
    ["minimum", "exclusiveMinimum"],
    ["maximum", "exclusiveMaximum"],
  ] as const) {
    if (typeof schema[exclusive] !== "boolean") continue;
    if (schema[exclusive] && schema[bound] !== undefined) {
      schema[exclusive] = schema[bound];
      delete schema[bound];
    } else delete schema[exclusive];
  }
  // Draft 3 marks the property itself, which no validator in use reads.
  if (typeof schema.required === "boolean") delete schema.required;
}

/** OpenAPI's `nullable` widens only `type`, where generators mean it for the whole schema. */
function admitNull(schema: JsonObject): void {
  const { $ref, anyOf, oneOf, allOf } = schema;
  if (($ref ?? anyOf ?? oneOf ?? allOf ?? schema.enum ?? schema.const) === undefined) {
    if (schema.type === undefined) delete schema.nullable;
    return;
  }
  const inner = Object.entries(schema).filter(([keyword]) => keyword === "$ref" || isAssertion(keyword));
  for (const [keyword] of [...inner, ["nullable"]]) delete schema[keyword];
  schema.anyOf = [Object.fromEntries(inner), { type: "null" }];
}

/** In Python and Rust these take the letters and digits of every script, and in JSON Schema only ASCII. */
export function hasUnicodeClass(pattern: string): boolean {
  return /\\[wWdDbB]/.test(pattern);
}

/** The required names that have no default. */
export function withoutDefaulted(required: Json[], properties: JsonObject): Json[] {
  return required.filter((name) => !Object.hasOwn(Object(properties[name as string]) as object, "default"));
}
