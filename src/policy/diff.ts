import { canonicalJson } from "../protocol/digest.js";
import { isJsonObject, type Json, type JsonObject } from "../protocol/json.js";
import { printable, quoted } from "../protocol/printable.js";
import type { BundleContent } from "./content.js";
import { series } from "./wording.js";

/** Lists in which the order means nothing, wherever the format or a schema has them. */
const UNORDERED = new Set([
  "actions",
  "roles",
  "labels",
  "redact",
  "kinds",
  "categories",
  "required",
  "enum",
]);

type Entries = ReadonlyMap<string, Json>;

/** What differs between two bundles, in words: one printable line for each change. */
export function describeChanges(before: BundleContent, after: BundleContent): string[] {
  return [
    ...sectionChanges("Action", byName(before.actions), byName(after.actions)),
    ...sectionChanges("Exception", exceptionIn(before), exceptionIn(after)),
    ...sectionChanges("Rule", byId(before.rules), byId(after.rules)),
    ...sectionChanges("Limit", byId(before.limits), byId(after.limits)),
    ...sectionChanges("Check", byName(before.checks), byName(after.checks)),
    ...sectionChanges("Lookup", byName(before.facts ?? {}), byName(after.facts ?? {})),
    ...sectionChanges("Emergency", byName(before.emergencies), byName(after.emergencies)),
    ...sectionChanges("Var", byName(before.vars), byName(after.vars)),
    ...sectionChanges("Data", byName(before.data), byName(after.data)),
  ];
}

function byName(section: object): Entries {
  return new Map(Object.entries(section as JsonObject));
}

function exceptionIn({ undeclaredActions }: BundleContent): Entries {
  return byName(undeclaredActions ? { undeclaredActions } : {});
}

function byId(section: readonly { id: string }[]): Entries {
  return new Map(section.map(({ id, ...definition }) => [id, definition]));
}

function pairs(
  before: Entries,
  after: Entries,
): [name: string, was: Json | undefined, is: Json | undefined][] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .map((name) => [name, before.get(name), after.get(name)]);
}

function sectionChanges(noun: string, before: Entries, after: Entries): string[] {
  const isPlain = noun === "Data" || noun === "Var";
  return pairs(before, after).flatMap(([name, was, is]) => {
    const subject = `${noun} \`${printable(name)}\``;
    if (was === undefined || is === undefined) {
      const entry = was === undefined ? is : was;
      const detail = !isPlain && isJsonObject(entry) ? outline(entry) : show(entry);
      return `${subject} was ${was === undefined ? "added" : "removed"}${detail && `: ${detail}`}.`;
    }
    return changes(was, is, [], isPlain).map(({ path, words }) =>
      path.length === 0 ? `${subject} ${words}.` : `${subject}: \`${printable(path.join("."))}\` ${words}.`,
    );
  });
}

/** A whole definition, with what it does first. */
function outline(definition: JsonObject): string {
  const { effect, kind, actions, when, ...settings } = definition;
  const gist = [
    (effect ?? kind) !== undefined && show(effect ?? kind),
    Array.isArray(actions) && `on ${series(actions.map(show), "and")}`,
    when !== undefined && `when ${show(when)}`,
  ];
  const details = Object.entries(settings).map(([key, value]) => `${quoted(key)} is ${show(value)}`);
  return [gist.filter(Boolean).join(" "), ...details].filter(Boolean).join("; ");
}

interface Change {
  readonly path: readonly string[];
  readonly words: string;
}

function changes(was: Json | undefined, is: Json | undefined, path: string[], isPlain: boolean): Change[] {
  if (isJsonObject(was) && isJsonObject(is)) {
    return pairs(byName(was), byName(is)).flatMap(([key, a, b]) => changes(a, b, [...path, key], isPlain));
  }
  const words = describe(was, is, !isPlain && UNORDERED.has(path.at(-1) ?? ""));
  return words === undefined ? [] : [{ path, words }];
}

function describe(was: Json | undefined, is: Json | undefined, isUnordered: boolean): string | undefined {
  if (was === undefined) return is === undefined ? undefined : `was set to ${show(is)}`;
  if (is === undefined) return `was removed; it was ${show(was)}`;
  if (canonicalJson(was) === canonicalJson(is)) return undefined;
  if (Array.isArray(was) && Array.isArray(is)) {
    const moves = [tell("gained", missingFrom(was, is)), tell("lost", missingFrom(is, was))].flat();
    if (moves.length > 0) return moves.join(", and ");
    if (isUnordered) return undefined;
  }
  // `1` and `"1"` would look alike.
  const [from, to] =
    typeof was === typeof is ? [textOf(was), textOf(is)] : [canonicalJson(was), canonicalJson(is)];
  return `changed from ${show(from)} to ${show(to)}`;
}

function missingFrom(list: readonly Json[], items: readonly Json[]): Json[] {
  const present = new Set(list.map(canonicalJson));
  return items.filter((item) => !present.has(canonicalJson(item)));
}

function tell(verb: string, items: readonly Json[]): string[] {
  return items.length === 0 ? [] : [`${verb} ${series(items.map(show), "and")}`];
}

/** Never cut, because the part that matters may be any. */
function show(value: Json | undefined): string {
  return `\`${printable(textOf(value).replaceAll("\n", "\\n"))}\``;
}

function textOf(value: Json | undefined): string {
  return typeof value === "string" && value !== "" ? value : canonicalJson(value);
}
