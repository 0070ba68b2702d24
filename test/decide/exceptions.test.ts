import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { droppedEmergencies } from "../../src/catalog/index.js";
import { createClient } from "../../src/client/index.js";
import { describeChanges } from "../../src/policy/diff.js";
import { readBundleContent } from "../../src/policy/index.js";
import { document, expectDiagnostics, files, loadSound, NOW, rule } from "../policy/sources.js";
import { scrape } from "../server/scrape.js";
import { failshut } from "../support/command.js";
import { ask, codeOf } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { startService } from "../support/service.js";

const END = "2026-07-01";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"], now: NOW }));
afterEach(() => void vi.useRealTimers());

describe("`undeclaredActions`", () => {
  const policy = `
failshut: 1
undeclaredActions: {until: ${END}}
actions:
  crm.read: {}
emergencies:
  freeze: {roles: [admin], actions: ["*"], maxDuration: 1h}
rules:
  - {id: bots, effect: allow, actions: ["*"], when: subject.id == "bot"}
  - {id: crm, effect: allow, actions: ["crm.*"]}
  - {id: no-exports, effect: deny, actions: ["crm.*"], when: has(args.export)}
  - {id: large, effect: require_approval, actions: ["*"], when: has(args.amount) && args.amount > 100}
  - {id: frozen, effect: deny, actions: ["*"], when: emergency("freeze")}
limits:
  - {id: few, actions: ["*"], when: action == "ping", max: 1, window: 1h}
`;
  const floor = `{failshut: 1, rules: [{id: no-shell, effect: deny, actions: [shell.exec, "db.*"]}]}`;

  test("lets an action run until its date and not from then on, with no reload", async () => {
    const service = await startService({ policy });
    const gate = createClient({ url: service.url, timeoutMs: 20_000 });
    onTestFinished(() => gate.close());
    const action = vi.fn();
    const guard = () => gate.guard({ subject: { id: "bot" }, action: "ship", args: { to: "Oslo" } }, action);

    vi.setSystemTime(Date.parse(END) - 1);
    expect((await guard()).decision).toMatchObject({ outcome: "allow", consequence: "irreversible" });
    vi.setSystemTime(Date.parse(END));
    expect(codeOf((await guard()).decision)).toBe("unknown_action");
    expect(action).toHaveBeenCalledOnce();

    const lines = (await service.trail()).filter(({ event }) => event === "decision");
    expect(lines.map(({ undeclared }) => undeclared)).toEqual([true, undefined]);
    expect(await scrape(service)).toMatchObject({
      'undeclared_decisions_total{outcome="allow"}': 1,
      'undeclared_decisions_total{outcome="deny"}': 0,
      'decisions_total{outcome="allow",reason="allowed",action="(undeclared)"}': 1,
      'exception_end_timestamp_seconds{exception="undeclaredActions",id=""}': Date.parse(END) / 1000,
    });
  });

  test("widens no other grant, and lifts no restriction whose pattern matches", async () => {
    const { decide, post } = await startService({ policy, floor });
    const code = async (...asked: Parameters<typeof ask>) => codeOf(await decide(ask(...asked)));
    const stranger = { subject: { id: "stranger" } };
    expect(await code("crm.read", {}, stranger)).toBe("allowed");
    expect(await code("crm.delete", {}, stranger)).toBe("no_matching_rule");
    expect(await code("crm.read", { more: 1 })).toBe("invalid_arguments");
    expect(await code("crm.list", { export: true })).toBe("denied_by_rule");
    expect([await code("shell.exec"), await code("db.drop")]).toEqual(["denied_by_rule", "denied_by_rule"]);
    expect(await code("pay", { amount: 101 })).toBe("approval_required");
    expect([await code("ping"), await code("ping")]).toEqual(["allowed", "limit_exceeded"]);
    expect((await post("/explain", ask("pay"), { as: "admin" })).json.undeclared).toBe(true);
    await post("/emergencies/freeze/start", { reason: "a drill" }, { as: "admin" });
    expect(await code("pay")).toBe("denied_by_rule");
  });

  test("cannot be used to drop an emergency unnoticed", async () => {
    const bundle = (actions: string, frozen: string) =>
      loadSound(`
failshut: 1
undeclaredActions: {until: ${END}}
actions: {${actions}}
emergencies: {freeze: {roles: [admin], actions: ["${frozen}"], maxDuration: 1h}}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: frozen, effect: deny, actions: ["${frozen}"], when: emergency("freeze")}
`);
    const [both, one, all] = [
      await bundle("a1: {}, a2: {}", "a*"),
      await bundle("a1: {}", "a1"),
      await bundle("", "*"),
    ];
    expect([droppedEmergencies(both, one), droppedEmergencies(all, one)]).toEqual([["freeze"], ["freeze"]]);
    expect(droppedEmergencies(one, all)).toEqual([]);
  });

  test("is named among the changes between two versions", async () => {
    const [before, after] = await Promise.all(
      [policy.replace(/^undeclared.*/m, ""), policy].map((text) => readBundleContent(files(text))),
    );
    expect(describeChanges(before!, after!)).toEqual([
      `Exception \`undeclaredActions\` was added: \`until\` is \`${END}\`.`,
    ]);
  });
});

describe("`enforceFrom`", () => {
  const policy = `
failshut: 1
checks: {people: {kind: pii, kinds: [email]}}
actions:
  refund: {args: {properties: {amount: {}, note: {type: string}}, required: [amount]}}
  read: {}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: never, effect: deny, actions: [refund], when: args.amount == 9999}
  - {id: ceiling, effect: deny, actions: [refund], when: args.amount > 500, enforceFrom: ${END}}
  - {id: review, effect: require_approval, actions: [refund], when: args.amount == 200, enforceFrom: ${END}}
  - {id: strip, effect: redact, actions: [refund], redact: [people], enforceFrom: ${END}}
  - {id: leak, effect: deny, actions: [read], phase: result, when: checks.people.found, enforceFrom: ${END}}
`;
  const accepts = ["replace_args", "check_result"];

  test.each([
    [ask("refund", { amount: 5 }), "allowed", undefined, "allowed"],
    [ask("refund", { amount: 501 }), "allowed", ["ceiling", "deny"], "denied_by_rule"],
    [ask("refund", { amount: "x" }), "allowed", ["ceiling", "indeterminate"], "evaluation_error"],
    [ask("refund", { amount: 200 }), "allowed", ["review", "pending_approval"], "approval_required"],
    [
      ask("refund", { amount: 5, note: "ann@acme.example" }),
      "allowed",
      ["strip", "allow"],
      "obligation_unsupported",
    ],
    [ask("refund", { amount: 9999 }), "denied_by_rule", undefined, "denied_by_rule"],
    [ask("read"), "allowed", ["leak", "indeterminate"], "obligation_unsupported"],
    [ask("read", {}, { accepts }), "allowed", undefined, "allowed"],
  ])("%j is %s and noted as %j, and then %s", async (request, before, note, after) => {
    const service = await startService({ policy });
    const noted = note && [{ rule: note[0], outcome: note[1] }];
    vi.setSystemTime(Date.parse(END) - 1);
    expect((await service.post("/explain", request, { as: "admin" })).json.noted).toEqual(noted);
    expect(codeOf(await service.decide(request))).toBe(before);
    vi.setSystemTime(Date.parse(END));
    expect(codeOf(await service.decide(request))).toBe(after);
    const lines = (await service.trail()).filter(({ event }) => event === "decision");
    expect(lines.map((line) => line.noted)).toEqual([noted, undefined]);
  });

  test("notes a result, tells the caller nothing, and is counted by rule", async () => {
    const service = await startService({ policy });
    const { json } = await service.post(
      "/decide/result",
      ask("read", {}, { accepts, result: "ann@acme.example" }),
    );
    expect(json.outcome).toBe("allow");
    expect(JSON.stringify(json)).not.toContain("leak");
    expect(await scrape(service)).toMatchObject({
      'noted_decisions_total{outcome="deny",rule="leak"}': 1,
      'noted_decisions_total{outcome="deny",rule="ceiling"}': 0,
      'exception_end_timestamp_seconds{exception="enforceFrom",id="leak"}': Date.parse(END) / 1000,
    });
  });
});

test("a policy test sees a rule as noted, and as enforced once its clock is past the date", async () => {
  const policy = `{failshut: 1, actions: {pay: {}}, rules: [{id: all, effect: allow, actions: [pay]}, {id: stop, effect: deny, actions: [pay], enforceFrom: 2026-02-01}]}`;
  const tests = `
failshut: 1
defaults: {request: {subject: {id: bot}, action: pay}}
tests:
  - {name: before, expect: {outcome: allow, noted: [stop]}}
  - {name: after, given: {now: 2026-02-01}, expect: {outcome: deny, noted: []}}
  - {name: wrong, expect: {outcome: allow, noted: []}}
`;
  const { code, stdout } = await failshut([
    "test",
    scratchFolder({ "pay.yaml": policy, "pay.test.yaml": tests }),
  ]);
  expect(code).toBe(1);
  expect(stdout.match(/expected noted/g)).toHaveLength(1);
  expect(stdout).toMatch(/wrong[^]*`stop` would deny, but is not enforced yet/);
  expect(stdout).not.toMatch(/before|after/);
});

describe("loading", () => {
  const anything = 'rules: [{id: any, effect: allow, actions: ["*"]}]';
  const until = (date: string) => document(`undeclaredActions: {until: ${date}}\n${anything}`);

  test.each([
    [until("2026-08-30"), []],
    [until("«2026-08-31»"), ["more than 90 days ahead | the latest date is `2026-08-30`"]],
    [until("«2026-02-30»"), ["is not a date"]],
    [until("«2026-05-01»"), ["warning: this exception has ended"]],
    [`${until(END)}---\n${document(`«undeclaredActions»: {until: ${END}}`)}`, ["is set twice"]],
    [
      document(`«undeclaredActions»: {until: ${END}}`),
      ["warning: no `allow` rule covers undeclared actions"],
    ],
    [rule("enforceFrom: 2026-05-01"), []],
    [rule("enforceFrom: «2026-08-30T00:00:01Z»"), ["more than 90 days ahead"]],
    [rule("enforceFrom: «soon»"), ["is not a date"]],
    [rule(`«enforceFrom»: ${END}`, "allow"), ["has nothing to enforce"]],
  ])("%s", (text, expected) => expectDiagnostics(text, expected));

  test.each([
    [rule(`«enforceFrom»: ${END}`), "the floor's rules are always enforced"],
    [`${rule("when: true")}«undeclaredActions»: {until: ${END}}`, "the floor has no `undeclaredActions`"],
  ])("the floor refuses %s", (text, expected) => expectDiagnostics(text, [expected], "floor.yaml"));
});
