import { ActionIndex } from "../action-index.js";
import type { Declarations } from "../declarations.js";
import { Expressions } from "../expressions.js";
import type { Report } from "../source/report.js";
import type { Steps } from "../steps.js";
import { type Arguments, lintActions } from "./actions.js";
import { ArgumentCases } from "./argument-cases.js";
import { lintChecks } from "./checks.js";
import { type LintContext, lintCoverage } from "./context.js";
import { lintDuration, lintName } from "./fields.js";
import { rootShapes } from "./roots.js";
import { lintRulesAndLimits } from "./rules.js";
import { Typing } from "./typing.js";
import { lintVars } from "./vars.js";

/** What the lint had to compile, kept for the build. */
export interface Linted {
  readonly expressions: Expressions;
  readonly arguments: ReadonlyMap<string, Arguments>;
}

interface Surroundings {
  readonly report: Report;
  /** In epoch milliseconds. */
  readonly now: number;
  /** The layer itself, or the bundle that a floor is loaded with. */
  readonly bundle: Declarations | undefined;
}

/** Reports all that is wrong with a layer beyond its format. */
export function* lintLayer(declared: Declarations, { report, now, bundle }: Surroundings): Steps<Linted> {
  const expressions = new Expressions();
  const declaredActions = bundle?.actions.complete && bundle.actions.size > 0 ? bundle.actions : undefined;
  const labels = declaredActions && [...declaredActions.values()].flatMap(({ value }) => value?.labels ?? []);
  const context: LintContext = {
    declared,
    expressions,
    report,
    actions: new ActionIndex(declared.actions.keys()),
    bundleActions: declaredActions && new ActionIndex(declaredActions.keys()),
    actionShape: { kind: "string", values: declaredActions && new Set(declaredActions.keys()) },
    labelShape: { kind: "string", values: labels && new Set(labels.filter((label) => label !== undefined)) },
  };
  const known = yield* lintActions(declared);
  const typing = new Typing(yield* rootShapes(context), expressions);
  yield* lintChecks(context, now);
  yield* lintEmergencies(context);
  const comparisons = yield* lintVars(context, typing);
  yield* lintRulesAndLimits({ ...context, typing, cases: new ArgumentCases(known), comparisons });
  for (const ofVar of comparisons.values()) ofVar.report();
  return { expressions, arguments: known };
}

function* lintEmergencies(context: LintContext): Steps<void> {
  for (const [name, { value: emergency, site }] of context.declared.emergencies) {
    if (context.declared.source === "floor") {
      site.key.error("the floor has no emergencies", "declare it in the bundle");
    } else if (emergency !== undefined) {
      lintName(name, site.key);
      lintCoverage(context, emergency.actions, site.at("actions"));
      lintDuration(emergency.maxDuration, site.at("maxDuration"));
    }
    yield;
  }
}
