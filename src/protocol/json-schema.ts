// What the policy loader and the MCP gateway both need to know of JSON Schema's drafts.
import { isJsonObject, type Json, type JsonObject } from "./json.js";

/** The keywords whose value is a schema, or a list of schemas. */
export const HOLDS_SCHEMAS = [
  ..."allOf anyOf oneOf not if then else items prefixItems additionalItems unevaluatedItems".split(" "),
  ..."contains additionalProperties unevaluatedProperties propertyNames".split(" "),
];

/** The keywords whose value is a map of schemas. */
export const NAMES_SCHEMAS = ["properties", "patternProperties", "dependentSchemas", "dependencies"];

const ASSERTIONS = new Set([
  ...HOLDS_SCHEMAS,
  ...NAMES_SCHEMAS,
  ..."type enum const required dependentRequired format pattern uniqueItems multipleOf".split(" "),
  ..."minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems".split(" "),
  ..."minContains maxContains minProperties maxProperties".split(" "),
]);

/** Whether a keyword can refuse a value. */
export function isAssertion(keyword: string): boolean {
  return ASSERTIONS.has(keyword);
}

export function isBeforeDraft2019(root: Json): boolean {
  return isJsonObject(root) && typeof root.$schema === "string" && /draft-0\d/.test(root.$schema);
}

/** The keywords of a schema that the drafts before 2019 ignore. */
export function assertionsBesideRef(schema: JsonObject): string[] {
  return schema.$ref === undefined ? [] : Object.keys(schema).filter(isAssertion);
}
