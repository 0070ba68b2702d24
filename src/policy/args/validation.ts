import type { ErrorObject, ValidateFunction } from "ajv";
import type { Json, JsonObject } from "../../protocol/json.js";
import { applying, lists, type Matcher, type Nodes, passedTests } from "./applicable.js";
import { resetBudget, spend, stepsSpent } from "./budget.js";
import { generate, type NodeKeywords } from "./generate.js";
import { type Conditional, pointerTo, type SchemaNode } from "./node.js";

const STEPS_PER_MATCH = 20;
/** Cheaper answers are worked out again, since remembering one costs about as much. */
const STEPS_WORTH_REMEMBERING = 500;

export interface Fault {
  readonly argument: string | undefined;
  readonly cause: string;
}

/** One check against the standard's reading of a schema. Making one starts the budget afresh. */
export class Validation implements Matcher, NodeKeywords {
  /** The top-level argument being walked, to name if the check ends there. */
  argument: string | undefined;
  readonly #nodes: Nodes;
  /** Without this, a choice within a recursive schema doubles the work at every level of the value. */
  #answers: Map<SchemaNode, Map<Json, boolean>> | undefined;

  constructor(nodes: Nodes) {
    this.#nodes = nodes;
    resetBudget();
  }

  matches(node: SchemaNode, value: Json): boolean {
    spend(STEPS_PER_MATCH);
    const known = this.#answers?.get(node)?.get(value);
    if (known !== undefined) return known;
    const before = stepsSpent();
    const errors = this.#errors(node, value);
    if (stepsSpent() - before > STEPS_WORTH_REMEMBERING) {
      spend(STEPS_PER_MATCH);
      this.#answers ??= new Map();
      this.#answers.set(node, (this.#answers.get(node) ?? new Map<Json, boolean>()).set(value, !errors));
    }
    return !errors;
  }

  /** Why `value` does not pass `node`; undefined if it does. */
  fault(node: SchemaNode, value: Json): Fault | undefined {
    const errors = this.#errors(node, value);
    if (!errors) return undefined;
    // The last error is the one that decided. Any before it are from the branches of that choice.
    const { argument, cause } = this.#explain(node, errors.at(-1));
    return {
      argument: argument ?? (errors.length > 1 ? this.#explain(node, errors[0]).argument : undefined),
      cause,
    };
  }

  ref(id: number, value: Json): boolean {
    return this.matches(this.#node(id), value);
  }

  contains(id: number, items: Json[]): boolean {
    const { contains } = this.#node(id);
    if (!contains) return false;
    let count = 0;
    for (const item of items) {
      if (count >= contains.min && contains.max === undefined) break;
      if (this.matches(contains.node, item)) count++;
    }
    return count >= contains.min && count <= (contains.max ?? Infinity);
  }

  unevaluatedItems(id: number, items: Json[]): boolean {
    const node = this.#node(id);
    const parts = this.#evaluating(node, items);
    if (parts.some((part) => part.items ?? (part !== node && part.unevaluatedItems))) return true;
    const evaluated = (item: Json, index: number): boolean =>
      parts.some(
        ({ prefixItems, contains }) =>
          prefixItems?.[index] ?? (contains && this.matches(contains.node, item)),
      );
    const rest = node.unevaluatedItems;
    return items.every((item, index) => evaluated(item, index) || (rest && this.matches(rest, item)));
  }

  unevaluatedProperties(id: number, object: JsonObject): boolean {
    return this.#unevaluatedMember(this.#node(id), object) === undefined;
  }

  #unevaluatedMember(node: SchemaNode, object: JsonObject): string | undefined {
    const parts = this.#evaluating(node, object);
    if (parts.some((part) => part.additionalProperties ?? (part !== node && part.unevaluatedProperties)))
      return undefined;
    const rest = node.unevaluatedProperties;
    return Object.keys(object).find(
      (name) =>
        !parts.some((part) => lists(part, name)) && !(rest && this.matches(rest, object[name] as Json)),
    );
  }

  #evaluating(node: SchemaNode, value: Json): Nodes {
    const parts = applying([node], value, this, "all");
    return [...parts, ...passedTests(parts, value, this)];
  }

  #errors(node: SchemaNode, value: Json): ErrorObject[] | undefined {
    const validate: ValidateFunction = (node.validate ??= generate(toAjvSchema(node)));
    if (validate.call(this, value)) return undefined;
    const errors = validate.errors ?? [];
    // The errors hold the request's values, which the long-lived function must not keep.
    validate.errors = null;
    return errors;
  }

  #explain(node: SchemaNode, error: ErrorObject | undefined): Fault {
    if (!error) return { argument: undefined, cause: `the schema at ${pointerTo(node.path)}` };
    const { keyword, instancePath, schemaPath, params, schema: id, data } = error;
    const outer = instancePath.split("/")[1]?.replaceAll("~1", "/").replaceAll("~0", "~");
    const inner = keyword === "ref" ? this.fault(this.#node(Number(id)), data as Json) : undefined;
    if (inner) return { argument: outer ?? inner.argument, cause: inner.cause };
    const member =
      keyword === "unevaluatedProperties"
        ? this.#unevaluatedMember(this.#node(Number(id)), data as JsonObject)
        : ((params.missingProperty ?? params.additionalProperty ?? params.propertyName) as
            | string
            | undefined);
    const place = pointerTo(node.path) + decodeURIComponent(schemaPath.slice(1, schemaPath.lastIndexOf("/")));
    return { argument: outer ?? member, cause: `${keyword} at ${place}` };
  }

  #node(id: number): SchemaNode {
    const node = this.#nodes[id];
    if (!node) throw new Error(`The schema has no part ${id}.`);
    return node;
  }
}

const STEPS_PER_BRANCH = 40;
const STEPS_PER_NAME = 2;
const FREE_STEPS = 14;

/**
 * `node` as a draft 7 schema for Ajv, without annotations, so that schemas which check the same share their code.
 * Our own keywords name other nodes by id.
 */
function toAjvSchema(node: SchemaNode): JsonObject | false {
  if (node.assertions === false) return false;
  const schema: JsonObject = { ...node.assertions };
  const { properties, patternProperties = [], prefixItems, items, conditionals = [] } = node;

  const patterns = patternProperties.map(({ pattern, node: member }) => [pattern.source, member] as const);
  // Ajv passes over the key `__proto__` in both maps, but not over a pattern that matches it.
  const patterned = patterns.map(
    ([source, member]) => [source === "__proto__" ? "(?:__proto__)" : source, member] as const,
  );
  const proto = properties?.get("__proto__");
  if (proto) patterned.push(["^(?:__proto__)$", proto]);
  if (properties) schema.properties = translateAll([...properties].filter(([name]) => name !== "__proto__"));
  if (patterned.length > 0) schema.patternProperties = translateAll(patterned);

  if (prefixItems?.length) schema.items = prefixItems.map(toAjvSchema);
  if (items) schema[prefixItems?.length ? "additionalItems" : "items"] = toAjvSchema(items);

  for (const keyword of ["additionalProperties", "propertyNames", "not"] as const) {
    if (node[keyword]) schema[keyword] = toAjvSchema(node[keyword]);
  }
  for (const keyword of ["anyOf", "oneOf"] as const) {
    if (node[keyword]) schema[keyword] = node[keyword].map(toAjvSchema);
  }
  const [conditional, ...more] = conditionals.map(translateConditional);
  const allOf = [...(node.allOf ?? []).map(toAjvSchema), ...more];
  if (allOf.length > 0) schema.allOf = allOf;

  if (node.ref) schema.ref = node.ref.id;
  for (const keyword of ["contains", "unevaluatedProperties", "unevaluatedItems"] as const) {
    if (node[keyword]) schema[keyword] = node.id;
  }
  const steps = stepsFor(node);
  return { ...schema, ...conditional, ...(steps > FREE_STEPS && { steps }) };
}

/** The work on one value that grows with the schema, and so is not bounded by the size of a request. */
function stepsFor({ allOf, anyOf, oneOf, conditionals, properties, required }: SchemaNode): number {
  const branches = [allOf, anyOf, oneOf, conditionals].reduce((sum, parts) => sum + (parts?.length ?? 0), 0);
  return (
    STEPS_PER_BRANCH * Math.max(0, branches - 1) +
    STEPS_PER_NAME * ((properties?.size ?? 0) + (required?.length ?? 0))
  );
}

function translateConditional({ test, met, unmet }: Conditional): JsonObject {
  const parts = [["if", test] as const, ["then", met] as const, ["else", unmet] as const];
  return translateAll(parts.flatMap(([keyword, part]) => (part ? [[keyword, part] as const] : [])));
}

function translateAll(named: readonly (readonly [string, SchemaNode])[]): Record<string, Json> {
  return Object.fromEntries(named.map(([name, node]) => [name, toAjvSchema(node)]));
}
