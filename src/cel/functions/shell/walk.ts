import {
  type Assignment,
  type Command,
  type For,
  parse,
  type ParsedScript,
  type Redirection,
  type SyntaxNode,
} from "unbash";
import { type Access, Call, type Conduct, type Line } from "./call.js";
import { isListed, noteAssignment, runProgram } from "./programs.js";
import { isKnown, NUMBER, resolved, UNKNOWN } from "./text.js";
import { fieldsOf, lookInto, quotedText, type Surroundings, textOf } from "./words.js";

export type Effect = { command: string; kind: Access | Conduct; path: string };

/** One of the states that the shell may be in. Its folder is the variable `PWD`. */
interface Shell {
  readonly variables: Readonly<Record<string, string>>;
  /** A `cd` has failed, and the line has gone on as if it had not. */
  readonly astray: boolean;
}

/** The states after a command, by its exit status, and what it printed. */
interface Ending {
  readonly passed: readonly Shell[];
  readonly failed: readonly Shell[];
  readonly output: string;
}

const MAX_STATES = 32;
const MAX_DEPTH = 100;
const WORK_PER_STEP = 20;
const GIVEN_UP = new Error("The line is too intricate to follow.");

/** Every effect that the line may have, whichever of its commands fail. */
export function effectsOf(line: string, folder: string, home: string): Effect[] {
  const walk = new Walk(home, 100_000 + 8 * line.length);
  try {
    walk.script(new Call(walk, [], folder, UNKNOWN), line);
  } catch (error) {
    // The parser limits every kind of nesting but that of function definitions.
    if (error !== GIVEN_UP && !(error instanceof RangeError)) throw error;
    walk.effects.push({ command: "", kind: "unclear", path: "" });
  }
  return walk.effects;
}

class Walk implements Line {
  readonly effects: Effect[] = [];
  readonly #noted = new Map<string, Set<string>>();
  /** The states in which `break` or `continue` was met. */
  readonly #jumps: Shell[] = [];
  #astray = false;
  #depth = 0;
  #work: number;

  constructor(
    readonly home: string,
    work: number,
  ) {
    this.#work = work;
  }

  note({ command }: Call, kind: Access | Conduct, path: string): void {
    this.#spend(WORK_PER_STEP + path.length);
    // Or `cd src; cat ../README.md` would leave the project.
    if (this.#astray && path !== "" && kind !== "write" && kind !== "remove") return;
    const noted = this.#noted.get(command) ?? new Set();
    if (!noted.has(kind + path)) this.effects.push({ command, kind, path });
    this.#noted.set(command, noted.add(kind + path));
  }

  knows(program: string): boolean {
    return isListed(program);
  }

  run(call: Call): void {
    this.#spend(call.command.length);
    this.#deeper(() => runProgram(call));
  }

  script(call: Call, text: string, parameters: readonly string[] = []): void {
    const variables: Record<string, string> = { HOME: this.home, PWD: call.folder, TMPDIR: "/tmp" };
    for (const [at, value] of parameters.slice(0, 10).entries()) {
      variables[at] = value;
      // It may be any number of words, so the places of the rest are not known.
      if (/[*?[\0]/.test(value)) break;
    }
    this.#follow(call, text, { variables, astray: this.#astray });
  }

  #follow(call: Call, text: string, shell: Shell): Ending {
    this.#spend(text.length);
    if (!isKnown(text)) call.is("unclear");
    return this.#walk(parse(text.replaceAll(UNKNOWN, "$_")), shell, call.input);
  }

  #spend(work: number): void {
    if ((this.#work -= work) < 0) throw GIVEN_UP;
  }

  #deeper<T>(work: () => T): T {
    this.#spend(WORK_PER_STEP);
    if (++this.#depth > MAX_DEPTH) throw GIVEN_UP;
    const result = work();
    this.#depth--;
    return result;
  }

  #unclear(): void {
    new Call(this, [], UNKNOWN, UNKNOWN).is("unclear");
  }

  #distinct(...lists: (readonly Shell[])[]): Shell[] {
    const shells = [...new Set(lists.flat())];
    if (shells.length < 2) return shells;
    const byContent = new Map(shells.map((shell) => [JSON.stringify(shell), shell]));
    for (const content of byContent.keys()) this.#spend(content.length >> 3);
    if (byContent.size > MAX_STATES) throw GIVEN_UP;
    return [...byContent.values()];
  }

  #either({ passed, failed }: Ending): Shell[] {
    return this.#distinct(passed, failed);
  }

  #fromEach(node: SyntaxNode, shells: readonly Shell[], input: string): Ending {
    return this.#joined(shells.map((shell) => this.#walk(node, shell, input)));
  }

  #joined(endings: readonly Ending[]): Ending {
    return {
      passed: this.#distinct(...endings.map(({ passed }) => passed)),
      failed: this.#distinct(...endings.map(({ failed }) => failed)),
      output: (endings.length === 1 ? endings[0]?.output : undefined) ?? UNKNOWN,
    };
  }

  #walk(node: SyntaxNode, shell: Shell, input: string): Ending {
    return this.#deeper(() => this.#visit(node, shell, input));
  }

  #visit(node: SyntaxNode, shell: Shell, input: string): Ending {
    switch (node.type) {
      case "Script":
      case "CompoundList": {
        if (node.type === "Script" && node.errors?.length) this.#unclear();
        let ending = endsIn([shell]);
        for (const statement of node.commands)
          ending = this.#fromEach(statement, this.#either(ending), input);
        return node.commands.length === 1 ? ending : { ...ending, output: UNKNOWN };
      }
      case "Statement": {
        const ending = this.#walk(node.command, shell, input);
        return node.background ? endsIn([shell]) : ending;
      }
      case "AndOr": {
        let { passed, failed }: Ending = { ...endsIn([shell]), failed: [] };
        for (const [at, command] of node.commands.entries()) {
          const isOr = node.operators[at - 1] === "||";
          const next = this.#fromEach(command, isOr ? foreseen(failed) : passed, input);
          passed = this.#distinct(next.passed, isOr ? passed : []);
          failed = this.#distinct(next.failed, isOr ? [] : failed);
        }
        return { passed, failed, output: UNKNOWN };
      }
      case "Pipeline": {
        let ending = endsIn([shell], input);
        for (const command of node.commands) ending = this.#walk(command, shell, ending.output);
        if (node.commands.length > 1) return endsIn([shell], ending.output);
        const isNegated = node.prefixes.some(({ type }) => type === "Negation");
        return isNegated ? endsIn(foreseen(this.#either(ending))) : ending;
      }
      case "Subshell":
        return endsIn([shell], this.#walk(node.body, shell, input).output);
      case "BraceGroup":
        return this.#walk(node.body, shell, input);
      case "Redirected": {
        const [given, next] = this.#expanding(shell, (around) =>
          this.#redirect(node.redirects, shell, around),
        );
        const { passed, failed } = this.#walk(node.command, next, given ?? input);
        return { passed, failed: this.#distinct(failed, [next]), output: UNKNOWN };
      }
      case "If": {
        const endings: Ending[] = [];
        let untaken = [shell];
        for (const branch of [node, ...node.elif]) {
          const { passed, failed } = this.#fromEach(branch.clause, untaken, input);
          endings.push(this.#fromEach(branch.then, passed, input));
          untaken = foreseen(failed);
        }
        return this.#joined([
          ...endings,
          node.else ? this.#fromEach(node.else, untaken, input) : endsIn(untaken),
        ]);
      }
      case "Case": {
        const words = [node.word, ...node.items.flatMap(({ pattern }) => pattern)];
        let shells = [this.#lookInto(words, shell)];
        // Any branch may follow another, since `;&` falls through.
        for (const { body } of node.items)
          shells = this.#distinct(shells, this.#either(this.#fromEach(body, shells, input)));
        return endsIn(shells);
      }
      case "While":
        return endsIn(
          this.#repeat([shell], (shells) => {
            const tested = foreseen(this.#either(this.#fromEach(node.clause, shells, input)));
            return [...tested, ...this.#either(this.#fromEach(node.body, tested, input))];
          }),
        );
      case "ArithmeticFor": {
        const head = [node.initialize, node.test, node.update].filter((part) => part !== undefined);
        const round = (shells: Shell[]): Shell[] =>
          this.#either(
            this.#fromEach(
              node.body,
              shells.map((each) => this.#lookInto(head, each)),
              input,
            ),
          );
        return endsIn(this.#repeat([this.#lookInto(head, shell)], round));
      }
      case "For":
        return this.#forEach(node, shell, input);
      case "TestCommand":
      case "ArithmeticCommand":
        new Call(this, [], UNKNOWN, input).is("plain");
        return endsIn([this.#lookInto([node], shell)]);
      case "Command":
        return this.#command(node, shell, input);
      case "Function":
      case "Select":
      case "Coproc":
        this.#unclear();
        this.#walk(node.body, shell, UNKNOWN);
        return endsIn([shell]);
      default:
        throw GIVEN_UP;
    }
  }

  /** The states after any number of rounds. */
  #repeat(start: Shell[], round: (shells: Shell[]) => Shell[]): Shell[] {
    const jumpsBefore = this.#jumps.length;
    for (let shells = start; ;) {
      const next = this.#distinct(shells, round(shells), this.#jumps.slice(jumpsBefore));
      if (next.length === shells.length) return next;
      shells = next;
    }
  }

  #forEach({ name, wordlist, body }: For, shell: Shell, input: string): Ending {
    const [values, start] = this.#expanding(
      shell,
      (around) => wordlist?.flatMap((word) => fieldsOf(word, around)) ?? [UNKNOWN],
    );
    noteAssignment(new Call(this, [], UNKNOWN, input), name.value, "");
    const holding = (shells: readonly Shell[], value: string): Shell[] =>
      this.#distinct(shells.map((each) => assigned(each, name.value, value)));
    const jumpsBefore = this.#jumps.length;
    let shells = [start];
    for (const value of values) {
      const round = (from: Shell[]): Shell[] =>
        this.#either(this.#fromEach(body, holding(from, value), input));
      const after = /[*?[\0]/.test(value) ? this.#repeat(shells, round) : round(shells);
      shells = holding([...after, ...this.#jumps.slice(jumpsBefore)], UNKNOWN);
    }
    return endsIn(shells);
  }

  #lookInto(nodes: readonly SyntaxNode[], shell: Shell): Shell {
    return this.#expanding(shell, (around) => nodes.forEach((node) => lookInto(node, around)))[1];
  }

  /** What `expand` gives, and the shell without the variables that the words may have set. */
  #expanding<T>(shell: Shell, expand: (around: Surroundings) => T, input = UNKNOWN): [T, Shell] {
    let next = shell;
    const value = expand({
      variable: (name) => (Object.hasOwn(next.variables, name) ? next.variables[name] : undefined),
      substitute: (script: ParsedScript | undefined) => {
        if (script === undefined) throw GIVEN_UP;
        return this.#walk(script, next, input).output;
      },
      assigns: (name) => {
        // A counter stays a number. Anything else may have been given any text.
        next = assigned(
          next,
          name,
          /^(?:\d+|\[-0-9\]\*)$/.test(next.variables[name] ?? "") ? NUMBER : UNKNOWN,
        );
      },
      spend: (work) => this.#spend(work),
    });
    return [value, next];
  }

  /** Notes the files, and gives the standard input if that is redirected. */
  #redirect(redirections: readonly Redirection[], shell: Shell, around: Surroundings): string | undefined {
    // It has no words, so that to allow a command is not to allow what stands beside it.
    const call = new Call(this, [], folderOf(shell), UNKNOWN);
    let input: string | undefined;
    for (const redirection of redirections) {
      const { descriptor } = redirection;
      if (descriptor?.type === "FileDescriptorVariable") around.assigns(descriptor.name);
      let given = UNKNOWN;
      if (redirection.type === "HereDoc") {
        const { parts, text } = redirection.body;
        given = parts ? quotedText(parts, around) : text;
      } else if (redirection.target === undefined) {
        call.is("unclear");
      } else if (redirection.type === "HereString") {
        given = textOf(redirection.target, around);
      } else if (!(redirection.operator.endsWith("&") && /^(?:\d+-?|-)$/.test(redirection.target.text))) {
        const targets = fieldsOf(redirection.target, around);
        this.#astray = shell.astray;
        if (redirection.operator.startsWith("<")) call.touches("read", targets);
        if (redirection.operator.includes(">")) call.touches("write", targets);
      }
      if (redirection.operator.startsWith("<")) input = descriptor === undefined ? given : UNKNOWN;
    }
    return input;
  }

  #command(node: Command, before: Shell, piped: string): Ending {
    const [[argv, redirected], shell] = this.#expanding(before, (around) => {
      const words = [...(node.name ? [node.name] : []), ...node.args];
      const fields = words.flatMap((word) =>
        word.type === "Word" ? fieldsOf(word, around) : [`${word.name}=${valueIn(word, around)}`],
      );
      return [fields, this.#redirect(node.redirects, before, around)] as const;
    });
    const call = new Call(this, argv, folderOf(shell), redirected ?? piped);
    let withPrefix = shell;
    for (const item of node.prefix) {
      if (item.type !== "Assignment") continue;
      const [value, next] = this.#expanding(withPrefix, (around) => valueIn(item, around));
      noteAssignment(new Call(this, [], UNKNOWN, UNKNOWN), item.name, value);
      withPrefix = assigned(next, item.name, value);
      // Shells differ on which of the two comes first.
      if (argv.length === 0 && node.redirects.length > 0) call.is("unclear");
    }
    this.#astray = shell.astray;
    if (argv.length === 0) {
      call.is("plain");
      return endsIn([withPrefix]);
    }
    const ending = this.#builtin(call, call.name === "eval" ? withPrefix : shell);
    if (ending === undefined) {
      this.run(call);
      const isPrinted = node.redirects.every(
        ({ operator, descriptor }) => !operator.includes(">") || descriptor,
      );
      return endsIn([shell], isPrinted ? call.output : UNKNOWN);
    }
    call.is("plain");
    // A redirection that fails keeps the command from running.
    const mayNotRun = node.redirects.some(
      (each) => each.type !== "Redirect" || !/^(?:\/dev\/null|[12])$/.test(each.target?.text ?? ""),
    );
    return mayNotRun ? { ...ending, failed: this.#distinct(ending.failed, [shell]) } : ending;
  }

  /** Follows a command that changes the shell itself. Undefined for any other. */
  #builtin(call: Call, shell: Shell): Ending | undefined {
    const operands = call.args.filter((word) => !/^-./.test(word));
    switch (call.name) {
      case "cd":
      case "pushd":
      case "popd":
        return changeFolder(call, shell, operands);
      case "exit":
        return call.args.length > 1 ? undefined : endsIn([]);
      case "break":
      case "continue":
        this.#jumps.push(shell);
        return endsIn([shell]);
      case "eval":
        return this.#follow(call, call.args.join(" "), shell);
      case "export":
      case "unset": {
        if (call.name === "export" && operands.length === 0) call.is("system");
        let next = shell;
        for (const operand of operands) {
          const [name = "", value = UNKNOWN] = operand.split(/=(.*)/s);
          noteAssignment(call, name, value);
          if (call.name === "unset" || operand.includes("=")) next = assigned(next, name, value);
        }
        return endsIn([next]);
      }
      case "read": {
        const names = call.args.filter((word) => /^\w+$/.test(word));
        for (const name of names) noteAssignment(call, name, "");
        const isOneLine = names.length === 1 && /^[^\s\\]+\n?$/.test(call.input) && call.input.includes("*");
        const value =
          isOneLine && call.args.every((word) => /^(?:-r|-d|\w*)$/.test(word)) ? call.input.trim() : UNKNOWN;
        return endsIn([names.reduce((next, name) => assigned(next, name, value), shell)]);
      }
      default:
        return undefined;
    }
  }
}

function changeFolder(call: Call, shell: Shell, operands: readonly string[]): Ending {
  const { HOME = UNKNOWN, OLDPWD = UNKNOWN, DIRSTACK = UNKNOWN } = shell.variables;
  const [top = UNKNOWN, rest = UNKNOWN] = DIRSTACK.split(/\n(.*)/s);
  const [named = call.name === "cd" ? HOME : call.name === "popd" ? top : UNKNOWN, ...others] = operands;
  const isPlain = others.length === 0 && !call.args.some((word) => /^(?:\+|-[n\d])/.test(word));
  let next = assigned(
    shell,
    "PWD",
    isPlain ? resolved(call.folder, named === "-" ? OLDPWD : named) : UNKNOWN,
  );
  next = assigned(next, "OLDPWD", call.folder);
  if (call.name !== "cd")
    next = assigned(next, "DIRSTACK", call.name === "popd" ? rest : `${call.folder}\n${DIRSTACK}`);
  // Astray, `popd` has nothing to go back to, and stays.
  const stays = shell.astray && call.name === "popd" && top === UNKNOWN;
  return { passed: stays ? [] : [next], failed: [{ ...shell, astray: true }], output: UNKNOWN };
}

function valueIn(assignment: Assignment, around: Surroundings): string {
  const { value, append, index } = assignment;
  if (value.type === "Word" && !append && !index) return textOf(value, around);
  lookInto(assignment, around);
  return UNKNOWN;
}

function endsIn(shells: readonly Shell[], output = UNKNOWN): Ending {
  return { passed: shells, failed: shells, output };
}

/** The states of a failure that the line itself tests for. */
function foreseen(shells: readonly Shell[]): Shell[] {
  return shells.map((shell) => (shell.astray ? { ...shell, astray: false } : shell));
}

function assigned(shell: Shell, name: string, value: string): Shell {
  if (Object.keys(shell.variables).length > 100) throw GIVEN_UP;
  return { ...shell, variables: { ...shell.variables, [name]: value } };
}

function folderOf({ variables }: Shell): string {
  return variables.PWD ?? UNKNOWN;
}
