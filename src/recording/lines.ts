import { Checker } from "../checks/index.js";
import type { Check } from "../policy/index.js";
import type { Json } from "../protocol/json.js";
import { escapeHidden } from "../protocol/printable.js";
import type { RequestRecord } from "./format.js";
import { foreignFacts, isSecretKey, namesSecret } from "./masking.js";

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

const USUAL_FIELDS = new Set(["v", "id", "team", "now", "caller", "request", "outcome", "code"]);

export interface Line {
  readonly text: string;
  /** Its keys and strings that may hold a secret. */
  readonly unsearched: readonly string[];
}

/**
 * Turns records into lines, and finds the secrets in them. Most of their text repeats, so it remembers the JSON
 * of what it has found clean. Writing a line from that takes under half the time of `JSON.stringify` and a search.
 */
export class Lines {
  readonly #checker = new Checker({});
  readonly #cleanStrings = new Map<string, string>();
  readonly #cleanKeys = new Map<string, string>();
  /** The latest record's, which most of those after it share. */
  #origin: (Pick<RequestRecord, "team" | "caller"> & { readonly json: string }) | undefined;

  of(record: RequestRecord): Line {
    const { v, id, now, request, outcome, code } = record;
    const unsearched: string[] = [];
    let text =
      `{"v":${v},"id":"${id}",${this.#originOf(record)},"now":${now},` +
      `"request":${this.#json(request, unsearched)},"outcome":"${outcome}","code":"${code}"`;
    for (const field in record) {
      const value = USUAL_FIELDS.has(field) ? undefined : record[field as keyof RequestRecord];
      if (value === undefined) continue;
      // Facts hold hashes, which are new each time and need no search.
      text += `,"${field}":${field === "rules" ? this.#json(value, unsearched) : jsonOf(value)}`;
    }
    for (const fact of foreignFacts(record)) this.#json(fact, unsearched);
    return { text: `${text}}\n`, unsearched };
  }

  /** Those that hold a secret or could not be searched. */
  async search(texts: readonly string[]): Promise<Set<string>> {
    const distinct = [...new Set(texts)];
    const secret = new Set([...distinct.filter(namesSecret), ...(await this.#withSecrets(distinct))]);
    for (const text of distinct) {
      if (text.length > LONGEST_REMEMBERED || secret.has(text)) continue;
      const json = remember(this.#cleanStrings, text, jsonOf(text));
      if (!isSecretKey(text)) remember(this.#cleanKeys, text, `${json}:`);
    }
    return secret;
  }

  #originOf({ team, caller }: RequestRecord): string {
    const known = this.#origin;
    if (known?.team === team && known.caller.id === caller.id && known.caller.roles === caller.roles)
      return known.json;
    this.#origin = { team, caller, json: jsonOf({ team, caller }).slice(1, -1) };
    return this.#origin.json;
  }

  #json(value: Json, unsearched: string[]): string {
    if (typeof value === "string") return this.#string(value, unsearched);
    if (typeof value !== "object" || value === null) return `${value}`;
    let text = "";
    if (Array.isArray(value)) {
      for (const item of value) text += (text === "" ? "[" : ",") + this.#json(item, unsearched);
      return text === "" ? "[]" : `${text}]`;
    }
    for (const key in value) {
      const member = value[key];
      if (member === undefined) continue;
      text += (text === "" ? "{" : ",") + this.#key(key, unsearched) + this.#json(member, unsearched);
    }
    return text === "" ? "{}" : `${text}}`;
  }

  #string(text: string, unsearched: string[]): string {
    const known = text.length <= LONGEST_REMEMBERED ? this.#cleanStrings.get(text) : undefined;
    if (known !== undefined) return known;
    if (HEX_ID.test(text)) return `"${text}"`;
    if (text.length < SHORTEST_SECRET) return remember(this.#cleanStrings, text, jsonOf(text));
    unsearched.push(text);
    return jsonOf(text);
  }

  #key(key: string, unsearched: string[]): string {
    const known = key.length <= LONGEST_REMEMBERED ? this.#cleanKeys.get(key) : undefined;
    if (known !== undefined) return known;
    unsearched.push(key);
    return `${jsonOf(key)}:`;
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

export function jsonOf(value: unknown): string {
  return escapeHidden(JSON.stringify(value));
}

function remember(known: Map<string, string>, text: string, json: string): string {
  if (known.size >= MOST_REMEMBERED) known.clear();
  known.set(text, json);
  return json;
}
