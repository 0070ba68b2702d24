import { posix } from "node:path";
import {
  ambiguous,
  BACKSLASH,
  CONTROL_CHARACTER,
  OUTER_SPACE,
  refusalOf,
  refuseLonger,
  refuseTraps,
  type Trap,
} from "./ambiguous-input.js";
import { LOWER_CASE, type Shape, STRING } from "../shape.js";
import { hostName } from "./host-name.js";
import type { PolicyFunction } from "./policy-function.js";

const MAX_LENGTH = 16_384;

const AUTHORITY_AND_PATH = /^[a-z][a-z\d+.-]*:\/\/([^/?#]+)([^?#]*)/i;

const PATH_TRAPS: readonly Trap[] = [
  [/\/\//, "a doubled slash, which some servers merge"],
  [/%(?![\da-f]{2})/i, "a `%` that starts no escape"],
  [/%(?:[01][\da-f]|7f)/i, "an encoded control character"],
  [/%25(?:25)*(?:2e|2f|5c|%3[25]|[25]%[46])/i, "a dot or slash that is encoded twice"],
  [/%c[01]|%e0%[89]|%f0%8/i, "an overlong UTF-8 escape"],
  [/\/(?:\.|%2e){0,2}(?:;|%3b)/i, "a `;` in an empty or dot segment, which some servers drop"],
];

/**
 * `urlHost(url)`: the WHATWG host without the port, in lower-case ASCII and with no final dot.
 * An IPv6 address keeps its brackets. The URL starts with `scheme://host` and has at most 16,384 characters.
 */
export const urlHost = urlFunction(LOWER_CASE, (url) => split(url).host);

/** `urlPath(url)`: the path with dot segments resolved, needless escapes decoded and the rest in upper case. */
export const urlPath = urlFunction(STRING, (url) => normalisePath(split(url).path));

function urlFunction(returns: Shape, read: (url: string) => string): PolicyFunction {
  return {
    arity: [1, 1],
    returns,
    stepsPerCharacter: 10,
    call: read,
    checkLiteral: (_index, literal) => refusalOf(() => read(literal)),
  };
}

function split(url: string): { host: string; path: string } {
  refuseLonger("URL", url, MAX_LENGTH);
  refuseTraps("URL", url, [CONTROL_CHARACTER, BACKSLASH, OUTER_SPACE]);
  const [, authority, path] = AUTHORITY_AND_PATH.exec(url) ?? [];
  if (authority === undefined || path === undefined)
    throw ambiguous("URL", "no `scheme://host` at its start");
  if (authority.includes("@")) throw ambiguous("URL", "credentials");
  if (/%2f|%5c/i.test(path)) throw ambiguous("URL", "an encoded slash");
  return { host: hostOf(authority), path };
}

function hostOf(authority: string): string {
  const name = authority.startsWith("[") ? undefined : hostName("URL's host", authority.replace(/:\d*$/, ""));
  // Under `http`, because WHATWG leaves the host of a scheme that it does not know as written.
  const parsed = URL.parse(`http://${authority}/`);
  if (parsed === null) throw ambiguous("URL", "an invalid host or port");
  return name ?? parsed.hostname;
}

function normalisePath(written: string): string {
  refuseTraps("URL's path", written, PATH_TRAPS);
  const path = new URL(`http://host${written}#`).pathname.replace(/%[\da-f]{2}/gi, shortestForm);
  // Some Node releases leave dot segments unresolved after a segment such as `.a`.
  return posix.normalize(path.replace(/\/\.\.?$/, "$&/"));
}

function shortestForm(escape: string): string {
  const character = String.fromCharCode(Number.parseInt(escape.slice(1), 16));
  return /[\w.~-]/.test(character) ? character : escape.toUpperCase();
}
