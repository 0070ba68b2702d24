import type { Format } from "ajv";
import { fullFormats } from "ajv-formats/dist/formats.js";
import { compileRegex, Regex } from "../../cel/regex.js";
import { METER, Rejection, spend } from "./budget.js";

/** A JSON Schema regular expression that runs in linear time, within the check's budget. */
export interface Pattern {
  readonly source: string;
  test(text: string): boolean;
  /** Ajv tells patterns apart by this. */
  toString(): string;
}

/** Throws if RE2 cannot run `source`. */
export function compilePattern(source: string): Pattern {
  const regex = compileRegex(toRe2Syntax(source));
  if (!(regex instanceof Regex)) throw new Error(regex.reason);
  return {
    source,
    test(text) {
      METER.spend(STEPS_PER_TEST);
      return regex.test(METER, text);
    },
    toString: () => source,
  };
}

const STEPS_PER_TEST = 14;

const SPACE = String.raw`\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`;
const NOT_SPACE =
  String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
  String.raw`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`;
const IN_CLASS = new Map([
  ["\\s", SPACE],
  ["\\S", NOT_SPACE],
  ["\\b", "\\x08"],
]);
const OUTSIDE_CLASS = new Map([
  ["\\s", `[${SPACE}]`],
  ["\\S", `[${NOT_SPACE}]`],
  [".", String.raw`[^\n\r\x{2028}\x{2029}]`],
  ["\\Z", "\\z"], // Python's name for the end of the text.
  ["[^]", "(?s:.)"],
  ["[]", String.raw`[^\x00-\x{10ffff}]`],
]);
const TOKEN =
  /\\u[dD][89abAB]\p{AHex}{2}\\u\p{AHex}{4}|\\u\p{AHex}{4}|\\u\{\p{AHex}+\}|\\.|\[\^?\]|\[:\^?[a-z]+:\]|./gsu;

/** Schemas are written in ECMAScript's dialect, where `\s`, `.` and `\u` mean something else than in RE2's. */
function toRe2Syntax(source: string): string {
  // Flags are not ECMAScript: the author means RE2's own `.`.
  const keepsDot = /\(\?[imU]*s[imU]*[:)]/.test(source);
  let inClass = false;
  return source.replace(TOKEN, (token) => {
    if (token.startsWith("\\u") && token.length > 2) return `\\x{${codePointOf(token).toString(16)}}`;
    if (inClass) {
      inClass = !["]", "[]", "[^]"].includes(token);
      return IN_CLASS.get(token) ?? token;
    }
    inClass = token === "[";
    return token === "." && keepsDot ? token : (OUTSIDE_CLASS.get(token) ?? token);
  });
}

function codePointOf(escape: string): number {
  const [first = 0, second] = (escape.match(/\p{AHex}+/gu) ?? []).map((hex) => Number.parseInt(hex, 16));
  return second === undefined ? first : (String.fromCharCode(first, second).codePointAt(0) ?? first);
}

/** The library's formats are backtracking expressions, which are only safe on text of a bounded length. */
const MAX_FORMATTED_LENGTH = 65_536;
const STEPS_PER_CHARACTER = 5;

const TEXT_FORMATS = [
  ...(["date", "time", "date-time", "iso-time", "iso-date-time", "duration"] as const),
  ...(["uri", "uri-template", "email", "hostname", "ipv4", "ipv6", "uuid", "regex"] as const),
  ...(["uri-reference", "json-pointer", "json-pointer-uri-fragment", "relative-json-pointer"] as const),
];

function bounded(format: Format): (text: string) => boolean {
  const check = typeof format === "object" && "validate" in format ? format.validate : format;
  const test =
    check instanceof RegExp ? (text: string) => check.test(text) : (check as (text: string) => boolean);
  return (text) => {
    if (text.length > MAX_FORMATTED_LENGTH) {
      throw new Rejection(`a string with a format is longer than ${MAX_FORMATTED_LENGTH} characters`);
    }
    spend(STEPS_PER_CHARACTER * (text.length + 10));
    return test(text);
  };
}

const BASE64 = compilePattern("^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$");

/** The formats that are enforced. Any other is an annotation, as the standard has it. */
export const FORMATS: Readonly<Record<string, Format>> = {
  ...Object.fromEntries(TEXT_FORMATS.map((name) => [name, bounded(fullFormats[name])])),
  // The library's `url` takes quadratic time, and its `byte` accepts any text with one good line.
  url: bounded(fullFormats.uri),
  byte: (text: string) => BASE64.test(text),
  int32: fullFormats.int32,
  int64: fullFormats.int64,
};

/** Annotations in common use that look like a slip of the finger for an enforced format. */
export const LOOKALIKE_FORMATS =
  /^(?:u?int\d*|uuid\d|[gcu][ul]id2?|iri(?:-reference)?|idn-.*|cidrv\d|ip|bytes)$/;
