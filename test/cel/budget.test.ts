import { expect, test, vi } from "vitest";
import { causeOf, program, run, scopeOf } from "./evaluate.js";

vi.setConfig({ testTimeout: 60_000 });

const USED_UP = "the step budget is used up";
const GREEDY = "args.numbers.all(a, args.numbers.all(b, a + b >= 0.0))";

const numbers = Array.from({ length: 100_000 }, (_, index) => index);
const args = {
  numbers,
  rows: numbers.map((id) => ({ id, name: "row" })),
  text: "a".repeat(4 << 20),
  noise: numbers.map((n) => Math.imul(n, 2654435761).toString(2)).join(""),
  command: "sudo rm -rf /",
};

test.each([
  '!args.text.contains("rm -rf") && size(args.text.lowerAscii()) == 4194304',
  'args.text.matches("^(a+)+$") && !(args.text + "!").matches("^(a+)+$")',
  String.raw`!args.text.matches(r"(?i)\bdrop\s+table\b")`,
  'args.rows.all(row, row.id >= 0 && row.name == "row")',
  "size(args.numbers.filter(n, n > 9).map(n, n * 2.0)) == 99990 && 99999 in args.numbers",
  'stringsIn(args.rows).all(text, !text.matches("^secret"))',
])("a linear scan of the largest request fits: %s", (source) => {
  expect(run(source, { args })).toBe(true);
});

test.each([
  ["nested comprehensions", GREEDY],
  [
    "nested comprehensions that fail on every turn",
    "args.numbers.all(a, args.numbers.all(b, args.nope || a > ''))",
  ],
  ["a list search in a loop", "args.numbers.all(n, !(-1 in args.numbers))"],
  ["a string search in a loop", 'args.numbers.all(n, !args.text.contains("b"))'],
  ["a quadratic search", 'args.text.lastIndexOf(args.text.substring(4000000) + "b")'],
  ["a regex with exponentially many states", 'args.noise.matches("1[01]{200}x")'],
  ["a new regex on every turn", 'args.numbers.exists(n, "x".matches(string(n) + "y{900}"))'],
  ["a helper in a loop", 'args.rows.all(row, pathWithin("/" + args.text, "/"))'],
  ["a string that doubles", `["ab"]${".map(s, s + s)".repeat(40)}`],
  ["a list that doubles", `[[1]]${".map(l, l + l)".repeat(40)}`],
  ["bytes that double", `[b"ab"]${".map(b, b + b)".repeat(40)}`],
  ["a string that squares", 'args.text.substring(4100000).replace("a", args.text)'],
  ["a long separator", "args.rows.map(row, row.name).join(args.text)"],
  ["equality of shared lists", `[1]${".map(x, [x, x])".repeat(60)}.all(x, x == x)`],
  ["the strings in shared lists", `stringsIn([1]${".map(x, [x, x])".repeat(60)})`],
  ["formatting shared lists", `"%s".format([1]${".map(x, [x, x])".repeat(60)})`],
])("stops %s", (_, source) => {
  expect(causeOf(run(source, { args }))).toBe(USED_UP);
});

test("a cheap operand still absorbs a greedy one", () => {
  expect(run(`${GREEDY} || args.command.startsWith("sudo")`, { args })).toBe(true);
});

test("greedy conditions share a pool, and leave a cheap one its answer", () => {
  const scope = scopeOf({ args });
  const greedy = program(GREEDY);
  expect(causeOf(greedy.test(scope))).toBe(USED_UP);
  expect(program("args.numbers.all(n, n >= 0)").test(scope)).toBe(true);

  for (let rule = 0; rule < 600; rule++) expect(causeOf(greedy.test(scope))).toBe(USED_UP);
  expect(scope.budget.spent).toBeLessThan(16_000_000);
  expect(program('args.command.split(" ").exists(word, word == "rm")').test(scope)).toBe(true);
});

test("a greedy var is paid for once, and not by the condition that reads it", () => {
  const scope = scopeOf({ args });
  const vars = { greedy: program(GREEDY) };
  expect(program("vars.greedy || args.numbers.all(n, n >= 0)", vars).test(scope)).toBe(true);
  const { spent } = scope.budget;
  expect(causeOf(program("vars.greedy", vars).test(scope))).toBe(USED_UP);
  expect(scope.budget.spent).toBe(spent);
});

test("a cheap var is not spoilt by a greedy condition that reads it first", () => {
  const scope = scopeOf({ args });
  const vars = { cheap: program("args.numbers.all(n, n >= 0)") };
  expect(causeOf(program(`${GREEDY} && vars.cheap`, vars).test(scope))).toBe(USED_UP);
  expect(program("vars.cheap", vars).test(scope)).toBe(true);
});

test("a regex stays right after it has had to forget its states", () => {
  const matches = program('args.matches("1[01]{14}x")');
  const noise = args.noise.slice(0, 12_000);
  expect(matches.test(scopeOf({ args: `${noise}1${"0".repeat(14)}x` }))).toBe(true);
  expect(matches.test(scopeOf({ args: `${noise}0${"1".repeat(14)}x` }))).toBe(false);
});

test.each([
  ["a literal pattern", 'args.noise.substring(0, 300).matches("(10|0)+z")'],
  ["a pattern that forgets its states", 'args.noise.substring(0, 9000).matches("1[01]{13}y")'],
  ["a pattern that uses up the budget", 'args.noise.matches("1[01]{150}y")'],
  ["a pattern from the request", 'args.command.matches(args.command + "{2}")'],
  ["more patterns than are cached", '[1, 2].all(i, data.ids.all(n, !"x".matches(args.command + string(n))))'],
  ["patterns from data", "data.patterns.exists(pattern, args.command.matches(pattern))"],
  ["a glob", 'globMatch(args.command, "**/*.{a,b}")'],
  ["a time zone", 'now.getHours("Asia/Kathmandu") > 3'],
])("earlier requests do not change the price of %s", (_, source) => {
  const condition = program(source);
  const data = { ids: numbers.slice(0, 260), patterns: ["^a+b", "rf$"] };
  const priced = (given) => {
    const scope = scopeOf({ args: given, data });
    return [causeOf(condition.test(scope)), scope.budget.spent];
  };
  const first = priced(args);
  expect(priced(args)).toEqual(first);
  priced({ noise: args.noise.slice(5000, 16_000), command: "ls" });
  expect(priced(args)).toEqual(first);
});

test("patterns from data fit however slow they are to compile, and the request's own do not", () => {
  const patterns = numbers.slice(0, 10).map((n) => String.raw`^\p{Lu}{${n + 2}}$`);
  const roots = { data: { byAction: { refund: patterns } }, args: { patterns } };
  const vars = { patterns: program("data.byAction[action]") };
  expect(program('vars.patterns.exists(p, "a".matches("(?s)" + p))', vars).test(scopeOf(roots))).toBe(false);
  expect(causeOf(run('args.patterns.exists(p, "a".matches(p))', roots))).toBe(USED_UP);
});
