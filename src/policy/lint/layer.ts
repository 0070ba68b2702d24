import { ActionIndex } from "../action-index.js";
import type { Declarations } from "../declarations.js";
import type { Compilations } from "../expressions.js";
import type { Report } from "../source/report.js";
import { lintActions } from "./actions.js";
import { ArgumentCases } from "./argument-cases.js";
import { lintChecks } from "./checks.js";
import { type LintContext, lintCoverage } from "./context.js";
import { lintDuration, lintName } from "./fields.js";
import { rootShapes } from "./roots.js";
import { lintRulesAndLimits } from "./rules.js";
import { Typing } from "./typing.js";
import { lintVars } from "./vars.js";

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
  const declaredActions = bundle?.actions.complete && bundle.actions.size > 0 ? bundle.actions : undefined;
  const labels = declaredActions && [...declaredActions.values()].flatMap(({ value }) => value?.labels ?? []);
  const context: LintContext = {
    declared,
    expressions,
    report,
    timesExamined: new Map(),
    actions: new ActionIndex(declared.actions.keys()),
    bundleActions: declaredActions && new ActionIndex(declaredActions.keys()),
    actionShape: { kind: "string", values: declaredActions && new Set(declaredActions.keys()) },
    labelShape: { kind: "string", values: labels && new Set(labels.filter((label) => label !== undefined)) },
  };
  const known = lintActions(declared, compilations);
  const typing = new Typing(rootShapes(context), expressions);
  lintChecks(context, now);
  lintEmergencies(context);
  const comparisons = lintVars(context, typing);
  lintRulesAndLimits({ ...context, typing, cases: new ArgumentCases(known), comparisons });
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
