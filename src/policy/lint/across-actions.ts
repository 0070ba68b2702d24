import type { Expression, Problem } from "../../cel/index.js";
import type { MapShape, Shape } from "../../cel/shape.js";
import { sha256 } from "../../protocol/digest.js";
import { quoted } from "../../protocol/printable.js";
import { remember } from "../remember.js";
import type { Located } from "../source/site.js";
import { someOf } from "../wording.js";
import type { Coverage } from "./context.js";
import { OPEN_MAP } from "./typing.js";

/** Actions whose arguments look the same to an expression. */
export interface ArgumentCase {
  readonly shape: MapShape;
  readonly actions: readonly string[];
}

/**
 * Sorts covered actions by the part of their arguments that an expression reads, so that a rule over
 * thousands of actions is type-checked only a few times.
 */
export class ArgumentCases {
  readonly #arguments: ReadonlyMap<string, MapShape>;
  readonly #cases = new Map<readonly string[], Map<string, readonly ArgumentCase[]>>();
  readonly #signatures = new Map<Shape, string>();

  constructor(known: ReadonlyMap<string, MapShape>) {
    this.#arguments = known;
  }

  /** `paths` is all that the expression reads. */
  of({ actions, open }: Coverage, paths: readonly (readonly string[])[]): readonly ArgumentCase[] {
    const fields = [...new Set(paths.filter(([root]) => root === "args").map(([, field]) => field))];
    // Any shape will do then, and a real one lets the checker suggest `args.amount` for `amount`.
    if (fields.length === 0) return [{ shape: this.#shapeFor(actions[0] ?? ""), actions }];
    const byFields = remember(this.#cases, actions, () => new Map<string, readonly ArgumentCase[]>());
    const cases = remember(byFields, JSON.stringify(fields), () => this.#sort(actions, fields));
    return open ? [...cases, { shape: OPEN_MAP, actions: [] }] : cases;
  }

  #shapeFor(action: string): MapShape {
    return this.#arguments.get(action) ?? OPEN_MAP;
  }

  /** An undefined field stands for `args` as a whole. */
  #sort(actions: readonly string[], fields: readonly (string | undefined)[]): ArgumentCase[] {
    const cases = new Map<string, { shape: MapShape; actions: string[] }>();
    for (const action of actions) {
      const shape = this.#shapeFor(action);
      const key = fields
        .map((name) => (name === undefined ? this.#signature(shape) : this.#field(shape, name)))
        .join();
      remember(cases, key, () => ({ shape, actions: [] })).actions.push(action);
    }
    return [...cases.values()];
  }

  #field({ fields, rest }: MapShape, name: string): string {
    const field = fields.get(name);
    if (field === undefined) return rest === undefined ? "" : `*${this.#signature(rest)}`;
    return (field.optional ? "?" : "") + this.#signature(field.shape);
  }

  #signature(shape: Shape): string {
    if (shape.kind === "list") return `[${this.#signature(shape.items)}]`;
    if (shape.kind !== "map" && !shape.values) return shape.kind;
    return remember(this.#signatures, shape, () => {
      if (shape.kind !== "map") return sha256(JSON.stringify([shape.kind, ...(shape.values ?? [])]));
      const fields = [...shape.fields.keys()].map((name) => [name, this.#field(shape, name)]);
      return sha256(JSON.stringify([fields, shape.rest && this.#signature(shape.rest)]));
    });
  }
}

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
