import { type Diagnostic, isError, Report } from "../policy/diagnostic.js";
import { parseFile, startOf } from "../policy/source/parse-file.js";
import type { Located, Site } from "../policy/source/site.js";
import { didYouMean, series } from "../policy/wording.js";
import { sha256 } from "../protocol/digest.js";
import { isJsonObject, type Json } from "../protocol/json.js";
import { printable, quoted } from "../protocol/printable.js";

export interface Credential {
  readonly id: string;
  readonly sha256: string;
  readonly roles: readonly string[];
  /** Patterns for the subjects that it may ask about. Undefined means any. */
  readonly subjects: readonly string[] | undefined;
  /** Epoch milliseconds. Undefined means never. */
  readonly expiresAt: number | undefined;
}

const REQUIRED_KEYS = ["id", "sha256", "roles"];
const KEYS = [...REQUIRED_KEYS, "subjects", "expires"];
const MAX_NAME_LENGTH = 512;
const MOST_PROBLEMS_SHOWN = 20;
const HASH_OF_NOTHING = sha256("");

export const NAME_RULE = `1 to ${MAX_NAME_LENGTH} visible characters, with no space at either end`;

/** Whether text can be an id, a role or a subject pattern. */
export function isName(text: string): boolean {
  return text !== "" && text.length <= MAX_NAME_LENGTH && printable(text.trim()) === text;
}

/** Reads a credentials file, or throws with every problem in it. */
export function parseCredentials(text: string, path: string): Credential[] {
  const report = new Report();
  const parsed = parseFile({ path, text }, report, "text");
  const [document = { value: null, site: startOf(path, report) }, another] = parsed?.documents ?? [];
  another?.site.error("the file has several YAML documents", "put every credential in one list");

  const credentials: Credential[] = [];
  const firsts = { id: new Map<string, Site>(), sha256: new Map<string, Site>() };
  for (const entry of report.errors > 0 ? [] : readEntries(document)) {
    const credential = readCredential(entry);
    if (!credential) continue;
    credentials.push(credential);
    for (const key of ["id", "sha256"] as const) {
      const first = firsts[key].get(credential[key]);
      if (first === undefined) firsts[key].set(credential[key], entry.site);
      else entry.site.error(`duplicate \`${key}\``, `the credential on line ${first.line} has the same one`);
    }
  }
  if (report.errors > 0) throw new Error(describe(report.diagnostics().filter(isError)));
  return credentials;
}

/** Shows no line of the file, and no word that is long enough to be a misplaced token. */
function describe(problems: readonly Diagnostic[]): string {
  const lines = problems.slice(0, MOST_PROBLEMS_SHOWN).map(({ file, line, column, message, help }) => {
    const words = help === undefined ? message : `${message}; ${help}`;
    // The one long word of our own is the example of a time.
    const shown = words.replace(/[^\s`]{16,}/g, (word) => (EXPIRY_FORMS.includes(word) ? word : "…"));
    return `${file}:${line}:${column}: ${shown}`;
  });
  if (problems.length > lines.length) lines.push("And more.");
  return lines.join("\n");
}

function readEntries(document: Located<Json>): Located<Json>[] {
  const shape = "the file must hold a list under `credentials`; to admit no one, write `credentials: []`";
  const fields = readFields(document, ["credentials"], shape);
  if (!fields) return [];
  const list = fields.get("credentials") ?? { value: null, site: document.site };
  // Deleting the last entry leaves no value. As an error, that would keep the entry in force.
  return list.value === "" ? [] : (readItems(list, shape) ?? []);
}

function readCredential(entry: Located<Json>): Credential | undefined {
  const fields = readFields(entry, KEYS, "a credential is a map with `id`, `sha256` and `roles`");
  if (!fields) return undefined;
  const read = <T>(key: string, reader: (field: Located<Json>, key: string) => T): T | undefined => {
    const field = fields.get(key);
    if (field) return reader(field, key);
    return REQUIRED_KEYS.includes(key) ? refuse(entry, `this credential has no \`${key}\``) : undefined;
  };
  const id = read("id", readName);
  const hash = read("sha256", readHash);
  const roles = read("roles", readNames);
  const subjects = read("subjects", readNames);
  const expiresAt = read("expires", readExpiry);
  if (id === undefined || hash === undefined || roles === undefined) return undefined;
  return { id, sha256: hash, roles, subjects, expiresAt };
}

function readFields(
  map: Located<Json>,
  known: string[],
  shape: string,
): Map<string, Located<Json>> | undefined {
  if (!isJsonObject(map.value)) return refuse(map, shape);
  const fields = new Map<string, Located<Json>>();
  for (const [key, value] of Object.entries(map.value)) {
    const site = map.site.at(key);
    if (known.includes(key)) fields.set(key, { value, site });
    else
      site.key.error(
        `unknown key ${quoted(key)}`,
        didYouMean(key, known) ?? `the keys here are ${series(known.map(quoted), "and")}`,
      );
  }
  return fields;
}

function readItems(list: Located<Json>, shape: string): Located<Json>[] | undefined {
  if (!Array.isArray(list.value)) return refuse(list, shape);
  return list.value.map((value, index) => ({ value, site: list.site.at(index) }));
}

function readName(field: Located<Json>, key: string): string | undefined {
  const name = textOf(field);
  return isName(name) ? name : refuse(field, `\`${key}\` takes text of ${NAME_RULE}`);
}

function readNames(field: Located<Json>, key: string): string[] | undefined {
  const items = readItems(field, `\`${key}\` must be a list, as in \`${key}: [one, another]\``);
  return items?.flatMap((item) => readName(item, key) ?? []);
}

function readHash(field: Located<Json>): string | undefined {
  const hash = textOf(field).toLowerCase();
  if (hash === HASH_OF_NOTHING) return refuse(field, "this is the hash of an empty token");
  if (/^[\da-f]{64}$/.test(hash)) return hash;
  return refuse(
    field,
    "`sha256` must be the token's hash, 64 hex digits, never the token; `failshut credential hash` makes it",
  );
}

function readExpiry(field: Located<Json>): number | undefined {
  return parseExpiry(textOf(field)) ?? refuse(field, `\`expires\` must be ${EXPIRY_FORMS}`);
}

function textOf({ value }: Located<Json>): string {
  return typeof value === "string" ? value : "";
}

function refuse({ site }: Located<Json>, message: string): undefined {
  site.error(message);
  return undefined;
}

const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ]((?:[01]\d|2[0-3]):\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d))?$/;

export const EXPIRY_FORMS =
  "a real date such as 2027-06-30, or a time with a zone such as 2027-06-30T17:00:00Z";

/** Epoch milliseconds for an RFC 3339 time, or for the start of a date in UTC; undefined for all else. */
export function parseExpiry(text: string): number | undefined {
  const [, date, time = "00:00", zone = "Z"] = MOMENT.exec(text.toUpperCase()) ?? [];
  if (date === undefined) return undefined;
  const moment = Date.parse(`${date}T${time}${zone}`);
  // Date.parse takes 31 February for a day in March.
  return !Number.isNaN(moment) && new Date(date).toISOString().startsWith(date) ? moment : undefined;
}
