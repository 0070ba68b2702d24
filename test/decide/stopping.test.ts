import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../../src/client/index.js";
import { checkService } from "../support/check-service.js";
import { hasRedis, startRedis, until } from "../support/redis.js";
import { ask, codeOf } from "../support/requests.js";
import { writeFiles } from "../support/scratch.js";
import { type Service, startService } from "../support/service.js";
import { onEachStore, suiteRedis } from "../support/stores.js";

const policyWith = (checkUrl: string) => `
failshut: 1
checks:
  slow: {kind: http, url: "${checkUrl}", timeout: 10s}
emergencies:
  halt: {roles: [admin], actions: [post, pay, read], maxDuration: 1h}
  glass: {roles: [admin], actions: [force], maxDuration: 1h}
actions:
  post: {args: {properties: {text: {type: string}}}}
  force: {args: {properties: {text: {type: string}}}}
  other: {args: {properties: {text: {type: string}}}}
  pay: {}
  read: {consequence: none}
rules:
  - {id: usual, effect: allow, actions: [post, pay, read, other]}
  - {id: broken-glass, effect: allow, actions: [force], when: 'emergency("glass")'}
  - {id: flagged, effect: deny, actions: [post, force, other], when: checks.slow.found}
  - {id: halted, effect: deny, actions: [post, pay, read], when: 'emergency("halt")'}
limits:
  - {id: once, actions: [pay], max: 1, window: 1h}
`;

/** A check that answers when the test says so. */
async function heldCheck() {
  const waiting: ServerResponse[] = [];
  const { url } = await checkService((response) => waiting.push(response));
  return {
    policy: policyWith(url),
    asked: () => until("the check is asked", () => waiting.length > 0),
    pass: () => waiting.shift()!.writeHead(200, { "content-type": "application/json" }).end('{"score": 0}'),
  };
}

function gateTo({ url }: Service) {
  const gate = createClient({ url, timeoutMs: 20_000 });
  onTestFinished(gate.close);
  return gate;
}

async function emergency(service: Service, change: "start" | "end", name = "halt") {
  const body = change === "start" ? { reason: "An incident." } : {};
  expect((await service.post(`/emergencies/${name}/${change}`, body, { as: "admin" })).status).toBe(200);
}

const POST = ask("post", { text: "hello" });

onEachStore((start) => {
  test.each([
    ["takes nothing", POST],
    ["opens a run", { ...POST, runKey: "k" }],
  ])("a kill switch stops a decision that waits for a check and %s", async (_kind, request) => {
    const check = await heldCheck();
    const service = await start({ policy: check.policy });
    const tool = vi.fn();
    const guarded = gateTo(service).guard(request, tool);
    await check.asked();
    await emergency(service, "start");
    check.pass();
    expect((await guarded).status).toBe("denied");
    expect(tool).not.toHaveBeenCalled();
  });

  test("a decision that waits, and that no kill switch meets, is allowed", async () => {
    const check = await heldCheck();
    const service = await start({ policy: check.policy });
    const tool = vi.fn();
    const guarded = gateTo(service).guard(POST, tool);
    await check.asked();
    await emergency(service, "start", "glass");
    check.pass();
    await guarded;
    expect(tool).toHaveBeenCalledOnce();
  });

  test.each([
    ["is stopped by", "halt", 0],
    ["is allowed beside", "glass", 1],
  ])("a decision that began under an earlier version %s the new one's %s", async (_, name, runs) => {
    const check = await heldCheck();
    const service = await start({ policy: check.policy.replace(/.*id: halted.*\n/, "") });
    const tool = vi.fn();
    const guarded = gateTo(service).guard(POST, tool);
    await check.asked();
    writeFiles(join(service.folder, "policies"), { "policy.yaml": check.policy });
    await service.server.catalog.refresh();
    await emergency(service, "start", name);
    check.pass();
    await guarded;
    expect(tool).toHaveBeenCalledTimes(runs);
  });

  test("an emergency that has been ended no longer lets a waiting decision through", async () => {
    const check = await heldCheck();
    const service = await start({ policy: check.policy });
    await emergency(service, "start", "glass");
    const tool = vi.fn();
    const guarded = gateTo(service).guard(ask("force", { text: "now" }), tool);
    await check.asked();
    await emergency(service, "end", "glass");
    check.pass();
    expect((await guarded).status).toBe("denied");
    expect(tool).not.toHaveBeenCalled();
  });

  test("it stops allows that wait for the rest of their batch, and what they took is given back", async () => {
    const check = await heldCheck();
    const service = await start({ policy: check.policy });
    const batch = gateTo(service).decideBatch([ask("read"), ask("pay"), ask("other", { text: "hello" })]);
    await check.asked();
    await emergency(service, "start");
    check.pass();
    expect((await batch).map(({ outcome }) => outcome)).toEqual(["deny", "deny", "allow"]);
    await emergency(service, "end");
    await until("the charge is back", async () => codeOf(await service.decide(ask("pay"))) === "allowed");
  });

  test("it stops an allow that waits for its line, and the trail's last word on it is the denial", async () => {
    let finishWrite: (() => void) | undefined;
    const service = await start({
      policy: (await heldCheck()).policy,
      adapt(resources) {
        const write = resources.trail!.write.bind(resources.trail);
        resources.trail!.write = (event: any) =>
          event.outcome === "allow"
            ? write(event).then(() => new Promise((done) => (finishWrite = done)))
            : write(event);
        return resources;
      },
    });
    const tool = vi.fn();
    const guarded = gateTo(service).guard(ask("read"), tool);
    await until("the line is being written", () => finishWrite);
    await emergency(service, "start");
    finishWrite!();
    const { status, decision } = await guarded;
    expect([status, tool.mock.calls.length]).toEqual(["denied", 0]);
    const outcomes = async () =>
      (await service.trail()).filter(({ id }) => id === decision.id).map(({ outcome }) => outcome);
    await expect.poll(outcomes).toEqual(["allow", "deny"]);
  });
});

describe.skipIf(!hasRedis)("across replicas", () => {
  const namespace = suiteRedis();

  async function stopsOnTheOther(shared: object, beforeStart = async () => {}) {
    const check = await heldCheck();
    const [deciding, stopping] = await Promise.all(
      [1, 2].map(() => startService({ policy: check.policy, ...shared })),
    );
    const tool = vi.fn();
    const guarded = gateTo(deciding!).guard(POST, tool);
    await check.asked();
    await beforeStart();
    await emergency(stopping!, "start");
    check.pass();
    return [
      (await guarded).status,
      (await gateTo(deciding!).guard(ask("read"), tool)).status,
      tool.mock.calls.length,
    ];
  }

  test("a kill switch on one stops a decision that waits on another", async () => {
    expect(await stopsOnTheOther(namespace())).toEqual(["denied", "denied", 0]);
  });

  test("and does so on a full Redis", async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const fill = () => redis.command("CONFIG", "SET", "maxmemory", "1");
    expect(await stopsOnTheOther({ redis: redis.url }, fill)).toEqual(["denied", "denied", 0]);
  });

  test("a full Redis does not stop a slow decision that takes nothing from it", async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const check = await heldCheck();
    const service = await startService({ policy: check.policy, redis: redis.url });
    const decided = service.decide(POST);
    await check.asked();
    await emergency(service, "start", "glass");
    await redis.command("CONFIG", "SET", "maxmemory", "1");
    check.pass();
    expect(codeOf(await decided)).toBe("allowed");
  });
});
