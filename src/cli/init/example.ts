import { compileArguments } from "../../policy/args/index.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";

const MAX_VALUES = 200;
const MAX_TEXT_LENGTH = 200;

/** Between them they fit the common formats and patterns. */
const TEXTS = [
  "example",
  "someone@example.com",
  "https://example.com/",
  "2026-01-05",
  "2026-01-05T12:00:00Z",
  "12:00:00Z",
  "PT1H",
  "00000000-0000-4000-8000-000000000000",
  "192.0.2.1",
  "2001:db8::1",
  "/example",
  "1",
  "ABC",
];

/** A guess at the fewest arguments that a sound schema accepts. It may be wrong, so check it. */
export function exampleOf(root: JsonObject): JsonObject {
  let budget = MAX_VALUES;

  function guess(schema: Json | undefined): Json {
    if (!isJsonObject(schema) || --budget < 0) return "example";
    const { $ref, anyOf, oneOf, allOf, ...own } = schema;
    const part = typeof $ref === "string" ? follow(root, $ref) : firstOf(anyOf ?? oneOf ?? allOf);
    if (isJsonObject(part))
      return guess({ ...part, ...own, required: [own.required ?? [], part.required ?? []].flat() });
    const given = [schema.const, firstOf(schema.enum), schema.default ?? undefined].find(
      (value) => value !== undefined,
    );
    if (given !== undefined) return given;
    switch (firstOf(schema.type) ?? schema.type ?? (schema.properties ? "object" : "string")) {
      case "object": {
        const { required = [], properties = {} } = schema as { required?: string[]; properties?: JsonObject };
        return Object.fromEntries(required.map((name) => [name, guess(properties[name])]));
      }
      case "array": {
        const length = Math.min(Number(schema.minItems ?? 0), MAX_VALUES);
        const tuple = schema.prefixItems ?? schema.items;
        return Array.from({ length }, (_item, index) => guess(Array.isArray(tuple) ? tuple[index] : tuple));
      }
      case "string":
        return textFor(schema);
      case "number":
      case "integer":
        return numberFor(schema);
      case "boolean":
        return false;
      default:
        return null;
    }
  }

  const example = guess({ ...root, type: "object" });
  return isJsonObject(example) ? example : {};
}

function textFor({
  "x-format": format,
  pattern,
  minLength = 0,
  maxLength = MAX_TEXT_LENGTH,
  examples,
}: JsonObject): Json {
  const fitted = "example"
    .padEnd(Math.min(Number(minLength), MAX_TEXT_LENGTH), "x")
    .slice(0, Number(maxLength));
  const text = { ...(format && { format }), ...(pattern && { pattern }), minLength, maxLength };
  const compiled = compileArguments({ type: "object", properties: { text } });
  const fits = (candidate: Json): boolean =>
    "schema" in compiled && compiled.schema.check({ text: candidate }).valid;
  return [firstOf(examples) ?? fitted, ...TEXTS].find(fits) ?? fitted;
}

function numberFor({
  minimum,
  exclusiveMinimum,
  maximum,
  exclusiveMaximum,
  multipleOf = 1,
}: JsonObject): number {
  const low = Number(minimum ?? exclusiveMinimum ?? -Infinity);
  const high = Number(maximum ?? exclusiveMaximum ?? Infinity);
  const candidates = [Number(multipleOf), Math.floor(low) + 1, Math.ceil(high) - 1, (low + high) / 2];
  return candidates.find((candidate) => low < candidate && candidate < high) ?? low;
}

function follow(root: JsonObject, pointer: string): Json | undefined {
  const steps = pointer.split("/").slice(1);
  return steps.reduce<Json | undefined>((part, step) => (isJsonObject(part) ? part[step] : undefined), root);
}

function firstOf(list: Json | undefined): Json | undefined {
  return Array.isArray(list) ? list[0] : undefined;
}
