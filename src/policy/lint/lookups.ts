import { DYN, type Shape } from "../../cel/shape.js";
import { DAY, MINUTE } from "../../protocol/duration.js";
import type { JsonObject } from "../../protocol/json.js";
import { quoted } from "../../protocol/printable.js";
import type { Declarations } from "../declarations.js";
import type { Compilations } from "../expressions.js";
import type { LookupDefinition } from "../format.js";
import type { Draft } from "../source/conform.js";
import type { Site } from "../source/site.js";
import { placeholdersIn, templateProblem } from "../url-template.js";
import { didYouMean } from "../wording.js";
import { lintDuration, lintName, lintSchema, lintUrl } from "./context.js";
import { lintUsage, type UsageContext } from "./usage.js";

/** What is not known yet when the lookups start. */
const GATHERED = new Set(["facts", "checks", "session", "emergency", "result"]);

/** Checks all of the lookups but their params' expressions. Returns the shape of each fact. */
export function lintLookups(declared: Declarations, compilations: Compilations): Map<string, Shape> {
  const shapes = new Map<string, Shape>();
  for (const [name, { value: lookup, site }] of declared.facts) {
    if (declared.source === "floor") {
      site.key.error(
        "the floor has no lookups",
        "they run only for what it has passed: declare it in the bundle",
      );
    } else if (lookup !== undefined) {
      lintName(name, site.key);
      lintTemplate(lookup, site);
      lintDuration(lookup.timeout, site.at("timeout"), MINUTE);
      lintDuration(lookup.cacheFor, site.at("cacheFor"), DAY);
      if (lookup.schema) shapes.set(name, lintReply(compilations, lookup.schema, site.at("schema")));
    }
  }
  return shapes;
}

function lintTemplate(lookup: Draft<LookupDefinition>, site: Site): void {
  const { url, params = {} } = lookup;
  if (url === undefined) return;
  // First, since a placeholder for the port does not parse, and this has the better words for it.
  const problem = /^https?:\/\/[^/]/i.test(url) ? templateProblem(url) : undefined;
  if (problem) return site.at("url").error(problem.message, problem.help);
  if (/^https?:\/\/\//i.test(url)) return site.at("url").error("`url` has no host");
  if (!lintUrl(url, site.at("url")) || ("params" in lookup && lookup.params === undefined)) return;

  const placeholders = placeholdersIn(url);
  const unfilled = placeholders.filter((name) => !Object.hasOwn(params, name));
  const unused = Object.keys(params).filter((name) => !placeholders.includes(name));
  for (const name of unfilled) {
    const help = didYouMean(name, unused) ?? "give it an expression under `params`";
    site.at("url").error(`the placeholder ${quoted(`{${name}}`)} has no param`, help);
  }
  for (const name of unfilled.length === 0 ? unused : [])
    site.at("params", name).key.error(`\`url\` has no placeholder ${quoted(`{${name}}`)}`);
}

function lintReply(compilations: Compilations, schema: JsonObject, site: Site): Shape {
  if (schema.type !== undefined && ![schema.type].flat().includes("object")) {
    site.at("type").error("a lookup's reply is always an object", "list its fields under `properties`");
    return DYN;
  }
  const shape = lintSchema(compilations, schema, site);
  if (shape?.fields.size === 0 && shape.rest && !schema.additionalProperties && !schema.patternProperties)
    site.key.warning("this lists no field, so the whole reply is kept", "list them under `properties`");
  return shape ?? DYN;
}

/** Checks each param against the actions whose rules read its lookup. */
export function lintParams(context: UsageContext): void {
  const { declared, expressions, readers } = context;
  if (declared.source === "floor") return;
  for (const [name, { value: lookup, site }] of declared.facts) {
    const coverages = [...(readers.get(name) ?? [])];
    if (coverages.length === 0 && context.report.errors === 0)
      site.key.warning(`no rule reads the lookup ${quoted(name)}, so it is never fetched`);
    const coverage = {
      actions: [...new Set(coverages.flatMap(({ actions }) => actions))],
      open: coverages.length === 0 || coverages.some(({ open }) => open),
    };
    for (const [param, value] of Object.entries(lookup?.params ?? {})) {
      if (value === undefined) continue;
      const written = { value, site: site.at("params", param) };
      const parsed = expressions.parse(value);
      const roots =
        "problem" in parsed ? [] : expressions.paths(parsed.expression).map(([root = ""]) => root);
      const early = roots.find((root) => GATHERED.has(root));
      if (early === undefined) lintUsage(context, { coverage, readsResult: false }, "params", written);
      else
        written.site.error(
          `a param cannot read ${quoted(early)}`,
          "it can read the request, `user` and `data`",
        );
    }
  }
}
