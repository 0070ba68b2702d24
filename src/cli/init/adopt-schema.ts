import {
  eachSchema,
  hasUnicodeClass,
  type SchemaPath,
  standardised,
  withoutDefaulted,
} from "../../adapters/mcp/tool-schema.js";
import { compileArguments, type SchemaProblem } from "../../policy/args/index.js";
import type { ArgumentSchema } from "../../policy/model.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { quoted } from "../../protocol/printable.js";

/** Without one of these, a schema still says which arguments there are, and of what type. */
const DISPENSABLE = new Set(
  "$schema pattern default minimum maximum exclusiveMinimum exclusiveMaximum maxLength maxItems".split(" "),
);

export interface AdoptedSchema {
  readonly schema: JsonObject;
  readonly compiled: ArgumentSchema;
  readonly omissions: string[];
}

/** A tool's schema as a policy can hold it, with a line for each keyword that had to go. Throws if that is not enough. */
export function adoptSchema(original: JsonObject): AdoptedSchema {
  const omissions: string[] = [];
  const placeOf = (path: SchemaPath): string => quoted(["inputSchema", ...path].join("."));
  const leftOut = (path: SchemaPath, cause: string): void =>
    void omissions.push(`${placeOf(path)} is left out: ${cause}`);
  const schema = standardised(original, (path) => leftOut(path, "draft 7 ignores what stands beside `$ref`"));
  // Pydantic gives every schema a title and names no draft. Zod names its draft.
  const generator =
    schema.$schema !== undefined ? asZodMeansIt : schema.title !== undefined ? asPydanticMeansIt : undefined;
  eachSchema(schema, (part, path) => {
    asTheServerReadsIt(part, path);
    // A server that cuts its text short can leave half an emoji, which no policy may hold.
    for (const note of ["title", "description"])
      if (typeof part[note] === "string") part[note] = part[note].toWellFormed();
    generator?.(part, (keyword, cause) => {
      delete part[keyword];
      leftOut([...path, keyword], cause);
    });
  });

  for (let problems = inexactNumbers(schema, []); ;) {
    for (const problem of problems) {
      if (!omit(schema, problem)) throw new Error(`at ${placeOf(problem.path)}, ${problem.message}`);
      leftOut(problem.path, problem.message);
    }
    // Some problems, such as a bad default, show only once the others are gone.
    const compiled = compileArguments(schema);
    if (!("problems" in compiled)) return { schema, compiled: compiled.schema, omissions };
    problems = [
      ...new Map(compiled.problems.map((problem) => [JSON.stringify(problem.path), problem])).values(),
    ];
  }
}

/** Undoes the two ways in which a policy is stricter than a server: it asserts formats, and closes objects. */
function asTheServerReadsIt(schema: JsonObject, path: SchemaPath): void {
  const { format, properties, required, additionalProperties, unevaluatedProperties } = schema;
  if (format !== undefined) {
    delete schema.format;
    schema["x-format"] = format;
  }
  // Where a schema has parts, or is one, another may list the properties.
  const isPart = /^(?:allOf|anyOf|oneOf)$/.test(String(path.at(-2))) && schema.type === undefined;
  const hasParts = (schema.$ref ?? schema.allOf ?? schema.anyOf ?? schema.oneOf) !== undefined;
  if (
    !isJsonObject(properties) ||
    isPart ||
    hasParts ||
    (additionalProperties ?? unevaluatedProperties) !== undefined
  )
    return;
  if (Object.keys(properties).length === 0) schema.additionalProperties = true;
  else if (Array.isArray(required)) {
    const unlisted = required.filter((name) => typeof name === "string" && !Object.hasOwn(properties, name));
    schema.properties = {
      ...properties,
      ...Object.fromEntries(unlisted.map((name) => [name as string, {}])),
    };
  }
}

type LeaveOut = (keyword: string, cause: string) => void;

function asPydanticMeansIt({ pattern, uniqueItems }: JsonObject, leaveOut: LeaveOut): void {
  if (typeof pattern === "string" && hasUnicodeClass(pattern))
    leaveOut("pattern", "its classes take every script in Python, and only ASCII here");
  if (uniqueItems === true) leaveOut("uniqueItems", "pydantic makes a set of any list");
}

/** Zod describes an object as it is after parsing: closed, and with each default that the server itself puts in. */
function asZodMeansIt(schema: JsonObject): void {
  const { required, properties, additionalProperties } = schema;
  if (additionalProperties === false && Array.isArray(required) && isJsonObject(properties))
    schema.required = withoutDefaulted(required, properties);
}

function omit(schema: JsonObject, { path, at }: SchemaProblem): boolean {
  const keyword = path.at(-1);
  if (typeof keyword !== "string" || (at !== "key" && !DISPENSABLE.has(keyword))) return false;
  const owner = path
    .slice(0, -1)
    .reduce<Json | undefined>((part, step) => (part as JsonObject | undefined)?.[step], schema);
  return isJsonObject(owner) && Object.hasOwn(owner, keyword) && delete owner[keyword];
}

function inexactNumbers(value: Json, path: string[]): SchemaProblem[] {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    return [{ path, at: "value", message: "the number is past 2^53" }];
  }
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) => inexactNumbers(member, [...path, key]));
}
