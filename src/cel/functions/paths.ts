import { posix } from "node:path";
import { compileRegex, type Meter, Regex } from "../regex.js";
import {
  ambiguous,
  AmbiguousInput,
  BACKSLASH,
  CONTROL_CHARACTER,
  OUTER_SPACE,
  type PolicyFunction,
  refusalOf,
  refuseLonger,
  refuseTraps,
  type Trap,
} from "./policy-function.js";

const MAX_PATH_LENGTH = 4096;

const PATH_TRAPS: readonly Trap[] = [
  [/^$/, "no characters"],
  CONTROL_CHARACTER,
  BACKSLASH,
  OUTER_SPACE,
  [/^~/, "a leading `~`, which some tools expand to a home folder"],
  [/^(?:\$[A-Z_{(]|%\w+%)/, "a leading variable, which some tools expand"],
  [/^["']/, "a leading quote, which some tools strip"],
  [/^(?:[a-z]:|file:|[a-z][a-z\d+.-]*:\/)/i, "a drive letter or a URL scheme"],
];

/**
 * `pathWithin(path, root[, cwd])`: whether the normalised POSIX path is the root or below it.
 * A relative path or root starts from `cwd`. Only the text counts: links are not followed, and
 * case and accents must be written alike. Each argument has at most 4,096 characters.
 */
export const pathWithin: PolicyFunction = {
  arity: [2, 3],
  returns: { kind: "bool" },
  stepsPerCharacter: 4,
  call(path: string, root: string, cwd?: string) {
    const start = cwd === undefined ? undefined : workingFolder(cwd);
    return withSlash(absolute("path", path, start)).startsWith(withSlash(absolute("root", root, start)));
  },
  checkLiteral(index, literal) {
    if (index === 0) return refusalOf(() => screen("path", literal));
    if (index === 2) return refusalOf(() => workingFolder(literal));
    if (literal.includes("*")) return "The root is a folder, not a pattern. For `*`, use `globMatch`.";
    return refusalOf(() => screen("root", literal));
  },
};

/**
 * `pathCovers(pattern, path)`: whether the shell's pattern may match the path or a folder above it. Both are whole
 * paths. Wildcards match dot-files too, `**` spans folders, and a bracket is taken to match any character.
 */
export const pathCovers: PolicyFunction = {
  arity: [2, 2],
  returns: { kind: "bool" },
  stepsPerCharacter: 10,
  call(pattern: string, path: string) {
    const segments = (noun: string, text: string): string[] =>
      absolute(noun, text, undefined).split("/").filter(Boolean);
    if (pattern.length * path.length > 2 ** 18)
      throw ambiguous("pattern", "too many characters for this path");
    return matchesInOrder(
      [...segments("pattern", pattern), "**"],
      segments("path", path),
      "**",
      (glob, name) => {
        const tokens = glob.match(/\[[^[\]]+\]|./gsu) ?? [];
        const fits = (token: string, character: string): boolean =>
          token === character || /^\?|^\[./.test(token);
        return glob === name || matchesInOrder(tokens, Array.from(name), "*", fits);
      },
    );
  },
};

/** Whether the tokens match all the items, where `star` matches any number of them. */
function matchesInOrder(
  tokens: readonly string[],
  items: readonly string[],
  star: string,
  fits: (token: string, item: string) => boolean,
): boolean {
  let reached = [true, ...items.map(() => false)];
  for (const token of tokens) {
    const first = reached.indexOf(true);
    if (first < 0) return false;
    reached = reached.map((_, at, before) =>
      token === star ? at >= first : before[at - 1] === true && fits(token, items[at - 1] as string),
    );
  }
  return reached.at(-1) === true;
}

function screen(noun: string, path: string): void {
  refuseLonger(noun, path, MAX_PATH_LENGTH);
  refuseTraps(noun, path, PATH_TRAPS);
}

function workingFolder(cwd: string): string {
  screen("working folder", cwd);
  if (!posix.isAbsolute(cwd)) throw ambiguous("working folder", "no leading `/`");
  return cwd;
}

function absolute(noun: string, path: string, cwd: string | undefined): string {
  screen(noun, path);
  if (posix.isAbsolute(path)) return posix.resolve(path);
  if (cwd === undefined) throw new AmbiguousInput(`The ${noun} is relative, and no working folder is given.`);
  return posix.resolve(cwd, path);
}

function withSlash(path: string): string {
  return path === "/" ? path : `${path}/`;
}

const MAX_TEXT_LENGTH = 4096;
const MAX_GLOB_LENGTH = 256;
const MAX_WILDCARDS = 40;
const MAX_CACHED = 256;

const MALFORMED = "an unpaired brace or a backward range";

const PARENT_SEGMENT: Trap = [/(?:^|\/)\.\.(?:\/|$)/, "a `..` segment"];

const GLOB_TRAPS: readonly Trap[] = [
  [/^$/, "no characters"],
  CONTROL_CHARACTER,
  PARENT_SEGMENT,
  [/^!/, "a leading `!`; negate the call instead"],
  [/(?<!\\)[?*+@!]\(|(?<!\\)\|/, "an extended pattern; write alternatives as `{a,b}`"],
  [/[^/{,]\*\*|\*\*[^/,}]/, "a `**` that is not a whole segment, as it is in `**/*.ts`"],
  [/\[:\w+:\]/, "a named character class"],
  [/(?<!\\)\{[^,{}]*\}/, "braces without a comma"],
];

// In turn: `**` with the slash after or before it, stars, a class, and one character, perhaps escaped.
const TOKEN = /(?<=^|[/{,])\*\*\/|\/\*\*(?=$|[,}])|\*\*?|\[[!^]?[^\]/\\[]+\]|\\?./gu;

/** A glob is short and so is its text, so both are paid for by their length. */
const PREPAID: Meter = { spend() {}, once: (_, make) => make() };

const compiled = new Map<string, Regex>();

/**
 * `globMatch(text, pattern)`: whether the whole text matches, dot-files included. `*`, `?` and `[a-z]`
 * stay within a segment, `**` as a segment spans any number, `{a,b}` is either and `\` escapes.
 * `.` segments and doubled or final slashes do not count. The text has at most 4,096 characters,
 * the pattern 256, of which 40 may be wildcards.
 */
export const globMatch: PolicyFunction = {
  arity: [2, 2],
  returns: { kind: "bool" },
  stepsPerCharacter: 20,
  call(text: string, glob: string) {
    return matcherFor(glob).test(PREPAID, readText(text));
  },
  checkLiteral: (index, literal) => refusalOf(() => (index === 0 ? readText(literal) : matcherFor(literal))),
};

function readText(text: string): string {
  refuseLonger("text", text, MAX_TEXT_LENGTH);
  refuseTraps("text", text, [CONTROL_CHARACTER, BACKSLASH, PARENT_SEGMENT]);
  return tidy(text);
}

function tidy(path: string): string {
  const segments = path.split("/").filter((segment) => segment !== "" && segment !== ".");
  return (path.startsWith("/") ? "/" : "") + segments.join("/");
}

function matcherFor(glob: string): Regex {
  let matcher = compiled.get(glob);
  if (matcher === undefined) {
    matcher = compile(glob);
    if (compiled.size >= MAX_CACHED) compiled.clear();
    compiled.set(glob, matcher);
  }
  return matcher;
}

// Glob libraries compile to JavaScript's regular expressions, which backtrack on `*a*a*a*a*b`.
function compile(glob: string): Regex {
  refuseLonger("glob", glob, MAX_GLOB_LENGTH);
  refuseTraps("glob", glob, GLOB_TRAPS);
  if (glob.split(/\*+|[?[]/).length - 1 > MAX_WILDCARDS)
    throw ambiguous("glob", `more than ${MAX_WILDCARDS} wildcards`);
  return regexOf(toRegex(tidy(glob)));
}

function regexOf(whole: string): Regex {
  const regex = compileRegex(`^(?:${whole})$`);
  if (regex instanceof Regex) return regex;
  throw ambiguous("glob", MALFORMED);
}

function toRegex(glob: string): string {
  let openBraces = 0;
  return glob.replace(TOKEN, (token, at: number) => {
    // Or `*/x` would match the absolute `/x`.
    if (at === 0 && /^\*(?:\/|$)/.test(glob)) return "[^/]+";
    if (token === "{") openBraces++;
    if (token === "}" && --openBraces < 0) throw ambiguous("glob", MALFORMED);
    return token === "," && openBraces > 0 ? "|" : translate(token);
  });
}

function translate(token: string): string {
  switch (token) {
    case "**/":
      return "(?:.*/)?";
    case "/**":
      return "(?:/.*)?";
    case "**":
      return ".*";
    case "*":
      return "[^/]*";
    case "?":
      return "[^/]";
    case "{":
      return "(?:";
    case "}":
      return ")";
    case "[":
    case "\\":
      throw ambiguous("glob", "an unfinished class or escape");
  }
  if (token.startsWith("[")) return translateClass(token);
  return token.replace(/^\\/, "").replace(/[\\.+*?()|[\]{}^$]/, "\\$&");
}

function translateClass(token: string): string {
  const regex = token.replace(/^\[[!^](.*?)(-?)\]$/u, "[^$1/$2]");
  if (regexOf(regex).test(PREPAID, "/")) throw ambiguous("glob", "a range that takes in `/`");
  return regex;
}
