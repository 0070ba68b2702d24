import { checkExpression, type Expression } from "../../cel/index.js";
import { BOOL, DYN, type Field, type MapShape, type Shape, STRING, STRINGS } from "../../cel/shape.js";
import { isJsonObject, type Json } from "../../protocol/json.js";
import { PII_KINDS } from "../check-model.js";
import { type Expressions, varsRead } from "../expressions.js";
import { remember } from "../remember.js";
import type { LintContext } from "./context.js";

export type Judgement = ReturnType<typeof checkExpression>;

/** Type-checks the expressions of one layer. A var's shape depends on the `args` that it is read with. */
export class Typing {
  readonly #roots: ReadonlyMap<string, Shape>;
  readonly #expressions: Expressions;
  readonly #judged = new Map<MapShape, Map<Expression, Judgement>>();
  readonly #readsArgs = new Map<Expression, boolean>();

  constructor(roots: ReadonlyMap<string, Shape>, expressions: Expressions) {
    this.#roots = roots;
    this.#expressions = expressions;
  }

  /** The problems are the expression's own, without those of the vars that it reads. */
  judge(expression: Expression, args = OPEN_MAP): Judgement {
    const judged = remember(this.#judged, args, () => new Map<Expression, Judgement>());
    return remember(judged, expression, () => {
      const vars = [...varsRead(expression)].map((name) => [name, this.#shapeOfVar(name, args)] as const);
      // Listing a var that is named without `vars.` lets the checker suggest the full name.
      const bare = expression.reads
        .map(({ path: [root = ""] }) => [root, DYN] as const)
        .filter(([root]) => this.#expressions.variable(root) !== undefined);
      return checkExpression(
        expression,
        new Map(this.#roots).set("args", args).set("vars", record([...bare, ...vars], DYN)),
      );
    });
  }

  readsArgs(expression: Expression): boolean {
    return remember(this.#readsArgs, expression, () =>
      this.#expressions.paths(expression).some(([root]) => root === "args"),
    );
  }

  #shapeOfVar(name: string, args: MapShape): Shape {
    const read = this.#expressions.variable(name);
    return read === undefined ? DYN : this.judge(read, this.readsArgs(read) ? args : OPEN_MAP).shape;
  }
}

export const OPEN_MAP = mapOf(DYN);

const DOUBLE: Shape = { kind: "double" };

/** A map with these fields; with `rest`, it may have others too. */
function record(fields: Iterable<readonly [string, Shape]>, rest?: Shape): MapShape {
  const entries = [...fields].map(([name, shape]): [string, Field] => [name, { shape, optional: false }]);
  return { kind: "map", fields: new Map(entries), rest };
}

function closed(fields: Record<string, Shape>): MapShape {
  return record(Object.entries(fields));
}

function mapOf(rest: Shape): MapShape {
  return record([], rest);
}

/**
 * The shape of every root but `args` and `vars`, which depend on the action. Names under `checks`, `facts`
 * and `session` are left open here, because the lint of references has better words for a wrong one.
 */
export function rootShapes(
  { declared: { data, checks }, actionShape, labelShape }: LintContext,
  facts: ReadonlyMap<string, Shape>,
): Map<string, Shape> {
  const constants: [string, Shape][] = [];
  for (const [name, { value }] of data) constants.push([name, value === undefined ? DYN : shapeOf(value)]);
  const findingOf = (kinds?: readonly (string | undefined)[]): Shape => {
    const values = kinds && new Set(kinds.filter((kind) => kind !== undefined));
    return closed({ found: BOOL, score: DOUBLE, kinds: { kind: "list", items: { kind: "string", values } } });
  };
  const piiChecks = [...checks].flatMap(([name, { value }]) =>
    value?.kind === "pii" ? [[name, findingOf(value.kinds ?? PII_KINDS)] as const] : [],
  );
  const entity = closed({ type: STRING, id: STRING, properties: OPEN_MAP });
  return new Map<string, Shape>([
    ["subject", entity],
    ["action", actionShape],
    ["resource", entity],
    ["context", OPEN_MAP],
    ["caller", closed({ id: STRING, roles: STRINGS })],
    ["service", closed({ paths: STRINGS })],
    ["user", closed({ id: STRING, claims: OPEN_MAP })],
    ["facts", record(facts, DYN)],
    ["now", { kind: "timestamp" }],
    ["data", record(constants, data.complete ? undefined : DYN)],
    [
      "session",
      closed({
        id: STRING,
        labels: { kind: "list", items: labelShape },
        counts: mapOf({ kind: "int" }),
        scores: mapOf(DOUBLE),
      }),
    ],
    ["checks", record(piiChecks, findingOf())],
    ["result", DYN],
  ]);
}

function shapeOf(value: Json): Shape {
  if (Array.isArray(value)) {
    const [first = null] = value;
    const isUniform = value.every((item) => typeof item === typeof first);
    return { kind: "list", items: isUniform ? scalarShape(first) : DYN };
  }
  if (!isJsonObject(value)) return scalarShape(value);
  const fields: [string, Shape][] = [];
  for (const [name, member] of Object.entries(value)) {
    fields.push([name, shapeOf(member)]);
  }
  return record(fields);
}

function scalarShape(value: Json): Shape {
  if (typeof value === "string") return STRING;
  if (typeof value === "number") return DOUBLE;
  return typeof value === "boolean" ? BOOL : DYN;
}
