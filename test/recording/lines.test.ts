import fc from "fast-check";
import { expect, test } from "vitest";
import { Lines } from "../../src/recording/lines.js";
import { KEY } from "./rig.js";

const recordOf = (request: any, rest = {}): any => ({
  v: 1,
  id: "0a1b",
  team: "default",
  caller: { id: 'a "bot"', roles: ["caller"] },
  now: 1,
  request,
  outcome: "allow",
  code: "allowed",
  ...rest,
});

test("a line is printable and reads back as its record, before and after its text is remembered", async () => {
  const lines = new Lines();
  const rest = fc.record(
    { rules: fc.array(fc.string()), emergencies: fc.constant([["a", true]]) },
    { requiredKeys: [] },
  );
  const property = fc.asyncProperty(fc.jsonValue({ stringUnit: "binary" }), rest, async (request, more) => {
    const record = recordOf({ absent: undefined, ["__proto__"]: request }, more);
    const first = lines.of(record);
    await lines.search(first.unsearched);
    expect(lines.of(record).text).toBe(first.text);
    expect(first.text).toMatch(/^[^\p{Cc}\p{Cf}\p{Zl}\p{Zp}]+\n$/u);
    expect(JSON.stringify(JSON.parse(first.text))).toBe(JSON.stringify(record));
  });
  await fc.assert(property, { numRuns: 300 });
});

test("a secret and a secret's key are never remembered as clean", async () => {
  const lines = new Lines();
  const record = recordOf({ note: KEY, plain: "a plain sentence", kind: "access_token", access_token: 1 });
  expect([...(await lines.search(lines.of(record).unsearched))]).toEqual([KEY]);
  expect(lines.of(record).unsearched).toEqual([KEY, "access_token"]);
});

test.each([
  ["access_token=9fK2mQ7xLp0a&x=1", true],
  ["Bearer 9fK2mQ7xLp0aZr4TbW8c", true],
  ['{"password": "Tr0ub4dor&3"}', true],
  ["DB_PASSWORD=correct-horse ./run", true],
  ["Reset the password: it has expired", false],
  ["max_tokens=10000000", false],
])("text that names its own secret is found: %s", async (text, isFound) => {
  expect((await new Lines().search([text])).has(text)).toBe(isFound);
});

test("each line names its own team and caller", () => {
  const lines = new Lines();
  const roles = ["caller"];
  const origins = [
    { team: "a", caller: { id: "x", roles } },
    { team: "b", caller: { id: "x", roles } },
    { team: "b", caller: { id: "y", roles } },
    { team: "b", caller: { id: "y", roles: ["admin"] } },
  ];
  expect(origins.map((origin) => JSON.parse(lines.of(recordOf({}, origin)).text))).toMatchObject(origins);
});
