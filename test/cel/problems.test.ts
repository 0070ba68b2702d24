import { describe, expect, test } from "vitest";
import { checkExpression, parseExpression, type Problem, type Shape } from "../../src/cel/index.js";
import { parsed } from "./evaluate.js";

const string: Shape = { kind: "string" };
const double: Shape = { kind: "double" };

/** A closed map. A name that ends in `?` is optional. */
function closed(fields: Record<string, Shape>): Shape {
  const entries = Object.entries(fields).map(
    ([name, shape]) => [name.replace("?", ""), { shape, optional: name.endsWith("?") }] as const,
  );
  return { kind: "map", fields: new Map(entries), rest: undefined };
}

const roots = new Map<string, Shape>(
  Object.entries({
    args: closed({
      amount: double,
      count: { kind: "int" },
      to: string,
      tags: { kind: "list", items: string },
      lines: { kind: "list", items: closed({ sku: string, "price?": double }) },
      "note?": string,
      "address?": closed({ "city?": string }),
    }),
    context: { kind: "map", fields: new Map(), rest: { kind: "dyn" } },
    now: { kind: "timestamp" },
    vars: closed({ isSupport: { kind: "bool" } }),
  } satisfies Record<string, Shape>),
);

function problemsOf(source: string): Problem[] {
  const result = parseExpression(source);
  return "problem" in result ? [result.problem] : checkExpression(result.expression, roots).problems;
}

/** The source has `«` and `»` around the span to be underlined. */
function expectOne(severity: string, marked: string, message: string, help?: string) {
  const problems = problemsOf(marked.replace(/[«»]/g, ""));
  expect(problems.map((one) => [one.severity, one.start, one.end, one.message, one.help])).toEqual([
    [severity, marked.indexOf("«"), marked.indexOf("»") - 1, message, help],
  ]);
}

type Row = [marked: string, message: string, help?: string];

describe("syntax errors", () => {
  test.each<Row>([
    ["« »", "the expression is empty"],
    ["true && (args.amount «=» 1)", "unexpected `=`", "did you mean `==`?"],
    ["args.amount «===» 1", "unexpected `===`", "did you mean `==`?"],
    ["true «AND» false", "unexpected `AND`", "did you mean `&&`?"],
    ["args.to == «“»x”", "unexpected `“`", 'did you mean `"`?'],
    ["true &&«\u00a0»true", "unexpected `\u00a0`"],
    ['args.to == «"»open', "this string is never closed"],
    ["size«(»args.to > 1", "`(` has no matching bracket"],
    ["args.amount > 1 «&&» ", "something must follow `&&`"],
    ["args«.?»note", "`.?` is not supported", "test for the field with `has()`"],
    ["args.«in»", "`in` is a reserved word", 'for a field of that name, write `["in"]`'],
    ["args.amount «100» > 1", "cannot read the expression from `100 > 1` on"],
    ["1 + «9223372036854775808»", "this number does not fit in 64 bits"],
  ])("%s", (...row) => expectOne("error", ...row));

  test.each([
    [`"${"a".repeat(20_000)}"`, "longer than 16384 characters"],
    [`${"(".repeat(65)}1${")".repeat(65)}`, "nested more than 64 deep"],
    [`args${".a".repeat(300)}`, "more than 250 operations deep"],
  ])("an expression past a limit is refused (%#)", (source, words) => {
    expect(problemsOf(source)).toMatchObject([{ message: expect.stringContaining(words) }]);
  });
});

describe("check errors", () => {
  test.each<Row>([
    ["«arg».amount > 1", "unknown name `arg`", "did you mean `args`?"],
    ["«amount» > 1", "unknown name `amount`", "did you mean `args.amount`?"],
    ["«True»", "unknown name `True`", "did you mean `true`?"],
    ["«args.ammount» > 1", "`args` has no field `ammount`", "did you mean `amount`?"],
    ["«vars.constructor»", "`vars` has no field `constructor`", "expected `isSupport`"],
    ["«vars»[args.to]", "`vars` can only be read one name at a time", "write `vars.name`"],
    ["«emergency(args.to)»", "`emergency` takes one name, in quotes", 'write `emergency("name")`'],
    [
      "«args.tags.length» > 1",
      "`args.tags` is a list of strings, so it has no field `length`",
      "did you mean `size()`?",
    ],
    ['«args.to.startswith("a")»', "unknown method `startswith`", "did you mean `startsWith`?"],
    ["«args.to.toLowerCase()»", "unknown method `toLowerCase`", "did you mean `lowerAscii`?"],
    ["«constructor(1)»", "unknown function `constructor`"],
    ["«args.to.urlHost()»", "`urlHost` is a function, not a method", "write `urlHost(value)`"],
    ["«pathWithin(args.to)»", "`pathWithin` takes 2 or 3 arguments, not 1"],
    ["«args.to.contains()»", "`contains` takes 1 argument, not 0"],
    ["«args.tags.all(true)»", "`all` takes a variable and an expression", "write `list.all(item, ...)`"],
    ['«has(args["to"])»', "`has` takes one field", 'write `has(args.name)`, or `"name" in args`'],
    [
      "«args.amount * 2» > 1",
      "cannot apply `*`: `args.amount` is a double and `2` is an int",
      "arithmetic does not mix ints and doubles: write `2.0`",
    ],
    [
      "«(args.count) * -1.5»",
      "cannot apply `*`: `args.count` is an int and `-1.5` is a double",
      "arithmetic does not mix ints and doubles: write `double(args.count)`",
    ],
    [
      '«now > "2027"»',
      'cannot apply `>`: `now` is a timestamp and `"2027"` is a string',
      'write `timestamp("2027")`',
    ],
    ["«!args.to»", "cannot apply `!`: `args.to` is a string"],
    [
      'true && // "(\r\n «args.to\n == 5»',
      "`args.to` is a string and `5` is an int, so they are never equal",
    ],
    [
      '"😀" == "" || «args.to != null»',
      "`args.to` is a string, so it is never null",
      "to see whether a field is there, use `has()`",
    ],
    ['«args.amount in ["1"]»', '`args.amount` is a double, so it is never in `["1"]`, a list of strings'],
    [
      '"a" in «args.to»',
      "`in` needs a list or a map, but `args.to` is a string",
      "to look inside a string, write `text.contains(part)`",
    ],
    [
      '«args.tags».contains("a")',
      "`contains` needs a string, but `args.tags` is a list of strings",
      "to look in a list, write `item in list`",
    ],
    ["urlHost(«args.count»)", "`urlHost` needs a string, but `args.count` is an int"],
    ["true && «args.tags[0]»", "`args.tags[0]` is a string, where a Boolean is needed"],
    ["args.tags.all(tag, «size(tag)»)", "`size(tag)` is an int, where a Boolean is needed"],
    ["«args.to».all(c, true)", "`all` needs a list or a map, but `args.to` is a string"],
    ["args.tags[«args.to»]", "a list's index is a number, but `args.to` is a string"],
    ['{"a": 1, «"a"»: 2}', "the key `a` is repeated"],
    ['args.to.matches(«"(a"»)', "bad regular expression: missing closing ): `(a`"],
    [
      'args.to.matches(«"(?!a)"»)',
      "bad regular expression: invalid or unsupported Perl syntax: `(?!`",
      "RE2 has no look-around and no back-references",
    ],
    [
      'args.to.matches(«"\\brm"»)',
      "in a plain string, `\\b` is a backspace",
      'for a word boundary, use a raw string, as in `r"\\bword\\b"`',
    ],
    [
      'timestamp(«"2027-02-31T00:00:00Z"»)',
      '`"2027-02-31T00:00:00Z"` is not a timestamp',
      "write a real date and time with its zone, such as `2027-03-01T09:00:00Z`",
    ],
    [
      'duration(«"1d"»)',
      '`"1d"` is not a duration',
      "the units are `h`, `m`, `s`, `ms`, `us` and `ns`, as in `1h30m`; a day is `24h`",
    ],
    [
      'now.getHours(«"Paris"»)',
      '`"Paris"` is not a time zone',
      "write a name such as `Europe/Paris`, or an offset such as `+01:00`",
    ],
  ])("%s", (...row) => expectOne("error", ...row));

  test("a helper checks its literal arguments", () => {
    expect(problemsOf('ipInRange(args.to, "10.0.0.0/99")')).toMatchObject([
      { severity: "error", start: 19, end: 32 },
    ]);
  });

  test.each([
    ["args.cc.size() > 1", ["args", "cc"]],
    ["has(args.cc)", ["args", "cc"]],
    ['"cc" in args', ["args", "cc"]],
    ['args.lines.all(line, line["skew"] == "")', ["args", "lines", "*", "skew"]],
  ])("%s names its missing field", (source, missingField) => {
    expect(problemsOf(source)).toMatchObject([{ missingField }]);
  });
});

test.each([
  ['«args.note» == "" || args.note == "x"', "args.note"],
  ['has(args.note) || «args.note» == ""', "args.note"],
  ['has(args.note) ? "" : «args.note»', "args.note"],
  ["has(«args.address».city)", "args.address"],
  ["args.lines.all(line, «line.price» < 5)", "line.price"],
])("%s reads an optional argument unguarded", (marked, field) => {
  const message = `\`${field}\` is optional, and reading it fails when it is absent`;
  expectOne("warning", marked, message, `test \`has(${field})\` first`);
});

test.each([
  ["args.amount > 100 && args.count == 1.0 && vars.isSupport", "bool"],
  ['has(args.note) && args.note == "" || !("note" in args) || args["note"] == "x"', "bool"],
  ['args.note == "" && has(args.note)', "bool"],
  ['has(args.address) && has(args.address.city) ? args.address.city : ""', "string"],
  ["args.lines.map(line, has(line.price), line.price)[0]", "double"],
  ["args.lines.filter(line, has(line.price)).all(line, line.price > 1)", "bool"],
  ["has(args.lines[0].price) && args.lines[0].price > 1", "bool"],
  ["(args.tags + args.to.split(','))[0]", "string"],
  ["shellCommands(args.to)[0][0]", "string"],
  ['{"EUR": 1.0, "USD": 0.9}[args.to] * args.amount', "double"],
  ["{1: true}[args.count]", "bool"],
  ["context.a.b[0]", "dyn"],
  ['emergency("outage") && type(context.n) == double', "bool"],
  ['now - timestamp("2027-03-01T00:00:00Z")', "duration"],
])("%s is sound, and gives a %s", (source, kind) => {
  expect(checkExpression(parsed(source), roots)).toMatchObject({ shape: { kind }, problems: [] });
});
