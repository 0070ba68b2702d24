// CEL's syntax over symbolic values. It mirrors `cel/run`, as if the step budget had no end, and counts the steps apart.
import { Budget } from "../../cel/budget.js";
import { buildMap, keysOf } from "../../cel/builtins/collections.js";
import { parseExpression } from "../../cel/index.js";
import { emergencyName, type Local, type Node, type NodeOf } from "../../cel/syntax/tree.js";
import { isMap } from "../../cel/value.js";
import type { Written } from "../../policy/format.js";
import { remember } from "../../policy/remember.js";
import { all, and, any, count, eq, free, ite, lt, not, number, or, type Term, TRUE, ZERO } from "../terms.js";
import { ANYTHING, anything, TEXTS } from "./any-value.js";
import { apply, MAX_LISTED, presenceOf } from "./operators.js";
import type { Problem } from "./problem.js";
import { mostSteps } from "./steps.js";
import {
  constant,
  type Form,
  isFalse,
  isKnown,
  isNeither,
  isTrue,
  keyOf,
  type List,
  listOf,
  mapOf,
  type Member,
  onlyIf,
  scalar,
  type Symbolic,
  symbolic,
  UNKNOWN,
} from "./symbolic.js";

/** What one layer's expressions can read. */
export interface SymbolicRoots {
  root(name: string): Symbolic;
  emergency(name: string): Symbolic;
}

type Locals = ReadonlyMap<Local, Symbolic>;

/** What a comprehension makes of one item. */
interface Turn {
  readonly test: Symbolic;
  readonly transform: Symbolic;
}

const ALWAYS = constant(true);
/** No less than a turn costs for each character of its comprehension. */
const STEPS_PER_CHARACTER = 16;

export class Expressions {
  /** The most that the expressions so far can take from the step budget. */
  steps = 0;
  readonly #variables = new Map<string, Symbolic>();

  constructor(
    private readonly problem: Problem,
    private readonly roots: SymbolicRoots,
    private readonly vars: Readonly<Record<string, Written>>,
    private readonly trees: Map<string, Node>,
  ) {}

  valueOf(source: string): Symbolic {
    const tree = remember(this.trees, source, () => {
      const parsed = parseExpression(source);
      if ("problem" in parsed) throw new Error("An expression with a syntax error reached the proof.");
      return parsed.expression.tree;
    });
    return this.#value(tree, new Map());
  }

  #value(node: Node, locals: Locals): Symbolic {
    const valueOf = (child: Node): Symbolic => this.#value(child, locals);
    switch (node.kind) {
      case "literal":
        return constant(node.value);
      case "root":
        return this.roots.root(node.name);
      case "local":
        return locals.get(node.local) as Symbolic;
      case "select":
        if (node.operand.kind === "root" && node.operand.name === "vars") return this.#variable(node.field);
        return this.#select(valueOf(node.operand), node.field);
      case "has":
        return this.#member("has", valueOf(node.operand), node.field, presenceOf);
      case "list":
        return list(node.items.map(valueOf));
      case "map":
        return this.#map(node.entries.flatMap(({ key, value }) => [valueOf(key), valueOf(value)]));
      case "logic":
        return logic(node.operator, node.operands.map(valueOf));
      case "conditional":
        return conditional(valueOf(node.test), valueOf(node.yes), valueOf(node.no));
      case "call":
        return this.#call(node, locals);
      case "loop":
        return this.#loop(node, locals);
    }
  }

  #variable(name: string): Symbolic {
    if (!Object.hasOwn(this.vars, name)) return UNKNOWN;
    return remember(this.#variables, name, () => this.valueOf(String(this.vars[name])));
  }

  #select(operand: Symbolic, field: string): Symbolic {
    const [form, ...others] = operand.forms;
    const member =
      form?.kind === "map" && form.when === TRUE && others.length === 0 ? form.map.member(field) : undefined;
    if (member?.there === TRUE) return member.value;
    return this.#member("select", operand, field, ({ there, value }) => onlyIf(there, value.forms));
  }

  #member(how: string, operand: Symbolic, field: string, use: (member: Member) => Form[]): Symbolic {
    const key = keyOf(how, operand.key, field);
    const formsIn = (form: Form): readonly Form[] => {
      if (form.kind === "map") return use(form.map.member(field));
      return form.kind === "other" ? anything(this.problem, key, "a map whose keys are not texts").forms : [];
    };
    return symbolic(
      key,
      operand.forms.flatMap((form) => onlyIf(form.when, formsIn(form))),
    );
  }

  #map(keysAndValues: readonly Symbolic[]): Symbolic {
    this.steps += keysAndValues.length * STEPS_PER_CHARACTER;
    const constants = keysAndValues.map((part) => part.constant);
    if (constants.every((value) => value !== undefined)) return constant(buildMap(new Budget(), constants));
    const key = keyOf(
      "map",
      keysAndValues.map((part) => part.key),
    );
    const names = constants.filter((_, index) => index % 2 === 0);
    if (!names.every((name) => typeof name === "string") || new Set(names).size < names.length) {
      this.steps = Infinity;
      return anything(this.problem, key, "a map with computed keys");
    }
    const map = mapOf(names.map((name, index) => [name, () => keysAndValues[index * 2 + 1] as Symbolic]));
    return symbolic(key, onlyIf(all(keysAndValues.map(isKnown)), [map]));
  }

  #call(node: NodeOf<"call">, locals: Locals): Symbolic {
    const emergency = emergencyName(node);
    if (emergency !== undefined) return this.roots.emergency(emergency);
    const operands = node.args.map((arg) => this.#value(arg, locals));
    const budget = new Budget();
    const result = apply(this.problem, node, operands, budget);
    const isWorkedOut = result.constant !== undefined || result === UNKNOWN;
    this.steps += isWorkedOut ? budget.spent : mostSteps(node.name, operands);
    return result;
  }

  #loop(node: NodeOf<"loop">, locals: Locals): Symbolic {
    const range = this.#value(node.range, locals);
    const turns = new Map<Symbolic, Turn>();
    const turn = (item: Symbolic): Turn =>
      remember(turns, item, () => {
        const inner = new Map(locals).set(node.local, item);
        this.steps += (node.end - node.start) * STEPS_PER_CHARACTER;
        return {
          test: node.test ? this.#value(node.test, inner) : ALWAYS,
          transform: node.transform ? this.#value(node.transform, inner) : item,
        };
      });
    // What it makes of a placeholder names the body, whatever its variable is called and whatever `data` it reads.
    const named = turn({ key: keyOf("item", locals.size), forms: [] });
    const body = keyOf(node.macro, named.test.key, named.transform.key);
    const key = keyOf(range.key, body);

    const forms = range.forms.flatMap((form) =>
      this.#itemsOf(range, form).flatMap(({ when, list: items }) => {
        if (!items.items) this.steps = Infinity;
        if ((items.items?.length ?? 0) <= MAX_LISTED)
          return onlyIf(when, this.#fold(node, body, key, items, turn));
        this.steps = Infinity;
        return onlyIf(when, anything(this.problem, key, "a loop over a long list").forms);
      }),
    );
    return symbolic(key, forms);
  }

  #itemsOf(range: Symbolic, form: Form): { when: Term; list: List }[] {
    if (form.kind === "list") return [form];
    if (form.kind !== "map" && form.kind !== "other") return [];
    if (range.constant === undefined) this.problem.wish("buildable", not(form.when));
    const keys = isMap(range.constant)
      ? constant(keysOf(new Budget(), range.constant))
      : anything(this.problem, keyOf("keys", form.kind, range.key), "the keys of a map", {
          ...TEXTS,
          mayBeUnknown: true,
          ...(form.kind === "other" && { members: ANYTHING }),
        });
    return onlyIf(form.when, keys.forms).filter((each) => each.kind === "list");
  }

  #fold(
    { macro }: NodeOf<"loop">,
    body: string,
    key: string,
    items: List,
    turn: (item: Symbolic) => Turn,
  ): Form[] {
    const some = (what: string, passes: (turn: Turn) => Term): Term =>
      items.some(keyOf(body, what), (item) => passes(turn(item)));
    if (macro === "all" || macro === "exists") {
      const isDecided = some("decides", ({ test }) => (macro === "exists" ? isTrue(test) : isFalse(test)));
      const isUnsure = some("is unknown", ({ test }) => isNeither(test));
      return [scalar("bool", macro === "exists" ? isDecided : not(isDecided), or(isDecided, not(isUnsure)))];
    }

    const isUnsure = some("is unknown", ({ test, transform }) =>
      or(isNeither(test), and(isTrue(test), not(isKnown(transform)))),
    );
    const size = (): Term => {
      if (items.items) return count(items.items.map((item) => isTrue(turn(item).test)));
      const [keepsAny, dropsAny] = [
        some("keeps", ({ test }) => isTrue(test)),
        some("drops", ({ test }) => not(isTrue(test))),
      ];
      this.problem.gaps.add("how many items of a list pass a test");
      const between = free(`${key} count`, "Int");
      // Some are kept and some are not, so it lies strictly between.
      const isBetween = and(lt(ZERO, between), lt(between, items.size()));
      return ite(keepsAny, ite(dropsAny, ite(isBetween, between, number(1)), items.size()), ZERO);
    };
    const kept: List = {
      size,
      at: (index) => anything(this.problem, keyOf(key, index), `an item of what \`${macro}\` gives`),
      some: (testKey, passes) =>
        some(keyOf("gives", testKey), ({ test, transform }) => and(isTrue(test), passes(transform))),
    };
    const result: Form =
      macro === "exists_one"
        ? scalar("bool", eq(kept.size(), number(1)))
        : { kind: "list", when: TRUE, list: kept };
    return onlyIf(not(isUnsure), [result]);
  }
}

function list(items: readonly Symbolic[]): Symbolic {
  const constants = items.map((item) => item.constant);
  if (constants.every((value) => value !== undefined)) return constant(constants);
  return symbolic(
    keyOf(
      "items",
      items.map(({ key }) => key),
    ),
    onlyIf(all(items.map(isKnown)), [listOf(items)]),
  );
}

/** One decisive operand settles it, on whichever side of an unknown it stands. */
function logic(operator: "&&" | "||", operands: readonly Symbolic[]): Symbolic {
  const isDecided = any(operands.map(operator === "||" ? isTrue : isFalse));
  const when = or(isDecided, not(any(operands.map(isNeither))));
  const key = keyOf(
    operator,
    operands.map((operand) => operand.key),
  );
  return symbolic(key, [scalar("bool", operator === "||" ? isDecided : not(isDecided), when)]);
}

function conditional(test: Symbolic, yes: Symbolic, no: Symbolic): Symbolic {
  if (typeof test.constant === "boolean") return test.constant ? yes : no;
  return symbolic(keyOf("?", test.key, yes.key, no.key), [
    ...onlyIf(isTrue(test), yes.forms),
    ...onlyIf(isFalse(test), no.forms),
  ]);
}
