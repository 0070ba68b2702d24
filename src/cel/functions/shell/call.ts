import { resolved, UNKNOWN, wordsOf } from "./text.js";

/** What is done to a path. `list` sees only names and sizes, and `use` hands the path to code that may do anything. */
export const ACCESSES = ["read", "write", "remove", "list", "use"] as const;
export type Access = (typeof ACCESSES)[number];

/** What a command does besides. Only `plain` promises that its paths are all there is to it. */
export const CONDUCTS = [
  "plain",
  "project",
  "loopback",
  "network",
  "install",
  "publish",
  "discard",
  "force",
  "system",
  "secrets",
  "failshut",
  "unlisted",
  "unclear",
] as const;
export type Conduct = (typeof CONDUCTS)[number];

/** What is known of one program: it tells the call what it would do. */
export type Program = (call: Call) => void;

/** How a call reaches the line that it is part of. */
export interface Line {
  readonly home: string;
  note(call: Call, kind: Access | Conduct, path: string): void;
  knows(program: string): boolean;
  run(call: Call): void;
  /** Follows the text as the script of a new shell, whose parameters start with `$0`. */
  script(call: Call, text: string, parameters?: readonly string[]): void;
}

const STREAM = /^\/dev\/(?:null|zero|u?random|tty|std(?:in|out|err)|fd\/\d+)$/;

/** One run of a program, with its words expanded. */
export class Call {
  readonly name: string;
  /** What it prints. A glob in it stands for the names of any number of files. */
  output = UNKNOWN;
  #command: string | undefined;

  constructor(
    readonly line: Line,
    readonly argv: readonly string[],
    /** Where its relative paths start. */
    public folder: string,
    readonly input: string,
    /** The words after its name, or after its subcommand. */
    readonly args: readonly string[] = argv.slice(1),
  ) {
    this.name = argv[0] ?? "";
  }

  /** Its words as a person would list them. */
  get command(): string {
    return (this.#command ??= this.argv.join(" ").replace(/\p{Cc}+/gu, "…"));
  }

  is(conduct: Conduct): void {
    this.line.note(this, conduct, "");
  }

  touches(access: Access, paths: readonly string[]): void {
    for (const path of paths) {
      if (path === "" || (path === "-" && access === "read")) continue;
      const whole = resolved(this.folder, path);
      if (whole === UNKNOWN) {
        this.is("unclear");
        // Wherever `$dir/.ssh/id_rsa` is, its end tells what is read.
        const end = /^\0\w*(\/\.\w.*)/.exec(path.slice(path.lastIndexOf(UNKNOWN)))?.[1];
        if (access === "read" && end !== undefined) this.touches(access, [`/**${end}`]);
      } else if (/^\/dev\/(?:tcp|udp)\//.test(whole)) this.is("network");
      else if (access === "remove" || !STREAM.test(whole)) this.line.note(this, access, whole);
    }
  }

  /** Follows an option such as git's `-C`. */
  movesTo(folders: readonly string[]): void {
    for (const folder of folders) this.folder = resolved(this.folder, folder);
  }

  /** Follows a command that this one starts, and gives what that prints. */
  runs(argv: readonly string[], { folder = this.folder, input = this.input } = {}): string {
    if (argv.length === 0) return UNKNOWN;
    const inner = new Call(this.line, argv, folder, input);
    this.line.run(inner);
    return inner.output;
  }

  /** Reads arguments as getopt does, and notes what the table says of each option that is given. */
  options(table: OptionTable, args = this.args): Options {
    const options = new Options(table, args);
    for (const [{ meaning }, value] of options.given) {
      if (meaning === "folder") this.movesTo([value]);
      else if (meaning === "unclear") this.is(meaning);
      else if (meaning !== undefined) this.touches(meaning, [value]);
    }
    return options;
  }
}

interface Option {
  readonly name: string;
  readonly value: "none" | "attached" | "needed";
  readonly meaning?: Access | "folder" | "unclear";
}

export interface OptionTable {
  readonly byName: ReadonlyMap<string, Option>;
  /** The first operand ends the options, as it does for a program that runs another. */
  readonly stops: boolean;
}

/**
 * Reads a table such as `r|recursive n= o|output=write i? exec! ...`. `=` takes a value, and may say what is done to
 * it as a path. `?` takes one only in the same word. `!` makes the command unclear. `...` stops at the first operand.
 * An option that is not listed is taken for a switch.
 */
export function optionTable(source: string): OptionTable {
  const byName = new Map<string, Option>();
  for (const entry of wordsOf(source)) {
    const [names = "", sign, role] = entry.split(/([=?!])/);
    const value = sign === "=" ? "needed" : sign === "?" ? "attached" : "none";
    const meaning = (sign === "!" ? "unclear" : role || undefined) as Option["meaning"];
    const aliases = names.split("|");
    const option = { name: aliases[0] as string, value, meaning } as const;
    for (const alias of aliases) byName.set(alias, option);
  }
  return { byName, stops: byName.delete("...") };
}

/** A command's arguments, sorted into options and operands. An option goes by the first of its names. */
export class Options {
  readonly given: [Option, string][] = [];
  readonly operands: string[] = [];
  /** Where each operand is among the arguments. */
  readonly places: number[] = [];

  constructor({ byName, stops }: OptionTable, args: readonly string[]) {
    let ended = false;
    for (let at = 0; at < args.length; at++) {
      const word = args[at] as string;
      if (ended || !/^-./s.test(word)) {
        this.operands.push(word);
        this.places.push(at);
        ended ||= stops;
      } else if (word === "--") {
        ended = true;
      } else if (word.startsWith("--")) {
        const [name = "", value] = word.slice(2).split(/=(.*)/s);
        // A long option may be cut short.
        const option = byName.get(name) ?? [...byName].find(([whole]) => whole.startsWith(name))?.[1];
        if (option) this.given.push([option, value ?? (option.value === "needed" ? (args[++at] ?? "") : "")]);
      } else {
        for (let letter = 1; letter < word.length; letter++) {
          const option = byName.get(word.charAt(letter));
          if (option === undefined) continue;
          const rest = option.value === "none" ? "" : word.slice(letter + 1);
          this.given.push([option, rest || (option.value === "needed" ? (args[++at] ?? "") : "")]);
          if (option.value !== "none") break;
        }
      }
    }
  }

  has(...names: string[]): boolean {
    return this.given.some(([{ name }]) => names.includes(name));
  }

  values(wanted: string): string[] {
    return this.given.flatMap(([{ name }, value]) => (name === wanted ? [value] : []));
  }
}

/** A program whose options are in a table. */
export function withOptions(source: string, program: (call: Call, options: Options) => void): Program {
  const table = optionTable(source);
  return (call) => program(call, call.options(table));
}

/** Programs by their names, with spaces between those that are alike. */
export type Programs = Readonly<Record<string, Program>>;

export function byName(...tables: Programs[]): ReadonlyMap<string, Program> {
  const entries = tables.flatMap((table) => Object.entries(table));
  return new Map(
    entries.flatMap(([names, program]) => wordsOf(names).map((name) => [name, program] as const)),
  );
}
