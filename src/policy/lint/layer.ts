import type { MapShape } from "../../cel/shape.js";
import { MINUTE } from "../../protocol/duration.js";
import { quoted } from "../../protocol/printable.js";
import { ActionIndex } from "../action-index.js";
import { type Declarations, itemsOf } from "../declarations.js";
import type { Report } from "../diagnostic.js";
import type { Compilations } from "../expressions.js";
import type { ActionDefinition, CheckDefinition } from "../format.js";
import type { Draft } from "../source/conform.js";
import type { Site } from "../source/site.js";
import { didYouMean, someOf } from "../wording.js";
import { ArgumentCases } from "./across-actions.js";
import {
  type LintContext,
  lintCoverage,
  lintDuration,
  lintEnd,
  lintId,
  lintName,
  lintSchema,
  lintUrl,
  LONGEST_TRIAL,
} from "./context.js";
import { lintLookups, lintParams } from "./lookups.js";
import { lintVars } from "./references.js";
import { lintRulesAndLimits } from "./rules.js";
import { rootShapes, Typing } from "./typing.js";

interface Surroundings {
  readonly report: Report;
  /** In epoch milliseconds. */
  readonly now: number;
  /** The layer itself, or the bundle that a floor is loaded with. */
  readonly bundle: Declarations | undefined;
}

/** Reports all that is wrong with a layer beyond its format. */
export function lintLayer(
  declared: Declarations,
  compilations: Compilations,
  { report, now, bundle }: Surroundings,
): void {
  const { expressions } = compilations;
  const areAllKnown = bundle?.actions.complete && bundle.actions.size > 0 && !bundle.undeclaredActions;
  const declaredActions = areAllKnown ? bundle.actions : undefined;
  const labels = declaredActions && [...declaredActions.values()].flatMap(({ value }) => value?.labels ?? []);
  const context: LintContext = {
    declared,
    expressions,
    report,
    now,
    timesExamined: new Map(),
    actions: new ActionIndex(declared.actions.keys()),
    bundleActions: declaredActions && new ActionIndex(declaredActions.keys()),
    actionShape: { kind: "string", values: declaredActions && new Set(declaredActions.keys()) },
    labelShape: { kind: "string", values: labels && new Set(labels.filter((label) => label !== undefined)) },
  };
  const known = lintActions(declared, compilations);
  const typing = new Typing(rootShapes(context, lintLookups(declared, compilations)), expressions);
  lintUndeclaredActions(context);
  lintChecks(context);
  lintEmergencies(context);
  const comparisons = lintVars(context, typing);
  const usage = { ...context, typing, cases: new ArgumentCases(known), comparisons, readers: new Map() };
  lintRulesAndLimits(usage);
  lintParams(usage);
  for (const ofVar of comparisons.values()) ofVar.report();
}

function lintEmergencies(context: LintContext): void {
  for (const [name, { value: emergency, site }] of context.declared.emergencies) {
    if (context.declared.source === "floor") {
      site.key.error("the floor has no emergencies", "declare it in the bundle");
    } else if (emergency !== undefined) {
      lintName(name, site.key);
      lintCoverage(context, emergency.actions, site.at("actions"));
      lintDuration(emergency.maxDuration, site.at("maxDuration"));
    }
  }
}

/** Returns the shape of each action's arguments, where that is known. */
function lintActions(declared: Declarations, compilations: Compilations): Map<string, MapShape> {
  const known = new Map<string, MapShape>();
  for (const [name, { value: action, site }] of declared.actions) {
    lintName(name, site.key);
    if (name.includes("*"))
      site.key.error(`the action's name ${quoted(name)} holds \`*\``, "declare each action by its own name");
    if (action === undefined) continue;
    lintDuration(action.runTimeout, site.at("runTimeout"));
    // A schema at fault says nothing; nor does a floor that leaves the schema to the bundle.
    if (action.args === undefined && ("args" in action || declared.source === "floor")) continue;
    const shape = lintSchema(compilations, action.args, site.at("args"));
    if (shape) known.set(name, shape);
    lintRunFields(action, compilations, site.at("runFields"));
  }
  return known;
}

function lintRunFields(action: Draft<ActionDefinition>, compilations: Compilations, site: Site): void {
  if (action.runFields === undefined) return;
  const args = compilations.arguments(action.args);
  if ("problems" in args) return;
  if (action.consequence === "none")
    site.key.warning("an action without a consequence has no runs", "remove `runFields`");
  const { fields, rest } = args.shape;
  for (const { value: name, site: place } of itemsOf(action.runFields, site)) {
    if (!fields.has(name) && rest === undefined)
      place.error(
        `the action takes no argument ${quoted(name)}`,
        didYouMean(name, fields.keys()) ?? "name a key of its `args`",
      );
    else if (args.schema.mask({ [name]: null })[name] !== null)
      place.warning(
        `${quoted(name)} is \`writeOnly\`, so a run keeps only a mask of it`,
        "remove it from `runFields`",
      );
  }
}

type Exception = NonNullable<Draft<CheckDefinition>["skipWhenUnavailable"]>;

function lintChecks(context: LintContext): void {
  for (const [name, { value: check, site }] of context.declared.checks) {
    lintId(name, site.key);
    if (check === undefined) continue;
    if (check.kind === "http" || check.kind === "azure_content_safety") {
      if (check.url !== undefined) lintUrl(check.url, site.at("url"));
      lintDuration(check.timeout, site.at("timeout"), MINUTE);
    }
    if (check.kind === "canary" && !("sha256" in check) && !("env" in check)) {
      site.key.error("a canary check needs `sha256` or `env`", "they name the planted tokens");
    }
    if (check.skipWhenUnavailable !== undefined) {
      lintException(context, check.skipWhenUnavailable, site.at("skipWhenUnavailable"));
    }
  }
}

function lintException(context: LintContext, exception: Exception, site: Site): void {
  if (context.declared.source === "floor") return site.key.error("the floor's checks cannot be skipped");

  const irreversible = lintCoverage(context, exception.actions, site.at("actions")).actions.filter((name) => {
    const action = context.declared.actions.get(name)?.value;
    return action !== undefined && (!("consequence" in action) || action.consequence === "irreversible");
  });
  if (irreversible.length > 0) {
    site
      .at("actions")
      .error(
        `a check cannot be skipped for an irreversible action: ${someOf(irreversible)}`,
        "an action is irreversible unless its `consequence` is `reversible` or `none`",
      );
  }

  lintUntil(context, exception.until, site.at("until"));
}

function lintUndeclaredActions(context: LintContext): void {
  const { source, undeclaredActions, rules } = context.declared;
  if (undeclaredActions === undefined) return;
  const { value, site } = undeclaredActions;
  if (source === "floor")
    return site.key.error(
      "the floor has no `undeclaredActions`",
      "set it in the bundle: the floor still applies",
    );
  lintUntil(context, value?.until, site.at("until"), LONGEST_TRIAL);
  if (!rules.some(({ value: rule }) => rule.effect === "allow" && rule.actions?.includes("*")))
    site.key.warning(
      "no `allow` rule covers undeclared actions, so they are still denied",
      'add one with `actions: ["*"]`',
    );
}

function lintUntil(context: LintContext, until: string | undefined, site: Site, longest?: number): void {
  if (until !== undefined && lintEnd(context, until, site, longest))
    site.warning("this exception has ended, and no longer applies", "remove it, or set a new date");
}
