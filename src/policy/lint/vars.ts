import type { Expression } from "../../cel/index.js";
import { quoted } from "../../protocol/printable.js";
import { MAX_VAR_DEPTH } from "../bounds.js";
import { varsRead } from "../expressions.js";
import type { Site } from "../source/site.js";
import { Comparisons } from "./comparisons.js";
import type { LintContext } from "./context.js";
import { lintReferences } from "./references.js";
import type { Typing } from "./typing.js";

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
