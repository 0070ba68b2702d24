import type { Json } from "../../protocol/json.js";
import type { Budget, Builtins } from "../budget.js";
import { BAD_MAP_KEY, NO_SUCH_INDEX, NO_SUCH_KEY, type Unknown, WRONG_TYPES } from "../unknown.js";
import {
  Bytes,
  isList,
  isMap,
  isUnknown,
  KeyedMap,
  type List,
  type Outcome,
  type PlainMap,
  Uint,
  type Value,
} from "../value.js";
import { countCodePoints } from "./strings.js";

const LONGEST_SEARCHED = 16;
const INDEXES = new WeakMap<object, ReadonlySet<unknown>>();

/** Lets `in` find a text or a number in constant time in every long list of `data`, which must never change. */
export function indexLists(data: Json): void {
  if (typeof data !== "object" || data === null || INDEXES.has(data)) return;
  const members = Array.isArray(data) ? data : Object.values(data);
  if (members === data && members.length > LONGEST_SEARCHED)
    INDEXES.set(data, new Set(members.filter((member) => typeof member !== "object")));
  members.forEach(indexLists);
}

function isIn(budget: Budget, item: Value, collection?: Value): Outcome {
  if (isList(collection)) return isInList(budget, item, collection);
  if (!isMap(collection) || (typeof item === "object" && !(item instanceof Uint))) return WRONG_TYPES;
  const member = lookUp(budget, collection, item);
  return isUnknown(member) ? member : member !== undefined;
}

function isInList(budget: Budget, item: Value, list: List): boolean | Unknown {
  const indexed = list.length > LONGEST_SEARCHED ? INDEXES.get(list) : undefined;
  const scalar = typeof item === "string" ? item : numberIn(item);
  if (indexed && scalar !== undefined) {
    budget.spend(stepsPerLookUp(list.length) + (typeof scalar === "string" ? scalar.length >> 4 : 0));
    if (typeof scalar !== "bigint") return indexed.has(scalar);
    // An int past 2^53 may round to a double that it does not equal.
    return BigInt(Number(scalar)) === scalar && indexed.has(Number(scalar));
  }
  let unknown: Unknown | undefined;
  for (const candidate of list) {
    budget.spend(1);
    const equal = equals(budget, item, candidate);
    if (equal === true) return true;
    if (equal !== false) unknown = unknown?.merge(equal) ?? equal;
  }
  return unknown ?? false;
}

function index(budget: Budget, collection: Value, key: Value = null): Outcome {
  if (isMap(collection)) {
    const member = lookUp(budget, collection, key);
    return member === undefined ? NO_SUCH_KEY : member;
  }
  const position = numberIn(key);
  if (!isList(collection) || position === undefined) return WRONG_TYPES;
  const item = collection[Number(position)];
  return item === undefined ? NO_SUCH_INDEX : item;
}

function size(budget: Budget, value: Value): Outcome | undefined {
  if (typeof value === "string") return BigInt(countCodePoints(budget, value));
  const items = isMap(value) ? keysOf(budget, value) : value;
  if (isUnknown(items)) return items;
  return isList(items) ? BigInt(items.length) : undefined;
}

/** Every string inside a value, at any depth, map keys included. */
export function stringsIn(budget: Budget, whole: Value): Outcome {
  const strings: string[] = [];
  let unknown: Unknown | undefined;
  const visit = (value: Value): void => {
    budget.spend(2);
    if (typeof value === "string") strings.push(value);
    else if (isList(value)) value.forEach(visit);
    else if (isMap(value)) {
      const gap = forEachEntry(budget, value, (key, member) => {
        visit(key);
        visit(member);
      });
      unknown = unknown?.merge(gap) ?? gap;
    }
  };
  visit(whole);
  return unknown ?? strings;
}

export const COLLECTIONS: Builtins = { "@in": isIn, "_[_]": index, size, stringsIn };

/** CEL's equality: numbers compare by value whatever their types, and other unlike types are unequal. */
export function equals(budget: Budget, a: Value, b: Value): boolean | Unknown {
  if (typeof a === "string") {
    if (typeof b !== "string" || a.length !== b.length) return false;
    budget.spend(a.length >> 5);
    return a === b;
  }
  const number = numberIn(a);
  // oxlint-disable-next-line eqeqeq -- only `==` compares a bigint with a number, and it does so exactly
  if (number !== undefined) return number == numberIn(b);
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  if (isList(a) || isList(b)) return isList(a) && isList(b) && equalLists(budget, a, b);
  if (isMap(a) || isMap(b)) return isMap(a) && isMap(b) && equalMaps(budget, a, b);
  if (a instanceof Bytes && b instanceof Bytes) {
    budget.spend(5 + (a.value.length >> 5));
    return Buffer.compare(a.value, b.value) === 0;
  }
  return a.kind === b.kind && a.value === b.value;
}

/** The number in an int, a uint or a double. */
function numberIn(value: Value | undefined): number | bigint | undefined {
  if (typeof value === "number" || typeof value === "bigint") return value;
  return value instanceof Uint ? value.value : undefined;
}

function equalLists(budget: Budget, a: List, b: List): boolean | Unknown {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) {
    budget.spend(2);
    const equal = equals(budget, a[index] as Value, b[index] as Value);
    if (equal !== true) return equal;
  }
  return true;
}

function equalMaps(budget: Budget, a: PlainMap | KeyedMap, b: PlainMap | KeyedMap): boolean | Unknown {
  const keys = keysOf(budget, a);
  const others = keysOf(budget, b);
  if (isUnknown(keys)) return keys.merge(others);
  if (isUnknown(others)) return others;
  if (keys.length !== others.length) return false;
  for (const key of keys) {
    budget.spend(2 * stepsPerLookUp(keys.length));
    const other = lookUp(budget, b, key) as Value | undefined;
    const equal = other !== undefined && equals(budget, lookUp(budget, a, key) as Value, other);
    if (equal !== true) return equal;
  }
  return true;
}

const LARGE_MAP = 64;
const STEPS_PER_KEY = 8;

/** The price of looking up one key among `count`. Large maps are hash tables that do not fit the processor's cache. */
function stepsPerLookUp(count: number): number {
  return count > LARGE_MAP ? 16 : 3;
}

/** What a map holds under `key`, or undefined. */
function lookUp(budget: Budget, map: PlainMap | KeyedMap, key: Value): Outcome | undefined {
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
