// JavaScript would write 9007199254740993 and 1.0 back as other numbers, and the SDK parses all that passes through
// it. So such a number crosses the gateway as a marked string, from the server's bytes to the client's.
import { randomUUID } from "node:crypto";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";

/** No server ever sees it, so none can pass text off as a number. */
const MARK = `exact-${randomUUID()}:`;
/** Its quotes are escaped where the SDK has also written the result as text. */
const MARKED = new RegExp(String.raw`\\?"${MARK}([\d.eE+-]+)\\?"`, "g");

/** The parts of a result that belong to the tool. The numbers in the rest are MCP's own. */
const FREE_FORM = ["structuredContent", "_meta"];
/** What a tool, a resource and a prompt answer with. A list has none of them, and its schemas must stay numbers. */
const CONTENT = ["content", "contents", "messages"];

/** A server's message, with a mark on each number in its result that would not survive. */
export function markNumbers(message: string): string {
  const marked = markAll(message);
  if (marked === message) return message;
  try {
    const plain = JSON.parse(message) as Json;
    if (!isJsonObject(plain) || !isJsonObject(plain.result)) return message;
    const { result } = JSON.parse(marked) as { result: Record<string, Json> };
    if (CONTENT.some((part) => part in result)) plain.result = withMarks(plain.result, result);
    else for (const part of FREE_FORM) if (part in result) plain.result[part] = result[part] as Json;
    return JSON.stringify(plain);
  } catch {
    // It is for the transport to deal with what is not JSON.
    return message;
  }
}

/** `plain` with the marks in its free-form parts, and elsewhere with those on numbers past 2^53. */
function withMarks(plain: Json, marked: Json): Json {
  if (typeof plain === "number") return Math.abs(plain) > Number.MAX_SAFE_INTEGER ? marked : plain;
  if (Array.isArray(plain)) return plain.map((item, at) => withMarks(item, (marked as Json[])[at] as Json));
  if (!isJsonObject(plain)) return plain;
  return Object.fromEntries(
    Object.entries(marked as JsonObject).map(([key, part]) => [
      key,
      FREE_FORM.includes(key) ? part : withMarks(plain[key] as Json, part),
    ]),
  );
}

/** A message for a client, with each marked number as the server wrote it. */
export function unmarkNumbers(message: string): string {
  return message.includes(MARK) ? message.replace(MARKED, "$1") : message;
}

function markAll(json: string): string {
  const token = /"|-?\d[\d.eE+-]*/g;
  let [marked, copied] = ["", 0];
  for (let match; (match = token.exec(json));) {
    const [literal] = match;
    if (literal === '"') token.lastIndex = endOfString(json, match.index);
    else if (String(Number(literal)) !== literal) {
      marked += `${json.slice(copied, match.index)}"${MARK}${literal}"`;
      copied = token.lastIndex;
    }
  }
  return marked + json.slice(copied);
}

function endOfString(json: string, opening: number): number {
  for (let quote = opening; (quote = json.indexOf('"', quote + 1)) >= 0;) {
    let backslashes = 0;
    while (json[quote - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return json.length;
}

/** A result as the service can read it: half a surrogate pair is U+FFFD, and a number past 2^53 is its digits as text. */
export function checkable(value: Json): Json {
  if (Array.isArray(value)) return value.map(checkable);
  if (isJsonObject(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, part]) => [key.toWellFormed(), checkable(part)]),
    );
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER ? String(value) : value;
  if (typeof value !== "string") return value;
  if (!value.startsWith(MARK)) return value.toWellFormed();
  const digits = value.slice(MARK.length);
  return Math.abs(Number(digits)) > Number.MAX_SAFE_INTEGER ? digits : Number(digits);
}

/** What the service released of `checkable(original)`, with each value that it left alone as it first was. */
export function restored(released: Json, original: Json | undefined): Json {
  if (original === undefined) return released;
  if (typeof released !== "object" || released === null)
    return typeof original !== "object" && checkable(original) === released ? original : released;
  const partOf = (key: string | number): Json | undefined =>
    typeof original === "object" && original !== null && Object.hasOwn(original, key)
      ? (original as Record<string, Json>)[key]
      : undefined;
  return Array.isArray(released)
    ? released.map((item, index) => restored(item, partOf(index)))
    : Object.fromEntries(Object.entries(released).map(([key, part]) => [key, restored(part, partOf(key))]));
}
