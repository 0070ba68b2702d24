import { type Shape, STRING } from "../../shape.js";
import { type PolicyFunction, refuseLonger } from "../policy-function.js";
import { ACCESSES, CONDUCTS } from "./call.js";
import { resolved, UNKNOWN } from "./text.js";
import { effectsOf } from "./walk.js";
import { withoutText } from "./without-text.js";

const MAX_LENGTH = 100_000;
// The parser reads the rest of the line again for each nested substitution.
const MAX_REREAD = 5_000_000;
const OPENER = /[$<>]\(|\$[{[]/;

// Shells read a carriage return as part of a word, and the lowest characters are this reader's own marks.
// Bash runs a substitution in an array's index even where it was quoted.
const UNREADABLE = /(?![\t\n])\p{Cc}|\w\[\\?(?:\$\(|`\w+ )/u;

const KIND: Shape = { kind: "string", values: new Set([...ACCESSES, ...CONDUCTS]) };
const FIELDS = Object.entries({ command: STRING, kind: KIND, path: STRING });
const EFFECT: Shape = {
  kind: "map",
  fields: new Map(FIELDS.map(([name, shape]) => [name, { shape, optional: false }])),
  rest: undefined,
};

/**
 * `shellEffects(line, cwd, home)`: what a Bash line may do, as a list of `{command, kind, path}`. Never empty.
 *
 * It follows wrappers, subshells, loops, substitutions, variables and `cd`. A path is whole and normalised, and stands
 * for all below it. With a wildcard it also stands for all that it matches. What cannot be told is an effect of the
 * kind `unclear`, beside those that can. Links are not followed, and the temporary folder is taken to be /tmp.
 */
export const shellEffects: PolicyFunction = {
  arity: [3, 3],
  returns: { kind: "list", items: EFFECT },
  stepsPerCharacter: 20,
  call(line: string, cwd: string, home: string) {
    refuseLonger("command line", line, MAX_LENGTH);
    const effects = isReadable(line) ? effectsOf(line, resolved(UNKNOWN, cwd), resolved(UNKNOWN, home)) : [];
    return effects.length > 0 ? effects : [{ command: "", kind: "unclear", path: "" }];
  },
};

/**
 * `shellWithoutText(line)`: the line, for `shellCommands`, without what is only text: the pattern of `grep` or `rg`,
 * and a quoted here-document that is a commit's message or that `cat` writes to a file.
 */
export const shellWithoutText: PolicyFunction = {
  arity: [1, 1],
  returns: STRING,
  stepsPerCharacter: 10,
  call(line: string) {
    refuseLonger("command line", line, MAX_LENGTH);
    return isReadable(line) ? withoutText(line) : line;
  },
};

function isReadable(line: string): boolean {
  return !UNREADABLE.test(line) && line.split(OPENER).length * line.length <= MAX_REREAD;
}
