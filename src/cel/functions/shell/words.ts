import { posix } from "node:path";
import {
  forEachChild,
  type ParameterExpansionPart,
  type ParsedScript,
  type SyntaxNode,
  type Word,
  type WordPart,
} from "unbash";
import { BREAK, inherited, isKnown, NUMBER, UNKNOWN } from "./text.js";

/** What expanding a word needs from the shell that it is in. */
export interface Surroundings {
  variable(name: string): string | undefined;
  /** Follows a substitution's commands, and gives what they print. */
  substitute(script: ParsedScript | undefined): string;
  /** Notes that the word may set a variable. */
  assigns(name: string): void;
  /** Pays for work, and throws when there has been too much. */
  spend(characters: number): void;
}

const NUMERIC = /^(?:[?$!#]|RANDOM|SECONDS|LINENO|BASHPID|UID)$/;

/** The arguments that a word becomes. Globs stay as written. */
export function fieldsOf(word: Word, around: Surroundings): string[] {
  const isQuoted = /["']/.test(word.text.replace(/\$\(.*/s, ""));
  return alternativesOf(word, around, true).flatMap((text) => {
    const fields = text.split(BREAK).filter(Boolean);
    return fields.length === 0 && isQuoted ? [""] : fields;
  });
}

/** A word where the shell does not split it, as in an assignment. */
export function textOf(word: Word, around: Surroundings): string {
  const [only = UNKNOWN, ...others] = alternativesOf(word, around, false);
  return others.length > 0 || word.text.includes(":~") ? UNKNOWN : only;
}

/** Parts that stand within double quotes or a here-document. */
export function quotedText(parts: readonly WordPart[], around: Surroundings): string {
  return parts.map((part) => valueOf(part, around)).join("");
}

/** Follows the substitutions and assignments below a node whose own value does not matter. */
export function lookInto(node: SyntaxNode, around: Surroundings): void {
  around.spend(1);
  switch (node.type) {
    case "CommandExpansion":
    case "ProcessSubstitution":
    case "ArithmeticCommandExpansion":
      return void around.substitute(node.script);
    case "ArithmeticBinary":
      if (/^(?:[-+*/%&|^]|<<|>>)?=$/.test(node.operator) && node.left.type === "ArithmeticWord")
        around.assigns(node.left.value);
      break;
    case "ArithmeticUnary":
      if (/^(?:\+\+|--)$/.test(node.operator) && node.operand.type === "ArithmeticWord")
        around.assigns(node.operand.value);
      break;
    case "ParameterExpansion":
      if (node.operation?.operator.endsWith("=")) around.assigns(node.parameter);
      break;
    default:
  }
  forEachChild(node, (child) => lookInto(child, around));
}

function alternativesOf(word: Word, around: Surroundings, splits: boolean): string[] {
  let texts = word.parts ? [""] : [word.value];
  for (const part of word.parts ?? []) {
    const endings =
      part.type === "BraceExpansion"
        ? bracesOf(part, around)
        : [unquoted(part, valueOf(part, around), splits)];
    texts = texts.flatMap((text) =>
      endings.map((ending) => {
        around.spend(texts.length * endings.length > 1 ? text.length + ending.length + 1 : ending.length);
        return text + ending;
      }),
    );
  }
  around.spend(word.text.length);
  // Bash also expands the tilde in an argument that looks like an assignment, such as dd's.
  const [, before, after] = /^(\w+=)?~(.?)/s.exec(word.text) ?? [];
  if (after === undefined) return texts;
  const home = (after === "" || after === "/" ? around.variable("HOME") : undefined) ?? UNKNOWN;
  return texts.map((text) => (before ?? "") + home + text.slice(text.indexOf("~") + 1));
}

function unquoted({ type }: WordPart, value: string, splits: boolean): string {
  if (!splits || !type.endsWith("Expansion")) return value;
  // What is not known may be several words.
  return isKnown(value) ? value.replace(/[ \t\n]+/g, BREAK) : value + BREAK + UNKNOWN;
}

function valueOf(part: WordPart, around: Surroundings): string {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return part.value;
    case "Glob":
      lookInto(part, around);
      return /[$`]/.test(part.text) ? UNKNOWN : part.value;
    case "AnsiCQuoted":
      return part.value.includes(BREAK) ? UNKNOWN : part.value;
    case "DoubleQuoted":
    case "LocaleString":
      return quotedText(part.parts, around);
    case "SimpleExpansion":
      return variable(part.text.slice(1), around);
    case "ParameterExpansion":
      lookInto(part, around);
      return parameter(part, around);
    case "CommandExpansion":
      return withoutFinalLineBreaks(around.substitute(part.script));
    case "ProcessSubstitution":
      around.substitute(part.script);
      return "/dev/fd/63";
    case "ArithmeticExpansion":
      lookInto(part, around);
      return NUMBER;
    case "ExtendedGlob":
    case "BraceExpansion":
      lookInto(part, around);
      return UNKNOWN;
  }
}

function withoutFinalLineBreaks(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n") end--;
  return text.slice(0, end);
}

function variable(name: string, around: Surroundings): string {
  const value = around.variable(name) ?? (NUMERIC.test(name) ? NUMBER : inherited(name));
  around.spend(value.length);
  return value;
}

function parameter(
  { parameter: name, prefix, index, operation }: ParameterExpansionPart,
  around: Surroundings,
): string {
  if (prefix === "#" || name === "PIPESTATUS") return NUMBER;
  if (prefix || index) return UNKNOWN;
  const value = variable(name, around);
  if (operation === undefined) return value;
  if (operation.operator.endsWith("+")) return UNKNOWN;
  if (!isKnown(value)) return value;
  if (operation.type === "Default") return value || UNKNOWN;
  if (operation.type !== "Remove" || value.includes("\n")) return UNKNOWN;
  const { operator, operand } = operation;
  if (operator === "##" && operand.text === "*/" && !value.endsWith("/")) return posix.basename(value);
  const suffix = operand.text === ".*" && operator === "%" ? posix.extname(value) : operand.text;
  const isPlain = operator.startsWith("%") && /^[\w./-]+$/.test(suffix) && value.endsWith(suffix);
  return isPlain ? value.slice(0, -suffix.length) : UNKNOWN;
}

function bracesOf(part: WordPart, around: Surroundings): string[] {
  if (/^\{-?\d+\.\.-?\d+(?:\.\.\d+)?\}$/.test(part.text)) return [NUMBER];
  if (/["'`$\\~]|\.\.(?!\/)/.test(part.text)) return [valueOf(part, around)];
  const done: string[] = [];
  const open = [part.text];
  for (let text = open.pop(); text !== undefined; text = open.pop()) {
    const group = /\{[^{}]*\}/.exec(text);
    if (group === null) {
      done.push(text);
      continue;
    }
    if (!group[0].includes(",")) return [UNKNOWN];
    for (const choice of group[0].slice(1, -1).split(",").reverse()) {
      around.spend(text.length);
      open.push(text.slice(0, group.index) + choice + text.slice(group.index + group[0].length));
    }
  }
  return done;
}
