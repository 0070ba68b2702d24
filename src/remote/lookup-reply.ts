// Services often send 64-bit ids, which lose digits here. That matters only in a field that is kept.
import type { Json } from "../protocol/json.js";
import { type JsonLimits, parseStrictJson } from "../protocol/strict-json.js";

const LONG_DIGITS = /\d{16}/;
const STRING_OR_NUMBER = /"(?:[^"\\]|\\[^])*"?|\d[\d.eE+-]*/g;
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Strict JSON, except that an integer past 2^53 comes out as an infinity, which nothing else can. */
export function parseReply(bytes: Uint8Array, limits: JsonLimits): Json {
  const text = utf8.decode(bytes);
  if (!LONG_DIGITS.test(text)) return parseStrictJson(bytes, limits);
  const replacing = (standIn: string): string =>
    text.replaceAll(STRING_OR_NUMBER, (token) =>
      /^[1-9]\d*$/.test(token) && !Number.isSafeInteger(Number(token)) ? standIn : token,
    );
  parseStrictJson(Buffer.from(replacing("0")), limits);
  return JSON.parse(replacing("1e999")) as Json;
}

export function hasLostDigits(value: Json): boolean {
  if (typeof value === "number") return !Number.isFinite(value);
  return typeof value === "object" && value !== null && Object.values(value).some(hasLostDigits);
}
