import type { Json } from "../protocol/json.js";
import { Budget } from "./budget.js";
import { forEachEntry, stringsIn } from "./builtins/collections.js";
import { callLibrary } from "./builtins/library.js";
import type { Unknown } from "./unknown.js";
import {
  isList,
  isMap,
  isUnknown,
  KeyedMap,
  type Outcome,
  type PlainMap,
  TYPE_NAMES,
  type Value,
} from "./value.js";

const NO_JSON = new Error("the value has no JSON form");

/**
 * A value as JSON, such that unequal values never look the same. What JSON lacks becomes an object with one
 * `$` key, such as `{"$duration": "60s"}`, and a map's own keys that start with `$` get a second one.
 * Undefined for a value that holds an unknown or a number that is not finite, or is far larger than a request.
 */
export function toJson(value: Value): Json | undefined {
  try {
    return convert(new Budget(), value);
  } catch {
    return undefined;
  }
}

/** The unknown that a value is or holds, if it is not too large to search. */
export function unknownIn(value: Outcome): Unknown | undefined {
  try {
    const found = isUnknown(value) ? value : stringsIn(new Budget(), value);
    return isUnknown(found) ? found : undefined;
  } catch {
    return undefined;
  }
}

function convert(budget: Budget, value: Value): Json {
  budget.spend(2 + (typeof value === "string" ? value.length >> 1 : 0));
  if (typeof value === "number" && !Number.isFinite(value)) throw NO_JSON;
  if (typeof value === "bigint") return integer(value);
  if (typeof value !== "object" || value === null) return value;
  if (isList(value)) return value.map((item) => convert(budget, item));
  if (isMap(value)) return convertMap(budget, value);
  switch (value.kind) {
    case "uint":
      return integer(value.value);
    case "bytes":
      budget.spend(20 + value.value.length);
      return { $bytes: Buffer.from(value.value).toString("base64") };
    case "type":
      return { $type: TYPE_NAMES[value.value] };
    case "timestamp":
    case "duration": {
      const text = callLibrary(budget, "string", false, [value]);
      if (typeof text !== "string") throw NO_JSON;
      return { [`$${value.kind}`]: text };
    }
    default:
      throw NO_JSON;
  }
}

function convertMap(budget: Budget, map: PlainMap | KeyedMap): Json {
  const entries: [Json, Json][] = [];
  const unknown = forEachEntry(budget, map, (key, member) => {
    entries.push([convert(budget, key), convert(budget, member)]);
  });
  if (unknown) throw NO_JSON;
  if (map instanceof KeyedMap) {
    return { $map: entries.sort(([a], [b]) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1)) };
  }
  return Object.fromEntries(entries.map(([key, member]) => [(key as string).replace(/^\$/, "$$$$"), member]));
}

function integer(value: bigint): Json {
  return Number.isSafeInteger(Number(value)) ? Number(value) : { $int: String(value) };
}
