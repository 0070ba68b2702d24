// The programs that find files. What they print is kept as a glob, for `xargs`, a loop or a substitution.
import { type Call, type Options, optionTable, type Program, type Programs, withOptions } from "./call.js";
import { filledIn, isKnown, NUMBERED_LINES, UNKNOWN } from "./text.js";

const SEARCHING =
  "e|regexp= f|file=read m|max-count= A|after-context= B|before-context= C|context= l|files-with-matches";

export const GREP = optionTable(
  `${SEARCHING} L|files-without-match r|R|recursive|dereference-recursive g|include= exclude= exclude-dir= ` +
    "exclude-from=read d|directories= D|devices= label= binary binary-files= o|only-matching c|count n|line-number b H",
);

export const RIPGREP = optionTable(
  `${SEARCHING} g|glob|iglob= t|type= T|type-not= type-add= r|replace= j|threads= M|max-columns= d|max-depth= ` +
    "E|encoding= color= colors= sort= sortr= max-filesize= ignore-file=read files pre=unclear hostname-bin=unclear",
);

/** Whether the first operand is the pattern. */
export function startsWithPattern(options: Options): boolean {
  return !options.has("e", "f", "files");
}

/** Whether each line that it prints starts with its number, which a line of context or a file's name would spoil. */
function numbersLines(call: Call, options: Options): boolean {
  return options.has("n") && call.args.every((word) => /^(?:[^-]|-[nEFiw]+$|-m\d*$)/.test(word));
}

function search(call: Call, options: Options, isRecursive: boolean): void {
  const named = options.operands.slice(startsWithPattern(options) ? 1 : 0);
  const paths = named.length === 0 && isRecursive ? ["."] : named;
  const globs = options.values("g").filter((glob) => !glob.startsWith("!"));
  const below = (names: readonly string[]): string[] =>
    paths.flatMap((path) => names.map((name) => `${path}/**/${name}`));
  call.touches(options.has("files") ? "list" : "read", [...paths, ...below(globs)]);
  if (options.has("l", "L", "files")) {
    const found = isRecursive ? below(globs.length > 0 ? globs : ["*"]) : [];
    call.output = [...named.filter((path) => !isRecursive || /\.\w+$/.test(path)), ...found].join("\n");
  } else if (!isRecursive && /^[\w./-]+$/.test(named.join(" ")) && numbersLines(call, options)) {
    call.output = NUMBERED_LINES;
  } else if (paths.length === 0 && call.input.includes("*") && !options.has("o", "c", "n", "b", "H")) {
    // Some of everything is no longer everything.
    call.output = call.input.replace(/\*\*$/gm, "**/*");
  }
}

const FIND_RUNS = /^-(?:exec|ok)(?:dir)?$/;
const FIND_WRITES = /^-(?:fprint[0f]?|fls)$/;
const FIND_TAKES_VALUE =
  /^-(?:i?(?:name|path|wholename|regex|lname)|x?type|(?:max|min)depth|[acm](?:time|min)|[ac]?newer\w*|size|perm|user|group|[ug]id|links|inum|samefile|regextype|printf)$/;
/** What leaves every file, or every file of some depth, among those found. */
const FIND_TAKES_ALL = /^-(?:type|(?:max|min)depth|depth|xdev|print0?|delete)$/;

const find: Program = (call) => {
  const words = call.args.filter((word, at) => at > 0 || !/^-[HLPE]$/.test(word));
  const firstTest = words.findIndex((word) => /^[-(!]/.test(word));
  const named = words.splice(0, firstTest < 0 ? words.length : firstTest);
  const starts = named.length > 0 ? named : ["."];
  call.touches("list", starts);

  const tests: [test: string, value: string][] = [];
  const found = (): string[] => starts.flatMap((start) => globsFor(start, tests));
  let printsNames = true;
  for (let at = 0; at < words.length; at++) {
    const word = words[at] as string;
    if (FIND_RUNS.test(word)) {
      const argv: string[] = [];
      while (++at < words.length && words[at] !== ";" && !(words[at] === "+" && argv.at(-1) === "{}"))
        argv.push(words[at] as string);
      // `-execdir` runs beside each file, so only `{}` can be told.
      const folder = word.endsWith("dir") ? UNKNOWN : call.folder;
      for (const glob of found()) {
        const path = glob.startsWith("/") || folder === call.folder ? glob : `${call.folder}/${glob}`;
        call.runs(filledIn(argv, "{}", path), { folder, input: UNKNOWN });
      }
      printsNames = false;
    } else if (FIND_WRITES.test(word)) {
      call.touches("write", [words[++at] ?? ""]);
    } else if (word === "-delete") {
      const losesNothing =
        tests.some(([test]) => test === "-empty") &&
        tests.every(([test]) => !/^(?:-o|-or|!|-not|,)$/.test(test));
      call.touches(losesNothing ? "write" : "remove", found());
    } else {
      if (!isKnown(word) || word === "-files0-from") call.is("unclear");
      if (word === "-printf" || word === "-ls") printsNames = false;
      tests.push([word, FIND_TAKES_VALUE.test(word) ? (words[++at] ?? "") : ""]);
      if (tests.length > 200) return call.is("unclear");
    }
  }
  if (printsNames) call.output = found().join("\n");
};

/** Globs for all that these tests let through. They are exact only where each alternative tests the name. */
function globsFor(start: string, tests: readonly (readonly [string, string])[]): string[] {
  if (tests.every(([test]) => FIND_TAKES_ALL.test(test))) return [`${start}/**`];
  const names: (string | undefined)[] = [undefined];
  let isExact = true;
  for (const [at, [test, value]] of tests.entries()) {
    const isNegated = /^(?:!|-not)$/.test(tests[at - 1]?.[0] ?? "");
    if (test === "," || (test === "(" && isNegated) || /[/\\]/.test(test === "-name" ? value : ""))
      isExact = false;
    if (test === "-o" || test === "-or") names.push(undefined);
    // What is pruned, with nothing else done to it, is left out.
    else if (test === "-prune" && /^-or?$/.test(tests[at + 1]?.[0] ?? "")) names[names.length - 1] = "";
    else if (test === "-name" && !isNegated) names[names.length - 1] = value;
  }
  const wanted = names.filter((name) => name !== "");
  return isExact && wanted.length > 0 && wanted.every(Boolean)
    ? wanted.map((name) => `${start}/**/${name}`)
    : [`${start}/**/*`];
}

const fd = withOptions(
  "e|extension= t|type= d|max-depth= E|exclude= S|size= x|exec! X|exec-batch! search-path=list base-directory=folder",
  (call, options) => {
    const starts = options.operands.length > 1 ? options.operands.slice(1) : ["."];
    call.touches("list", starts);
    call.output = starts.map((start) => `${start}/**/*`).join("\n");
  },
);

export const SEARCH_PROGRAMS: Programs = {
  "grep egrep fgrep zgrep": (call) => {
    const options = call.options(GREP);
    search(call, options, options.has("r", "d"));
  },
  "rg ag ack": (call) => search(call, call.options(RIPGREP), true),
  find,
  "fd fdfind": fd,
};
