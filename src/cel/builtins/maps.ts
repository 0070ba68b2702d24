import type { Budget } from "../budget.js";
import { BAD_MAP_KEY } from "../faults.js";
import type { Unknown } from "../unknown.js";
import { KeyedMap, Uint, isUnknown, type List, type Outcome, type PlainMap, type Value } from "../value.js";

const LARGE_MAP = 64;
const STEPS_PER_KEY = 8;

/** The price of looking up one key among `count`. Large maps are hash tables that do not fit the processor's cache. */
export function stepsPerLookUp(count: number): number {
  return count > LARGE_MAP ? 16 : 3;
}

/** What a map holds under `key`, or undefined. */
export function lookUp(budget: Budget, map: PlainMap | KeyedMap, key: Value): Outcome | undefined {
  if (typeof key === "string") budget.spend(key.length >> 4);
  if (map instanceof KeyedMap) {
    const filed = filedAs(key);
    return filed === undefined ? undefined : map.entries.get(filed)?.value;
  }
  return typeof key === "string" && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** A map's keys. An unknown member may or may not be there, so it makes them unknown. */
export function keysOf(budget: Budget, map: PlainMap | KeyedMap): List | Unknown {
  if (map instanceof KeyedMap) {
    budget.spend(map.entries.size * STEPS_PER_KEY);
    return Array.from(map.entries.values(), ({ key }) => key);
  }
  // Listing keys cannot be priced first or stopped midway, so for a large map it is done once.
  const listed = budget.once(keysOf, () => new Map<PlainMap, List | Unknown>());
  const known = listed.get(map);
  if (known) return known;

  const own = Object.keys(map);
  const present: string[] = [];
  let unknown: Unknown | undefined;
  for (const key of own) {
    const member = map[key];
    if (isUnknown(member)) unknown = unknown?.merge(member) ?? member;
    else if (member !== undefined) present.push(key);
  }
  if (own.length > LARGE_MAP) listed.set(map, unknown ?? present);
  budget.spend(4 + ((own.length * stepsPerLookUp(own.length)) >> 1));
  return unknown ?? present;
}

/** Calls `visit` with each entry of a map, unless one is unknown. */
export function forEachEntry(
  budget: Budget,
  map: PlainMap | KeyedMap,
  visit: (key: Value, value: Value) => void,
): Unknown | undefined {
  const keys = keysOf(budget, map);
  if (isUnknown(keys)) return keys;
  for (const key of keys) {
    budget.spend(stepsPerLookUp(keys.length));
    visit(key, lookUp(budget, map, key) as Value);
  }
  return undefined;
}

/** The map of a literal, from its keys and values in turn. */
export function buildMap(budget: Budget, keysAndValues: List): Outcome {
  const entries = new Map<string | bigint | boolean, { key: Value; value: Value }>();
  for (let index = 0; index < keysAndValues.length; index += 2) {
    const [key = null, value = null] = keysAndValues.slice(index, index + 2);
    budget.spend(2 * STEPS_PER_KEY + (typeof key === "string" ? key.length >> 4 : 0));
    const filed = typeof key === "number" ? undefined : filedAs(key);
    if (filed === undefined || entries.has(filed)) return BAD_MAP_KEY;
    entries.set(filed, { key, value });
  }
  const plain = Object.create(null) as Record<string, Value>;
  for (const [key, { value }] of entries) {
    if (typeof key !== "string") return new KeyedMap(entries);
    plain[key] = value;
  }
  return plain;
}

function filedAs(key: Value): string | bigint | boolean | undefined {
  if (typeof key === "string" || typeof key === "bigint" || typeof key === "boolean") return key;
  if (typeof key === "number") return Number.isInteger(key) ? BigInt(key) : undefined;
  return key instanceof Uint ? key.value : undefined;
}
