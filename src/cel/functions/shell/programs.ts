import { posix } from "node:path";
import { byName, type Call, type Program, type Programs, withOptions } from "./call.js";
import { FILE_PROGRAMS } from "./files.js";
import { git } from "./git.js";
import { INTERPRETERS } from "./interpreters.js";
import { MACHINE_PROGRAMS } from "./machine.js";
import { SEARCH_PROGRAMS } from "./search.js";
import { filledIn, inherited, isKnown, namesRemote, SECRET, UNKNOWN, wordsOf } from "./text.js";
import { handOver, runScript, runTool, TOOLS } from "./tools.js";

const MAX_WORDS = 500;
const SYSTEM_FOLDER = /^(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/s?bin$/;
const TOOL_FOLDER = /(?:^|\/)\.?bin$/;

function listedName(program: string): string {
  return posix.basename(program).replace(/^(python|pip|pypy)[\d.]+$/, "$1");
}

export function isListed(program: string): boolean {
  return !program.includes("/") && PROGRAMS.has(listedName(program));
}

const tellsVersion: Program = (call) => call.is("project");

/** Tells the call what its program would do. */
export function runProgram(call: Call): void {
  const name = listedName(call.name);
  const folder = call.name.includes("/") ? posix.dirname(call.name) : "/bin";
  const listed = PROGRAMS.get(name);
  const program = listed && call.args.join(" ") === "--version" ? tellsVersion : listed;
  // A test tells only whether the secret is there.
  if (!/^(?:test|\[|:)$/.test(name) && [call.input, ...call.args].some((text) => text.includes(SECRET)))
    call.is("unclear");
  if (!isKnown(call.name) || /[*?]/.test(name) || call.args.length > MAX_WORDS) {
    call.is("unclear");
    handOver(call, call.args);
  } else if (SYSTEM_FOLDER.test(folder)) {
    call.is(program ? "plain" : "unlisted");
    if (program) program(call);
    else handOver(call, call.args);
  } else if (program && (TOOL_FOLDER.test(folder) || /^(?:mvn|gradle)w$/.test(name))) {
    // Such as .venv/bin/pip.
    call.is("project");
    program(call);
  } else {
    runScript(call, call.argv);
  }
}

/** Variables that change what the shell, the loader or git makes of the words. */
const STEERING =
  /^(?:HOME|PWD|OLDPWD|DIRSTACK|TMPDIR|CDPATH|GLOBIGNORE|ENV|BASH_ENV|BASHOPTS|SHELLOPTS|PS4|PROMPT_COMMAND|LD_PRELOAD|LD_AUDIT|DYLD_INSERT_LIBRARIES|TAR_OPTIONS|FAILSHUT_\w+|GIT_(?!AUTHOR_|COMMITTER_|TERMINAL_PROMPT|TRACE$|PAGER|EDITOR|SEQUENCE_EDITOR)\w+)$/;

export function noteAssignment(call: Call, name: string, value: string): void {
  const namesProgram = /^(?:GIT_\w*)?(?:PAGER|EDITOR)$/.test(name) && !/^(?:cat|true|:|)$/.test(value);
  if (!/^\w+$/.test(name) || STEERING.test(name) || namesProgram || (name === "IFS" && /[^\n]/.test(value)))
    call.is("unclear");
  else if (name === "PATH") call.is("project");
  // Node's own setting mostly picks a kind of build, where the others pick a database.
  else if (/^(?!NODE_)\w+_ENV$/.test(name) && /^prod(?:uction)?$/.test(value)) call.is("publish");
  else if (/^[A-Z_]*(?:URL|URI|DSN|PROXY)$/i.test(name) && namesRemote(value)) call.is("network");
}

/** A program that runs the rest of its words, after some operands of its own. */
function wrapper(options: string, ownOperands = 0): Program {
  return withOptions(`${options} ...`, (call, { operands }) => {
    call.output = call.runs(operands.slice(ownOperands));
  });
}

/** A tool that watches the command that it runs. Its own options may name files. */
function observer(options: string): Program {
  return withOptions(`${options} ...`, (call, { operands }) => {
    runTool(call, call.args.slice(0, call.args.length - operands.length));
    if (operands[0] !== "report") call.runs(operands);
  });
}

/** A tool whose operands are each a line for the shell. */
function lineRunner(options: string): Program {
  return withOptions(options, (call, given) => {
    call.is("project");
    for (const line of [...given.values("prepare"), ...given.operands]) call.line.script(call, line);
  });
}

function withVariables(call: Call, words: readonly string[]): void {
  const start = words.findIndex((word) => !/^\w+=|^-$/.test(word));
  for (const word of start < 0 ? words : words.slice(0, start)) {
    const [name = "", value = ""] = word.split(/=(.*)/s);
    noteAssignment(call, name, value);
  }
  // With no command it prints every variable, and some may be secrets.
  if (start < 0) call.is("system");
  else call.runs(words.slice(start));
}

const shell = withOptions("c n s o= O! i! rcfile|init-file=unclear ...", (call, options) => {
  const [first, ...rest] = options.operands;
  if (options.has("n")) call.touches("read", options.operands);
  else if (options.has("c")) call.line.script(call, first ?? "", rest);
  else if (first !== undefined && !options.has("s")) runScript(call, [first, ...rest]);
  else call.line.script(call, call.input);
});

const xargs = withOptions(
  "I= i|replace? a|arg-file=read d|delimiter=unclear E= L= n|max-args= P|max-procs= s|max-chars= J=unclear ...",
  (call, options) => {
    const argv = options.operands.length > 0 ? options.operands : ["echo"];
    const isPlain = !options.has("a") && !/["'\\]/.test(call.input);
    const items = isPlain && isKnown(call.input) ? call.input : `${UNKNOWN} ${UNKNOWN}`;
    const [mark] = [...options.values("I"), ...options.values("i").map((given) => given || "{}")];
    if (mark === undefined) {
      const words = wordsOf(items);
      // In batches, any of the words may be the last, which is where `cp` and `mv` write.
      const onlyReads = /^(?:grep|wc|cat|head|tail|ls|echo)$/.test(argv[0] ?? "");
      if (words.length > 1 && options.has("n", "L", "s") && !onlyReads) call.is("unclear");
      call.output = call.runs([...argv, ...words], { input: UNKNOWN });
      return;
    }
    for (const item of items.split("\n").filter(Boolean))
      call.runs(filledIn(argv, mark, item.trimStart()), { input: UNKNOWN });
  },
);

/** The scripts that put a toolchain on the path, wherever it is installed. */
const ACTIVATES = /\/(?:bin\/activate|conda\.sh|nvm\.sh|\.cargo\/env)$/;

const SHELL_PROGRAMS: Programs = {
  "sh bash dash zsh ksh": shell,
  "source .": (call) =>
    ACTIVATES.test(call.args[0] ?? "") ? call.is("project") : runScript(call, call.args),
  deactivate: (call) => call.is("project"),
  "command builtin": withOptions("v V ...", (call, options) => {
    if (!options.has("v", "V")) call.output = call.runs(options.operands);
  }),
  "exec nohup setsid caffeinate busybox": wrapper("a="),
  flock: withOptions("w|timeout= E= ...", (call, { operands: [lock = "", ...argv] }) => {
    call.touches("write", [lock]);
    call.runs(argv);
  }),
  "valgrind c8 nyc": observer("r|reporter= x|exclude= n|include= o|reports-dir|report-dir="),
  "strace ltrace": observer("e= o= s= p|attach=unclear E|env=unclear"),
  hyperfine: lineRunner(
    "w|warmup= r|runs= m|min-runs= prepare|p|setup|s|cleanup|c|conclude|C|reference= S|shell=unclear L! P! " +
      "export-json|export-csv|export-markdown|export-asciidoc|export-orgmode|output=write input=read",
  ),
  time: wrapper("f|format= o|output=write"),
  "timeout gtimeout": wrapper("s|signal= k|kill-after=", 1),
  "nice ionice": wrapper("n|adjustment= c="),
  stdbuf: wrapper("i= o= e="),
  "xvfb-run": wrapper("s|server-args= n="),
  env: withOptions("u|unset= C|chdir=folder S|split-string=unclear ...", (call, { operands }) =>
    withVariables(call, operands),
  ),
  "cross-env": (call) => withVariables(call, call.args),
  "sudo doas pkexec": withOptions("u|user= g|group= p= C= D|chdir=folder ...", (call, { operands }) => {
    call.is("system");
    withVariables(call, operands);
  }),
  su: withOptions("c|command=", (call, options) => {
    call.is("system");
    for (const script of options.values("c")) call.line.script(call, script);
  }),
  watch: withOptions("n|interval= ...", (call, { operands }) => call.line.script(call, operands.join(" "))),
  // Its command runs later, in a folder that cannot be told.
  trap: (call) => {
    call.folder = UNKNOWN;
    const [script = "-"] = call.args.filter((word) => word !== "--");
    if (!script.startsWith("-")) call.line.script(call, script);
  },
  xargs,
  set: (call) => {
    if (call.args.length === 0) call.is("system");
    else if (!call.args.every((word) => /^(?:[-+][aeuxvEo]+|pipefail|errexit|nounset|xtrace)$/.test(word)))
      call.is("unclear");
  },
  shopt: (call) => {
    if (call.args.join(" ") !== "-s globstar") call.is("unclear");
  },
  echo: (call) => {
    if (call.args.some((word) => word.includes(SECRET))) call.is("secrets");
    if (!call.args.some((word) => /^-|\\/.test(word))) call.output = `${call.args.join(" ")}\n`;
  },
  printf: (call) => {
    if (call.args.some((word) => word.includes(SECRET))) call.is("secrets");
    if (call.args[0]?.startsWith("-v")) call.is("unclear");
    if (call.args[0] === "%s\\n") call.output = `${call.args.slice(1).join("\n")}\n`;
  },
  printenv: (call) => {
    if (call.args.some((name) => inherited(name) === SECRET)) call.is("secrets");
    else if (call.args.every((word) => word.startsWith("-")) || !call.args.every(isKnown)) call.is("system");
  },
};

const PROGRAMS = byName(
  SHELL_PROGRAMS,
  FILE_PROGRAMS,
  SEARCH_PROGRAMS,
  INTERPRETERS,
  TOOLS,
  MACHINE_PROGRAMS,
  { git },
);
