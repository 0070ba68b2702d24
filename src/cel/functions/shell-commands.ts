import { type Command, parse, type Redirection, type SyntaxNode, type Word } from "unbash";
import {
  ambiguous,
  type PolicyFunction,
  refusalOf,
  refuseLonger,
  refuseTraps,
  type Trap,
} from "./policy-function.js";

const MAX_LENGTH = 16_384;

// The parser reads the rest of the line again for each nested substitution.
const MAX_OPENERS = 16;
const OPENER = /[$<>]\(|\$[{[]/g;

const TRAPS: readonly Trap[] = [
  [/\r/, "a carriage return, which shells read as part of a word"],
  [/(?![\t\n])[\p{Cc}\p{Cs}\ufeff]/u, "a control character"],
  [/[^ \t]\\\n/, "a line continuation with no space before it"],
];

/**
 * `shellCommands(line)`: the argv of every command in a Bash line, in the order written. Never empty.
 *
 * Pipes, lists, groups, `if` and `while` are looked into. Whatever makes an argv depend on more than
 * the text is an error, as are assignments, here-documents and redirections other than between the
 * standard streams or to `/dev/null`. The one exception is a glob in an argument, which is given as
 * written so that `ls *.ts` stays usable: a rule sees the pattern, not the file names.
 * Commands that run others (`sh -c`, `eval`, `env`, `xargs`) are not looked into, so list the programs
 * that may run rather than those that may not. The line has at most 16,384 characters.
 */
export const shellCommands: PolicyFunction = {
  arity: [1, 1],
  returns: { kind: "list", items: { kind: "list", items: { kind: "string" } } },
  stepsPerCharacter: 30,
  call: commandsOf,
  checkLiteral: (_index, literal) => refusalOf(() => commandsOf(literal)),
};

function commandsOf(line: string): string[][] {
  refuseLonger(NOUN, line, MAX_LENGTH);
  refuseTraps(NOUN, line, TRAPS);
  if (line.split(OPENER).length - 1 > MAX_OPENERS) {
    throw ambiguous(NOUN, `more than ${MAX_OPENERS} substitutions, quoted or not`);
  }
  const commands = commandsUnder(parseWhole(line));
  // `all` over an empty list would say yes.
  if (commands.length === 0) throw ambiguous(NOUN, "no command");
  return commands.map((command) => argvOf(command, line));
}

function parseWhole(line: string): SyntaxNode {
  try {
    const script = parse(line);
    if (!script.errors?.length) return script;
  } catch (error) {
    // The parser limits every kind of nesting but that of function definitions.
    if (!(error instanceof RangeError)) throw error;
  }
  throw ambiguous(NOUN, "a syntax error or too much nesting");
}

function commandsUnder(node: SyntaxNode, found: Command[] = []): Command[] {
  if (node.type === "Command") found.push(node);
  else for (const child of childrenOf(node)) commandsUnder(child, found);
  return found;
}

function childrenOf(node: SyntaxNode): readonly SyntaxNode[] {
  switch (node.type) {
    case "Script":
    case "CompoundList":
    case "AndOr":
    case "Pipeline":
      return node.commands;
    case "Statement":
      return [node.command];
    case "Subshell":
    case "BraceGroup":
      return [node.body];
    case "If":
      return [node.clause, node.then, ...node.elif, ...(node.else ? [node.else] : [])];
    case "Elif":
      return [node.clause, node.then];
    case "While":
      return [node.clause, node.body];
    case "Redirected":
      node.redirects.forEach(screenRedirection);
      return [node.command];
    default:
      throw ambiguous(NOUN, "a function, `for`, `case`, `select`, `coproc`, `[[ ]]` or arithmetic");
  }
}

function argvOf({ name, prefix, args, redirects }: Command, line: string): string[] {
  if (prefix.some((item) => item.type === "Assignment")) throw ambiguous(NOUN, "an assignment");
  redirects.forEach(screenRedirection);
  if (name === undefined) throw ambiguous(NOUN, "a redirection with no command");
  // The parser drops the parenthesis of `a ( b` without reporting it.
  if (/^(?:[ \t]|\\\n)*\(/.test(line.slice(name.end))) throw ambiguous(NOUN, "a syntax error");
  // To a POSIX shell `a &>/dev/null b` is two commands.
  const lastWord = args.at(-1) ?? name;
  if (redirects.some(({ operator, pos }) => operator.startsWith("&") && pos < lastWord.pos)) {
    throw ambiguous(NOUN, "words after `&>`");
  }
  const values = args.map((argument) => {
    if (argument.type === "Assignment") throw ambiguous(NOUN, "an assignment");
    return argumentOf(argument);
  });
  return [programOf(name), ...values];
}

function screenRedirection(redirection: Redirection): void {
  if (redirection.type !== "Redirect") throw ambiguous(NOUN, "a here-document or here-string");
  const { descriptor, operator, target } = redirection;
  if (descriptor !== undefined && (descriptor.type !== "FileDescriptor" || descriptor.value > 2)) {
    throw ambiguous(NOUN, "a redirection of something other than a standard stream");
  }
  const joinsStreams = operator.endsWith("&") && /^[012-]$/.test(target?.text ?? "");
  if (!joinsStreams && (target === undefined || argumentOf(target) !== "/dev/null")) {
    throw ambiguous(NOUN, "a redirection to or from a file");
  }
}

const NOUN = "command line";

const QUOTED = /\\.|'[^']*'|"(?:[^"\\]|\\.)*"/gs;

// Within double quotes a `$` is plain text only where nothing that it could expand follows.
const EXPANSION_IN_QUOTES: Trap = [/`|\$(?![\s"|)/.,])/, "a variable or a substitution"];

const UNQUOTED_TRAPS: readonly Trap[] = [
  [/`|\$./s, "a variable, a substitution or `$'...'` quoting"],
  [/[()<>]/, "a process substitution or an extended glob"],
  [/["'\\]/, "an unfinished quote or escape"],
  [/(?:^|[=:])~/, "a `~`, which the shell expands"],
  [/^[^{]*\{(?:[^,.]|\.(?!\.))*(?:,|\.\.).*\}/s, "a brace expansion"],
];

const GLOB = /[*?]|^[^[]*\[.*\]/s;

// Before Bash 5.2, and in other shells, `.*` matches `..`.
const MAY_MATCH_PARENT = /(?:^|\/)\.(?=\.?[*?[])[*?.]*(?:[[/]|$)/;

/** What the program receives for `word`. Throws unless the text alone settles that, globs aside. */
function argumentOf(word: Word): string {
  const unquoted = unquotedPart(word);
  refuseTraps(NOUN, unquoted, UNQUOTED_TRAPS);
  if (GLOB.test(unquoted) && MAY_MATCH_PARENT.test(word.value)) {
    throw ambiguous(NOUN, "a glob that can match `..`");
  }
  return word.value;
}

/** The program that `word` names. */
function programOf(word: Word): string {
  if (GLOB.test(unquotedPart(word))) throw ambiguous(NOUN, "a glob in a command's name");
  return argumentOf(word);
}

/** The word's source, with `_` for each stretch that quoting makes plain text. */
function unquotedPart(word: Word): string {
  return word.text.replace(QUOTED, (quoted) => {
    if (quoted.startsWith('"')) refuseTraps(NOUN, quoted.replace(/\\./gs, "_"), [EXPANSION_IN_QUOTES]);
    return "_";
  });
}
