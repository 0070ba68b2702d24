import { parse } from "@bufbuild/cel";
import { Bytes, fitsInt, KINDS, Type, Uint, type Value } from "../value.js";
import { problem, syntaxProblem } from "./syntax-problem.js";
import { Tokens } from "./tokens.js";
import {
  type Expression,
  literalText,
  type Local,
  type Macro,
  type Node,
  type Problem,
  readsOf,
  type Span,
} from "./tree.js";

const MAX_LENGTH = 16_384;
const MAX_NESTING = 64;

/** Parses CEL, or says where and why it cannot. */
export function parseExpression(source: string): { expression: Expression } | { problem: Problem } {
  const whole = { start: 0, end: source.length };
  if (source.length > MAX_LENGTH) {
    const help = "move long lists to `data`, and parts of the logic to `vars`";
    return { problem: problem(whole, `the expression is longer than ${MAX_LENGTH} characters`, help) };
  }
  const tokens = new Tokens(source);
  if (tokens.depth > MAX_NESTING) {
    return { problem: problem(whole, `brackets are nested more than ${MAX_NESTING} deep`) };
  }
  try {
    // The parser takes a comment only if a line break ends it.
    const tree = lower(parse(`${source}\n`), tokens);
    return { expression: { source, tree, reads: readsOf(tree) } };
  } catch (error) {
    if (error instanceof Unsupported) return { problem: problem(error.span, error.message) };
    return { problem: syntaxProblem(error, tokens, source) };
  }
}

type Parsed = ReturnType<typeof parse>;
type Expr = Parsed["expr"];
type Part<Case> = Extract<Expr["exprKind"], { case: Case }>["value"];

const MAX_DEPTH = 250;

/** Something that the library's parser accepts and policies do not. */
class Unsupported extends Error {
  constructor(
    message: string,
    readonly span: Span,
  ) {
    super(message);
  }
}

/** Turns the library's protobuf tree into a small one with exact spans, resolved variables and whole macros. */
function lower(parsed: Parsed, tokens: Tokens): Node {
  return new Lowering(parsed, tokens).node(parsed.expr);
}

class Lowering {
  readonly #locals: Local[] = [];
  #depth = 0;

  constructor(
    private readonly parsed: Parsed,
    private readonly tokens: Tokens,
  ) {}

  node(expr: Expr | undefined): Node {
    if (!expr) throw new TypeError("the parser left a gap in its tree");
    const offset = this.parsed.sourceInfo?.positions[String(expr.id)] ?? 0;
    if (++this.#depth > MAX_DEPTH) {
      throw new Unsupported(
        `the expression is more than ${MAX_DEPTH} operations deep`,
        this.tokens.span(offset),
      );
    }
    const node = this.#convert(expr, offset);
    this.#depth--;
    return node;
  }

  #convert({ id, exprKind: part }: Expr, offset: number): Node {
    const { tokens } = this;
    switch (part.case) {
      case "constExpr": {
        const span = tokens.span(offset, tokens.textAt(offset) === "-" ? 1 : 0);
        return { kind: "literal", value: constant(part.value, span), ...span };
      }
      case "identExpr":
        return this.#name(part.value.name, tokens.span(offset, tokens.textAt(offset) === "." ? 1 : 0));
      case "selectExpr":
        return this.#select(part.value, offset);
      case "callExpr":
        return this.#call(part.value, offset);
      case "listExpr":
        return {
          kind: "list",
          items: part.value.elements.map((item) => this.node(item)),
          ...tokens.span(offset),
        };
      case "structExpr":
        return this.#map(part.value, tokens.span(offset));
      case "comprehensionExpr":
        return this.#loop(part.value, String(id), offset);
      case undefined:
        throw new TypeError("the parser left a gap in its tree");
    }
  }

  #name(name: string, span: Span): Node {
    const local = this.#locals.findLast((candidate) => candidate.name === name);
    if (local) return { kind: "local", local, ...span };
    return typeNamed(name, span) ?? { kind: "root", name, ...span };
  }

  #select({ operand: inner, field, testOnly }: Part<"selectExpr">, offset: number): Node {
    const operand = this.node(inner);
    if (testOnly) return { kind: "has", operand, field, ...this.tokens.span(offset, 1) };
    const span = this.tokens.between(operand, this.tokens.span(offset, 1));
    const type =
      operand.kind === "select" && operand.operand.kind === "root"
        ? typeNamed(`${operand.operand.name}.${operand.field}.${field}`, span)
        : undefined;
    return type ?? { kind: "select", operand, field, ...span };
  }

  #map({ messageName, entries }: Part<"structExpr">, span: Span): Node {
    if (messageName !== "") throw new Unsupported("a name cannot come directly before `{`", span);
    return {
      kind: "map",
      entries: entries.map(({ keyKind, value }) => ({
        key: this.node(keyKind.case === "mapKey" ? keyKind.value : undefined),
        value: this.node(value),
      })),
      ...span,
    };
  }

  #call({ function: name, target, args: inner }: Part<"callExpr">, offset: number): Node {
    const { tokens } = this;
    const args = inner.map((arg) => this.node(arg));
    if (target) {
      const receiver = this.node(target);
      const span = tokens.between(receiver, tokens.span(offset, 2));
      return receiver.kind === "root" && receiver.name === "strings"
        ? { kind: "call", name: `strings.${name}`, method: false, args, ...span }
        : { kind: "call", name, method: true, args: [receiver, ...args], ...span };
    }
    const [first, second, third] = args;
    if (!first || /^\w+$/.test(name))
      return { kind: "call", name, method: false, args, ...tokens.span(offset, 1) };
    if (!second)
      return { kind: "call", name, method: false, args, ...tokens.between(tokens.span(offset), first) };

    const span = tokens.between(first, name === "_[_]" ? tokens.span(offset) : (third ?? second));
    if (third) return { kind: "conditional", test: first, yes: second, no: third, ...span };
    if (name === "_&&_" || name === "_||_") {
      const operator = name === "_&&_" ? "&&" : "||";
      const operands = args.flatMap((arg) =>
        arg.kind === "logic" && arg.operator === operator ? arg.operands : arg,
      );
      return { kind: "logic", operator, operands, ...span };
    }
    const field = name === "_[_]" ? literalText(second) : undefined;
    if (field !== undefined) return { kind: "select", operand: first, field, ...span };
    return { kind: "call", name, method: false, args, ...span };
  }

  /** Takes the author's arguments back out of the fold that the parser expands a macro into. */
  #loop({ iterRange, iterVar, loopStep }: Part<"comprehensionExpr">, id: string, offset: number): Node {
    const written = this.parsed.sourceInfo?.macroCalls[id]?.exprKind.value as Part<"callExpr">;
    const macro = written.function.replace("existsOne", "exists_one") as Macro;
    const range = this.node(iterRange);
    const local = { name: iterVar };
    const step = argumentsOf(loopStep);
    const filtered = step.length === 3;

    this.#locals.push(local);
    const test = filtered || macro !== "map" ? this.node(step[filtered ? 0 : 1]) : undefined;
    const appended = (filtered ? argumentsOf(step[1]) : step)[1]?.exprKind;
    const transform =
      macro === "map" && appended?.case === "listExpr" ? this.node(appended.value.elements[0]) : undefined;
    this.#locals.pop();

    const span = this.tokens.between(range, this.tokens.span(offset, 2));
    return { kind: "loop", macro, range, local, test, transform, ...span };
  }
}

function argumentsOf(expr: Expr | undefined): readonly Expr[] {
  return expr?.exprKind.case === "callExpr" ? expr.exprKind.value.args : [];
}

function typeNamed(name: string, span: Span): Node | undefined {
  const kind = KINDS.get(name);
  return kind && { kind: "literal", value: new Type(kind), ...span };
}

function constant({ constantKind: literal }: Part<"constExpr">, span: Span): Value {
  switch (literal.case) {
    case "nullValue":
      return null;
    case "boolValue":
    case "stringValue":
      return literal.value;
    case "bytesValue":
      return new Bytes(literal.value);
    case "doubleValue":
      if (Number.isFinite(literal.value)) return literal.value;
      break;
    case "int64Value":
      if (fitsInt(literal.value)) return literal.value;
      break;
    case "uint64Value":
      if (literal.value < 2n ** 64n) return new Uint(literal.value);
      break;
    default:
      throw new TypeError("the parser gave a literal that CEL has no syntax for");
  }
  throw new Unsupported("this number does not fit in 64 bits", span);
}
