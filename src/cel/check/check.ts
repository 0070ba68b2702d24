import { quoted } from "../../protocol/printable.js";
import {
  BOOL,
  DYN,
  either,
  type Field,
  isNumeric,
  itemsOf,
  keysOf,
  membersOf,
  type Shape,
  shapeOfLiteral,
} from "../shape.js";
import { problem } from "../syntax/syntax-problem.js";
import {
  emergencyName,
  type Expression,
  literalText,
  type Local,
  type Node,
  type NodeOf,
  type Problem,
} from "../syntax/tree.js";
import { checkTypes, cite, formProblem, literalProblems, type Operand, statement, suggest } from "./calls.js";

/** What is known of a sub-expression's value. */
interface Known {
  readonly shape: Shape;
  /** Where it lies under a root, with `*` for any item of a collection. */
  readonly path?: readonly string[] | undefined;
}

/** A test of a value against something that may be a constant. With `in`, against its items or keys. */
export interface Comparison {
  readonly test: "==" | "in" | "startsWith" | "endsWith" | "contains";
  readonly subject: Node;
  readonly shape: Shape;
  readonly other: Node;
}

type Checked = Known & Operand;

const ANYTHING: Known = { shape: DYN };

/** Finds the mistakes that the shapes of the roots give away, and the shape of the result. */
export function checkExpression(
  expression: Expression,
  roots: ReadonlyMap<string, Shape>,
): { shape: Shape; problems: Problem[]; comparisons: Comparison[] } {
  const checker = new TypeChecker(expression.source, roots);
  const { shape } = checker.check(expression.tree);
  return {
    shape,
    problems: checker.problems.sort((a, b) => a.start - b.start),
    comparisons: checker.comparisons,
  };
}

class TypeChecker {
  readonly comparisons: Comparison[] = [];
  readonly problems: Problem[] = [];
  readonly #locals = new Map<Local, Known>();
  /** The optional fields that the surrounding expression has tested for. */
  readonly #present: string[] = [];
  readonly #warned = new Set<string>();

  constructor(
    private readonly source: string,
    private readonly roots: ReadonlyMap<string, Shape>,
  ) {}

  check(node: Node): Checked {
    const { shape, path } = this.#infer(node);
    return { node, shape, path };
  }

  #infer(node: Node): Known {
    switch (node.kind) {
      case "literal":
        return { shape: shapeOfLiteral(node.value) };
      case "root":
        if (node.name !== "vars") return this.#root(node);
        return this.#report(problem(node, "`vars` can only be read one name at a time", "write `vars.name`"));
      case "local":
        return this.#locals.get(node.local) ?? ANYTHING;
      case "select":
        return this.#select(node);
      case "has":
        this.#field(node, this.check(node.operand), node.field);
        return { shape: BOOL };
      case "list":
        return { shape: { kind: "list", items: either(node.items.map((item) => this.check(item).shape)) } };
      case "map":
        return { shape: this.#map(node) };
      case "logic":
        // An operand that settles the result absorbs the others' errors, so a guard works from either side.
        this.#given(node, node.operator === "&&", () =>
          node.operands.forEach((operand) => this.#boolean(operand)),
        );
        return { shape: BOOL };
      case "conditional": {
        this.#boolean(node.test);
        const yes = this.#given(node.test, true, () => this.check(node.yes));
        const no = this.#given(node.test, false, () => this.check(node.no));
        return { shape: either([yes.shape, no.shape]) };
      }
      case "call":
        return this.#call(node);
      case "loop":
        return { shape: this.#loop(node) };
    }
  }

  #root(node: NodeOf<"root">): Known {
    const shape = this.roots.get(node.name);
    if (shape) return { shape, path: [node.name] };
    const owner = ["args", "vars", "data"].find((name) => {
      const root = this.roots.get(name);
      return root?.kind === "map" && root.fields.has(node.name);
    });
    const names = [...this.roots.keys(), ...Array.from(this.#locals.keys(), ({ name }) => name)];
    const help = owner
      ? `did you mean \`${owner}.${node.name}\`?`
      : suggest(node.name, [...names, "true", "false"]);
    return this.#report(problem(node, `unknown name ${quoted(node.name)}`, help));
  }

  #select(node: NodeOf<"select">): Known {
    const { operand, field: name } = node;
    const owner = operand.kind === "root" ? { node: operand, ...this.#root(operand) } : this.check(operand);
    const field = this.#field(node, owner, name);
    const hasSchema = owner.path?.[0] === "args" || owner.path?.[0] === "facts";
    const key = field?.optional && hasSchema ? fieldKey(operand, name) : undefined;
    if (key !== undefined && !this.#present.includes(key) && !this.#warned.has(key)) {
      this.#warned.add(key);
      const ownerText = this.source.slice(operand.start, operand.end);
      const guard = /^[a-z_]\w*$/i.test(name)
        ? `has(${ownerText}.${name})`
        : `${JSON.stringify(name)} in ${ownerText}`;
      const message = `${cite(this.source, node)} is optional, and reading it fails when it is absent`;
      this.problems.push({ ...problem(node, message, `test ${quoted(guard)} first`), severity: "warning" });
    }
    return { shape: field?.shape ?? DYN, path: owner.path && [...owner.path, name] };
  }

  #field(at: Node, owner: Checked, name: string): Field | undefined {
    const { shape, path = [] } = owner;
    if (shape.kind === "dyn") return undefined;
    if (shape.kind !== "map") {
      const sized =
        (name === "length" || name === "size") && (shape.kind === "list" || shape.kind === "string");
      const message = `${statement(owner, this.source)}, so it has no field ${quoted(name)}`;
      this.#report(problem(at, message, sized ? "did you mean `size()`?" : undefined));
      return undefined;
    }
    const field = shape.fields.get(name) ?? (shape.rest && { shape: shape.rest, optional: false });
    if (!field) {
      const message = `${cite(this.source, owner.node)} has no field ${quoted(name)}`;
      this.#report({
        ...problem(at, message, suggest(name, [...shape.fields.keys()])),
        missingField: [...path, name],
      });
    }
    return field;
  }

  #map({ entries }: NodeOf<"map">): Shape {
    const fields = new Map<string, Field>();
    const members = entries.map((entry) => {
      const key = this.check(entry.key);
      const { shape } = this.check(entry.value);
      const name = literalText(entry.key);
      if (!["string", "int", "uint", "bool", "dyn"].includes(key.shape.kind)) {
        this.#report(problem(entry.key, `${statement(key, this.source)}, which cannot be a key`));
      } else if (name !== undefined) {
        if (fields.has(name)) this.#report(problem(entry.key, `the key ${quoted(name)} is repeated`));
        fields.set(name, { shape, optional: false });
      }
      return shape;
    });
    if (fields.size > 0 && fields.size === entries.length) return { kind: "map", fields, rest: undefined };
    return { kind: "map", fields: new Map(), rest: either(members) };
  }

  #call(node: NodeOf<"call">): Known {
    if (emergencyName(node) !== undefined) return { shape: BOOL };
    const malformed = formProblem(node);
    // The arguments of a mistyped macro use a variable that nothing declares, which would only add noise.
    if (malformed) return this.#report(malformed);

    const before = this.problems.length;
    const operands = node.args.map((arg) => this.check(arg));
    const [left, right] = operands;
    const isSound = this.problems.slice(before).every(({ severity }) => severity === "warning");
    if (left && right && isSound) this.comparisons.push(...comparisonsIn(node.name, left, right));
    if (left && right && node.name === "_[_]") return this.#index(left, right);
    const key = literalText(left?.node);
    if (node.name === "@in" && key !== undefined && right?.path && right.shape.kind === "map") {
      this.#field(node, right, key);
    }
    const result = checkTypes(node, operands, this.source);
    if ("severity" in result) return this.#report(result);
    this.problems.push(...literalProblems(node, this.source));
    return { shape: result };
  }

  #index(collection: Checked, key: Checked): Known {
    const { shape } = collection;
    const path = collection.path && [...collection.path, "*"];
    const open = key.shape.kind === "dyn";
    if (shape.kind === "dyn") return { shape, path };
    if (shape.kind === "list") {
      if (open || isNumeric(key.shape)) return { shape: shape.items, path };
      return this.#report(
        problem(key.node, `a list's index is a number, but ${statement(key, this.source)}`),
      );
    }
    if (shape.kind === "map") {
      if (open || key.shape.kind === "string" || keysOf(shape) === DYN)
        return { shape: membersOf(shape), path };
      return this.#report(
        problem(key.node, `this map's keys are strings, but ${statement(key, this.source)}`),
      );
    }
    return this.#report(
      problem(collection.node, `${statement(collection, this.source)}, not a list or a map`),
    );
  }

  #loop({ macro, range, local, test, transform }: NodeOf<"loop">): Shape {
    const collection = this.check(range);
    const { shape, path } = collection;
    if (shape.kind !== "list" && shape.kind !== "map" && shape.kind !== "dyn") {
      this.#report(
        problem(range, `\`${macro}\` needs a list or a map, but ${statement(collection, this.source)}`),
      );
    }
    const item = shape.kind === "map" ? keysOf(shape) : itemsOf(shape);
    this.#locals.set(local, { shape: item, path: path && [...path, "*"] });
    if (test) this.#boolean(test);
    const items = transform ? this.#given(test, true, () => this.check(transform)).shape : item;
    this.#locals.delete(local);
    return macro === "map" || macro === "filter" ? { kind: "list", items } : BOOL;
  }

  #boolean(node: Node): void {
    const operand = this.check(node);
    if (operand.shape.kind === "bool" || operand.shape.kind === "dyn") return;
    this.#report(problem(node, `${statement(operand, this.source)}, where a Boolean is needed`));
  }

  /** Checks something that matters only when `test` comes out as `outcome`. */
  #given<T>(test: Node | undefined, outcome: boolean, check: () => T): T {
    const outer = this.#present.length;
    if (test) this.#present.push(...presentWhen(test, outcome));
    const result = check();
    this.#present.length = outer;
    return result;
  }

  /** Nothing is known of a faulty part, so that one mistake gives one message. */
  #report(found: Problem): Known {
    this.problems.push(found);
    return ANYTHING;
  }
}

function comparisonsIn(name: string, left: Operand, right: Operand): Comparison[] {
  const of = (test: Comparison["test"], { node, shape }: Operand, other: Operand): Comparison => ({
    test,
    subject: node,
    shape,
    other: other.node,
  });
  if (name === "_==_" || name === "_!=_") return [of("==", left, right), of("==", right, left)];
  if (name === "@in")
    return [of("in", left, right), of("==", { ...right, shape: itemsOf(right.shape) }, left)];
  if (name === "_[_]" && left.shape.kind === "map") return [of("in", right, left)];
  return name === "startsWith" || name === "endsWith" || name === "contains" ? [of(name, left, right)] : [];
}

/** Names the field `field` of `operand`, the same however it is spelled; undefined unless its path is constant. */
function fieldKey(operand: Node, field: string): string | undefined {
  let owner: string | undefined;
  if (operand.kind === "root") owner = operand.name;
  else if (operand.kind === "local") owner = operand.local.name;
  else if (operand.kind === "select") owner = fieldKey(operand.operand, operand.field);
  else if (operand.kind === "call" && operand.name === "_[_]") {
    const [list, index] = operand.args;
    if (list && index?.kind === "literal" && typeof index.value === "bigint")
      owner = fieldKey(list, `${index.value}`);
  }
  return owner && `${owner}.${JSON.stringify(field)}`;
}

/** The keys of the fields that must be present for `node` to come out as `outcome`. */
function presentWhen(node: Node, outcome: boolean): string[] {
  if (node.kind === "logic") {
    const each = node.operands.map((operand) => presentWhen(operand, outcome));
    if ((node.operator === "&&") === outcome) return each.flat();
    return each.reduce((shared, keys) => shared.filter((key) => keys.includes(key)));
  }
  if (node.kind === "has") return outcome ? keyList(node.operand, node.field) : [];
  if (node.kind !== "call") return [];
  const [left, right] = node.args;
  if (left && node.name === "!_") return presentWhen(left, !outcome);
  const field = literalText(left);
  return node.name === "@in" && outcome && right && field !== undefined ? keyList(right, field) : [];
}

function keyList(operand: Node, field: string): string[] {
  const key = fieldKey(operand, field);
  return key === undefined ? [] : [key];
}
