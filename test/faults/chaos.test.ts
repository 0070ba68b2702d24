import { describe, expect, test } from "vitest";
import { hasRedis } from "../support/redis.js";
import { scratchFolder } from "../support/scratch.js";
import { copyBuild } from "./chaos/build.js";
import { check } from "./chaos/checker.js";
import type { Loss } from "./chaos/losses.js";
import { MUTANTS } from "./chaos/mutants.js";
import { runChaos, SHORT } from "./chaos/run.js";
import { expectPromiseKept } from "./chaos/verdict.js";

test.skipIf(!hasRedis)(
  "the promise holds through one fault of every kind",
  async () => expectPromiseKept(await runChaos(SHORT)),
  600_000,
);

test.each(MUTANTS)("a build can still be made without $without", async ({ edits }) => {
  await expect(copyBuild(scratchFolder(), edits)).resolves.toBeDefined();
});

test("a mutation that matches nothing is an error", async () => {
  const edit = { file: "client/index.js", find: /no such code/, put: "" };
  await expect(copyBuild(scratchFolder(), [edit])).rejects.toThrow("no longer applies");
});

describe("the checker", () => {
  const background = [
    { event: "policy", change: "activated", version: "v" },
    { event: "policy", change: "loaded", version: "v", policyVersion: "p" },
    { event: "vote", approval: "a", grant: "g", uses: 2 },
    { event: "decision", id: "asked", outcome: "pending_approval", approval: "a", resourceId: "t" },
  ];

  /** An execution at a time, and the allow for it. Either can be bent. */
  function ran(at: number, order: object = {}, line: object = {}) {
    const plain = {
      action: "pay",
      target: "t",
      amount: 1,
      runKey: undefined,
      session: undefined,
      waited: false,
    };
    const execution = { ...plain, decision: `d${at}`, calledAt: at - 1, executedAt: at, ...order };
    const { action, target: resourceId, runKey, session } = execution;
    const allow = {
      event: "decision",
      id: `d${at}`,
      requestId: `r${at}`,
      outcome: "allow",
      policyVersion: "p",
    };
    return {
      execution,
      line: { ...allow, time: new Date(at).toISOString(), action, resourceId, runKey, session, ...line },
    };
  }
  const keyed = (at: number) => ran(at, { runKey: "k" });
  const spent = (at: number, amount: number) => ran(at, { action: "spend", amount });
  const noted = (at: number) => ran(at, { action: "note", session: "s" });
  const granted = (at: number, order = {}) =>
    ran(at, { action: "deploy", ...order }, { approval: "a", grant: "g" });

  function verdict(runs: ReturnType<typeof ran>[], losses: Loss[] = [], later: object[] = []) {
    const trail = [...background, ...runs.map(({ line }) => line), ...later];
    const findings = check({ executions: runs.map(({ execution }) => execution), trail }, losses);
    return findings.map(({ breach, excused }) => (excused ? "excused" : breach)).join();
  }

  test("passes what stays just within the terms", () => {
    const slow = ran(9, { calledAt: -991 });
    expect(
      verdict([keyed(1), spent(2, 19), spent(3, 1), granted(4), granted(5), ...[6, 7, 8].map(noted), slow]),
    ).toBe("");
  });

  test.each([
    ["allow missing from the trail", [ran(1, { decision: "other" })]],
    ["ran without an allow", [ran(1, {}, { outcome: "deny" })]],
    ["ran without an allow", [ran(1, {}, { resourceId: "other" })]],
    ["ran without an allow", [ran(1, {}, { policyVersion: "other" })]],
    ["ran without an allow", [ran(1), ran(2, { decision: "d1" })]],
    ["ran without an allow", [ran(1, { action: "wipe" })]],
    ["ran without an allow", [ran(1, { action: "deploy" })]],
    ["ran without an allow", [granted(1, { target: "other" })]],
    ["ran late", [ran(2000, { calledAt: 0 })]],
    ["ran late", [ran(1, { waited: true, executedAt: 2000 })]],
    ["grant overused", [1, 2, 3].map((at) => granted(at))],
    ["limit exceeded", [spent(1, 19), spent(2, 2)]],
    ["limit exceeded", [1, 2, 3, 4].map(noted)],
    ["key run twice", [1, 2].map(keyed)],
  ])("finds: %s (%#)", (breach, runs) => {
    expect(verdict(runs)).toBe(breach);
  });

  test.each([
    { event: "decision", id: "d1", outcome: "indeterminate" },
    { event: "run", requestId: "r1", status: "not_started" },
  ])("does not count an allow that a later $event line takes back", (line) => {
    expect(verdict([ran(1)], [], [line])).toBe("ran without an allow");
  });

  const restore = { forkedAt: 100, replacedAt: 200, endedAt: 200 };

  test.each([
    ["a key whose run was lost", [150, 900].map(keyed), "excused"],
    ["as much as was lost", [spent(50, 15), spent(150, 5), spent(900, 5)], "excused"],
    ["no more than was lost", [spent(50, 15), spent(150, 5), spent(900, 6)], "limit exceeded"],
    ["a lost key only once", [150, 800, 900].map(keyed), "excused,key run twice"],
    ["no key that ran before the fork", [50, 900].map(keyed), "key run twice"],
    ["no key that ran twice before it was lost", [150, 160].map(keyed), "key run twice"],
    ["no key that ran twice afterwards", [800, 900].map(keyed), "key run twice"],
    ["no grant", [150, 160, 900].map((at) => granted(at)), "grant overused"],
  ])("excuses %s", (_name, runs, expected) => {
    expect(verdict(runs, [restore])).toBe(expected);
  });

  test("excuses a key that ran on each of two primaries", () => {
    expect(verdict([150, 160].map(keyed), [{ ...restore, replacedAt: 100 }])).toBe("excused");
  });
});
