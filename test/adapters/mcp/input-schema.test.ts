import { expect, test } from "vitest";
import { z } from "zod";
import { problemWith } from "../../../src/adapters/mcp/input-schema.js";

const DRAFT_7 = "http://json-schema.org/draft-07/schema#";
const taking = (x: object, rest = {}) => ({ type: "object", properties: { x }, ...rest });

test.each([
  [
    "a type, without coercion",
    taking({ type: "number" }),
    { x: 5 },
    { x: "5" },
    "`arguments/x` must be number.",
  ],
  ["a draft 7 tuple", taking({ items: [{ const: 1 }] }, { $schema: DRAFT_7 }), { x: [1] }, { x: [2] }, "x/0"],
  ["a 2020-12 tuple", taking({ prefixItems: [{ const: 1 }] }), { x: [1] }, { x: [2] }, "x/0"],
  ["a closed object", taking({}, { additionalProperties: false }), { x: 1 }, { y: 1 }, ": `y`."],
  ["a name that objects inherit", { required: ["constructor"] }, { constructor: 1 }, {}, "constructor"],
  ["a look-ahead", taking({ pattern: "^(?!-)" }), { x: "a" }, { x: "-a" }, "pattern"],
  ["a pattern with a needless escape", taking({ pattern: "^\\_$" }), { x: "_" }, { x: "a" }, "pattern"],
  ["a schema marked $async", taking({ type: "string" }, { $async: true }), { x: "" }, { x: 1 }, "string"],
  [
    "the case of a nested name",
    taking({ items: taking({}) }),
    { x: [{ x: 1 }] },
    { x: [{ X: 1 }] },
    "written `x`",
  ],
])("checks %s", (_what, schema, good, bad, problem) => {
  expect(problemWith(good, schema)).toBeUndefined();
  expect(problemWith(bad, schema)).toContain(problem);
});

test("keeps apart two schemas with one $id", () => {
  expect(problemWith({ x: 1 }, taking({ type: "number" }, { $id: "urn:example:a" }))).toBeUndefined();
  expect(problemWith({ x: 1 }, taking({ type: "string" }, { $id: "urn:example:a" }))).toContain(
    "must be string",
  );
});

test.each([
  ["a price", taking({ type: "number", multipleOf: 0.01 }), 19.99, "1"],
  ["null beside anyOf", taking({ anyOf: [{ type: "string" }], nullable: true }), null, 1],
  [
    "null beside $ref",
    taking({ $ref: "#/$defs/a", nullable: true }, { $defs: { a: { type: "string" } } }),
    null,
    1,
  ],
  ["null beside enum", taking({ type: "string", enum: ["a"], nullable: true }), null, "b"],
  ["a draft 7 tuple in no named draft", taking({ items: [{ const: 1 }] }), [1, 2], [2]],
  ["a draft 4 bound", taking({ minimum: 0, exclusiveMinimum: true }), 1, 0],
  ["a named group", taking({ type: "string", pattern: "^(?P<n>a)$" }), "a", 1],
  ["Python's anchors", taking({ type: "string", pattern: "\\Aa\\Z" }), "a", 1],
  ["an inline flag", taking({ type: "string", pattern: "(?i)^a$" }), "A", 1],
  ["a POSIX class", taking({ type: "string", pattern: "^[[:alpha:]]+$" }), "z", 1],
  ["a word in another script", taking({ pattern: "^\\w+$" }), "José", "a b"],
  ["what a foreign pattern does not forbid", taking({ type: "string", not: { pattern: "(?i)a" } }), "b", 1],
  ["a repeat in a pydantic set", taking({ type: "array", uniqueItems: true }), [1, 1], 1],
  ["two branches of a union", taking({ oneOf: [{ type: "object" }, { type: "object" }] }), {}, 1],
  [
    "a required default left out",
    taking({ required: ["a", "b"], properties: { a: { default: 1 } } }),
    { b: 1 },
    {},
  ],
  [
    "what draft 7 ignores",
    taking(
      { $ref: "#/definitions/a", maxLength: 1 },
      { $schema: DRAFT_7, definitions: { a: { type: "string" } } },
    ),
    "long",
    1,
  ],
  ["zod's lost flag", z.toJSONSchema(z.object({ x: z.string().regex(/^[a-f]+$/i) })), "AB", "z"],
])("passes %s, as its server does", (_what, schema, good, bad) => {
  expect(problemWith({ x: good }, schema)).toBeUndefined();
  expect(problemWith({ x: bad }, schema)).toBeDefined();
});

test("leaves a schema that does not compile to its server, but for the spelling of its names", () => {
  expect(problemWith({ x: 1 }, taking({ $ref: "#/nowhere" }))).toBeUndefined();
  expect(problemWith({ X: 1 }, taking({ $ref: "#/nowhere" }))).toContain("written `x`");
});

test("refuses what a pattern that backtracks without end cannot check", () => {
  expect(problemWith({ x: `${"a".repeat(64)}!` }, taking({ pattern: "^(a+)+$" }))).toContain("timed out");
});
