// Ajv's own comparison calls a key named `valueOf`, misreads `constructor`, and makes `uniqueItems` quadratic.
import { canonicalJson } from "../../protocol/digest.js";
import { isJsonObject, type Json } from "../../protocol/json.js";
import { spend } from "./budget.js";

const STEPS_PER_VALUE = 10;

/** A test of whether a value equals one of `members`. */
export function memberOf(members: readonly Json[]): (value: Json) => boolean {
  const scalars = new Set(members.filter((member) => !isContainer(member)));
  const containers = members.filter(isContainer);
  return (value) =>
    isContainer(value) ? containers.some((member) => equal(member, value)) : scalars.has(value);
}

export function allDistinct(items: readonly Json[]): boolean {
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
