import { expect, test } from "vitest";
import { load, run, testFile } from "./shop.js";

/** Each error with its help, after the text that it underlines. */
async function errorsIn(text: string) {
  const { suite, diagnostics } = await load(text);
  expect(suite).toBeUndefined();
  return diagnostics
    .filter(({ severity }) => severity === "error")
    .map(
      ({ sourceLine, column, length, message, help }) =>
        `${sourceLine.substr(column - 1, length)} | ${message} | ${help}`,
    );
}

test.each([
  ["request: {}", "t0 | this test expects nothing"],
  ["steps: [{ wait: 1m }]", "t0 | this test expects nothing"],
  ["steps: []", "`steps` is an empty list"],
  ["expect: { rules: [large] }", "expect | `expect` needs `outcome` or `code`"],
  ["expect: alow", "did you mean `allow`?"],
  ["expect: true", "must be an outcome, a reason code or a map that holds one"],
  ["expects: allow", "expects | unknown key `expects` in a test | did you mean `expect`?"],
  ["args: {}, expect: allow", "it belongs under `request`"],
  ["request: { subject: { id: a, roles: [] } }, expect: allow", "roles | unknown key `roles`"],
  [
    "expect: { outcome: deny, rules: [frozn] }",
    "frozn | the policy has no rule or limit `frozn` | did you mean `frozen`?",
  ],
  ['expect: { outcome: deny, rules: ["floor:no-keys"] }', "is `--floor` missing?"],
  ["expect: { outcome: allow, degraded: [x] }", "x | the policy has no check `x`"],
  ["given: { checks: { relevanse: unavailable } }, expect: allow", "relevanse | the policy has no check"],
  ["given: { checks: { constructor: unavailable } }, expect: allow", "the policy has no check `constructor`"],
  ["given: { checks: { relevance: { score: 2 } } }, expect: allow", "must be at most 1"],
  ["given: { emergencies: [fire] }, expect: allow", "fire | the policy has no emergency"],
  ["given: { session: { counts: { sent: 1 } } }, expect: allow", "sent | the policy has no action"],
  ["given: { session: { scores: { pii: 1 } } }, expect: allow", "no check with `accumulate` `pii`"],
  ["given: { now: 2026-02-31 }, expect: allow", "`2026-02-31` is not a time"],
  ["expect: { outcome: allow, result: 1 }", "result | a `result` is expected, but none is given"],
  ["result: 1, expect: { outcome: allow, args: {} }", "args | `args` cannot be expected of a `result`"],
  ["expect: deny, steps: [{ expect: allow }]", "expect | `expect` does not go with `steps`"],
  ["steps: [{ expect: allow }, { request: {} }]", "this step does nothing"],
  ["steps: [{ expect: allow, wait: 1m }]", "wait | a step cannot both `expect` and `wait`"],
  ["steps: [{ expect: allow }, { wait: 1m, times: 2 }]", "times | `times` only goes with `expect`"],
  ["steps: [{ expect: allow }, { wait: 0s }]", "`wait` is out of range"],
  ["steps: [{ expect: allow, times: 0 }]", "must be at least 1"],
  ["steps: [{ expect: allow }, { start: fire }]", "the policy has no emergency"],
  ["steps: [{ expect: allow, given: { now: 2026-01-01 } }]", "unknown key `now`"],
])("%s is an error", async (written, error) => {
  expect(await errorsIn(testFile(written))).toEqual([expect.stringContaining(error)]);
});

test("a request without a subject or an action is an error, not an indeterminate", async () => {
  expect(await errorsIn("failshut: 1\ntests: [{ name: a, expect: indeterminate }]")).toEqual([
    expect.stringContaining("the request has no `subject`"),
    expect.stringContaining("the request has no `action`"),
  ]);
});

test("a name is unique across a file's documents", async () => {
  const document = testFile("expect: allow");
  expect(await errorsIn(`${document}---\n${document}`)).toEqual([
    expect.stringContaining("duplicate test `t0`"),
  ]);
});

test("a file whose tests are all commented out is an error", async () => {
  expect(await errorsIn("# failshut: 1\n")).toEqual([expect.stringContaining("holds no test")]);
});

test("a byte-order mark, CRLF and several documents change nothing", async () => {
  const text = `\ufeff${testFile("expect: allow")}---\n${testFile("expect: deny").replace("t0", "t1")}`;
  const { results } = await run(text.replaceAll("\n", "\r\n"));
  expect(results.map(({ failure }) => failure?.place)).toEqual([undefined, "a.test.yaml:11:5"]);
});

test("a broken floor is told only of its own error", async () => {
  const policy = 'failshut: 1\nrules: [{ id: a, effect: deny, actions: ["*"], wen: "false" }]';
  const { diagnostics } = await load(testFile("expect: allow"), { policy });
  expect(diagnostics.map(({ message }) => message)).toEqual(["unknown key `wen` in a rule"]);
});
