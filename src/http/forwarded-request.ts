import { isUtf8 } from "node:buffer";
import type { JsonObject } from "../protocol/json.js";
import { Refusal } from "../protocol/refusal.js";

type Headers = NodeJS.Dict<string[]>;

const METHOD = /^[A-Z][A-Z-]*$/;
const HOST = /^([\w-]+(?:\.[\w-]+)*|\[[\da-f:.]+\])\.?(?::\d*)?$/i;
const TARGET = /^(\/[^?]*)(?:\?(.*))?$/;

/** Many frameworks take the method from one of these. */
const METHOD_OVERRIDES = ["x-http-method-override", "x-http-method", "x-method-override"];

type Ambiguity = readonly [pattern: RegExp, what: string];

const AS_SENT: Ambiguity[] = [
  [/%2f/i, "an encoded slash"],
  // Some servers route on the text as it was sent, and no client encodes these.
  [/%(?:2[de]|3\d|[46][1-9a-f]|[57][\da]|5f)/i, "an encoded letter, digit, dot, hyphen or underscore"],
];

const AS_DECODED: Ambiguity[] = [
  [/\/\//, "an empty segment"],
  [/\/\.+(?:\/|$)/, "a segment of dots"],
  [/\s(?:\/|$)/, "a segment that ends in a space"],
  [/\\/, "a backslash"],
  [/[;?#]/, "a semicolon, or an encoded `?` or `#`"],
  [/%(?:[\da-f]{2}|u[\da-f]{4})/i, "something that is encoded twice"],
  [/\p{Cc}/u, "a control character"],
  [/[\u2024-\u2026\ufe52\ufe68\uff0e\uff0f\uff3c]/, "a character that normalises to a dot or a slash"],
];

/**
 * The request that a proxy's headers describe.
 * @throws {Refusal} for one that two servers could read differently. Its message quotes nothing.
 */
export function forwardedRequest(headers: Headers): JsonObject {
  if (METHOD_OVERRIDES.some((name) => headers[name] !== undefined)) refuse("A header overrides the method.");
  const method = only(headers, "X-Forwarded-Method");
  if (!METHOD.test(method)) refuse("`X-Forwarded-Method` must be one method, in capitals.");
  const [, host] = HOST.exec(only(headers, "X-Forwarded-Host")) ?? [];
  if (host === undefined) refuse("`X-Forwarded-Host` must be one host.");
  const target = only(headers, "X-Forwarded-Uri");
  const [, path, query = ""] = TARGET.exec(target) ?? [];
  if (path === undefined || /[^!-~]|#/.test(target))
    refuse("`X-Forwarded-Uri` must start with a slash, and be visible ASCII with no `#`.");
  return {
    subject: { id: subjectIn(headers) },
    action: "http.request",
    args: { method, host: host.toLowerCase(), path: decodePath(path), query },
  };
}

function only(headers: Headers, name: string): string {
  const [value, second] = headers[name.toLowerCase()] ?? [];
  if (!value) refuse(`The header \`${name}\` is missing.`);
  if (second !== undefined) refuse(`The header \`${name}\` is given twice.`);
  return value;
}

function subjectIn(headers: Headers): string {
  // Node gives a header's bytes as Latin-1.
  const bytes = Buffer.from(only(headers, "Failshut-Subject"), "latin1");
  return isUtf8(bytes) ? bytes.toString() : refuse("`Failshut-Subject` must be UTF-8.");
}

function decodePath(sent: string): string {
  let decoded: string;
  try {
    decoded = decodeURIComponent(sent);
  } catch {
    refuse("The path is not percent-encoded UTF-8.");
  }
  const [, what] =
    AS_SENT.find(([pattern]) => pattern.test(sent)) ??
    AS_DECODED.find(([pattern]) => pattern.test(decoded)) ??
    [];
  return what === undefined ? decoded : refuse(`The path holds ${what}, which servers read differently.`);
}

function refuse(message: string): never {
  throw new Refusal("invalid", message);
}
