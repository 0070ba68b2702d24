// What failshut adds to the standard. It runs on values that have passed it, so it can only accept less.
import type { Value } from "../../cel/index.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { applying, insists, itemNodes, lists, memberNodes, type Nodes, passedTests } from "./applicable.js";
import { Rejection, spend } from "./budget.js";
import { pointerTo, type SchemaNode, TYPES, typesOf } from "./node.js";
import type { Validation } from "./validation.js";

const STEPS_PER_VALUE = 8;

export function listsProperties(node: SchemaNode): boolean {
  return node.properties !== undefined;
}

export function typesInteger({ types }: SchemaNode): boolean {
  return types !== undefined && types.includes("integer") && !types.includes("number");
}

/**
 * `value` as expressions see it, with the schema's integers as bigints. Only what changes is copied.
 * Throws a `Rejection` for a key that a closed object does not list.
 */
export function admit(nodes: Nodes, value: Json, validation: Validation, isTop = false): Value {
  if (nodes.length === 0) return value;
  spend(STEPS_PER_VALUE);
  if (typeof value === "number") return admitNumber(nodes, value, validation);
  if (typeof value !== "object" || value === null) return value;
  return Array.isArray(value)
    ? admitArray(nodes, value, validation)
    : admitObject(nodes, value, validation, isTop);
}

function admitNumber(nodes: Nodes, value: number, validation: Validation): Value {
  if (!Number.isInteger(value)) return value;
  const typed = nodes.find(admitsOnlyIntegers) ?? typedByBranch(nodes, value, validation);
  if (!typed) return value;
  // Such as 1e30, which is whole but no CEL int.
  if (!Number.isSafeInteger(value)) throw new Rejection(`type at ${pointerTo(typed.path)}`);
  return BigInt(value);
}

function admitsOnlyIntegers(node: SchemaNode): boolean {
  return (typesOf(node) & TYPES.number) === TYPES.integer;
}

function typedByBranch(nodes: Nodes, value: number, validation: Validation): SchemaNode | undefined {
  const parts = applying(nodes, value, validation, "all");
  return nodes.find((node) => insists(node, typesInteger, parts));
}

function admitArray(nodes: Nodes, items: Json[], validation: Validation): Value {
  const nodesAt = itemNodes(applying(nodes, items, validation, "all"));
  let copy: Value[] | undefined;
  items.forEach((item, index) => {
    const admitted = admit(nodesAt(index), item, validation);
    if (admitted !== item) (copy ??= [...items])[index] = admitted;
  });
  return copy ?? items;
}

function admitObject(nodes: Nodes, object: JsonObject, validation: Validation, isTop: boolean): Value {
  const parts = applying(nodes, object, validation, "all");
  const closing = nodes.find((node) => insists(node, listsProperties, parts));
  let tests: Nodes | undefined;
  let copy: Record<string, Value> | undefined;
  for (const name of Object.keys(object)) {
    if (isTop) validation.argument = name;
    const member = object[name] as Json;
    const speaking = memberNodes(parts, name);
    if (closing && speaking.length === 0) {
      tests ??= passedTests(parts, object, validation);
      if (!tests.some((test) => lists(test, name))) {
        throw new Rejection(`additionalProperties at ${pointerTo(closing.path)}`);
      }
    }
    const admitted = admit(speaking, member, validation);
    // The spread has made each key the copy's own, so assigning to `__proto__` sets no prototype.
    if (admitted !== member) (copy ??= { ...object })[name] = admitted;
  }
  return copy ?? object;
}

/** `value` without the keys for which `admit` would refuse it. */
export function withoutUnlisted(nodes: Nodes, value: Json, validation: Validation): Json {
  if (nodes.length === 0 || typeof value !== "object" || value === null) return value;
  spend(STEPS_PER_VALUE);
  const parts = applying(nodes, value, validation, "all");
  if (!isJsonObject(value)) {
    const nodesAt = itemNodes(parts);
    return value.map((item, index) => withoutUnlisted(nodesAt(index), item, validation));
  }
  const isOpen = !nodes.some((node) => insists(node, listsProperties, parts));
  const tests = passedTests(parts, value, validation);
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, member]) => {
      const speaking = memberNodes(parts, name);
      const isListed = isOpen || speaking.length > 0 || tests.some((test) => lists(test, name));
      return isListed ? [[name, withoutUnlisted(speaking, member, validation)]] : [];
    }),
  );
}
