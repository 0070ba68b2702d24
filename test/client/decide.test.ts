import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { decisionText } from "../../src/adapters/testing/scenarios.js";
import { copyAsJson } from "../../src/client/plain-json.js";
import { CHECK_RESULT, DENY, REQUEST, replaceResult, stall, standIn, verdict } from "./stand-in.js";

test("a request carries its deadline, its trace and a fresh id", async () => {
  const { gate, seen } = await standIn();
  const traceparent = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;
  await gate.decide(REQUEST, { traceparent });
  await gate.decide(REQUEST, { traceparent: "x\r\ny: z" });
  await gate.decide({ ...REQUEST, requestId: "mine" });
  expect(new Set(seen.decide.map(({ body }) => body.requestId)).size).toBe(3);
  expect(seen.decide[2]?.body).toEqual({ ...REQUEST, requestId: "mine" });
  expect(seen.decide.map(({ headers }) => headers.traceparent)).toEqual([traceparent, undefined, undefined]);
  expect(seen.decide[0]?.headers).toMatchObject({
    "content-type": "application/json",
    "failshut-timeout-ms": expect.stringMatching(/^\d{4}$/),
  });
});

test("a minimal allow gets its defaults, and extra fields and new codes are kept", async () => {
  const changes = verdict("allow", "new_code", { obligations: undefined, validForMs: undefined, extra: 1 });
  const { gate } = await standIn({ decide: changes });
  expect(await gate.decide(REQUEST)).toMatchObject({
    outcome: "allow",
    obligations: [],
    validForMs: 5000,
    extra: 1,
  });
});

test.each([
  [CHECK_RESULT, ["check_result"], "allowed"],
  [CHECK_RESULT, undefined, "obligation_unsupported"],
  [{ obligations: [{ type: "new" }] }, ["new"], "obligation_unsupported"],
  [replaceResult(1), ["replace_result"], "obligation_unsupported"],
])("%j for a caller that accepts %j is %s", async (changes, accepts, code) => {
  const { gate } = await standIn({ decide: changes });
  expect((await gate.decide({ ...REQUEST, accepts })).reason.code).toBe(code);
});

describe("a request that JSON would change", () => {
  const circular: Record<string, unknown> = {};
  circular.self = circular;
  const doubled = Array.from({ length: 50 }).reduce((inner) => [inner, inner], "x".repeat(100));
  test.each([
    [NaN, "`args.value` is NaN"],
    [[-Infinity], "`args.value.0` is -Infinity"],
    [1n, "bigint"],
    [new Map([[1, 2]]), "`Map`"],
    [new Date(), "`Date`"],
    [Buffer.from("x"), "`Buffer`"],
    [[undefined], "undefined"],
    [{ toJSON: () => 1 }, "function"],
    [Symbol("x"), "symbol"],
    [circular, "circular"],
    [doubled, "larger than"],
    ["é".repeat(3_000_000), "larger than"],
    [
      Object.defineProperty({}, "x", { enumerable: true, get: () => JSON.parse("secret") }),
      "could not be read",
    ],
  ])("is refused unsent (%#)", async (value, message) => {
    const { gate, seen } = await standIn();
    const action = vi.fn();
    const request = { ...REQUEST, args: { value } };
    const reason = { code: "invalid_request", message: expect.stringContaining(message) };
    expect((await gate.decide(request)).reason).toEqual(reason);
    expect((await gate.guard(request, action)).decision.reason).toEqual(reason);
    expect([action.mock.calls, seen.decide, seen.report]).toEqual([[], [], []]);
  });
});

test("plain data is copied as JSON would carry it, whatever its keys or realm", () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 4 }), (value) => {
      expect(copyAsJson(value)).toEqual(JSON.parse(JSON.stringify(value)));
    }),
  );
  const text = '{"a":1,"__proto__":{"admin":true},"constructor":2}';
  expect(JSON.stringify(copyAsJson(runInNewContext(`JSON.parse('${text}')`)))).toBe(text);
});

test("no function throws, whatever it is given", async () => {
  const { gate } = await standIn({ decide: DENY, result: DENY });
  const anything = fc.anything({
    withBigInt: true,
    withMap: true,
    withNullPrototype: true,
    maxDepth: 1,
  }) as fc.Arbitrary<never>;
  await fc.assert(
    fc.asyncProperty(
      fc.oneof(anything, fc.constant(REQUEST as never)),
      anything,
      async (request, options) => {
        const action = vi.fn();
        const guarded = await gate.guard(request, action, options);
        const streamed = await gate.guardStream(request, action, options).next();
        const decisions = [
          guarded.decision,
          await gate.decide(request, options),
          await gate.decideResult(request, options),
        ];
        decisions.push(...(await gate.decideBatch(request, options)));
        expect(decisions.map(({ outcome }) => outcome)).not.toContain("allow");
        expect(streamed.value).toHaveProperty("message");
        expect(await gate.report(request)).toBe("refused");
        expect(action).not.toHaveBeenCalled();
      },
    ),
  );
});

describe("a batch", () => {
  const answering = (edit: (digest: string) => object[]) => ({
    batch: ({ digest, json }) =>
      json({
        requestDigest: digest,
        decisions: edit(digest).map((item) => JSON.parse(decisionText(digest, item))),
      }),
  });
  const codes = (decisions) => decisions.map(({ reason }) => reason.code);

  test("is judged item by item, around those that cannot be sent", async () => {
    const { gate } = await standIn(answering(() => [{}, DENY, { requestDigest: "0" }, CHECK_RESULT]));
    const batch = [REQUEST, { ...REQUEST, args: { n: NaN } }, REQUEST, REQUEST, REQUEST];
    expect(codes(await gate.decideBatch(batch))).toEqual([
      "allowed",
      "invalid_request",
      "denied_by_rule",
      "malformed_response",
      "obligation_unsupported",
    ]);
  });

  test("with an answer missing allows nothing", async () => {
    const { gate } = await standIn(answering(() => [{}]));
    expect(codes(await gate.decideBatch([REQUEST, REQUEST]))).toEqual([
      "malformed_response",
      "malformed_response",
    ]);
  });

  test("passes a refusal on to every item", async () => {
    const { gate } = await standIn({
      batch: ({ decide }) => decide(verdict("indeterminate", "overloaded"), 503),
    });
    expect(codes(await gate.decideBatch([REQUEST, REQUEST]))).toEqual(["overloaded", "overloaded"]);
  });

  test("that is empty, too long or no list is answered unsent", async () => {
    const { gate, seen } = await standIn();
    expect(await gate.decideBatch([])).toEqual([]);
    expect(codes(await gate.decideBatch(Array(1001).fill(REQUEST)))).toEqual(
      Array(1001).fill("invalid_request"),
    );
    expect(codes(await gate.decideBatch(undefined as never))).toEqual(["invalid_request"]);
    expect(seen.batch).toEqual([]);
  });
});

test("an allow that is already stale when it is read is a timeout", async () => {
  const { gate } = await standIn({ decide: ({ decide }) => (stall(30), decide({ validForMs: 10 })) });
  expect((await gate.decide(REQUEST)).reason.code).toBe("timeout");
});
