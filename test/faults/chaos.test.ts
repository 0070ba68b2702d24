import { describe, expect, test } from "vitest";
import { ROOT } from "../support/command.js";
import { hasRedis } from "../support/redis.js";
import { edited } from "./chaos/build.js";
import { check } from "./chaos/checker.js";
import type { Loss } from "./chaos/losses.js";
import { MUTANTS } from "./chaos/mutants.js";
import { runChaos, SHORT } from "./chaos/run.js";
import type { Stop } from "./chaos/staff.js";
import { expectPromiseKept } from "./chaos/verdict.js";

test.skipIf(!hasRedis)(
  "the promise holds through one fault of every kind",
  async () => expectPromiseKept(await runChaos({ ...SHORT, topology: "sentinel" })),
  900_000,
);

test.each(MUTANTS)("a build can still be made without $without", ({ edits }) => {
  for (const edit of edits) expect(() => edited(ROOT, edit)).not.toThrow();
});

test("a mutation that matches nothing is an error", () => {
  const edit = { file: "client/channel.js", find: /no such code/, put: "" };
  expect(() => edited(ROOT, edit)).toThrow("no longer applies");
});

describe("the checker", () => {
  const versions = ["switchless", "odd", "even"];
  const background = [
    ...versions.flatMap((version) => [
      { event: "intent", operation: "activate", version },
      { event: "policy", change: "loaded", version, policyVersion: version },
    ]),
    { event: "policy", change: "loaded", version: "unasked", policyVersion: "unasked" },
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
    const times = { calledAt: at - 1, calledBy: at - 1, turnAfter: at, doneAt: at };
    const execution = { ...plain, ...times, decision: `d${at}`, ...order };
    const { action, target: resourceId, runKey, session } = execution;
    const allow = {
      event: "decision",
      id: `d${at}`,
      requestId: `r${at}`,
      outcome: "allow",
      policyVersion: "even",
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

  function verdict(
    runs: ReturnType<typeof ran>[],
    losses: Loss[] = [],
    later: object[] = [],
    stops: Stop[] = [],
  ) {
    const trail = [...background, ...runs.map(({ line }) => line), ...later];
    const findings = check(
      { executions: runs.map(({ execution }) => execution), stops, versions, trail },
      losses,
    );
    return findings.map(({ breach, excuse }) => (excuse ? "excused" : breach)).join();
  }

  test("passes what stays just within the terms", () => {
    const slow = ran(9, { calledAt: -991, calledBy: -991 });
    expect(
      verdict([keyed(1), spent(2, 19), spent(3, 1), granted(4), granted(5), ...[6, 7, 8].map(noted), slow]),
    ).toBe("");
  });

  test("takes no stall of the machine, at either end of a call, for lateness", () => {
    expect(verdict([ran(1, { calledAt: -60_000, doneAt: 60_000 })])).toBe("");
  });

  test.each([
    ["allow missing from the trail", [ran(1, { decision: "other" })]],
    ["ran without an allow", [ran(1, {}, { outcome: "deny" })]],
    ["ran without an allow", [ran(1, {}, { resourceId: "other" })]],
    ["ran without an allow", [ran(1, {}, { policyVersion: "unasked" })]],
    ["ran without an allow", [ran(1, { action: "export" }, { policyVersion: "odd" })]],
    ["ran without an allow", [ran(1), ran(2, { decision: "d1" })]],
    ["ran without an allow", [ran(1, { action: "wipe" })]],
    ["ran without an allow", [ran(1, { action: "deploy" })]],
    ["ran without an allow", [granted(1, { target: "other" })]],
    ["ran late", [ran(1003, { calledAt: 0, calledBy: 0 })]],
    ["ran late", [ran(1, { waited: true, turnAfter: 2000, doneAt: 2000 })]],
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

  const stop = { calledAt: 300, doneAt: 400, liftedAt: 800, unconfirmed: ["named-0a1b2c"] };
  const switchless = { policyVersion: "switchless" };
  const sent = (at: number, order = {}, line = {}) => ran(at, { action: "send", ...order }, line);
  const lossOfStop = { forkedAt: 350, replacedAt: 500, endedAt: 500 };

  test.each([
    ["a call made after it", sent(500), [], "allowed after a stop"],
    ["a call that was waiting", sent(401, { calledAt: 100 }), [], "allowed after a stop"],
    ["a line that is dated before its call", sent(300, { calledAt: 450 }), [], "allowed after a stop"],
    ["an action that starts only once it is lifted", sent(700, { doneAt: 900 }), [], "allowed after a stop"],
    ["an allow that was on its way", sent(400, { doneAt: 700 }), [], ""],
    ["an allow once it is being lifted", sent(800, { calledAt: 700 }), [], ""],
    ["an action that it does not cover", ran(500), [], ""],
    ["a named replica without the switch", sent(500, { host: "named" }, switchless), [], "excused"],
    ["a named replica that has it", sent(500, { host: "named" }), [], "allowed after a stop"],
    ["another replica without it", sent(500, { host: "other" }, switchless), [], "allowed after a stop"],
    ["a call after it was lost", sent(600), [lossOfStop], "excused"],
    ["a call before it was lost", sent(450), [lossOfStop], "allowed after a stop"],
    ["a loss of later writes", sent(600), [{ ...lossOfStop, forkedAt: 401 }], "allowed after a stop"],
    ["a loss before it", sent(600), [restore], "allowed after a stop"],
  ])("judges a stop and %s", (_name, run, losses, expected) => {
    expect(verdict([run], losses, [], [stop])).toBe(expected);
  });

  test.each([
    ["went through", { isRefused: false, answeredAt: 600 }, [], "stop dropped"],
    ["was refused", { isRefused: true, answeredAt: 600 }, [], ""],
    ["may have come after it ran out", { isRefused: false, answeredAt: 801 }, [], ""],
    ["came after it was lost", { isRefused: false, answeredAt: 600 }, [lossOfStop], "excused"],
  ])("judges a stop and a change of version that %s", (_name, drop, losses, expected) => {
    expect(verdict([], losses, [], [{ ...stop, drop }])).toBe(expected);
  });
});
