import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { compilePattern } from "../../../src/policy/args/formats.js";
import { resetBudget, stepsSpent } from "../../../src/policy/args/budget.js";
import { checkValue, ref } from "./schemas.js";

const TOO_COSTLY = { valid: false, cause: expect.stringContaining("too many steps") };
const list = (length, make) => Array.from({ length }, (_, index) => make(index));

// None of these is timed: without its guard, each would run for minutes or give another answer.
describe("costly arguments", () => {
  it.each(["^(a+)+$", "[a-z]{1,500}$"])("get a true answer from the pattern %s", (pattern) => {
    expect(checkValue({ pattern }, `${"a".repeat(2_000_000)}!`).cause).toBe("pattern at #/properties/v");
  });

  it("are refused when a pattern's automaton explodes, even under `not`", () => {
    const text = list(50_000, (n) => n.toString(2)).join("");
    expect(checkValue({ not: { pattern: "1[01]{20}[xy]$" } }, `x${text}`)).toMatchObject(TOO_COSTLY);
  });

  it("are refused when too long for a format, even under `not`", () => {
    expect(checkValue({ not: { format: "email" } }, "a".repeat(70_000)).cause).toMatch(/longer than 65536/);
  });

  it("are compared for uniqueness in one pass", () => {
    const items = list(100_000, (n) => ({ n }));
    expect(checkValue({ uniqueItems: true }, items).valid).toBe(true);
    expect(checkValue({ uniqueItems: true }, [...items, { n: 7 }]).cause).toMatch(/^uniqueItems/);
  });

  it("do not double the work at each level of a recursive choice", () => {
    const level = { type: "array", items: ref("tree") };
    const $defs = { tree: { anyOf: [level, { ...level, minItems: 1 }, { type: "integer" }] } };
    const nest = (value) => list(60, () => 0).reduce((inner) => [inner], value);
    expect(checkValue(ref("tree"), nest("x"), $defs).cause).toBe("anyOf at #/$defs/tree");
    expect(checkValue(ref("tree"), nest(1), $defs).value).toEqual({ v: nest(1n) });
  });

  it("are refused when a wide choice meets a long list", () => {
    const choice = { anyOf: list(100, (n) => ({ type: "string", minLength: n })) };
    expect(
      checkValue(
        { items: choice },
        list(100_000, () => ""),
      ),
    ).toMatchObject(TOO_COSTLY);
  });
});

describe("patterns", () => {
  it("cost the same whatever was checked before", () => {
    const priced = (from) => {
      checkValue({ pattern: "1[01]{12}z" }, list(900, (n) => (from + n).toString(2)).join(""));
      return stepsSpent();
    };
    const [first, second, , third] = [0, 0, 5000, 0].map(priced);
    expect([second, third]).toEqual([first, first]);
  });

  it("match what ECMAScript's would", () => {
    const atoms = String.raw`a . \s \S \d \w [\s.] [^\S] [^] [] [[] \u00e9 \u{1F600} \ud83d\ude00 [\u0041-\u005a] \. \\ \/ \p{L}`;
    const piece = fc.tuple(fc.constantFrom(...atoms.split(" ")), fc.constantFrom("", "*", "+", "?"));
    const text = fc.string({
      unit: fc.constantFrom(..."a A1.\\/[é\n\r\v\u00a0\u2028\ufeff".split(""), "😀"),
      maxLength: 3,
    });
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 2 }), fc.array(text, { minLength: 20 }), (pieces, texts) => {
        const source = `^${pieces.flat().join("")}$`;
        resetBudget();
        expect(texts.filter((t) => compilePattern(source).test(t))).toEqual(
          texts.filter((t) => new RegExp(source, "u").test(t)),
        );
      }),
      { numRuns: 100 },
    );
  });
});
