import type { Json } from "../../protocol/json.js";
import type { Budget } from "../budget.js";
import { NO_SUCH_INDEX, NO_SUCH_KEY, WRONG_TYPES } from "../faults.js";
import type { Unknown } from "../unknown.js";
import { Uint, isList, isMap, isUnknown, type List, type Outcome, type Value } from "../value.js";
import type { Builtins } from "./builtin.js";
import { countCodePoints } from "./code-points.js";
import { equals, numberIn } from "./equality.js";
import { forEachEntry, keysOf, lookUp, stepsPerLookUp } from "./maps.js";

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
function stringsIn(budget: Budget, whole: Value): Outcome {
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
