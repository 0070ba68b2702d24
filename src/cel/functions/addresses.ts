import { isIP } from "node:net";
import { posix } from "node:path";
import { domainToASCII, domainToUnicode } from "node:url";
import addresses from "email-addresses";
import ipaddr from "ipaddr.js";
import { LOWER_CASE, type Shape, STRING } from "../shape.js";
import {
  ambiguous,
  BACKSLASH,
  CONTROL_CHARACTER,
  OUTER_SPACE,
  type PolicyFunction,
  refusalOf,
  refuseLonger,
  refuseTraps,
  type Trap,
} from "./policy-function.js";

const MAX_URL_LENGTH = 16_384;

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
export const urlHost = urlFunction(LOWER_CASE, (url) => splitUrl(url).host);

/** `urlPath(url)`: the path with dot segments resolved, needless escapes decoded and the rest in upper case. */
export const urlPath = urlFunction(STRING, (url) => normalisePath(splitUrl(url).path));

function urlFunction(returns: Shape, read: (url: string) => string): PolicyFunction {
  return {
    arity: [1, 1],
    returns,
    stepsPerCharacter: 10,
    call: read,
    checkLiteral: (_index, literal) => refusalOf(() => read(literal)),
  };
}

function splitUrl(url: string): { host: string; path: string } {
  refuseLonger("URL", url, MAX_URL_LENGTH);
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

const EMAIL = "email address";
const MAX_EMAIL_LENGTH = 512;

const EMAIL_TRAPS: readonly Trap[] = [
  CONTROL_CHARACTER,
  BACKSLASH,
  [/[＠﹫]/, "a look-alike of `@`"],
  // This also keeps the parser from backtracking through nested comments.
  [/\([^)]*[("<@]|\)[^<]*$|\([^)]*$/, "a comment that is not a plain part of the display name"],
  [/<.*<|>.*>/, "more than one pair of angle brackets"],
];

const MAILBOX_TRAPS: readonly Trap[] = [
  [/["\s]/, "quotes or white space inside it"],
  [/[%!].*@/, "a `%` or `!`, by which some servers relay to another domain"],
  [/=\?.*\?=/, "an encoded word, which some servers decode"],
];

/**
 * `emailDomain(address)`: the domain of exactly one address, in lower-case ASCII. A display name
 * may hold `@` only by repeating the address. The text has at most 512 characters.
 */
export const emailDomain: PolicyFunction = {
  arity: [1, 1],
  returns: LOWER_CASE,
  stepsPerCharacter: 300,
  call: domainOf,
  checkLiteral: (_index, literal) => refusalOf(() => domainOf(literal)),
};

function domainOf(text: string): string {
  refuseLonger(EMAIL, text, MAX_EMAIL_LENGTH);
  refuseTraps(EMAIL, text, EMAIL_TRAPS);
  const parsed = addresses.parseOneAddress({ input: text, rfc6532: true });
  if (parsed?.type !== "mailbox") throw ambiguous(EMAIL, "a form other than `a@b` or `Name <a@b>`");
  refuseTraps(EMAIL, parsed.parts.address.tokens.trim(), MAILBOX_TRAPS);
  if (text.split("@").length > (parsed.name === parsed.address ? 3 : 2)) {
    throw ambiguous(EMAIL, "a second `@`");
  }
  return asciiDomain(parsed.domain);
}

function asciiDomain(written: string): string {
  const domain = hostName("email domain", written);
  // Browsers fold look-alikes such as full-width letters. Not every mail server does.
  // U+212A, the kelvin sign, is one that lower-casing would hide.
  const folded = written.replace(/[^\u212a]+/g, (letters) => letters.toLowerCase());
  if (folded !== domain && folded !== domainToUnicode(domain)) {
    throw ambiguous("email domain", "characters that stand for others");
  }
  return domain;
}

const MAX_HOST_LENGTH = 254;

const HOST_TRAPS: readonly Trap[] = [
  [/%/, "percent-encoding"],
  // IDNA 2003 and 2008 send these to different domains.
  [/[ßẞς]|\u200c|\u200d/, "a character that has two ASCII forms"],
  [/[^\w.\-\P{ASCII}]/u, "a character that no host name has"],
  [/^(?=(?:.*\.)?0\d)[\d.]+$/, "a number with a leading zero, which may be octal"],
];

/** The one spelling of a host name or IPv4 address: lower-case ASCII, with no final dot. */
function hostName(noun: string, written: string): string {
  refuseLonger(noun, written, MAX_HOST_LENGTH);
  refuseTraps(noun, written, HOST_TRAPS);
  const name = domainToASCII(written).replace(/\.$/, "");
  if (!/^[\w-]+(?:\.[\w-]+)*$/.test(name)) throw ambiguous(noun, "an empty or invalid part");
  return name;
}

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const MAX_IP_LENGTH = 64;
const MAPPED_PREFIX_BITS = 96;

const IP_TRAPS: readonly Trap[] = [
  [/%/, "a zone"],
  // ipaddr.js reads `::1.2.3.4` as IPv4-mapped, and operating systems do not.
  [/^::\d+\./, "the obsolete IPv4-compatible form"],
];

/**
 * `ipInRange(ip, cidr)`: whether the address is in the range. IPv4 is four decimal numbers; IPv6 may be
 * in brackets, as `urlHost` gives it. An IPv4-mapped address or range counts as the IPv4 one.
 */
export const ipInRange: PolicyFunction = {
  arity: [2, 2],
  returns: { kind: "bool" },
  stepsPerCharacter: 30,
  call(ip: string, cidr: string) {
    const address = readAddress(ip);
    const { network, bits } = readRange(cidr);
    return address.kind() === network.kind() && address.match(network, bits);
  },
  checkLiteral: (index, literal) =>
    refusalOf(() => (index === 0 ? readAddress(literal) : readRange(literal))),
};

function readAddress(ip: string): Address {
  refuseLonger("IP address", ip, MAX_IP_LENGTH);
  const address = parseIp("IP address", ip.replace(/^\[(.*:.*)\]$/, "$1"));
  return mappedIPv4(address) ?? address;
}

function readRange(cidr: string): { network: Address; bits: number } {
  refuseLonger("range", cidr, MAX_IP_LENGTH);
  const [, ip, length] = /^(.*)\/(0|[1-9]\d*)$/.exec(cidr) ?? [];
  if (ip === undefined) throw ambiguous("range", "no prefix length, as in `10.0.0.0/8` or `10.0.0.1/32`");
  const network = parseIp("range", ip);
  const bits = Number(length);
  if (bits > network.toByteArray().length * 8) throw ambiguous("range", "a prefix longer than its address");
  const mapped = mappedIPv4(network);
  if (mapped === undefined) return { network, bits };
  if (bits < MAPPED_PREFIX_BITS) throw ambiguous("range", "an IPv4-mapped address with a prefix under 96");
  return { network: mapped, bits: bits - MAPPED_PREFIX_BITS };
}

function parseIp(noun: string, ip: string): Address {
  refuseTraps(noun, ip, IP_TRAPS);
  // ipaddr.js alone would take octal, hexadecimal and short forms.
  if (isIP(ip) === 0) throw ambiguous(noun, "a form other than IPv6 or four plain decimal numbers");
  return ipaddr.parse(ip);
}

function mappedIPv4(address: Address): ipaddr.IPv4 | undefined {
  return address instanceof ipaddr.IPv6 && address.isIPv4MappedAddress()
    ? address.toIPv4Address()
    : undefined;
}
