import type { MapShape, Shape } from "../../cel/shape.js";
import { DAY, formatDuration, parseDuration } from "../../protocol/duration.js";
import type { JsonObject } from "../../protocol/json.js";
import { printable, quoted } from "../../protocol/printable.js";
import type { ActionIndex } from "../action-index.js";
import { FLOOR_PREFIX } from "../content.js";
import { type Declarations, itemsOf } from "../declarations.js";
import type { Report } from "../diagnostic.js";
import type { Compilations, Expressions } from "../expressions.js";
import { parseInstant } from "../instant.js";
import type { Located, Site } from "../source/site.js";
import { didYouMean, slipFor } from "../wording.js";

/** What every part of the lint knows about the layer. */
export interface LintContext {
  readonly declared: Declarations;
  readonly actions: ActionIndex;
  readonly expressions: Expressions;
  readonly report: Report;
  /** The bundle's actions, if they are all known. For a floor, those of the bundle that it is loaded with. */
  readonly bundleActions: ActionIndex | undefined;
  /** These two list their values, if the bundle's actions are all known. */
  readonly actionShape: Shape;
  readonly labelShape: Shape;
  /** How many comparisons each long list or map in `data` has been checked for. */
  readonly timesExamined: Map<unknown, number>;
  /** In epoch milliseconds. */
  readonly now: number;
}

/** The actions that a rule, a limit, an emergency or an exception is for. */
export interface Coverage {
  readonly actions: readonly string[];
  /** Whether it may also be for actions that this layer does not declare. */
  readonly open: boolean;
}

/** Resolves an `actions` list, and reports each pattern that matches nothing. */
export function lintCoverage(
  { declared, actions, bundleActions }: LintContext,
  list: (string | undefined)[] | undefined,
  site: Site,
): Coverage {
  const patterns = itemsOf(list, site);
  const isFloor = declared.source === "floor";
  if (isFloor && bundleActions) lintFloorCoverage(patterns, bundleActions);
  const takesUndeclared = declared.undeclaredActions !== undefined;
  let open = patterns.length !== list?.length;
  for (const { value: pattern, site: patternSite } of patterns) {
    const isGlob = pattern.includes("*");
    const matches = actions.covered([pattern]).length > 0;
    if (isGlob ? isFloor || takesUndeclared || !matches : !matches) open = true;
    if (matches || isFloor || (takesUndeclared && pattern === "*") || !declared.actions.complete) continue;
    patternSite.error(
      isGlob
        ? `${quoted(pattern)} matches no declared action`
        : `the action ${quoted(pattern)} is not declared`,
      didYouMean(pattern, actions.names) ?? "declare it under `actions`",
    );
  }
  return { actions: actions.covered(patterns.map(({ value }) => value)), open };
}

/** A floor serves many bundles, so a pattern that this one has no use for is fine beside one that it has. */
function lintFloorCoverage(patterns: readonly Located<string>[], actions: ActionIndex): void {
  const idle = patterns.filter(({ value }) => actions.covered([value]).length === 0);
  for (const { value: pattern, site } of idle) {
    // For `emial.*`, what it could have been: `email.*`.
    const [, separator] = /(\W|_)\*$/.exec(pattern) ?? [];
    const candidates = actions.names.map((name) =>
      separator ? `${name.slice(0, name.lastIndexOf(separator) + 1)}*` : name,
    );
    const slip = slipFor(pattern, candidates);
    if (slip === undefined && idle.length < patterns.length) continue;
    site.warning(
      `${quoted(pattern)} matches no action of the bundle, so the floor does nothing for it`,
      didYouMean(pattern, slip ? [slip] : candidates) ?? "that is fine if it is meant for other bundles",
    );
  }
}

const LONGEST_DURATION = 366 * DAY;

/** A name goes into logs, metrics and URLs, and must match what people type. */
export function lintName(name: string, site: Site): void {
  if (name === "" || name.length > 512) {
    site.error("a name must have 1 to 512 characters");
  } else if (printable(name) !== name || name.trim() !== name) {
    site.error(`the name ${quoted(name)} has a hidden character, or a space at one end`);
  }
}

export function lintId(id: string, site: Site): void {
  lintName(id, site);
  if (id.startsWith(FLOOR_PREFIX))
    site.error(`${quoted(FLOOR_PREFIX)} is a reserved prefix`, "the floor's ids get it when they are loaded");
}

export function lintDuration(text: string | undefined, site: Site, longest = LONGEST_DURATION): void {
  if (text === undefined) return;
  const ms = parseDuration(text);
  if (ms === undefined || ms > longest)
    site.error(`the duration must be from 1ms to ${formatDuration(longest)}, not ${quoted(text)}`);
}

/** So that a trial cannot become the way things are. */
export const LONGEST_TRIAL = 90 * DAY;

/** Checks the date on which an exception ends. Returns whether that has passed. */
export function lintEnd({ now }: LintContext, text: string, site: Site, longest = Infinity): boolean {
  const until = parseInstant(text);
  if (until === undefined) {
    site.error(`${quoted(text)} is not a date`, "write `2027-03-01` or `2027-03-01T12:00:00Z`");
  } else if (until > now + longest) {
    const latest = new Date(now + longest).toISOString().slice(0, 10);
    site.error(
      `${quoted(text)} is more than ${longest / DAY} days ahead`,
      `the latest date is ${quoted(latest)}`,
    );
  }
  return until !== undefined && until <= now;
}

/** Limits count in millionths. */
export function lintDecimals(quantity: unknown, site: Site): void {
  if (typeof quantity === "number" && Number(quantity.toFixed(6)) !== quantity) {
    site.error(`${quoted(site.written)} has more than 6 decimals`);
  }
}

/** Returns whether it is sound. */
export function lintUrl(text: string, site: Site): boolean {
  const url = /^https?:\/\/[^\s\\]+$/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (url === undefined) {
    site.error("`url` must be an http or https URL", "such as `http://127.0.0.1:9000/score`");
  } else if (url.username !== "" || url.password !== "") {
    site.error("`url` may not hold credentials", "name an environment variable with `keyEnv`");
  }
  return url?.username === "" && url.password === "";
}

/** Compiles a JSON Schema. Returns the shape of what passes it, if it is sound. */
export function lintSchema(
  compilations: Compilations,
  schema: JsonObject | undefined,
  site: Site,
): MapShape | undefined {
  const result = compilations.arguments(schema);
  const isSound = !("problems" in result);
  for (const { path, at, message, help } of isSound ? result.warnings : result.problems) {
    const part = site.at(...path);
    (at === "key" ? part.key : part)[isSound ? "warning" : "error"](message, help);
  }
  return isSound ? result.shape : undefined;
}
