import type { Json } from "./json.js";

export interface JsonLimits {
  readonly maxBytes: number;
  readonly maxDepth: number;
}

export const REQUEST_LIMITS: JsonLimits = { maxBytes: 4 * 1024 * 1024, maxDepth: 64 };

/** Its message names the cause and never quotes the input. */
export class JsonError extends Error {
  override readonly name = "JsonError";
}

const utf8 = new TextDecoder("utf-8", { fatal: true });
const SURROGATE_ESCAPE = /\\u[dD][89a-fA-F]/;

/** Parses JSON, refusing whatever two parsers could read differently. */
export function parseStrictJson(bytes: Uint8Array, limits: JsonLimits = REQUEST_LIMITS): Json {
  checkSize(bytes.length, limits);
  const text = decode(bytes);
  const keysWritten = scan(text, limits.maxDepth);
  const value = parse(text);
  // JSON.parse keeps the last of two equal keys, so a duplicate shows as a key gone missing.
  if (countKeys(value) !== keysWritten) throw new JsonError("The JSON has an object with a duplicate key.");
  checkStrings(text, value);
  return value;
}

/** The text of a request, unless `parseStrictJson` would refuse it. */
export function stringifyStrictJson(value: Json): string {
  const text = JSON.stringify(value);
  checkSize(Buffer.byteLength(text), REQUEST_LIMITS);
  scan(text, REQUEST_LIMITS.maxDepth);
  checkStrings(text, value);
  return text;
}

function checkSize(bytes: number, { maxBytes }: JsonLimits): void {
  if (bytes > maxBytes) throw new JsonError(`The JSON is larger than ${maxBytes} bytes.`);
}

function checkStrings(text: string, value: Json): void {
  // Valid UTF-8 cannot hold a lone surrogate, so only an escape can bring one in.
  if (SURROGATE_ESCAPE.test(text) && !isWellFormed(value))
    throw new JsonError("The JSON has a string with a lone surrogate.");
}

function decode(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new JsonError("The JSON is not valid UTF-8.");
  }
}

function parse(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch (error) {
    if (text.trim() === "") throw new JsonError("The JSON is empty.");
    const position = / at position \d+/.exec(String(error))?.[0] ?? "";
    throw new JsonError(`The JSON is cut off or has a syntax error${position}.`);
  }
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COLON = 0x3a;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const NUMBER = /\d[\d.eE+-]*/y;

/** Checks depth and numbers, which only the text shows, and counts the keys in it. */
function scan(text: string, maxDepth: number): number {
  let keys = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      at = closingQuote(text, at);
    } else if (code === COLON) {
      keys++;
    } else if (code === OPEN_BRACE || code === OPEN_BRACKET) {
      if (++depth > maxDepth) throw new JsonError(`The JSON is nested more than ${maxDepth} levels deep.`);
    } else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) {
      depth--;
    } else if (code >= 0x30 && code <= 0x39) {
      NUMBER.lastIndex = at;
      NUMBER.test(text);
      checkMagnitude(text.slice(at, NUMBER.lastIndex));
      at = NUMBER.lastIndex - 1;
    }
  }
  return keys;
}

/** The end of the text, if the string is never closed. */
function closingQuote(text: string, opening: number): number {
  let at = opening + 1;
  for (let code; at < text.length && (code = text.charCodeAt(at)) !== QUOTE;)
    at += code === BACKSLASH ? 2 : 1;
  return at;
}

function checkMagnitude(literal: string): void {
  const magnitude = Number(literal);
  if (magnitude === Infinity) throw new JsonError("The JSON has a number that is not finite.");
  // From 1e21 up, a number with an exponent or fraction reads and writes as a float everywhere.
  if (magnitude > Number.MAX_SAFE_INTEGER && (magnitude < 1e21 || /^\d+$/.test(literal))) {
    throw new JsonError("The JSON has an integer past 2^53, which loses digits. Send it as a string.");
  }
}

function countKeys(value: Json | undefined): number {
  if (typeof value !== "object" || value === null) return 0;
  let keys = 0;
  if (Array.isArray(value)) for (const item of value) keys += countKeys(item);
  else for (const key of Object.keys(value)) keys += 1 + countKeys(value[key]);
  return keys;
}

function isWellFormed(value: Json | undefined): boolean {
  if (typeof value === "string") return value.isWellFormed();
  if (typeof value !== "object" || value === null) return true;
  if (Array.isArray(value)) return value.every(isWellFormed);
  return Object.keys(value).every((key) => key.isWellFormed() && isWellFormed(value[key]));
}
