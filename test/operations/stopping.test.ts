import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { HOUR, MINUTE } from "../../src/protocol/duration.js";
import { READING_LASTS_MS } from "../../src/state/emergencies.js";
import { StoreError } from "../../src/state/index.js";
import { scrape } from "../server/scrape.js";
import { hasRedis, startRedis } from "../support/redis.js";
import { ask, atOnce, codeOf } from "../support/requests.js";
import { writeFiles } from "../support/scratch.js";
import { type Service, startService } from "../support/service.js";
import { onEachStore, startWithClock, suiteRedis } from "../support/stores.js";

const WITHOUT = `failshut: 1\nactions: {pay: {}, wire: {}}\nrules:\n- {id: all, effect: allow, actions: ["*"]}\n`;
const DECLARED = "emergencies: {freeze: {roles: [admin], actions: [pay, wire], maxDuration: 4h}}\n";
const stopping = (actions: string) =>
  `${WITHOUT}- {id: frozen, effect: deny, actions: [${actions}], when: emergency("freeze")}\n${DECLARED}`;
const policy = stopping("pay, wire");

const FLOOR = "failshut: 1\nrules: [{id: never, effect: deny, actions: [erase]}]";
const admin = { as: "admin" };
const start = (service: Service, reason = "Fraud", durationMs?: number, as = "admin") =>
  service.post("/emergencies/freeze/start", { reason, durationMs }, { as });
const end = (service: Service, body = {}) => service.post("/emergencies/freeze/end", body, admin);
const active = async (service: Service) =>
  (await service.get("/emergencies", admin)).json.emergencies[0].active;
const pay = async ({ decide }: Service) => codeOf(await decide(ask("pay")));
const changes = async (service: Service, kind = "emergency") =>
  (await service.trail()).filter(({ event }) => event === kind).map(({ change }) => change);

async function activate(service: Service, text: string, body = {}) {
  const { json } = await service.post("/policies", { files: [{ path: "policy.yaml", text }] }, admin);
  return service.post(`/policies/${json.version}/activate`, body, admin);
}

describe("the trail", () => {
  test("has the intent, and then the change under the same id", async () => {
    const service = await startService({ policy });
    await start(service);
    const [intent, started] = (await service.trail()).filter(({ name }) => name === "freeze");
    expect(intent).toMatchObject({ event: "intent", operation: "start", by: "admin" });
    expect(started).toMatchObject({ event: "emergency", change: "started", reason: "Fraud", id: intent.id });
  });

  test.each(["full", "throws"])("tells of no change that the store did not take (%s)", async (how) => {
    const service = await startWithClock({ policies: "store" });
    const review = policy.replace(
      "- {id: frozen",
      "- {id: review, effect: require_approval, actions: [wire]}\n$&",
    );
    await activate(service, policy);
    await activate(service, review);
    const { approval } = await service.decide(ask("wire"));
    const { run } = await service.decide(ask("pay", {}, { runKey: "one" }));
    await start(service);
    const before = (await service.trail()).length;

    vi.spyOn(service.store, "commit").mockImplementation(async () => {
      if (how === "full") return { status: "full" };
      throw new StoreError("Gone.");
    });
    const replies = [
      await start(service),
      await end(service),
      await service.vote("approve", approval.id),
      await service.post(`/runs/${run.id}/resolve`, { status: "failed" }, admin),
      await service.post("/policies", { files: [{ path: "p.yaml", text: WITHOUT }] }, admin),
      await service.post("/policies/rollback", {}, admin),
      await service.post("/policies/active/shadow", {}, admin),
    ];
    expect(replies.map(({ status }) => status)).toEqual(replies.map(() => 503));
    expect(
      (await service.trail()).slice(before).map(({ event, operation }) => `${event} ${operation}`),
    ).toEqual(
      ["start", "end", "approve", "resolve", "publish", "rollback", "shadow"].map((name) => `intent ${name}`),
    );
  });
});

test.skipIf(!hasRedis)("an emergency starts on a Redis that is full", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const service = await startService({ policy, redis: redis.url });
  await redis.command("CONFIG", "SET", "maxmemory", "1");
  expect((await start(service)).status).toBe(200);
  expect((await start(service, "x".repeat(2000))).status).toBe(200);
  expect(await pay(service)).toBe("denied_by_rule");
  expect((await end(service)).status).toBe(200);
  expect(await pay(service)).toBe("allowed");
});

test("a start and an end are acknowledged only when every earlier reading has run out", async () => {
  const service = await startWithClock({ policy });
  const commit = service.store.commit.bind(service.store);
  let committedAt = 0;
  vi.spyOn(service.store, "commit").mockImplementation((...args) =>
    commit(...args).finally(() => (committedAt = performance.now())),
  );
  for (const change of [start, end, start, end]) {
    expect((await change(service)).status).toBe(200);
    expect(performance.now() - committedAt).toBeGreaterThan(READING_LASTS_MS);
  }
});

test("a second start shortens nothing, and each is shown until its own end", async () => {
  const service = await startWithClock({
    policy,
    credentials: { bot: ["caller"], admin: ["admin"], ann: ["admin"] },
    adminToken: undefined,
  });
  const first = (await start(service, "Fraud", 4 * HOUR)).json.active;
  await start(service, "Drill", 5 * MINUTE, "ann");
  expect(await active(service)).toMatchObject({
    by: "admin",
    reason: "Fraud",
    endsAt: first.endsAt,
    starts: [first.starts[0], { by: "ann", reason: "Drill" }],
  });
  service.pass(3 * HOUR);
  expect(await pay(service)).toBe("denied_by_rule");
  expect((await active(service)).starts).toEqual(first.starts);
  await start(service, "Longer", 2 * HOUR, "ann");
  service.pass(90 * MINUTE);
  expect(await active(service)).toMatchObject({ reason: "Longer", starts: [{ reason: "Longer" }] });
  service.pass(31 * MINUTE);
  expect(await pay(service)).toBe("allowed");
});

onEachStore((startOn) => {
  test("many short starts at once do not push the long one out", async () => {
    const service = await startOn({ policy });
    const { endsAt } = (await start(service, "Fraud")).json.active;
    await atOnce(25, () => start(service, "Drill", MINUTE));
    const now = await active(service);
    expect([now.endsAt, now.starts.length, now.starts[0].reason]).toEqual([endsAt, 20, "Fraud"]);
  });

  test("an end that expects an earlier start ends nothing", async () => {
    const service = await startOn({ policy });
    const { startedAt } = (await start(service)).json.active;
    await start(service, "Again", MINUTE);
    for (const stale of [startedAt, null, "soon"])
      expect((await end(service, { expect: stale })).status).toBe(409);
    expect(await pay(service)).toBe("denied_by_rule");
    const expected = { expect: (await active(service)).startedAt };
    const statuses = await atOnce(2, async () => (await end(service, expected)).status);
    expect(new Set(statuses)).toEqual(new Set([200, 409]));
    expect(await changes(service)).toEqual(["started", "started", "ended"]);
  });

  test.each([
    ["does not declare it", WITHOUT],
    ["reads it in no rule", WITHOUT + DECLARED],
    ["stops fewer actions with it", stopping("wire")],
  ])("a version that %s is refused while it is in force, unless forced", async (_, text) => {
    const service = await startOn({ policies: "store" });
    await activate(service, text);
    await activate(service, policy);
    await start(service);
    const refused = [await service.post("/policies/rollback", {}, admin), await activate(service, text)];
    for (const reply of refused)
      expect(reply).toMatchObject({ status: 409, json: { detail: expect.stringContaining("`freeze`") } });
    expect(await pay(service)).toBe("denied_by_rule");

    expect((await service.post("/policies/rollback", { force: true }, admin)).status).toBe(200);
    expect(await pay(service)).toBe("allowed");
    expect(await service.trail()).toContainEqual(
      expect.objectContaining({ change: "rolled_back", dropped: ["freeze"] }),
    );
  });

  test("one that a forced change removed does not come back, and a version that keeps it needs no force", async () => {
    const service = await startOn({ policies: "store" });
    await activate(service, policy);
    await start(service);
    expect((await activate(service, policy.replace("4h", "5h"))).status).toBe(200);
    expect(await pay(service)).toBe("denied_by_rule");
    await activate(service, WITHOUT, { force: true });
    await activate(service, policy);
    expect(await pay(service)).toBe("allowed");
    expect(await changes(service)).toEqual(["started", "ended"]);
  });
});

test("a start that slips in just before a change's commit stops the change", async () => {
  const service = await startWithClock({ policies: "store" });
  await activate(service, WITHOUT);
  await activate(service, policy);
  const commit = service.store.commit.bind(service.store);
  const spy = vi.spyOn(service.store, "commit").mockImplementation(async (planned, deadline) => {
    if (planned.operations.some((each) => each.op === "put" && each.key === "release:current")) {
      spy.mockRestore();
      await start(service);
    }
    return commit(planned, deadline);
  });
  expect((await service.post("/policies/rollback", {}, admin)).status).toBe(409);
  expect(await pay(service)).toBe("denied_by_rule");
  expect(await changes(service, "policy")).not.toContain("rolled_back");
});

test("an edit of the folder that drops one in force is on the trail and counted, and undoing it brings it back", async () => {
  const service = await startService({ policy });
  const edit = async (text: string) => {
    writeFiles(join(service.folder, "policies"), { "policy.yaml": text });
    await service.server.catalog.refresh();
  };
  await edit(WITHOUT);
  await edit(policy);
  expect(await scrape(service)).toMatchObject({ emergency_drops_total: 0 });
  await start(service);
  await edit(WITHOUT);
  expect(await scrape(service)).toMatchObject({ emergency_drops_total: 1 });
  await expect.poll(() => changes(service)).toEqual(["started", "dropped"]);
  await edit(policy);
  expect(await pay(service)).toBe("denied_by_rule");
});

describe.skipIf(!hasRedis)("with several replicas", () => {
  const namespace = suiteRedis();

  test("one that starts with files that lack an emergency in force says so", async () => {
    const shared = namespace();
    await start(await startService({ ...shared, policy }));
    expect(await scrape(await startService({ ...shared, policy }))).toMatchObject({
      emergency_drops_total: 0,
    });
    expect(await scrape(await startService({ ...shared, policy: WITHOUT }))).toMatchObject({
      emergency_drops_total: 1,
    });
  });

  test("a start and a change that drops it are never both acknowledged", async () => {
    const shared = { ...namespace(), policies: "store" };
    const [first, second] = [await startService(shared), await startService(shared)];
    await activate(first, WITHOUT);
    await activate(first, policy);
    const rollback = first.post("/policies/rollback", {}, admin);
    await vi.waitUntil(async () => (await changes(first, "policy")).includes("rolled_back"), {
      interval: 5,
      timeout: 10_000,
    });
    expect([404, 409]).toContain((await start(second)).status);
    expect((await rollback).status).toBe(200);
  });

  test("a start waits for one that is still on a version without the emergency", async () => {
    const shared = { ...namespace(), policies: "store" };
    const [first, slow] = [await startService(shared), await startService(shared)];
    await activate(first, WITHOUT);
    const activating = activate(first, policy);
    await vi.waitUntil(() => first.server.catalog.policies.active?.emergencies.size, { interval: 1 });
    const { json } = await start(first);
    expect([json.active.unconfirmed, await pay(slow)]).toEqual([undefined, "denied_by_rule"]);
    await activating;
  });

  test("a start names one that cannot follow, and so does the list until it has", async () => {
    const shared = { ...namespace(), policies: "store", floor: FLOOR };
    const [first, held] = [await startService(shared), await startService(shared)];
    const setFloor = async (text: string) => {
      writeFiles(join(held.folder, "floor"), { "floor.yaml": text });
      await held.server.catalog.refresh();
    };
    await activate(first, WITHOUT);
    await setFloor("{broken");
    await activate(first, policy);
    const [{ id }] = (await held.get("/policies", admin)).json.replicas;
    expect((await start(first)).json.active.unconfirmed).toEqual([id]);
    expect([await pay(first), await pay(held)]).toEqual(["denied_by_rule", "allowed"]);
    expect((await active(first)).unconfirmed).toEqual([id]);
    await setFloor(FLOOR);
    expect([(await active(first)).unconfirmed, await pay(held)]).toEqual([undefined, "denied_by_rule"]);
  });

  test("a start names one that reports the active version from before another was activated", async () => {
    const shared = { ...namespace(), policies: "store" };
    const [first, stalled] = [await startService(shared), await startService(shared)];
    await activate(first, policy);
    vi.spyOn(stalled.server.catalog.reporter, "report").mockResolvedValue();
    const leaving = activate(first, WITHOUT);
    await vi.waitUntil(() => first.server.catalog.policies.active?.emergencies.size === 0, { interval: 5 });
    await activate(first, policy);
    expect((await start(first)).json.active.unconfirmed).toHaveLength(1);
    await leaving;
  });

  test("one that is held back still guards the emergencies of the active version", async () => {
    const shared = { ...namespace(), policies: "store", floor: FLOOR };
    const [first, held] = [await startService(shared), await startService(shared)];
    await activate(first, WITHOUT);
    writeFiles(join(held.folder, "floor"), { "floor.yaml": "{broken" });
    await held.server.catalog.refresh();
    await activate(first, policy);
    await start(first);
    expect((await held.post("/policies/rollback", {}, admin)).status).toBe(409);
    expect(await pay(first)).toBe("denied_by_rule");
  });
});
