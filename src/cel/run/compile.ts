import { Budget, EXHAUSTED } from "../budget.js";
import { buildMap } from "../builtins/collections.js";
import {
  childrenOf,
  emergencyName,
  type Expression,
  type Local,
  type Node,
  type NodeOf,
} from "../syntax/tree.js";
import { BUDGET_USED_UP, CRASHED, NOT_A_BOOLEAN } from "../unknown.js";
import { isUnknown, type List, type Outcome } from "../value.js";
import { call, strict } from "./calls.js";
import {
  asContainedTest,
  asTest,
  type Cell,
  comprehension,
  conditional,
  currentItem,
  logic,
  type Test,
} from "./control.js";
import {
  constant,
  emergency,
  type Evaluate,
  has,
  type Program,
  root,
  type Roots,
  Scope,
  select,
  traced,
  variable,
} from "./scope.js";

const STEPS_PER_NODE = 2;
const STEPS_TO_FOLD = 50_000;

/** Compiles an expression into closures. `vars` gives the program behind each `vars.NAME`. */
export function compile(expression: Expression, vars: (name: string) => Program | undefined): Program {
  const { source } = expression;
  const compiler = new Compiler(source, vars);
  const evaluate = compiler.build(expression.tree);
  const run = (scope: Scope): Outcome => {
    const left = scope.budget.open();
    try {
      return traced(evaluate(scope), source);
    } catch (error) {
      return (error === EXHAUSTED ? BUDGET_USED_UP : CRASHED).at(source);
    } finally {
      scope.budget.limitTo(left);
    }
  };
  return {
    source,
    isFromData: compiler.isFromData(expression.tree),
    run,
    test(scope) {
      const outcome = run(scope);
      return typeof outcome === "boolean" || isUnknown(outcome) ? outcome : NOT_A_BOOLEAN.at(source);
    },
  };
}

/** Makes no closures of its own, so that a program does not keep the compiler and the tree in memory. */
class Compiler {
  /** The variables of the comprehensions around the node at hand. */
  readonly #cells = new Map<Local, Cell>();
  readonly #constants = new Set<Node>();
  readonly #dataLocals = new Set<Local>();

  constructor(
    private readonly source: string,
    private readonly vars: (name: string) => Program | undefined,
  ) {}

  build(node: Node): Evaluate {
    const evaluate = this.#closure(node, this.#text(node));
    if (node.kind === "literal") this.#constants.add(node);
    const foldable =
      node.kind === "list" || node.kind === "map" || (node.kind === "call" && node.name !== "emergency");
    if (!foldable || !childrenOf(node).every((child) => this.#constants.has(child))) return evaluate;
    const value = valueAtLoad(evaluate);
    if (isUnknown(value)) return evaluate;
    this.#constants.add(node);
    return constant(value);
  }

  /** Whether a request can at most choose among values that the policy holds. */
  isFromData(node: Node): boolean {
    if (node.kind === "root") return node.name === "data";
    if (node.kind === "local") return this.#dataLocals.has(node.local);
    if (node.kind === "select" && isVars(node.operand)) return this.vars(node.field)?.isFromData === true;
    const parts = childrenOf(node);
    const isIndex = node.kind === "call" && node.name === "_[_]";
    return (isIndex ? parts.slice(0, 1) : parts).every((part) => this.isFromData(part));
  }

  #closure(node: Node, text: string): Evaluate {
    switch (node.kind) {
      case "literal":
        return constant(node.value);
      case "root":
        return root(node.name);
      case "local":
        return currentItem(this.#cells.get(node.local) as Cell);
      case "select":
        return isVars(node.operand)
          ? variable(this.vars(node.field), text)
          : select(this.build(node.operand), node.field, text);
      case "has":
        return has(this.build(node.operand), node.field, text);
      case "list":
        return strict(this.#children(node), text, buildList);
      case "map":
        return strict(this.#children(node), text, buildMap);
      case "logic":
        return logic(
          node.operator === "||",
          node.operands.map((operand) => this.#test(operand)),
        );
      case "conditional":
        return conditional(this.#test(node.test), this.build(node.yes), this.build(node.no));
      case "call": {
        const name = emergencyName(node);
        return name === undefined
          ? call(node, this.#children(node), text, this.isFromData.bind(this))
          : emergency(name, text);
      }
      case "loop":
        return this.#loop(node, text);
    }
  }

  #loop(node: NodeOf<"loop">, text: string): Evaluate {
    const range = this.build(node.range);
    const cell: Cell = { item: null };
    this.#cells.set(node.local, cell);
    if (this.isFromData(node.range)) this.#dataLocals.add(node.local);
    const test = node.test ? this.#test(node.test) : always;
    const transform = node.transform ? this.build(node.transform) : currentItem(cell);
    this.#cells.delete(node.local);
    const steps = this.#steps(node) - this.#steps(node.range);
    return comprehension({ macro: node.macro, text, range, cell, test, transform, steps });
  }

  /** Inside a loop, running out of steps must end the loop, not fail each of its turns. */
  #test(node: Node): Test {
    return (this.#cells.size === 0 ? asContainedTest : asTest)(this.build(node), this.#text(node));
  }

  #steps(node: Node): number {
    if (this.#constants.has(node) || node.kind === "local" || node.kind === "root") return 1;
    return childrenOf(node).reduce((sum, child) => sum + this.#steps(child), STEPS_PER_NODE);
  }

  #children(node: Node): Evaluate[] {
    return childrenOf(node).map((child) => this.build(child));
  }

  #text({ start, end }: Node): string {
    return this.source.slice(start, end);
  }
}

function always(): boolean {
  return true;
}

function buildList(_: Budget, items: List): List {
  return items;
}

function isVars(node: Node): boolean {
  return node.kind === "root" && node.name === "vars";
}

/** The value of a sub-expression that reads no root, if it is cheap to find. */
function valueAtLoad(evaluate: Evaluate): Outcome {
  const budget = new Budget();
  budget.limitTo(STEPS_TO_FOLD);
  try {
    return evaluate(new Scope({} as Roots, budget));
  } catch {
    return BUDGET_USED_UP;
  }
}
