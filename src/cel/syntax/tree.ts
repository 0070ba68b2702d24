import type { Value } from "../value.js";

/** Offsets into an expression's source. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Something for the policy's author to mend. */
export interface Problem extends Span {
  readonly severity: "error" | "warning";
  readonly message: string;
  readonly help?: string;
  /** Set when the problem is a field that a closed map lacks: its path, with `*` for any item of a collection. */
  readonly missingField?: readonly string[];
  /** Set for a test for null of what cannot be null. It is needless, and never fails. */
  readonly neverNull?: true;
}

/** The longest constant path by which an expression reads a root. */
export interface Read extends Span {
  readonly path: readonly string[];
}

/** A parsed expression. */
export interface Expression {
  readonly source: string;
  readonly reads: readonly Read[];
  readonly tree: Node;
}

/** The variable of a comprehension. Nodes refer to it by identity, so shadowing is already settled. */
export interface Local {
  readonly name: string;
}

export type Macro = "all" | "exists" | "exists_one" | "filter" | "map";

export type Node = Span &
  (
    | { readonly kind: "literal"; readonly value: Value }
    | { readonly kind: "root"; readonly name: string }
    | { readonly kind: "local"; readonly local: Local }
    /** Both `a.b` and `a["b"]`. */
    | { readonly kind: "select"; readonly operand: Node; readonly field: string }
    | { readonly kind: "has"; readonly operand: Node; readonly field: string }
    | { readonly kind: "list"; readonly items: readonly Node[] }
    | { readonly kind: "map"; readonly entries: readonly { readonly key: Node; readonly value: Node }[] }
    | { readonly kind: "logic"; readonly operator: "&&" | "||"; readonly operands: readonly Node[] }
    | { readonly kind: "conditional"; readonly test: Node; readonly yes: Node; readonly no: Node }
    /** Operators too, under CEL's names for them, such as `_+_`. A method's receiver is its first argument. */
    | {
        readonly kind: "call";
        readonly name: string;
        readonly method: boolean;
        readonly args: readonly Node[];
      }
    | {
        readonly kind: "loop";
        readonly macro: Macro;
        readonly range: Node;
        readonly local: Local;
        /** The predicate. Only `map` can do without one. */
        readonly test: Node | undefined;
        /** What `map` makes of each item. */
        readonly transform: Node | undefined;
      }
  );

export type NodeOf<K extends Node["kind"]> = Extract<Node, { kind: K }>;

/** A node's direct sub-expressions, in source order. */
export function childrenOf(node: Node): readonly Node[] {
  switch (node.kind) {
    case "literal":
    case "root":
    case "local":
      return [];
    case "select":
    case "has":
      return [node.operand];
    case "list":
      return node.items;
    case "map":
      return node.entries.flatMap(({ key, value }) => [key, value]);
    case "logic":
      return node.operands;
    case "conditional":
      return [node.test, node.yes, node.no];
    case "call":
      return node.args;
    case "loop":
      return [node.range, node.test, node.transform].filter((child) => child !== undefined);
  }
}

/** The text of a string literal, or undefined for any other node. */
export function literalText(node: Node | undefined): string | undefined {
  return node?.kind === "literal" && typeof node.value === "string" ? node.value : undefined;
}

/** Every read of a root under `node`, in source order. */
export function readsOf(node: Node): Read[] {
  const path = constantPath(node);
  return path ? [{ path, start: node.start, end: node.end }] : childrenOf(node).flatMap(readsOf);
}

function constantPath(node: Node): string[] | undefined {
  if (node.kind === "root") return [node.name];
  if (node.kind === "select" || node.kind === "has") {
    return node.operand.kind === "has" ? undefined : constantPath(node.operand)?.concat(node.field);
  }
  const emergency = emergencyName(node);
  return emergency === undefined ? undefined : ["emergency", emergency];
}

/** The name in a well-formed `emergency("name")`. */
export function emergencyName(node: Node): string | undefined {
  if (node.kind !== "call" || node.name !== "emergency" || node.method || node.args.length !== 1)
    return undefined;
  return literalText(node.args[0]);
}
