import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../../src/client/index.js";
import { createEngine, type EngineOptions } from "../../src/engine/index.js";
import { checkService, silence } from "../support/check-service.js";
import { ROOT } from "../support/command.js";
import { hasRedis, until } from "../support/redis.js";
import { ask, codeOf } from "../support/requests.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { eventsIn, startService } from "../support/service.js";
import { suiteRedis } from "../support/stores.js";

const POLICY = `
failshut: 1
emergencies:
  halt: {roles: [admin], actions: ["*"], maxDuration: 1h}
actions:
  pay: {args: {required: [amount], properties: {amount: {type: number}, tags: {type: array, default: [plain]}}}}
  wire: {}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: halted, effect: deny, actions: ["*"], when: 'emergency("halt")'}
  - {id: large, effect: deny, actions: [pay], when: args.amount > 100}
  - {id: review, effect: require_approval, actions: [wire]}
`;

async function open(options: Partial<EngineOptions> = {}, policy = POLICY) {
  const policies = scratchFolder({ "policy.yaml": policy });
  const gate = await createEngine({ policies, timeoutMs: 20_000, ...options });
  onTestFinished(gate.close);
  return { gate, policies, action: vi.fn() };
}

test("it answers as a server does, whatever it is given", async () => {
  const { gate } = await open();
  const client = createClient({ url: (await startService({ policy: POLICY })).url, timeoutMs: 20_000 });
  onTestFinished(client.close);
  const requests: any[] = [
    ask("pay", { amount: 5 }),
    ask("pay", { amount: 5 }, { accepts: ["replace_args"] }),
    ask("pay", { amount: 500 }),
    ask("pay", {}),
    ask("pay", { amount: "5" }),
    ask("pay", { amount: 2 ** 60 }),
    ask("pay", { amount: Number.NaN }),
    ask("pay", { amount: 5, tags: ["\ud800"] }),
    ask("pay", { amount: 500 }, { result: null }),
    ask("steal"),
    { action: "pay" },
  ].map((request, index) => ({ ...request, requestId: `r${index}` }));
  const told = ({ id: _id, requestDigest, ...rest }: any) =>
    rest.outcome === "indeterminate" ? rest.reason : { ...rest, requestDigest };
  for (const request of requests)
    expect(told(await gate.decide(request))).toStrictEqual(told(await client.decide(request)));
  const batch = requests.slice(0, 5);
  expect((await gate.decideBatch(batch)).map(told)).toStrictEqual(
    (await client.decideBatch(batch)).map(told),
  );
});

test("an action cannot change the policy's defaults through its args", async () => {
  const { gate } = await open();
  const spoil = (args: any) => args.tags.push("spoilt") as number;
  for (let time = 0; time < 2; time++)
    expect(await gate.guard(ask("pay", { amount: 5 }), spoil)).toMatchObject({ value: 2 });
});

test("an approval runs an action once, and a kill switch stops it", async () => {
  const { gate, action } = await open();
  const onPending = ({ approval }: any) => gate.approvals.approve(approval.id);
  await gate.guard(ask("wire"), action, { waitForApprovalMs: 20_000, onPending });
  expect((await gate.guard(ask("wire"), action)).status).toBe("pending_approval");
  await gate.emergencies.start("halt", { reason: "A drill." });
  expect((await gate.guard(ask("pay", { amount: 5 }), action)).status).toBe("denied");
  expect(await gate.explain(ask("pay", { amount: 5 }) as any)).toMatchObject({ decidedBy: ["halted"] });
  expect(action).toHaveBeenCalledOnce();
});

test("it keeps a floor, and follows its folder", async () => {
  const rule = "{id: never, effect: deny, actions: [pay], when: args.amount == 7}";
  const floor = scratchFolder({ "floor.yaml": `failshut: 1\nrules: [${rule}]` });
  const log = { info() {}, warn() {}, error: vi.fn() };
  const { gate, policies } = await open({ floor, log });
  const outcomeOf = async (amount: number) => (await gate.decide(ask("pay", { amount }))).outcome;
  expect([await outcomeOf(7), await outcomeOf(50)]).toEqual(["deny", "allow"]);
  writeFiles(policies, { "policy.yaml": POLICY.replace("> 100", "> 10") });
  await until("the edit is in force", async () => (await outcomeOf(50)) === "deny");
  writeFiles(policies, { "policy.yaml": "failshut: [" });
  await until("the broken edit is logged", () => log.error.mock.calls.length > 0);
  expect(await outcomeOf(5)).toBe("allow");
});

test("an allow is on the trail before its action runs, under the caller's name", async () => {
  const audit = scratchFolder();
  const { gate } = await open({ audit, caller: { id: "billing" } });
  const { value } = (await gate.guard(ask("pay", { amount: 5 }), () => eventsIn(audit))) as any;
  expect(value).toContainEqual(expect.objectContaining({ outcome: "allow", caller: "billing" }));
});

test.each(["an abort", "close"])("%s ends a decision that is waiting, and nothing runs", async (how) => {
  const check = await checkService(silence);
  const checked = `
failshut: 1
checks: {slow: {kind: http, url: "${check.url}", timeout: 10s}}
actions: {post: {args: {properties: {text: {type: string}}}}}
rules: [{id: clean, effect: allow, actions: [post], when: "!checks.slow.found"}]`;
  const { gate, action } = await open({}, checked);
  const abort = new AbortController();
  const guarded = gate.guard(ask("post", { text: "hi" }), action, { signal: abort.signal });
  await until("the check is asked", () => check.requests.length > 0);
  if (how === "close") void gate.close();
  else abort.abort();
  expect(codeOf((await guarded).decision)).toBe("aborted");
  await check.stop();
  expect(action).not.toHaveBeenCalled();
});

test.each([
  [{ flor: "floor" }, /no option `flor`/],
  [{ policies: undefined }, /`policies` must name a folder/],
  [{ policies: "no/such/folder" }, /no\/such\/folder/],
  [{ timeoutMs: 0 }, /`timeoutMs`/],
  [{ audit: "" }, /needs a folder/],
  [{ redis: "" }, /redis/i],
])("the options %j are refused with the cause", async (options, cause) => {
  await expect(open(options as any)).rejects.toThrow(cause);
});

test("a program loads no Fastify, writes nothing unasked, and ends without close", () => {
  const cwd = scratchFolder();
  const program = `
    import { createRequire } from "node:module";
    const { createEngine } = await import("${ROOT}/dist/engine/index.js");
    const gate = await createEngine({ policies: "${scratchFolder({ "policy.yaml": POLICY })}", timeoutMs: 20000 });
    const { outcome } = await gate.decide(${JSON.stringify(ask("pay", { amount: 5 }))});
    const loaded = Object.keys(createRequire(process.cwd() + "/").cache);
    console.log(outcome, loaded.filter((file) => /fastify|undici|ioredis/.test(file)).length);`;
  const output = execFileSync(process.execPath, ["--input-type=module", "-e", program], { cwd });
  expect([String(output), readdirSync(cwd)]).toEqual(["allow 0\n", []]);
});

describe.skipIf(!hasRedis)("on a server's Redis", () => {
  const namespace = suiteRedis();

  test("reviewers and kill switches of the server reach it", async () => {
    const shared = namespace();
    const service = await startService({ policy: POLICY, ...shared });
    const { gate, action } = await open(shared);
    const onPending = ({ approval }: any) => service.vote("approve", approval.id);
    await gate.guard(ask("wire"), action, { waitForApprovalMs: 20_000, onPending });
    await service.post("/emergencies/halt/start", { reason: "A drill." }, { as: "admin" });
    await gate.guard(ask("pay", { amount: 5 }), action);
    expect(action).toHaveBeenCalledOnce();
  });
});
