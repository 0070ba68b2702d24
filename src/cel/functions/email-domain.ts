import { domainToUnicode } from "node:url";
import addresses from "email-addresses";
import {
  ambiguous,
  BACKSLASH,
  CONTROL_CHARACTER,
  refusalOf,
  refuseLonger,
  refuseTraps,
  type Trap,
} from "./ambiguous-input.js";
import { LOWER_CASE } from "../shape.js";
import { hostName } from "./host-name.js";
import type { PolicyFunction } from "./policy-function.js";

const NOUN = "email address";
const MAX_LENGTH = 512;

const TRAPS: readonly Trap[] = [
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
  refuseLonger(NOUN, text, MAX_LENGTH);
  refuseTraps(NOUN, text, TRAPS);
  const parsed = addresses.parseOneAddress({ input: text, rfc6532: true });
  if (parsed?.type !== "mailbox") throw ambiguous(NOUN, "a form other than `a@b` or `Name <a@b>`");
  refuseTraps(NOUN, parsed.parts.address.tokens.trim(), MAILBOX_TRAPS);
  if (text.split("@").length > (parsed.name === parsed.address ? 3 : 2)) {
    throw ambiguous(NOUN, "a second `@`");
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
