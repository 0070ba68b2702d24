import { distance } from "fastest-levenshtein";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { assertionsBesideRef } from "../../protocol/json-schema.js";
import { quoted } from "../../protocol/printable.js";
import { didYouMean } from "../wording.js";
import { FORMATS, LOOKALIKE_FORMATS } from "./formats.js";
import type { SchemaPath, SchemaProblem } from "./node.js";

interface Expectation {
  /** Completes "must be". */
  readonly wants: string;
  accepts(value: Json): boolean;
}

const isText = (value: Json): boolean => typeof value === "string";
const isSchema = (value: Json): boolean => typeof value === "boolean" || isJsonObject(value);
const isNames = (value: Json): boolean => Array.isArray(value) && value.every(isText);
const isFilledList = (value: Json): boolean => Array.isArray(value) && value.length > 0;

const ANYTHING: Expectation = { wants: "a value", accepts: () => true };
const TEXT: Expectation = { wants: "text", accepts: isText };
const FLAG: Expectation = { wants: "`true` or `false`", accepts: (value) => typeof value === "boolean" };
const NUMBER: Expectation = { wants: "a number", accepts: Number.isFinite };
const SCHEMA: Expectation = { wants: "a schema", accepts: isSchema };
const SCHEMAS: Expectation = { wants: "a list of at least one schema", accepts: isFilledList };
const NAMED: Expectation = { wants: "a map of names to schemas", accepts: isJsonObject };
const COUNT: Expectation = {
  wants: "a whole number, 0 or more",
  accepts: (value) => Number.isInteger(value) && Number(value) >= 0,
};

function each(expectation: Expectation, keywords: string): [string, Expectation][] {
  return keywords.split(" ").map((keyword) => [keyword, expectation]);
}

/** The keywords that Ajv is given as they were written. */
export const PLAIN_ASSERTIONS: ReadonlyMap<string, Expectation> = new Map([
  ...each(NUMBER, "minimum maximum exclusiveMinimum exclusiveMaximum"),
  ...each(COUNT, "minLength maxLength minItems maxItems minProperties maxProperties"),
  [
    "multipleOf",
    { wants: "a number above 0", accepts: (value) => Number.isFinite(value) && Number(value) > 0 },
  ],
  ["required", { wants: "a list of property names, beside `properties`", accepts: isNames }],
  ["enum", { wants: "a list of at least one value", accepts: isFilledList }],
  ["const", ANYTHING],
  ["pattern", TEXT],
  ["uniqueItems", FLAG],
]);

const KEYWORDS: ReadonlyMap<string, Expectation> = new Map([
  ...PLAIN_ASSERTIONS,
  ...each(TEXT, "$schema $id $anchor $ref format"),
  ...each(FLAG, "writeOnly nullable"),
  ...each(COUNT, "minContains maxContains"),
  ...each(SCHEMA, "not if then else contains propertyNames additionalProperties additionalItems"),
  ...each(SCHEMA, "unevaluatedProperties unevaluatedItems"),
  ...each(SCHEMAS, "allOf anyOf oneOf"),
  ...each(NAMED, "properties patternProperties $defs definitions dependentSchemas dependencies"),
  ...each(ANYTHING, "default title description $comment examples deprecated readOnly"),
  ...each(ANYTHING, "contentEncoding contentMediaType contentSchema"),
  // Annotations from OpenAPI, pydantic, zod and editors.
  ...each(ANYTHING, "id example discriminator externalDocs xml enumNames enumDescriptions enumTitles"),
  ...each(ANYTHING, "markdownDescription errorMessage propertyOrdering"),
  [
    "type",
    { wants: "a type's name or a list of them", accepts: (value) => isText(value) || isFilledList(value) },
  ],
  ["items", { wants: "a schema", accepts: (value) => isSchema(value) || Array.isArray(value) }],
  ["prefixItems", { wants: "a list of schemas", accepts: Array.isArray }],
  [
    "dependentRequired",
    {
      wants: "a map of names to lists of names",
      accepts: (value) => isJsonObject(value) && Object.values(value).every(isNames),
    },
  ],
]);

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];
const TYPE_ALIASES = new Map(
  Object.entries({
    int: "integer",
    float: "number",
    double: "number",
    bool: "boolean",
    str: "string",
  }).concat(Object.entries({ text: "string", list: "array", dict: "object", map: "object" })),
);
const DRAFTS = /^https?:\/\/json-schema\.org\/(?:draft-0[467]\/|draft\/(?:2019-09|2020-12)\/)?schema#?$/;
const DYNAMIC_REFERENCE = /^\$(?:dynamic|recursive)(?:Ref|Anchor)$/;

/** What is wrong with one keyword and its value, looking no deeper than that. */
export function keywordProblem(keyword: string, value: Json, parent: SchemaPath): SchemaProblem | undefined {
  const path = [...parent, keyword];
  const expectation = KEYWORDS.get(keyword);
  if (expectation === undefined)
    return /^x-/i.test(keyword) ? undefined : unknownKeyword(keyword, value, path);
  if (keyword === "type" && (value === null || expectation.accepts(value))) return typeProblem(value, path);
  if (!expectation.accepts(value)) {
    return { path, at: "value", message: `${quoted(keyword)} must be ${expectation.wants}` };
  }
  if (typeof value !== "string") return undefined;
  if (keyword === "$schema" && !DRAFTS.test(value)) {
    const help = "use JSON Schema draft 7 or 2020-12, or leave `$schema` out";
    return { path, at: "value", message: `unknown schema dialect ${quoted(value)}`, help };
  }
  return keyword === "format" ? formatProblem(value, path) : undefined;
}

/** The keywords of one schema that do something else here than where the schema may have come from. */
export function surprisesIn(keywords: JsonObject, parent: SchemaPath, isOldDraft: boolean): SchemaProblem[] {
  const surprises = (isOldDraft ? assertionsBesideRef(keywords) : []).map((keyword): SchemaProblem => ({
    path: [...parent, keyword],
    at: "key",
    message: `${quoted(keyword)} applies here, though draft 7 ignores what stands beside \`$ref\``,
    help: "leave it out, or put both under `allOf`",
  }));
  const { nullable, type, $ref, anyOf, oneOf, allOf } = keywords;
  if (nullable !== true || type !== undefined || ($ref ?? anyOf ?? oneOf ?? allOf) === undefined)
    return surprises;
  const message = "`nullable` does nothing without `type`";
  return [
    ...surprises,
    { path: [...parent, "nullable"], at: "key", message, help: 'add `{type: "null"}` under `anyOf`' },
  ];
}

function unknownKeyword(keyword: string, value: Json, path: SchemaPath): SchemaProblem {
  if (DYNAMIC_REFERENCE.test(keyword)) {
    return { path, at: "key", message: `${quoted(keyword)} is not supported`, help: "use `$ref`" };
  }
  const looksLikeProperty = isJsonObject(value) && Object.hasOwn(value, "type") && !isJsonObject(value.type);
  const otherwise = looksLikeProperty
    ? "if it is an argument, put it under `properties`"
    : "start a key with `x-` to keep it as a note";
  const help = didYouMean(keyword, KEYWORDS.keys()) ?? otherwise;
  return { path, at: "key", message: `unknown schema keyword ${quoted(keyword)}`, help };
}

function typeProblem(value: Json, path: SchemaPath): SchemaProblem | undefined {
  const names = Array.isArray(value) ? value : [value];
  const index = names.findIndex((name) => typeof name !== "string" || !TYPES.includes(name));
  if (index < 0) return undefined;
  const name = typeof names[index] === "string" ? names[index] : JSON.stringify(names[index]);
  const help =
    names[index] === null
      ? 'put it in quotes: `"null"`'
      : (didYouMean(TYPE_ALIASES.get(name) ?? name, TYPES) ?? `the types are ${TYPES.join(", ")}.`);
  const message = `unknown type ${quoted(name)}`;
  return { path: Array.isArray(value) ? [...path, index] : path, at: "value", message, help };
}

function formatProblem(format: string, path: SchemaPath): SchemaProblem | undefined {
  if (Object.hasOwn(FORMATS, format) || LOOKALIKE_FORMATS.test(format)) return undefined;
  const letters = (name: string): string => name.toLowerCase().split("").sort().join("");
  const meant = Object.keys(FORMATS).find(
    (name) => distance(name, format) <= 1 || letters(name) === letters(format),
  );
  if (meant === undefined) return undefined;
  const message = `unknown format ${quoted(format)}, which would check nothing`;
  return { path, at: "value", message, help: `did you mean ${quoted(meant)}?` };
}
