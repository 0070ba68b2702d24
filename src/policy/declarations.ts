import { isJsonObject, type Json } from "../protocol/json.js";
import { quoted } from "../protocol/printable.js";
import type { PolicyFile } from "../protocol/version.js";
import { MAX_BUNDLE_SIZE, MAX_FILES } from "./bounds.js";
import type { Report } from "./diagnostic.js";
import {
  type ActionDefinition,
  type CheckDefinition,
  type EmergencyDefinition,
  FORMAT_VERSION,
  type LimitDefinition,
  type LookupDefinition,
  PolicyDocument,
  type RuleDefinition,
  type UndeclaredActionsDefinition,
  type Written,
} from "./format.js";
import type { Layer } from "./model.js";
import { conform, type Draft } from "./source/conform.js";
import { parseFile, startOf } from "./source/parse-file.js";
import type { Located, Site } from "./source/site.js";
import { didYouMean } from "./wording.js";

/** The entries of one section, such as `actions`, from all files. An entry at fault has no value. */
export class Section<T> extends Map<string, Located<T | undefined>> {
  /** False when entries may hide in text that could not be read. */
  complete = true;
  readonly #noun: string;

  constructor(noun: string) {
    super();
    this.#noun = noun;
  }

  declare(entries: Readonly<Record<string, T | undefined>> | undefined, section: Site): void {
    for (const [name, value] of Object.entries(entries ?? {})) {
      const site = section.at(name);
      const first = this.get(name)?.site.key;
      if (first === undefined) this.set(name, { value, site });
      else
        site.key.error(
          `the ${this.#noun} ${quoted(name)} is declared twice`,
          `it is also at ${first.toString()}`,
        );
    }
  }

  /** Reports a name that nothing declares. */
  require(name: string, site: () => Site): void {
    if (this.has(name) || !this.complete) return;
    site().error(`the ${this.#noun} ${quoted(name)} is not declared`, didYouMean(name, this.keys()));
  }
}

/** All that the files of a bundle, or of the floor, declare. */
export class Declarations {
  readonly source: Layer["source"];
  readonly data = new Section<Json>("data key");
  readonly vars = new Section<Written>("var");
  readonly actions = new Section<Draft<ActionDefinition>>("action");
  readonly checks = new Section<Draft<CheckDefinition>>("check");
  readonly facts = new Section<Draft<LookupDefinition>>("lookup");
  readonly emergencies = new Section<Draft<EmergencyDefinition>>("emergency");
  readonly rules: Located<Draft<RuleDefinition>>[] = [];
  readonly limits: Located<Draft<LimitDefinition>>[] = [];
  undeclaredActions: Located<Draft<UndeclaredActionsDefinition> | undefined> | undefined;

  constructor(source: Layer["source"]) {
    this.source = source;
  }
}

const NAMED_SECTIONS = ["data", "vars", "actions", "checks", "facts", "emergencies"] as const;

/** Reads files, checks their documents against the format, and merges them. */
export function readDeclarations(
  source: Layer["source"],
  files: readonly PolicyFile[],
  report: Report,
): Declarations {
  const declared = new Declarations(source);
  const errorsBefore = report.errors;
  const whole = startOf(files[0]?.path ?? source, report);
  if (files.length > MAX_FILES) {
    whole.error(`the ${source} has more than ${MAX_FILES} files`);
    return declared;
  }
  let size = 0;
  for (const file of files) {
    const parsed = parseFile(file, report);
    size += parsed?.size ?? file.text.length;
    if (size > MAX_BUNDLE_SIZE) {
      startOf(file.path, report).error(`this file takes the ${source} past ${MAX_BUNDLE_SIZE} characters`);
      return new Declarations(source);
    }
    if (parsed === undefined) markIncomplete(declared);
    for (const document of parsed?.documents ?? []) addDocument(declared, document);
  }
  const enforced = declared.rules.length + (source === "floor" ? declared.limits.length : 0);
  if (enforced === 0 && report.errors === errorsBefore) {
    const help = files.length === 0 ? "it has no `.yaml`, `.yml` or `.json` file" : "add one under `rules`";
    whole.error(`the ${source} has no rules`, help);
  }
  return declared;
}

function addDocument(declared: Declarations, document: Located<Json>): void {
  const { site } = document;
  const draft = isOfLaterFormat(document) ? undefined : conform(document, PolicyDocument);
  if (draft === undefined) return markIncomplete(declared);
  for (const name of NAMED_SECTIONS) {
    if (name in draft && draft[name] === undefined) declared[name].complete = false;
  }
  declared.data.declare(draft.data, site.at("data"));
  declared.vars.declare(draft.vars, site.at("vars"));
  declared.actions.declare(draft.actions, site.at("actions"));
  declared.checks.declare(draft.checks, site.at("checks"));
  declared.facts.declare(draft.facts, site.at("facts"));
  declared.emergencies.declare(draft.emergencies, site.at("emergencies"));
  if ("undeclaredActions" in draft) {
    const [own, first] = [site.at("undeclaredActions"), declared.undeclaredActions?.site.key];
    if (first) own.key.error("`undeclaredActions` is set twice", `it is also at ${first.toString()}`);
    else declared.undeclaredActions = { value: draft.undeclaredActions, site: own };
  }
  for (const rule of itemsOf(draft.rules, site.at("rules"))) declared.rules.push(rule);
  for (const limit of itemsOf(draft.limits, site.at("limits"))) declared.limits.push(limit);
}

/** The sound items of a list, or a single value that stands for a list of one. */
export function itemsOf<T>(list: T | (T | undefined)[] | undefined, site: Site): Located<T>[] {
  if (!Array.isArray(list)) return list === undefined ? [] : [{ value: list, site }];
  return list.flatMap((value, index) => (value === undefined ? [] : [{ value, site: site.at(index) }]));
}

/** Its other keys may mean anything, so they get no messages. */
function isOfLaterFormat({ value, site }: Located<Json>): boolean {
  const version = isJsonObject(value) ? value["failshut"] : undefined;
  if (typeof version !== "number" || version <= FORMAT_VERSION) return false;
  site
    .at("failshut")
    .error(
      `format ${version} is newer than this release, which reads format ${FORMAT_VERSION}`,
      "upgrade failshut",
    );
  return true;
}

function markIncomplete(declared: Declarations): void {
  for (const name of NAMED_SECTIONS) declared[name].complete = false;
}
