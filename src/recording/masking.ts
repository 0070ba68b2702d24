import { holdsMask, MASK, VALUE_MASK } from "../policy/args/masks.js";
import type { ArgumentSchema } from "../policy/index.js";
import { isJsonObject, type Json, type JsonObject } from "../protocol/json.js";
import type { RequestRecord } from "./format.js";

/** An action that is not declared has no schema to say which of its arguments are secret. `tokens` is mostly a count. */
const SECRET_WORD =
  /(?:pass(?:word|wd|phrase)|secret|credential|(?:api|access|secret|private)[-_ ]?key|cookie)s?|token|authorization/;
const SECRET_KEY = new RegExp(`(?:${SECRET_WORD.source})$`, "i");
/** As in a query, a command or JSON inside a string. The detector asks for more, as its false alarms stop actions. */
const NAMED_SECRET = new RegExp(
  String.raw`(?:${SECRET_WORD.source})\\?["']? ?[:=] ?\\?["']?[^\s"'\\]{8}|bearer [\w.~+/-]{16}`,
  "i",
);

/** Text that holds a known secret is masked too, unless the secret is so short that any text might. */
const SHORTEST_ECHO = 4;
/** With more secrets than this in one record, looking for each in all its text would take too long. */
const MOST_ECHOES = 200;

/** Only a key's end counts, and a key can be long. */
export function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(key.slice(-20));
}

export function namesSecret(text: string): boolean {
  return NAMED_SECRET.test(text);
}

/** `sent` with its `writeOnly` values moved to `secrets`. `checked` is the same with its defaults, if it was valid. */
export function withoutWriteOnly(
  schema: ArgumentSchema,
  sent: JsonObject,
  checked: JsonObject | undefined,
  secrets: Json[],
): Json {
  function copy(value: Json, shown: Json | undefined): Json {
    if (shown === MASK) {
      secrets.push(value);
      return maskFor(value);
    }
    if (Array.isArray(value)) return value.map((item, index) => copy(item, (shown as Json[])[index]));
    return isJsonObject(value)
      ? mapMembers(value, (member, key) => copy(member, (shown as JsonObject)[key]))
      : value;
  }
  if (!schema.hasWriteOnly) return sent;
  if (checked) return copy(sent, schema.mask(checked));
  // Arguments that break the schema can hold a secret where the schema does not look for it.
  return mapMembers(sent, (member) => copy(member, MASK));
}

/** Masks, in place, each string that is one of `found`, stands under a secret's key, or holds one of `secrets`. */
export function maskRecord(
  record: RequestRecord,
  found: ReadonlySet<string>,
  secrets: readonly string[],
): boolean {
  const known = new Set([...secrets, ...foreignParts(record).flatMap(underSecretKeys)]);
  const echoes = [...known].filter(({ length }) => length >= SHORTEST_ECHO);
  const holdsSecret = (text: string): boolean =>
    found.has(text) || echoes.length > MOST_ECHOES || echoes.some((echo) => text.includes(echo));
  // The password `password` is no reason to lose the whole object.
  const isSecret = (key: string): boolean => found.has(key) || (!isSecretKey(key) && holdsSecret(key));

  function mask(value: Json): Json {
    if (typeof value === "string") return value !== VALUE_MASK && holdsSecret(value) ? MASK : value;
    if (typeof value === "number") return echoes.includes(String(value)) ? VALUE_MASK : value;
    if (Array.isArray(value)) return value.map(mask);
    if (!isJsonObject(value)) return value;
    if (Object.keys(value).some(isSecret)) return VALUE_MASK;
    return mapMembers(value, (member, key) =>
      isUnderSecretKey(key, member) ? maskFor(member) : mask(member),
    );
  }

  record.request = mask(record.request);
  const { user, lookups = [] } = record;
  if (typeof user === "object") record.user = { id: mask(user.id) as string, claims: mask(user.claims) };
  for (const lookup of lookups) if (lookup.fact !== undefined) lookup.fact = mask(lookup.fact);
  return foreignParts(record).some(holdsMask);
}

/** Every string and number in a value, as text, but for its keys. */
export function stringsIn(value: Json): string[] {
  if (typeof value === "string" || typeof value === "number") return [String(value)];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** What came from a caller, an issuer or a lookup. The rest of a record is the policy's and the service's own words. */
function foreignParts(record: RequestRecord): Json[] {
  return [record.request, ...foreignFacts(record)];
}

export function foreignFacts({ user, lookups }: RequestRecord): Json[] {
  const facts = typeof user === "object" ? [user.id, user.claims] : [];
  if (lookups) for (const { fact } of lookups) if (fact !== undefined) facts.push(fact);
  return facts;
}

function isUnderSecretKey(key: string, member: Json): boolean {
  const isEmpty = member === "" || member === null || member === VALUE_MASK || typeof member === "boolean";
  return !isEmpty && isSecretKey(key);
}

function maskFor(secret: Json): Json {
  return typeof secret === "string" ? MASK : VALUE_MASK;
}

function underSecretKeys(value: Json): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) =>
    isUnderSecretKey(key, member) ? stringsIn(member) : underSecretKeys(member),
  );
}

function mapMembers(object: JsonObject, map: (member: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, member]) => [key, map(member, key)]));
}
