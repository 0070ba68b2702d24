// Warnings for comparisons that are well typed and yet can never match, so that a rule silently does nothing.
import type { Comparison, Expression } from "../../cel/index.js";
import type { Shape } from "../../cel/shape.js";
import { childrenOf, type Local, type Node } from "../../cel/syntax/tree.js";
import { isJsonObject, type Json } from "../../protocol/json.js";
import { quoted } from "../../protocol/printable.js";
import { remember } from "../remember.js";
import type { Located, Site } from "../source/site.js";
import { didYouMean, series, slipFor } from "../wording.js";
import type { LintContext } from "./context.js";

const MOST_LISTED = 12;
/** A search for suggestions is slow, and a list in `data` may be very long. */
const MOST_EXAMINED = 1000;
/** For a list longer than that, which thousands of rules may read. */
const MOST_TIMES_EXAMINED = 3;
const YAML_1_1_BOOLEAN = /^(?:y|yes|on|(n|no|off))$/i;

/** A value that the author wrote. Finding its site is put off, since most are never reported. */
interface Constant {
  readonly value: Json;
  readonly site: () => Site;
  /** Whether it is written in the expression at hand, in a var that this reads, or in `data`. */
  readonly origin: "here" | "var" | "data";
  /** What is known of the items or keys of a literal. */
  readonly members?: Constant[];
}

/** The comparisons of one expression, with the shape of the compared value for every action that it serves. */
export class Comparisons {
  readonly #context: LintContext;
  readonly #expression: Located<Expression>;
  readonly #found = new Map<Node, { comparison: Comparison; shapes: Set<Shape> }>();

  constructor(context: LintContext, expression: Located<Expression>) {
    this.#context = context;
    this.#expression = expression;
  }

  add(comparisons: readonly Comparison[]): void {
    for (const comparison of comparisons) {
      const found = remember(this.#found, comparison.other, () => ({ comparison, shapes: new Set<Shape>() }));
      found.shapes.add(comparison.shape);
    }
  }

  /** `covered` holds the actions of the rule that the expression is written in, if they are all known. */
  report(covered?: readonly string[]): void {
    for (const { comparison, shapes } of this.#found.values()) {
      const written = constantsOf(this.#context, this.#expression, comparison.other, "here");
      const constants =
        comparison.test === "in" ? written.flatMap((each) => membersOf(this.#context, each)) : written;
      if (constants.length > 0) this.#check(comparison, [...shapes], constants, covered);
    }
  }

  #check(comparison: Comparison, shapes: Shape[], constants: Constant[], covered?: readonly string[]): void {
    const { value: expression, site } = this.#expression;
    const { actionShape, labelShape, declared } = this.#context;
    const { subject, test, other } = comparison;
    const name = quoted(expression.source.slice(subject.start, subject.end));
    const [shape] = shapes;
    let claim = `${name} ${NEVER[test]}`;
    if (isEquality(test) && shape === actionShape) claim = "no action is named";
    if (isEquality(test) && shape === labelShape) claim = "no action adds the label";

    const unmatched = constants.filter(
      ({ value }) => typeof value !== "object" && !shapes.some((each) => mayMatch(each, test, value)),
    );
    const possible = unmatched.length === 0 ? [] : possibleValues(shapes);
    // A floor serves many bundles, and a list in `data` many comparisons. Only a slip of the pen is suspect there.
    const isShared = declared.source === "floor" && (shape === actionShape || shape === labelShape);
    let warned = false;
    for (const constant of unmatched.slice(0, MOST_EXAMINED)) {
      const { value, origin } = constant;
      const mending = mendingOf(constant, shapes, possible);
      if (mending === undefined && (isShared || (origin === "data" && constants.length > 1))) continue;
      const written = origin === "data" ? constant.site().written : JSON.stringify(value);
      const guess = typeof value === "string" ? didYouMean(value, possible) : undefined;
      const message = `${claim} ${quoted(typeof value === "string" ? value : written)}`;
      constant.site().warning(message, mending ?? guess ?? listed(possible));
      warned = true;
    }
    if (warned || isShared) return;

    const warn = (message: string, help?: string): void =>
      site.within(expression.source, other).warning(message, help);
    if (unmatched.length === constants.length) {
      warn(`${name} is never one of these`, listed(possible));
    } else if (shape === actionShape && covered && constants.every(({ origin }) => origin === "here")) {
      if (!constants.some(({ value }) => covered.some((action) => holds(action, test, value))))
        warn("this matches none of the rule's `actions`", "add the action there, or remove the test");
    } else if (shapes.some(({ kind }) => kind === "dyn")) {
      lintMixedBooleans(constants);
    }
  }
}

/** In `[True, no]`, the author meant both as text or both as Booleans, so one of them never matches. */
function lintMixedBooleans(constants: readonly Constant[]): void {
  if (!constants.some(({ value }) => typeof value === "string" && YAML_1_1_BOOLEAN.test(value))) return;
  for (const { value, site, origin } of constants) {
    if (typeof value !== "boolean" || origin !== "data") continue;
    const message = `YAML reads ${quoted(site().written)} as a Boolean, but its neighbours as text`;
    site().warning(message, "put it in quotes, or write only `true` and `false`");
  }
}

function isEquality(test: Comparison["test"]): test is "==" | "in" {
  return test === "==" || test === "in";
}

const NEVER: Record<Comparison["test"], string> = {
  "==": "is never",
  in: "is never",
  startsWith: "never starts with",
  endsWith: "never ends with",
  contains: "never contains",
};

/** The values that `node` can have, if they are all written in the policy. Otherwise none. */
function constantsOf(
  context: LintContext,
  expression: Located<Expression>,
  node: Node,
  origin: Constant["origin"],
): Constant[] {
  const site = (): Site => expression.site.within(expression.value.source, node);
  const inner = (part: Node): Constant[] => constantsOf(context, expression, part, origin);
  if (node.kind === "literal") {
    const value = typeof node.value === "bigint" ? Number(node.value) : node.value;
    return typeof value === "object" ? [] : [{ value, site, origin }];
  }
  if (node.kind === "local") {
    const range = rangeOf(expression.value.tree, node.local);
    return range ? inner(range).flatMap((each) => membersOf(context, each)) : [];
  }
  if (node.kind === "list") return [{ value: [], site, origin, members: node.items.flatMap(inner) }];
  if (node.kind === "map")
    return [{ value: {}, site, origin, members: node.entries.flatMap(({ key }) => inner(key)) }];
  if (node.kind !== "select") return [];

  const { operand, field } = node;
  if (operand.kind !== "root") {
    return inner(operand).flatMap(({ value, site: outer }) =>
      isJsonObject(value) && Object.hasOwn(value, field)
        ? [{ value: value[field] as Json, site: () => outer().at(field), origin: "data" }]
        : [],
    );
  }
  const { declared, expressions } = context;
  const data = operand.name === "data" ? declared.data.get(field) : undefined;
  if (data?.value !== undefined) return [{ value: data.value, site: () => data.site, origin: "data" }];
  const read = operand.name === "vars" ? expressions.variable(field) : undefined;
  const home = declared.vars.get(field)?.site;
  return read && home ? constantsOf(context, { value: read, site: home }, read.tree, "var") : [];
}

/** The items of a list, or the keys of a map. */
function membersOf({ timesExamined }: LintContext, { value, site, origin, members }: Constant): Constant[] {
  if (members) return members;
  const times = timesExamined.get(value) ?? 0;
  if (times >= MOST_TIMES_EXAMINED) return [];
  if (isJsonObject(value) || Array.isArray(value)) {
    if (Object.values(value).length > MOST_EXAMINED) timesExamined.set(value, times + 1);
  }
  if (Array.isArray(value))
    return value.map((item, at) => ({ value: item, site: () => site().at(at), origin }));
  const keys = isJsonObject(value) ? Object.keys(value) : [];
  return keys.map((key) => ({ value: key, site: () => site().at(key).key, origin }));
}

function rangeOf(node: Node, local: Local): Node | undefined {
  if (node.kind === "loop" && node.local === local) return node.range;
  return childrenOf(node).reduce<Node | undefined>(
    (found, child) => found ?? rangeOf(child, local),
    undefined,
  );
}

function mayMatch(shape: Shape, test: Comparison["test"], constant: Json): boolean {
  if (shape.kind === "list" || shape.kind === "map") return true;
  if (shape.values) {
    if (isEquality(test)) return shape.values.has(constant);
    return [...shape.values].some((value) => holds(value, test, constant));
  }
  const type = TYPES[shape.kind];
  if (type !== undefined && type !== typeof constant) return false;
  return !shape.letterCase || typeof constant !== "string" || inCase(shape.letterCase, constant) === constant;
}

const TYPES: Partial<Record<Shape["kind"], string>> = {
  string: "string",
  bool: "boolean",
  int: "number",
  uint: "number",
  double: "number",
};

function holds(value: Json, test: Comparison["test"], constant: Json): boolean {
  if (isEquality(test)) return value === constant;
  if (typeof value !== "string" || typeof constant !== "string") return false;
  return value[test === "contains" ? "includes" : test](constant);
}

function inCase(letterCase: "lower" | "upper", text: string): string {
  return text.replace(/[a-z]+/gi, (run) => (letterCase === "lower" ? run.toLowerCase() : run.toUpperCase()));
}

/** Help for a constant that is plainly a slip: of its type, its case or one letter. */
function mendingOf({ value, origin }: Constant, shapes: Shape[], possible: string[]): string | undefined {
  const advice = typeAdvice(shapes, value, origin);
  if (advice !== undefined || typeof value !== "string") return advice;
  const [shape] = shapes;
  const letterCase = shape?.kind === "string" ? shape.letterCase : undefined;
  const meant = letterCase ? inCase(letterCase, value) : slipFor(value, possible);
  return meant && `did you mean ${quoted(meant)}?`;
}

function possibleValues(shapes: Shape[]): string[] {
  const values = shapes.flatMap((shape) => valuesOf(shape) ?? []);
  return [...new Set(values.map((value) => (typeof value === "string" ? value : JSON.stringify(value))))];
}

function valuesOf(shape: Shape): Json[] | undefined {
  return shape.kind === "list" || shape.kind === "map" ? undefined : shape.values && [...shape.values];
}

/** Help for a constant whose type is what is wrong with it. */
function typeAdvice(shapes: Shape[], value: Json, origin: Constant["origin"]): string | undefined {
  const types = new Set(
    shapes.flatMap((shape) => valuesOf(shape)?.map((each) => typeof each) ?? TYPES[shape.kind]),
  );
  if (types.size === 0 || types.has(typeof value)) return undefined;
  if (typeof value !== "string") {
    if (!types.has("string")) return undefined;
    const noun = typeof value === "boolean" ? "a Boolean" : "a number";
    return `${origin === "data" ? "YAML reads it as" : "it is"} ${noun}: put it in quotes`;
  }
  const old = YAML_1_1_BOOLEAN.exec(value);
  if (old && types.has("boolean")) return `it is text: write \`${old[1] === undefined}\``;
  return types.has("string") ? undefined : "it is text: leave out the quotes";
}

function listed(words: readonly string[]): string | undefined {
  const isFew = words.length > 0 && words.length <= MOST_LISTED;
  return isFew ? `it can be ${series(words.map(quoted), "or")}` : undefined;
}
