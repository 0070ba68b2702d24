import fc from "fast-check";
import { expect, test } from "vitest";
import { RunAnchor } from "../../src/checks/search.js";

test.each([
  [new RunAnchor(/[ab]/, 4, /(?<![ab])a[ab]*/y), /(?<![ab])a[ab]{3,}/g],
  [new RunAnchor(/[^ ]/, 3, /[^ ]{1,5}/y), /[^ ]{3,5}/g],
])("a run anchor finds what the plain expression finds (%#)", (anchor, expression) => {
  const texts = fc.string({ unit: fc.constantFrom("a", "a", "b", "b", " ", "é", "’"), size: "medium" });
  fc.assert(
    fc.property(texts, fc.nat(20), (text, from) => {
      anchor.lastIndex = expression.lastIndex = from;
      const expected = expression.exec(text);
      const found = anchor.exec(text);
      expect([found?.index, found?.[0]]).toEqual([expected?.index, expected?.[0]]);
      expect(anchor.test(text) || expected === null).toBe(true);
    }),
    { numRuns: 1000 },
  );
});
