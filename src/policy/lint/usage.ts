import type { Expression, Problem } from "../../cel/index.js";
import type { Shape } from "../../cel/shape.js";
import { quoted } from "../../protocol/printable.js";
import type { Written } from "../format.js";
import { remember } from "../remember.js";
import type { Located, Site } from "../source/site.js";
import { type ArgumentCases, reportAcross } from "./across-actions.js";
import { Comparisons } from "./comparisons.js";
import type { Coverage, LintContext } from "./context.js";
import { lintReferences } from "./references.js";
import type { Typing } from "./typing.js";

/** What it takes to check an expression against the actions that it is used for. */
export interface UsageContext extends LintContext {
  readonly typing: Typing;
  readonly cases: ArgumentCases;
  /** By var. They are reported last, when every rule that reads a var is known. */
  readonly comparisons: ReadonlyMap<string, Comparisons>;
  /** By lookup: what the rules that read it are for. */
  readonly readers: Map<string, Set<Coverage>>;
}

/** The rule or limit that an expression is part of. */
export interface Owner {
  readonly coverage: Coverage;
  readonly readsResult: boolean;
}

interface Purpose {
  readonly wanted: string;
  accepts(shape: Shape): boolean;
}

const IDS: Purpose = {
  wanted: "an id or a list of ids",
  accepts: (shape) => ["string", "dyn"].includes(shape.kind === "list" ? shape.items.kind : shape.kind),
};

const PURPOSES = {
  when: { wanted: "true or false", accepts: ({ kind }) => kind === "bool" },
  amount: {
    wanted: "a number",
    accepts: ({ kind }) => kind === "int" || kind === "uint" || kind === "double",
  },
  exclude: IDS,
  by: IDS,
  params: {
    wanted: "text, a number or a Boolean",
    accepts: ({ kind }) => ["string", "int", "uint", "double", "bool"].includes(kind),
  },
  per: { wanted: "a value", accepts: ({ kind }) => kind !== "type" },
  scope: { wanted: "a value", accepts: ({ kind }) => kind !== "type" },
} satisfies Record<string, Purpose>;

const SHAPE_NOUNS: Record<Shape["kind"], string> = {
  dyn: "anything",
  null: "null",
  bool: "true or false",
  int: "a number",
  uint: "a number",
  double: "a number",
  string: "text",
  bytes: "bytes",
  timestamp: "a time",
  duration: "a duration",
  type: "a type",
  list: "a list",
  map: "a map",
};

/** Checks one expression of a rule or limit, and the vars behind it, against every action that it covers. */
export function lintUsage(
  context: UsageContext,
  owner: Owner,
  key: keyof typeof PURPOSES,
  written: Located<Written>,
): void {
  const errorsBefore = context.report.errors;
  const expression = lintReferences(context, written);
  if (expression === undefined) return;
  const { expressions, typing, declared } = context;
  if (!owner.readsResult) lintResultReads(context, expression, written.site);

  const paths = expressions.paths(expression);
  for (const [root, name] of paths) {
    if (root !== "facts") continue;
    for (const read of name === undefined ? declared.facts.keys() : [name])
      remember(context.readers, read, () => new Set()).add(owner.coverage);
  }
  const cases = context.cases.of(owner.coverage, paths);
  const vars = expressions.varsBehind(expression);
  const setting = {
    cases,
    tellsActionsApart: paths.some(([root]) => root === "action"),
    parts: [expression, ...vars.values()],
  };
  const located = { value: expression, site: written.site };
  const comparisons = new Comparisons(context, located);
  reportAcross(setting, located, ({ shape }) => {
    const judgement = typing.judge(expression, shape);
    comparisons.add(judgement.comparisons);
    return [...judgement.problems, ...unfitness(key, expression, judgement.shape)];
  });
  for (const [name, read] of vars) {
    if (!typing.readsArgs(read)) continue;
    const site = declared.vars.get(name)?.site ?? written.site;
    const isForOthers = forOtherActions(context, read, [...vars.values()]);
    reportAcross(setting, { value: read, site }, ({ shape }) =>
      typing.judge(read, shape).problems.filter((problem) => !isForOthers(problem)),
    );
    // A var that tests `action` may hold comparisons that are meant for any other.
    const readPaths = expressions.paths(read);
    const servesAll = readPaths.some(([root]) => root === "action");
    const served = servesAll
      ? context.cases.of({ ...owner.coverage, actions: context.actions.names }, readPaths)
      : cases;
    for (const { shape } of served) context.comparisons.get(name)?.add(typing.judge(read, shape).comparisons);
  }
  // An alias repeats a condition that was written for other actions too.
  if (context.report.errors === errorsBefore && !written.site.written.startsWith("*"))
    comparisons.report(owner.coverage.open ? undefined : owner.coverage.actions);
}

function lintResultReads({ expressions }: LintContext, expression: Expression, site: Site): void {
  for (const read of expression.reads) {
    const [root, name = ""] = read.path;
    const variable = root === "vars" ? expressions.variable(name) : undefined;
    const indirect =
      variable !== undefined && expressions.paths(variable).some(([first]) => first === "result");
    if (root !== "result" && !indirect) continue;
    site
      .within(expression.source, read)
      .error(
        `${indirect ? `the var ${quoted(name)} reads \`result\`, which` : "`result`"} exists only after the action has run`,
        "only a `deny` or `redact` rule with `phase: result` can read it",
      );
  }
}

function unfitness(key: keyof typeof PURPOSES, { source }: Expression, shape: Shape): Problem[] {
  const purpose: Purpose = PURPOSES[key];
  if (shape.kind === "dyn" || purpose.accepts(shape)) return [];
  const message = `${quoted(key)} must give ${purpose.wanted}, but this gives ${SHAPE_NOUNS[shape.kind]}`;
  return [{ severity: "error", start: 0, end: source.length, message }];
}

/**
 * A var that tests `action` can serve the rules of several actions, and read what only one of them takes.
 * Gives a test for the problems in `read`, one of a rule's `vars`, that only say so.
 */
function forOtherActions(
  { expressions, typing, cases, actions }: UsageContext,
  read: Expression,
  vars: readonly Expression[],
): (problem: Problem) => boolean {
  const testsAction = (each: Expression): boolean =>
    expressions.paths(each).some(([root]) => root === "action");
  const leadsToRead = (each: Expression): boolean =>
    each === read || [...expressions.varsBehind(each).values()].includes(read);

  return ({ missingField: [root, argument = ""] = [], start }) => {
    if (root !== "args" || !vars.some((each) => testsAction(each) && leadsToRead(each))) return false;
    // Some action must list it, so that a slip of the pen is still an error.
    return cases
      .of({ actions: actions.names, open: false }, expressions.paths(read))
      .some(
        ({ shape }) =>
          shape.fields.has(argument) &&
          !typing.judge(read, shape).problems.some((other) => other.missingField && other.start === start),
      );
  };
}
