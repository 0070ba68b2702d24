import type { Value } from "../../cel/index.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { REQUEST_LIMITS } from "../../protocol/strict-json.js";
import type { ArgumentRead, ArgumentSchema, CheckedArguments, InvalidArguments } from "../model.js";
import { admit, withoutUnlisted } from "./admit.js";
import {
  applying,
  certainPartsOf,
  expand,
  itemNodes,
  type Matcher,
  memberNodes,
  type Nodes,
  partsOf,
  passedTests,
} from "./applicable.js";
import { Rejection, resetBudget, spend } from "./budget.js";
import { dependsOnMasks, MASK } from "./masks.js";
import type { SchemaNode } from "./node.js";
import type { SchemaGraph } from "./read.js";
import { withReadDefaults } from "./unread-defaults.js";
import { Validation } from "./validation.js";

/** Checks values against a schema that has been read without problems. */
export class ArgumentValidator implements ArgumentSchema {
  readonly definition: string;
  readonly hasWriteOnly: boolean;
  readonly graph: SchemaGraph;
  readonly #hasDefaults: boolean;
  readonly #hasBranches: boolean;

  constructor(graph: SchemaGraph, definition: string) {
    this.definition = definition;
    this.graph = graph;
    this.#hasDefaults = graph.nodes.some((node) => node.default !== undefined);
    this.#hasBranches = graph.nodes.some((node) => node.anyOf ?? node.oneOf ?? node.conditionals);
    this.hasWriteOnly = graph.nodes.some((node) => node.writeOnly);
  }

  check(args: JsonObject, reads?: readonly ArgumentRead[]): CheckedArguments | InvalidArguments {
    const { root, nodes } = this.graph;
    const checked = this.checkAgainst(root, args);
    if (reads === undefined || !checked.valid || checked.json === args) return checked;
    const validation = new Validation(nodes);
    try {
      const json = withReadDefaults([root], args, checked.json, reads, validation);
      // A schema can need a default in other ways than `required`, as with `minProperties`.
      return validation.matches(root, json) ? { ...checked, json, filled: checked.json } : checked;
    } catch (error) {
      if (error instanceof Rejection) return checked;
      throw error;
    }
  }

  keepListed(reply: JsonObject): CheckedArguments | InvalidArguments {
    return this.checkAgainst(this.graph.root, reply, "keepListed");
  }

  assumeValid(args: JsonObject): CheckedArguments | InvalidArguments {
    return this.checkAgainst(this.graph.root, args, "assume");
  }

  dependsOnMasks(args: JsonObject): boolean {
    resetBudget();
    return dependsOnMasks([this.graph.root], args);
  }

  /** Defaults go in first, so that the value which is validated is the one that runs. */
  checkAgainst<T extends Json>(
    node: SchemaNode,
    given: T,
    mode: "check" | "keepListed" | "assume" = "check",
  ): { valid: true; json: T; value: Value } | InvalidArguments {
    const validation = new Validation(this.graph.nodes);
    try {
      let json = given;
      if (this.#hasDefaults) json = withCertainDefaults(node, json);
      if (this.#hasDefaults && this.#hasBranches) json = withBranchDefaults(node, json, validation);
      const fault = mode === "assume" ? undefined : validation.fault(node, json);
      if (fault) return { valid: false, ...fault };
      if (mode === "keepListed") json = withoutUnlisted([node], json, validation) as T;
      return { valid: true, json, value: admit([node], json, validation, true) };
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      return { valid: false, argument: validation.argument, cause: error.message };
    }
  }

  mask(args: JsonObject): JsonObject {
    if (!this.hasWriteOnly) return structuredClone(args);
    const { root, nodes } = this.graph;
    const validation = new Validation(nodes);
    if (validation.matches(root, args)) {
      return maskObject([root], args, (speaking, value) => {
        const parts = applying(speaking, value, validation, "all");
        return [...parts, ...passedTests(parts, value, validation)];
      });
    }
    // Invalid arguments take no branch, so what any branch would hide is hidden.
    resetBudget();
    return maskObject([root], args, (speaking): Nodes => expand(speaking, partsOf));
  }
}

const STEPS_PER_VALUE = 10;
const STEPS_PER_DEFAULT = 20;

type Select = (nodes: Nodes, value: Json) => Nodes;

const selectCertain: Select = (nodes) => expand(nodes, certainPartsOf);

/** `value` with the defaults that apply whatever it holds. Only what changes is copied. */
function withCertainDefaults<T extends Json>(node: SchemaNode, value: T): T {
  return fill([node], value, selectCertain, 0) as T;
}

/** `value` with the defaults of the branches that it takes. A default can open a further branch. */
function withBranchDefaults<T extends Json>(node: SchemaNode, value: T, matcher: Matcher): T {
  const filled = fill([node], value, (nodes, inner) => applying(nodes, inner, matcher, "first"), 0) as T;
  return filled === value ? value : withBranchDefaults(node, filled, matcher);
}

function fill(nodes: Nodes, value: Json, select: Select, depth: number): Json {
  if (typeof value !== "object" || value === null || nodes.length === 0) return value;
  if (depth > REQUEST_LIMITS.maxDepth) throw new Rejection("the defaults nest without end");
  spend(STEPS_PER_VALUE);
  const parts = select(nodes, value);
  return isJsonObject(value)
    ? fillObject(parts, value, select, depth)
    : fillArray(parts, value, select, depth);
}

function fillArray(parts: Nodes, items: Json[], select: Select, depth: number): Json[] {
  const nodesAt = itemNodes(parts);
  let copy: Json[] | undefined;
  items.forEach((item, index) => {
    const filled = fill(nodesAt(index), item, select, depth + 1);
    if (filled !== item) (copy ??= [...items])[index] = filled;
  });
  return copy ?? items;
}

/** No two requests may share a list or an object. */
function freshCopyOf(value: Json): Json {
  const text = JSON.stringify(value);
  spend(STEPS_PER_DEFAULT + STEPS_PER_VALUE * text.length);
  return JSON.parse(text) as Json;
}

function copyOf(object: JsonObject): JsonObject {
  // Adding a key to a spread copy takes microseconds, but `assign` would take `__proto__` for the prototype.
  return Object.hasOwn(object, "__proto__") ? { ...object } : Object.assign({}, object);
}

function fillObject(parts: Nodes, original: JsonObject, select: Select, depth: number): JsonObject {
  let object = original;
  const set = (name: string, value: Json): void => {
    if (object === original) object = copyOf(original);
    if (name !== "__proto__") object[name] = value;
    else Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
  };
  for (const { defaults } of parts) {
    for (const [name, value] of defaults ?? []) {
      if (Object.hasOwn(object, name)) continue;
      spend(STEPS_PER_DEFAULT);
      set(name, typeof value === "object" && value !== null ? freshCopyOf(value) : value);
    }
  }
  for (const name of Object.keys(object)) {
    const member = object[name];
    if (typeof member !== "object" || member === null) continue;
    const filled = fill(memberNodes(parts, name), member, select, depth + 1);
    if (filled !== member) set(name, filled);
  }
  return object;
}

/** Given the nodes for a value, all that speak about it. */
export type Speakers = (nodes: Nodes, value: Json) => Nodes;

/** A copy of `object` in which every `writeOnly` value is `MASK`. */
function maskObject(nodes: Nodes, object: JsonObject, speakers: Speakers): JsonObject {
  const parts = speakers(nodes, object);
  const hidesAll = parts.some((part) => part.writeOnly);
  return maskMembers(parts, object, (member, value) => (hidesAll ? MASK : mask(member, value, speakers)));
}

function mask(nodes: Nodes, value: Json, speakers: Speakers): Json {
  const parts = speakers(nodes, value);
  if (parts.some((part) => part.writeOnly)) return MASK;
  if (isJsonObject(value)) return maskMembers(parts, value, (member, inner) => mask(member, inner, speakers));
  if (!Array.isArray(value)) return value;
  const nodesAt = itemNodes(parts);
  const sought = parts.flatMap((part) => part.contains?.node ?? []);
  return value.map((item, index) => mask([...nodesAt(index), ...sought], item, speakers));
}

function maskMembers(
  parts: Nodes,
  object: JsonObject,
  hide: (nodes: Nodes, value: Json) => Json,
): JsonObject {
  return Object.fromEntries(
    Object.entries(object).map(([name, value]) => [name, hide(memberNodes(parts, name), value)]),
  );
}
