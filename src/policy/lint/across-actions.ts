import type { Expression, Problem } from "../../cel/index.js";
import { quoted } from "../../protocol/printable.js";
import { remember } from "../remember.js";
import type { Located } from "../source/site.js";
import { someOf } from "../wording.js";
import type { ArgumentCase } from "./argument-cases.js";

/** How one expression of a rule or limit is used. */
export interface Setting {
  readonly cases: readonly ArgumentCase[];
  /** If it reads `action`, it may never reach a part that is wrong for some actions. */
  readonly tellsActionsApart: boolean;
  /** The expression and the vars behind it: a `has()` in one may guard a read in another. */
  readonly parts: readonly Expression[];
}

interface Finding {
  readonly problem: Problem;
  readonly cases: Set<ArgumentCase>;
}

/** Reports each problem of one part once, weighed by how many of the covered actions have it. */
export function reportAcross(
  setting: Setting,
  { value: part, site }: Located<Expression>,
  problemsIn: (argumentCase: ArgumentCase) => readonly Problem[],
): void {
  const findings = new Map<string, Finding>();
  for (const argumentCase of setting.cases) {
    for (const problem of problemsIn(argumentCase)) {
      const variesInWording = problem.neverNull || missingArgument(problem) !== undefined;
      const key = `${problem.start} ${variesInWording ? "" : problem.message}`;
      remember(findings, key, () => ({ problem, cases: new Set<ArgumentCase>() })).cases.add(argumentCase);
    }
  }
  for (const finding of findings.values()) {
    const problem = weigh(setting, part, finding);
    if (problem !== undefined)
      site.within(part.source, problem).add(problem.severity, problem.message, problem.help);
  }
}

function weigh(setting: Setting, part: Expression, { problem, cases }: Finding): Problem | undefined {
  const isEverywhere = cases.size === setting.cases.length;
  const isExcused = !isEverywhere && setting.tellsActionsApart;
  if (problem.severity === "warning") {
    const read = part.source.slice(problem.start, problem.end);
    const others = setting.parts.filter((other) => other !== part);
    return isExcused || testsFor(read, others) ? undefined : problem;
  }
  if (isEverywhere) return problem;
  // The other actions need the test.
  if (problem.neverNull) return undefined;

  const actions = (): string => someOf([...cases].flatMap((each) => each.actions));
  const argument = missingArgument(problem);
  if (argument === undefined) {
    return {
      ...problem,
      severity: isExcused ? "warning" : "error",
      message: `${problem.message} (for ${actions()})`,
    };
  }
  if (isExcused || testsFor(argument, setting.parts)) return undefined;
  return {
    ...problem,
    severity: "warning",
    message: `${quoted(argument)} is not an argument of ${actions()}, so reading it fails there`,
    help: `test ${quoted(`has(${argument})`)} first, or narrow \`actions\``,
  };
}

function missingArgument({ missingField }: Problem): string | undefined {
  return missingField?.[0] === "args" ? missingField.join(".") : undefined;
}

/** Goes by the text alone, which is enough to decide on a warning. */
function testsFor(path: string, parts: readonly Expression[]): boolean {
  // The checker writes `*` for any item of a list, which the text calls by a name of its own.
  const field = path.slice(path.lastIndexOf(".") + 1);
  const tests = [path.includes("*") ? `.${field})` : `has(${path})`, `"${field}"in`];
  return parts.some(({ source }) => {
    const text = source.replace(/\s/g, "").replaceAll("'", '"');
    return tests.some((test) => text.includes(test));
  });
}
