import type { Expression } from "../../cel/index.js";
import { quoted } from "../../protocol/printable.js";
import { MAX_VAR_DEPTH } from "../bounds.js";
import type { Declarations } from "../declarations.js";
import { varsRead } from "../expressions.js";
import type { Written } from "../format.js";
import type { Located, Site } from "../source/site.js";
import { QUOTE_THE_VALUE } from "../source/tokens.js";
import { Comparisons } from "./comparisons.js";
import type { LintContext } from "./context.js";
import type { Typing } from "./typing.js";

/** Parses an expression, and checks that what it names is declared. */
export function lintReferences(
  { declared, expressions }: LintContext,
  { value, site }: Located<Written>,
): Expression | undefined {
  const source = String(value);
  const parsed = expressions.parse(source);
  if ("problem" in parsed) {
    const { problem } = parsed;
    const help = site.endsAtComment
      ? `YAML ends an unquoted value at \` #\`: ${QUOTE_THE_VALUE}`
      : problem.help;
    site.within(source, problem).error(problem.message, help);
    return undefined;
  }
  for (const read of parsed.expression.reads) lintRead(declared, read.path, () => site.within(source, read));
  if (source.includes("//")) lintComments(source, site);
  return parsed.expression;
}

function lintRead(declared: Declarations, [root, name, member]: readonly string[], site: () => Site): void {
  const isFloor = declared.source === "floor";
  if (root === "vars" && name !== undefined) {
    declared.vars.require(name, site);
  } else if (root === "checks" && name !== undefined) {
    declared.checks.require(name, site);
  } else if (root === "facts" && isFloor) {
    site().error(
      "the floor cannot read `facts`",
      "lookups run only for what it has passed: move this to the bundle",
    );
  } else if (root === "facts" && name !== undefined) {
    declared.facts.require(name, site);
  } else if (root === "emergency" && name !== undefined) {
    if (isFloor) site().error("an emergency cannot change the floor", "move this to the bundle");
    else declared.emergencies.require(name, site);
  } else if (root === "session" && member !== undefined) {
    if (name === "counts" && !isFloor) declared.actions.require(member, site);
    if (name === "scores") lintScore(declared, member, site);
  }
}

function lintScore({ checks }: Declarations, name: string, site: () => Site): void {
  checks.require(name, site);
  const check = checks.get(name)?.value;
  if (check !== undefined && check.accumulate !== true) {
    site().error(`the check ${quoted(name)} adds no score to the session`, "give it `accumulate: true`");
  }
}

const STRING_OR_COMMENT = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\/\/.*/g;

/** YAML folds most multi-line text into one line, and a CEL comment would then swallow the lines after it. */
function lintComments(source: string, site: Site): void {
  for (const { 0: text, index: start } of source.matchAll(STRING_OR_COMMENT)) {
    if (!text.startsWith("//")) continue;
    const comment = site.within(source, { start, end: start + text.length });
    if (comment.written.includes("\n")) {
      comment.error(
        "YAML joins these lines, so this comment hides the lines after it",
        "write the expression below `|`, which keeps line ends",
      );
    }
  }
}

/** Defines each sound var, after those that it reads. */
export function lintVars(context: LintContext, typing: Typing): Map<string, Comparisons> {
  const comparisons = new Map<string, Comparisons>();
  const parsed = new Map<string, { expression: Expression; site: Site }>();
  for (const [name, { value, site }] of context.declared.vars) {
    const expression = value === undefined ? undefined : lintReferences(context, { value, site });
    if (expression !== undefined) parsed.set(name, { expression, site });
  }

  /** The length of the longest chain of vars that starts at each; Infinity once a fault in it is reported. */
  const depths = new Map<string, number>();
  function visit(name: string, readers: readonly string[]): number {
    const entry = parsed.get(name);
    if (entry === undefined) return 0;
    const known = depths.get(name);
    if (known !== undefined) return known;
    const { expression, site } = entry;
    if (readers.includes(name)) {
      const cycle = [...readers.slice(readers.indexOf(name)), name].map(quoted).join(" -> ");
      site.key.error(`the var ${quoted(name)} depends on itself`, cycle);
      return Infinity;
    }
    let depth = readers.length < MAX_VAR_DEPTH ? 1 : MAX_VAR_DEPTH + 1;
    if (depth === 1) {
      for (const read of varsRead(expression)) depth = Math.max(depth, 1 + visit(read, [...readers, name]));
    }
    if (depth <= MAX_VAR_DEPTH) {
      context.expressions.define(name, expression);
      const judgement = typing.judge(expression);
      if (judgement.problems.every(({ severity }) => severity === "warning")) {
        const ofVar = new Comparisons(context, { value: expression, site });
        if (!typing.readsArgs(expression)) ofVar.add(judgement.comparisons);
        comparisons.set(name, ofVar);
      }
      for (const problem of judgement.problems) {
        site.within(expression.source, problem).add(problem.severity, problem.message, problem.help);
      }
    } else if (depth < Infinity) {
      site.key.error(`the var ${quoted(name)} is in a chain of more than ${MAX_VAR_DEPTH} vars`);
      depth = Infinity;
    }
    depths.set(name, depth);
    return depth;
  }
  for (const name of parsed.keys()) visit(name, []);
  return comparisons;
}
