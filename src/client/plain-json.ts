import type { Json, JsonObject } from "../protocol/json.js";
import { quoted } from "../protocol/printable.js";
import { JsonError, type JsonLimits, REQUEST_LIMITS } from "../protocol/strict-json.js";

interface Walk {
  readonly path: (string | number)[];
  /** Fewer bytes than the JSON will take, counted so that a huge value is refused early. */
  bytes: number;
  readonly limits: JsonLimits;
}

export const TOO_LARGE = `The request is larger than ${REQUEST_LIMITS.maxBytes} bytes.`;

/**
 * A copy that reads each member once and survives JSON unchanged. Undefined members are left out.
 * Throws a JsonError for what `JSON.stringify` would silently alter: NaN, a Map, a Date, a gap in a list.
 */
export function copyAsJson(value: unknown, name?: string, limits = REQUEST_LIMITS): Json {
  return copy(value, { path: name === undefined ? [] : [name], bytes: 0, limits });
}

function copy(value: unknown, walk: Walk): Json {
  walk.bytes += typeof value === "string" ? value.length : 1;
  if (walk.bytes > walk.limits.maxBytes) throw new JsonError(TOO_LARGE);
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") {
    if (!Number.isFinite(value)) throw refusal(walk, `is ${value}`);
    return value === 0 ? 0 : value; // JSON writes -0 as 0.
  }
  if (typeof value !== "object") throw refusal(walk, `is of type ${typeof value}`);
  if (walk.path.length >= walk.limits.maxDepth) {
    throw refusal(walk, `is circular or more than ${walk.limits.maxDepth} levels deep`);
  }
  if (Array.isArray(value)) return copyList(value, walk);
  if (!isPlain(value)) throw refusal(walk, `is an instance of ${quoted(value.constructor.name)}`);
  return copyObject(value, walk);
}

// Not `map`, which would skip a gap.
function copyList(source: unknown[], walk: Walk): Json[] {
  const list: Json[] = [];
  for (let index = 0; index < source.length; index++) list.push(copyMember(source[index], index, walk));
  return list;
}

function copyObject(source: Record<string, unknown>, walk: Walk): JsonObject {
  let object: JsonObject = {};
  for (const key of Object.keys(source)) {
    const member = source[key];
    if (member === undefined) continue;
    // Assigning to this key would set the prototype; a computed key in a literal does not.
    if (key === "__proto__") object = { ...object, [key]: copyMember(member, key, walk) };
    else object[key] = copyMember(member, key, walk);
  }
  return object;
}

function copyMember(member: unknown, key: string | number, walk: Walk): Json {
  walk.path.push(key);
  const copied = copy(member, walk);
  walk.path.pop();
  return copied;
}

// Not a comparison with Object.prototype, which differs between realms and in parsed query strings.
function isPlain(value: object): value is Record<string, unknown> {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function refusal({ path }: Walk, problem: string): JsonError {
  // Keys inside a result are part of what is being held back.
  const place = path[0] === "result" ? "A value in the result" : quoted(path.join(".") || "request");
  return new JsonError(`${place} ${problem}, which JSON cannot carry unchanged.`);
}
