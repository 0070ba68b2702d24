import { closest, distance } from "fastest-levenshtein";
import { printable, quoted } from "../../protocol/printable.js";
import { Budget } from "../budget.js";
import { BUILTINS } from "../builtins/index.js";
import { type Signature, SIGNATURES, signaturesFor } from "../builtins/library.js";
import { compilePattern } from "../builtins/patterns.js";
import { CALENDAR } from "../builtins/time.js";
import { FUNCTIONS } from "../functions/index.js";
import { BOOL, canEqual, describe, either, isNumeric, itemsOf, keysOf, noun, type Shape } from "../shape.js";
import { problem } from "../syntax/syntax-problem.js";
import { literalText, type Node, type NodeOf, type Problem, type Span } from "../syntax/tree.js";
import { isUnknown, Timestamp, type Value } from "../value.js";

/** An argument, and what is known of its value. */
export interface Operand {
  readonly node: Node;
  readonly shape: Shape;
}

type CallNode = NodeOf<"call">;

const MACROS = ["all", "exists", "exists_one", "filter", "map"];
const NAMES = [...SIGNATURES.keys(), ...MACROS, "has", "emergency"].filter((name) => /^[a-z]/.test(name));

/** Names from other languages, and what CEL has instead. */
const INSTEAD = new Map([
  ["length", "size"],
  ["len", "size"],
  ["includes", "contains"],
  ["toLowerCase", "lowerAscii"],
  ["lower", "lowerAscii"],
  ["toUpperCase", "upperAscii"],
  ["upper", "upperAscii"],
  ["some", "exists"],
  ["any", "exists"],
  ["every", "all"],
]);

/** What is wrong with the form of a call, whatever the types of its arguments. */
export function formProblem(call: CallNode): Problem | undefined {
  const { name, method, args } = call;
  if (signaturesFor(name, method, args.length).length > 0) return undefined;
  if (name === "emergency")
    return problem(call, "`emergency` takes one name, in quotes", 'write `emergency("name")`');
  if (name === "has")
    return problem(call, "`has` takes one field", 'write `has(args.name)`, or `"name" in args`');
  if (MACROS.includes(name)) {
    return problem(
      call,
      `\`${name}\` takes a variable and an expression`,
      `write \`list.${name}(item, ...)\``,
    );
  }
  const signatures = SIGNATURES.get(name);
  if (!signatures) {
    const help = didYouMean(INSTEAD.get(name) ?? name, NAMES);
    return problem(call, `unknown ${method ? "method" : "function"} ${quoted(name)}`, help);
  }
  const receivers = method ? 1 : 0;
  const counts = signatures
    .filter((one) => one.method === method)
    .map((one) => one.parameters.length - receivers);
  if (counts.length === 0) {
    return method
      ? problem(call, `\`${name}\` is a function, not a method`, `write \`${name}(value)\``)
      : problem(call, `\`${name}\` is a method, not a function`, `write \`value.${name}(...)\``);
  }
  const expected = anyOf(counts.sort((a, b) => a - b).map(String));
  return problem(
    call,
    `\`${name}\` takes ${expected} argument${expected === "1" ? "" : "s"}, not ${args.length - receivers}`,
  );
}

/** The shape of a well-formed call's result, or the clash among its operands. */
export function checkTypes(call: CallNode, operands: readonly Operand[], source: string): Shape | Problem {
  const { name, method } = call;
  const [left, right] = operands;
  if (left && right && (name === "_==_" || name === "_!=_")) return checkEquality(call, left, right, source);
  if (left && right && name === "@in") return checkMembership(call, left, right, source);

  const signatures = signaturesFor(name, method, operands.length);
  const fitting = signatures.filter(({ parameters }) =>
    operands.every(({ shape }, at) => fits(shape, parameters[at])),
  );
  if (fitting.length === 0) {
    return /^[a-z]/.test(name)
      ? argumentClash(call, signatures, operands, source)
      : operatorClash(call, operands, source);
  }
  const result = either(fitting.map((one) => one.result));
  if (name !== "_+_" || result.kind !== "list") return result;
  return { kind: "list", items: either(operands.map(({ shape }) => itemsOf(shape))) };
}

function fits({ kind }: Shape, parameter: Shape["kind"] | undefined): boolean {
  return kind === "dyn" || parameter === "dyn" || kind === parameter;
}

/** Such as "`args.amount` is a double". */
export function statement({ node, shape }: Operand, source: string): string {
  return `${cite(source, node)} is ${describe(shape)}`;
}

function checkEquality(call: CallNode, left: Operand, right: Operand, source: string): Shape | Problem {
  if (canEqual(left.shape, right.shape)) return BOOL;
  const [value, other] = left.shape.kind === "null" ? [right, left] : [left, right];
  if (other.shape.kind === "null") {
    const help = "to see whether a field is there, use `has()`";
    return { ...problem(call, `${statement(value, source)}, so it is never null`, help), neverNull: true };
  }
  return problem(call, `${statement(left, source)} and ${statement(right, source)}, so they are never equal`);
}

function checkMembership(
  call: CallNode,
  item: Operand,
  collection: Operand,
  source: string,
): Shape | Problem {
  const { shape } = collection;
  if (shape.kind !== "list" && shape.kind !== "map" && shape.kind !== "dyn") {
    const help = shape.kind === "string" ? "to look inside a string, write `text.contains(part)`" : undefined;
    return problem(
      collection.node,
      `\`in\` needs a list or a map, but ${statement(collection, source)}`,
      help,
    );
  }
  if (canEqual(item.shape, shape.kind === "map" ? keysOf(shape) : itemsOf(shape))) return BOOL;
  const where = `${cite(source, collection.node)}, ${shape.kind === "map" ? "whose keys are strings" : describe(shape)}`;
  return problem(call, `${statement(item, source)}, so it is never in ${where}`);
}

function argumentClash(
  call: CallNode,
  all: readonly Signature[],
  operands: readonly Operand[],
  source: string,
): Problem {
  let candidates = all;
  for (const [at, operand] of operands.entries()) {
    const fitting = candidates.filter(({ parameters }) => fits(operand.shape, parameters[at]));
    if (fitting.length === 0) {
      const expected = anyOf(candidates.map(({ parameters }) => noun(parameters[at] ?? "dyn")));
      const onList = call.name === "contains" && at === 0 && operand.shape.kind === "list";
      const message = `\`${call.name}\` needs ${expected}, but ${statement(operand, source)}`;
      return problem(operand.node, message, onList ? "to look in a list, write `item in list`" : undefined);
    }
    candidates = fitting;
  }
  return problem(call, `\`${call.name}\` cannot take these arguments`);
}

function operatorClash(call: CallNode, operands: readonly Operand[], source: string): Problem {
  const known = operands
    .filter(({ shape }) => shape.kind !== "dyn")
    .map((operand) => statement(operand, source));
  const message = `cannot apply \`${call.name.replaceAll("_", "")}\`: ${known.join(" and ")}`;
  return problem(call, message, conversionHelp(call, operands, source));
}

function conversionHelp(
  { name }: CallNode,
  operands: readonly Operand[],
  source: string,
): string | undefined {
  const find = (kind: Shape["kind"]): Node | undefined =>
    operands.find(({ shape }) => shape.kind === kind)?.node;
  const text = (node: Node): string => source.slice(node.start, node.end);
  const [int, double, string] = [find("int"), find("double"), find("string")];
  if (double && name === "_%_") return `write ${quoted(`int(${text(double)})`)}`;
  if (int && double) {
    const converted = /^-?\d+$/.test(text(int)) ? `${text(int)}.0` : `double(${text(int)})`;
    return `arithmetic does not mix ints and doubles: write ${quoted(converted)}`;
  }
  if (string && find("timestamp"))
    return `write ${quoted(`${name === "_+_" ? "duration" : "timestamp"}(${text(string)})`)}`;
  if (string && find("duration")) return `write ${quoted(`duration(${text(string)})`)}`;
  const number = operands.find(({ shape }) => isNumeric(shape))?.node;
  return string && number && name === "_+_" ? `write ${quoted(`string(${text(number)})`)}` : undefined;
}

const CONVERSIONS = new Map([
  [
    "timestamp",
    { noun: "a timestamp", help: "write a real date and time with its zone, such as `2027-03-01T09:00:00Z`" },
  ],
  [
    "duration",
    {
      noun: "a duration",
      help: "the units are `h`, `m`, `s`, `ms`, `us` and `ns`, as in `1h30m`; a day is `24h`",
    },
  ],
  ["int", { noun: "a whole number", help: undefined }],
  ["uint", { noun: "a whole number", help: undefined }],
  ["double", { noun: "a number", help: undefined }],
]);

/** What is wrong with the string literals among a call's arguments. */
export function literalProblems({ name, args }: NodeOf<"call">, source: string): Problem[] {
  return args.flatMap((arg, index) => {
    const text = literalText(arg);
    return (text !== undefined && literalProblem(name, index, text, arg, source)) || [];
  });
}

function literalProblem(
  name: string,
  index: number,
  text: string,
  node: Node,
  source: string,
): Problem | undefined {
  if (name === "matches" && index === 1) return patternProblem(text, node);
  const conversion = CONVERSIONS.get(name);
  if (conversion && fails(name, text)) {
    return problem(node, `${cite(source, node)} is not ${conversion.noun}`, conversion.help);
  }
  if (Object.hasOwn(CALENDAR, name) && index === 1 && fails(name, new Timestamp(0n), text)) {
    const help = "write a name such as `Europe/Paris`, or an offset such as `+01:00`";
    return problem(node, `${cite(source, node)} is not a time zone`, help);
  }
  const reason = FUNCTIONS.get(name)?.checkLiteral?.(index, text);
  return reason === undefined ? undefined : problem(node, reason);
}

function patternProblem(pattern: string, node: Node): Problem | undefined {
  if (pattern.includes("\b")) {
    const help = String.raw`for a word boundary, use a raw string, as in ${"`"}r"\bword\b"${"`"}`;
    return problem(node, "in a plain string, `\\b` is a backspace", help);
  }
  const compiled = compilePattern(pattern);
  if (!("reason" in compiled)) return undefined;
  const help = /\(\?<?[=!]|\\[1-9]/.test(pattern)
    ? "RE2 has no look-around and no back-references"
    : undefined;
  return problem(node, `bad regular expression: ${printable(compiled.reason)}`, help);
}

function fails(name: string, a: Value, b?: Value): boolean {
  return isUnknown(BUILTINS.get(name)?.(new Budget(), a, b));
}

const MAX_LISTED = 12;

/** A part of the source, on one line and in backticks. */
export function cite(source: string, { start, end }: Span): string {
  return quoted(source.slice(start, end).replace(/\s*[\r\n]\s*/g, " "));
}

/** Suggests the known name that a mistyped one is close to. */
function didYouMean(name: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined;
  const folded = known.map((candidate) => candidate.toLowerCase());
  const typed = name.toLowerCase();
  const best = closest(typed, folded);
  if (distance(typed, best) > Math.min(typed.length - 1, Math.max(2, typed.length / 3))) return undefined;
  return `did you mean ${quoted(known[folded.indexOf(best)] ?? best)}?`;
}

/** A suggestion if there is one, or else all the known names if they are few. */
export function suggest(name: string, known: readonly string[]): string | undefined {
  const listed = known.length > 0 && known.length <= MAX_LISTED;
  return didYouMean(name, known) ?? (listed ? `expected ${anyOf(known.map(quoted))}` : undefined);
}

/** `a`, `a or b`, `a, b or c`. */
function anyOf(words: readonly string[]): string {
  const distinct = [...new Set(words)];
  const last = distinct.pop() ?? "";
  return distinct.length === 0 ? last : `${distinct.join(", ")} or ${last}`;
}
