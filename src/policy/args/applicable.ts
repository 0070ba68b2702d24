// Which parts of a schema speak about a value: the one question behind defaults, closing, masks and shapes.
import type { Json } from "../../protocol/json.js";
import { spend } from "./budget.js";
import { admitsTypeOf, type SchemaNode } from "./node.js";

export type Nodes = readonly SchemaNode[];

export interface Matcher {
  /** Whether `value` passes `node` as the standard reads it, with no object closed. */
  matches(node: SchemaNode, value: Json): boolean;
}

const NONE: Nodes = [];
const STEPS_PER_NODE = 20;

/** The parts that apply to every value that `node` applies to. */
export function certainPartsOf({ ref, allOf = NONE }: SchemaNode): Nodes {
  return ref ? [ref, ...allOf] : allOf;
}

/** The parts that can apply to a value that `node` applies to. */
export function partsOf(node: SchemaNode): Nodes {
  const outcomes = node.conditionals?.flatMap(({ met, unmet }) => [met ?? [], unmet ?? []].flat()) ?? NONE;
  return [...certainPartsOf(node), ...(node.anyOf ?? NONE), ...(node.oneOf ?? NONE), ...outcomes];
}

/** The `then` and `else` parts of `node` that apply to `value`. */
function outcomesOf(node: SchemaNode, value: Json, matcher: Matcher): Nodes {
  if (!node.conditionals) return NONE;
  return node.conditionals.flatMap(
    ({ test, met, unmet }) => (matcher.matches(test, value) ? met : unmet) ?? [],
  );
}

function isComposed(node: SchemaNode): boolean {
  return (node.ref ?? node.allOf ?? node.anyOf ?? node.oneOf ?? node.conditionals) !== undefined;
}

/** `nodes` with their parts, and those parts' parts, each once. */
export function expand(nodes: Nodes, parts: (node: SchemaNode) => Nodes): Nodes {
  if (!nodes.some(isComposed)) return nodes;
  const all = new Set(nodes);
  for (const node of all) {
    spend(STEPS_PER_NODE);
    if (isComposed(node)) for (const part of parts(node)) all.add(part);
  }
  return [...all];
}

/** The nodes that apply to `value`. Of an `anyOf`, those are all the branches that it matches, or the first. */
export function applying(nodes: Nodes, value: Json, matcher: Matcher, branches: "all" | "first"): Nodes {
  return expand(nodes, (node) => {
    const parts = [...certainPartsOf(node), ...outcomesOf(node, value, matcher)];
    if (node.anyOf) parts.push(...taken(node.anyOf, value, matcher, branches));
    if (node.oneOf) parts.push(...taken(node.oneOf, value, matcher, "first"));
    return parts;
  });
}

function taken(choice: Nodes, value: Json, matcher: Matcher, branches: "all" | "first"): Nodes {
  spend(choice.length);
  const candidates = choice.filter((branch) => admitsTypeOf(branch, value));
  // If the only candidate fails, so does the whole choice.
  if (candidates.length < 2) return candidates;
  if (branches === "all") return candidates.filter((branch) => matcher.matches(branch, value));
  const first = candidates.find((branch) => matcher.matches(branch, value));
  return first ? [first] : NONE;
}

/** The `if` schemas of `nodes` that `value` passes, with their parts. They name things, and demand nothing. */
export function passedTests(nodes: Nodes, value: Json, matcher: Matcher): Nodes {
  const tests = nodes.flatMap((node) => node.conditionals?.map(({ test }) => test) ?? NONE);
  if (tests.length === 0) return NONE;
  const passed = tests.filter((test) => matcher.matches(test, value));
  const parts = applying(passed, value, matcher, "all");
  return [...parts, ...passedTests(parts, value, matcher)];
}

/** Whether `node` lists the key `name`, by itself or by a pattern. */
export function lists(node: SchemaNode, name: string): boolean {
  return (
    node.properties?.has(name) || (node.patternProperties?.some(({ pattern }) => pattern.test(name)) ?? false)
  );
}

/** What `nodes`, already expanded, apply to their object's member `name`. */
export function memberNodes(nodes: Nodes, name: string): Nodes {
  const found: SchemaNode[] = [];
  for (const { properties, patternProperties, additionalProperties } of nodes) {
    const before = found.length;
    const listed = properties?.get(name);
    if (listed) found.push(listed);
    if (patternProperties) {
      for (const { pattern, node } of patternProperties) if (pattern.test(name)) found.push(node);
    }
    if (additionalProperties && found.length === before) found.push(additionalProperties);
  }
  return found.length > 0 ? found : nodes.flatMap((node) => node.unevaluatedProperties ?? NONE);
}

/** What `nodes`, already expanded, apply to their array's item at each index. */
export function itemNodes(nodes: Nodes): (index: number) => Nodes {
  const at = (index: number): Nodes => {
    const found: SchemaNode[] = [];
    for (const { prefixItems, items } of nodes) {
      const item = prefixItems?.[index] ?? items;
      if (item) found.push(item);
    }
    return found.length > 0 ? found : nodes.flatMap((node) => node.unevaluatedItems ?? NONE);
  };
  const tupleLength = nodes.reduce((most, node) => Math.max(most, node.prefixItems?.length ?? 0), 0);
  const rest = at(tupleLength);
  return (index) => (index < tupleLength ? at(index) : rest);
}

/**
 * Whether `trait` is true of `node` whichever way it is read: of the node itself, of a part that must apply,
 * or of every branch of a choice that is among `inForce`.
 */
export function insists(node: SchemaNode, trait: (node: SchemaNode) => boolean, inForce: Nodes): boolean {
  if (trait(node)) return true;
  if (!isComposed(node)) return false;
  spend(STEPS_PER_NODE);
  const holds = (part: SchemaNode): boolean => insists(part, trait, inForce);
  const holdsInForce = (part: SchemaNode | undefined): boolean =>
    !!part && inForce.includes(part) && holds(part);
  const holdsThroughout = (choice: Nodes | undefined): boolean =>
    choice?.every((branch) => !inForce.includes(branch) || holds(branch)) ?? false;
  return (
    certainPartsOf(node).some(holds) ||
    holdsThroughout(node.anyOf) ||
    holdsThroughout(node.oneOf) ||
    (node.conditionals?.some(({ met, unmet }) => holdsInForce(met) || holdsInForce(unmet)) ?? false)
  );
}
