import { Checker } from "../checks/index.js";
import { holdsMask, MASK, VALUE_MASK } from "../policy/args/masks.js";
import type { ArgumentSchema, Check } from "../policy/index.js";
import { isJsonObject, type Json, type JsonObject } from "../protocol/json.js";
import type { RequestRecord } from "./format.js";

/** An action that is not declared has no schema to say which of its arguments are secret. */
const SECRET_KEY =
  /(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private)[-_ ]?key|authorization|cookie)$/i;

/** Text that holds a known secret is masked too, unless the secret is so short that any text might. */
const SHORTEST_ECHO = 4;
/** With more secrets than this in one record, looking for each in all its text would take too long. */
const MOST_ECHOES = 200;

/** The shortest that the detector is after is a URL such as `x://u:p@h`. */
const SHORTEST_SECRET = 9;
/** Such as a UUID, which is new in every request. No run of its digits is long enough to spell a key. */
const HEX_ID = /^[\da-f]{1,20}(?:-[\da-f]{1,20}){0,8}$/;

const LONGEST_REMEMBERED = 128;
const MOST_REMEMBERED = 20_000;

const SECRETS: Check = {
  kind: "secrets",
  id: "",
  name: "",
  accumulate: false,
  skipWhenUnavailable: undefined,
};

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

/** Finds the secrets in records' text. Most of that text repeats, so it remembers what it has found clean. */
export class SecretFinder {
  readonly #checker = new Checker({});
  readonly #clean = new Set<string>();

  /** The keys and strings of a record that have yet to be searched. */
  unsearchedIn(record: RequestRecord): string[] {
    const texts: string[] = [];
    for (const part of foreignParts(record)) this.#collect(part, texts);
    return texts;
  }

  /** Those that hold a secret or could not be searched, and those that would make a secret's key. */
  async search(texts: string[]): Promise<{ secret: Set<string>; keys: Set<string> }> {
    const secret = new Set(await this.#withSecrets([...new Set(texts)]));
    const keys = new Set<string>();
    if (this.#clean.size > MOST_REMEMBERED) this.#clean.clear();
    for (const text of texts) {
      if (SECRET_KEY.test(text.slice(-LONGEST_REMEMBERED))) keys.add(text);
      else if (text.length <= LONGEST_REMEMBERED && !secret.has(text)) this.#clean.add(text);
    }
    return { secret, keys };
  }

  #collect(value: Json | undefined, texts: string[]): void {
    if (typeof value === "string") {
      if (value.length >= SHORTEST_SECRET && !HEX_ID.test(value) && !this.#isClean(value)) texts.push(value);
    } else if (Array.isArray(value)) {
      for (const item of value) this.#collect(item, texts);
    } else if (isJsonObject(value)) {
      for (const key in value) {
        if (!this.#isClean(key)) texts.push(key);
        this.#collect(value[key], texts);
      }
    }
  }

  #isClean(text: string): boolean {
    return text.length <= LONGEST_REMEMBERED && this.#clean.has(text);
  }

  async #withSecrets(texts: string[]): Promise<string[]> {
    const result = (await this.#checker.run([SECRETS], texts, Infinity)).get(SECRETS.id);
    if (result?.status === "done") return [...(result.spans?.keys() ?? [])];
    if (texts.length < 2) return texts;
    const half = texts.length >> 1;
    return [
      ...(await this.#withSecrets(texts.slice(0, half))),
      ...(await this.#withSecrets(texts.slice(half))),
    ];
  }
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
  const isSecretKey = (key: string): boolean => found.has(key) || (!SECRET_KEY.test(key) && holdsSecret(key));

  function mask(value: Json): Json {
    if (typeof value === "string") return value !== VALUE_MASK && holdsSecret(value) ? MASK : value;
    if (typeof value === "number") return echoes.includes(String(value)) ? VALUE_MASK : value;
    if (Array.isArray(value)) return value.map(mask);
    if (!isJsonObject(value)) return value;
    if (Object.keys(value).some(isSecretKey)) return VALUE_MASK;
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
function foreignParts({ request, user, lookups }: RequestRecord): Json[] {
  const parts = [request];
  if (typeof user === "object") parts.push(user.id, user.claims);
  if (lookups) for (const { fact } of lookups) if (fact !== undefined) parts.push(fact);
  return parts;
}

function isUnderSecretKey(key: string, member: Json): boolean {
  const isEmpty = member === "" || member === null || member === VALUE_MASK || typeof member === "boolean";
  return !isEmpty && SECRET_KEY.test(key);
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
