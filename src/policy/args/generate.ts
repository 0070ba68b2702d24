import { Ajv, type FuncKeywordDefinition, type SchemaValidateFunction, type ValidateFunction } from "ajv";
import { canonicalJson } from "../../protocol/digest.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { spend } from "./budget.js";
import { compilePattern, FORMATS } from "./formats.js";

/** The keywords that generated code hands back to its caller, each with the id of a node. */
export interface NodeKeywords {
  ref(id: number, value: Json): boolean;
  contains(id: number, items: Json[]): boolean;
  unevaluatedItems(id: number, items: Json[]): boolean;
  unevaluatedProperties(id: number, object: JsonObject): boolean;
}

/** Ajv never forgets what it has compiled, so an instance is let go after this many schemas. */
const SCHEMAS_PER_INSTANCE = 500;

let current: { ajv: Ajv; generated: Map<string, ValidateFunction> } | undefined;

/** Ajv's code for a translated schema, to be called with `NodeKeywords` as `this`. */
export function generate(schema: JsonObject | false): ValidateFunction {
  const text = JSON.stringify(schema);
  const known = current?.generated.get(text);
  if (known) return known;
  if (!current || current.generated.size >= SCHEMAS_PER_INSTANCE) {
    current = { ajv: createAjv(), generated: new Map() };
  }
  const validate = current.ajv.compile(schema);
  current.generated.set(text, validate);
  return validate;
}

function createAjv(): Ajv {
  const ajv = new Ajv({
    // The schema was checked as it was read.
    meta: false,
    validateSchema: false,
    strict: false,
    strictNumbers: true,
    logger: false,
    // Otherwise every object has the required property `constructor`.
    ownProperties: true,
    passContext: true,
    messages: false,
    // An error then holds the value and the node id, to follow a failure through a `$ref`.
    verbose: true,
    formats: FORMATS,
    code: {
      optimize: false,
      regExp: Object.assign((source: string) => compilePattern(source), { code: "re2" }),
    },
  });
  for (const definition of KEYWORDS) {
    ajv.removeKeyword(definition.keyword).addKeyword({ ...definition, errors: false });
  }
  return ajv;
}

/** Ajv skips the keywords after a tuple when the array is empty, so ours go first. */
const ON_ARRAYS = { type: "array", before: "additionalItems" } as const;

const KEYWORDS: (FuncKeywordDefinition & { keyword: string })[] = [
  { keyword: "enum", compile: memberOf },
  { keyword: "const", compile: (only: Json) => memberOf([only]) },
  {
    keyword: "uniqueItems",
    ...ON_ARRAYS,
    compile: (unique: boolean) => (unique ? allDistinct : () => true),
  },
  { keyword: "multipleOf", type: "number", compile: multipleOf },
  { keyword: "steps", before: "not", compile: charge },
  { keyword: "ref", validate: handBack("ref") },
  { keyword: "contains", ...ON_ARRAYS, validate: handBack("contains") },
  { keyword: "unevaluatedItems", ...ON_ARRAYS, validate: handBack("unevaluatedItems") },
  { keyword: "unevaluatedProperties", type: "object", validate: handBack("unevaluatedProperties") },
];

function charge(steps: number): () => true {
  return () => {
    spend(steps);
    return true;
  };
}

function handBack(keyword: keyof NodeKeywords): SchemaValidateFunction {
  return function (this: NodeKeywords, id: number, value: unknown) {
    // Each keyword's `type` has made sure of the value's.
    return this[keyword](id, value as never);
  };
}

/** In decimal, as people mean it: divided in binary, 19.99 is no multiple of 0.01. */
function multipleOf(step: number): (value: number) => boolean {
  const [digits = "", exponent] = step.toExponential().split("e");
  const scale = 10 ** Math.max(0, digits.replace(".", "").length - 1 - Number(exponent));
  return (value) => {
    const scaled = Math.round(value * scale);
    return scaled / scale === value && scaled % Math.round(step * scale) === 0;
  };
}

// Ajv's own comparison calls a key named `valueOf`, misreads `constructor`, and makes `uniqueItems` quadratic.

const STEPS_PER_VALUE = 10;

/** A test of whether a value equals one of `members`. */
function memberOf(members: readonly Json[]): (value: Json) => boolean {
  const scalars = new Set(members.filter((member) => !isContainer(member)));
  const containers = members.filter(isContainer);
  return (value) =>
    isContainer(value) ? containers.some((member) => equal(member, value)) : scalars.has(value);
}

function allDistinct(items: readonly Json[]): boolean {
  spend(stepsToWrite(items as Json[]));
  return new Set(items.map(canonicalJson)).size === items.length;
}

function stepsToWrite(value: Json): number {
  if (typeof value === "string") return STEPS_PER_VALUE + value.length;
  const parts = isJsonObject(value) ? Object.entries(value).flat() : Array.isArray(value) ? value : [];
  return parts.reduce<number>((sum, part) => sum + stepsToWrite(part), 2 * STEPS_PER_VALUE);
}

function isContainer(value: Json): boolean {
  return typeof value === "object" && value !== null;
}

function equal(a: Json | undefined, b: Json | undefined): boolean {
  spend(STEPS_PER_VALUE);
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isJsonObject(a) || !isJsonObject(b)) return a === b;
  const keys = Object.keys(a);
  if (!keys.every((key) => Object.hasOwn(b, key) && equal(a[key], b[key]))) return false;
  const size = Object.keys(b).length;
  spend(STEPS_PER_VALUE * size);
  return size === keys.length;
}
