import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../src/client/index.js";
import { failshut } from "../support/command.js";
import { startProxy } from "../support/proxy.js";
import { hasRedis, startRedis, type TestRedis, until } from "../support/redis.js";
import { ask, codeOf } from "../support/requests.js";
import { type Service, startService, tokenOf } from "../support/service.js";
import { ownRedis, stoppedAfterTest } from "./store/fixtures.js";

const policy = `
failshut: 1
actions: {launch: {}, browse: {labels: [untrusted]}, send: {}, pay: {}}
emergencies: {freeze: {roles: [admin], actions: [pay], maxDuration: 1h}}
rules:
  - {id: open, effect: allow, actions: ["*"]}
  - {id: reviewed, effect: require_approval, actions: [launch]}
  - {id: frozen, effect: deny, actions: [pay], when: emergency("freeze")}
  - {id: tainted, effect: deny, actions: [send], when: '"untrusted" in session.labels'}
`;
const admin = { as: "admin" };
const KEPT = { launch: "approved", session: "denied_by_rule" };
const VOID = { launch: "approval_required", session: "evaluation_error" };
const AOF = ["--appendonly", "yes", "--appendfsync", "always"];

/** A service with one grant and one labelled session, and a tool that counts its launches. */
async function startGate(url: string, { prepare = true } = {}) {
  const service = await startService({ policy, redis: url });
  const client = createClient({ url: service.url, timeoutMs: 20_000 });
  onTestFinished(() => client.close());
  if (prepare) {
    await service.vote("approve", (await service.decide(ask("launch"))).approval.id);
    await service.decide(ask("browse", {}, { session: "s" }));
  }
  const gate = {
    ...service,
    launches: 0,
    launch: async () => codeOf((await client.guard(ask("launch"), () => gate.launches++)).decision),
    send: async () => codeOf(await service.decide(ask("send", {}, { session: "s" }))),
    outcomes: async () => ({ launch: await gate.launch(), session: await gate.send() }),
    store: (change: string, body = {}) => service.post(`/store/${change}`, body, admin),
    hold: async (durationMs?: number) =>
      expect((await gate.store("hold", { reason: "Upgrade", durationMs })).status).toBe(200),
    changes: async () =>
      (await service.trail()).filter(({ event }) => event === "store").map(({ change }) => change),
  };
  return gate;
}

const reconnected = (...services: Pick<Service, "get">[]) =>
  Promise.all(
    services.map(({ get }) =>
      until("Redis is back", async () => (await get("/store", admin)).status === 200),
    ),
  );

async function backUp(redis: TestRedis) {
  const [live, copy] = [join(redis.folder, "dump.rdb"), join(redis.folder, "backup.rdb")];
  await redis.command("SAVE");
  copyFileSync(live, copy);
  return async function restore() {
    await redis.kill();
    copyFileSync(copy, live);
    await redis.restart();
  };
}

describe.skipIf(!hasRedis)("over a restart of Redis", { timeout: 60_000 }, () => {
  test.each([
    ["SHUTDOWN SAVE", [], (redis: TestRedis) => redis.shutdown("SAVE")],
    ["SHUTDOWN NOSAVE with an append-only file", AOF, (redis: TestRedis) => redis.shutdown("NOSAVE")],
    ["kill -9 with an append-only file", AOF, (redis: TestRedis) => redis.kill()],
  ])("a hold keeps grants and sessions through %s, whichever replica resumes", async (_how, args, stop) => {
    const redis = await ownRedis({ args });
    const [gate, other] = [await startGate(redis.url), await startGate(redis.url, { prepare: false })];
    await gate.hold();
    expect(await other.outcomes()).toEqual({ launch: "store_unavailable", session: "denied_by_rule" });
    await stop(redis);
    await redis.restart();
    await reconnected(gate, other);
    expect((await other.store("resume")).json).toMatchObject({ kept: true, unknownSessions: [] });
    expect(await other.outcomes()).toEqual(KEPT);
    expect([await gate.launch(), gate.launches + other.launches]).toEqual(["approval_required", 1]);
    await expect.poll(gate.changes).toEqual(["held", "stamp_kept"]);
    expect(await other.changes()).toEqual(["resumed"]);
  });

  test.each([
    ["SHUTDOWN NOSAVE", (redis: TestRedis) => redis.shutdown("NOSAVE")],
    ["kill -9", (redis: TestRedis) => redis.kill()],
  ])("a used grant stays used when %s loses the hold", async (_how, stop) => {
    const redis = await ownRedis();
    const gate = await startGate(redis.url);
    await redis.command("SAVE");
    await gate.launch();
    await gate.hold();
    await stop(redis);
    await redis.restart();
    await reconnected(gate);
    expect((await gate.store("resume", { force: true })).status).toBe(409);
    expect([await gate.outcomes(), gate.launches]).toEqual([VOID, 1]);
    await expect.poll(gate.changes).toEqual(["held", "stamp_lost"]);
  });

  test("during a hold, a run can be reported and a kill switch started", async () => {
    const gate = await startGate((await ownRedis()).url, { prepare: false });
    await gate.decide(ask("pay", {}, { runKey: "k", requestId: "r" }));
    await gate.hold();
    expect((await gate.post("/runs/report", { requestId: "r", status: "completed" })).status).toBe(200);
    expect((await gate.post("/emergencies/freeze/start", { reason: "Fraud" }, admin)).status).toBe(200);
    expect(codeOf(await gate.decide(ask("pay")))).toBe("denied_by_rule");
  });

  test("a backup that was made during a hold cannot be resumed a second time", async () => {
    const redis = await ownRedis();
    const gate = await startGate(redis.url);
    await gate.hold();
    const restore = await backUp(redis);
    await gate.store("resume");
    expect(await gate.launch()).toBe("approved");
    await restore();
    await reconnected(gate);
    expect((await gate.store("resume")).json.detail).toContain("does not answer");
    expect(await gate.outcomes()).toEqual(VOID);
    expect((await gate.store("resume", { force: true })).json.kept).toBe(false);
    expect([await gate.outcomes(), gate.launches]).toEqual([VOID, 1]);
  });

  test("a holder that never heard its resumption succeed does not repeat it on a restored backup", async () => {
    const redis = await ownRedis();
    const proxy = stoppedAfterTest(await startProxy(redis.port));
    const holder = await startGate(`redis://127.0.0.1:${proxy.port}`);
    const other = await startGate(redis.url, { prepare: false });
    await holder.hold();
    const restore = await backUp(redis);
    const lost = proxy.swallowReply("stamp:all").then(() => proxy.refuse());
    await Promise.all([other.store("resume"), lost]);
    expect(await other.launch()).toBe("approved");
    await restore();
    proxy.resume();
    await reconnected(holder, other);
    expect((await other.store("resume", { force: true })).json.kept).toBe(false);
    expect([await other.outcomes(), other.launches]).toEqual([VOID, 1]);
  });

  test("a stamp that was carried over once does not outlast the next restart", async () => {
    const redis = await ownRedis();
    const gate = await startGate(redis.url);
    await gate.hold(1000);
    await expect.poll(gate.changes, { timeout: 20_000 }).toEqual(["held", "stamp_kept"]);
    const restore = await backUp(redis);
    expect(await gate.outcomes()).toEqual(KEPT);
    await restore();
    await reconnected(gate);
    expect([await gate.outcomes(), gate.launches]).toEqual([VOID, 1]);
  });

  test("a stamp that was carried to another server does not count again when its keys move back", async () => {
    const [first, second] = [await ownRedis(), await ownRedis()];
    const proxy = stoppedAfterTest(await startProxy(first.port));
    const gate = await startGate(`redis://127.0.0.1:${proxy.port}`);
    async function move(from: TestRedis, to: TestRedis) {
      const keys = (await from.command("KEYS", "*")) as string[];
      await from.command(
        "MIGRATE",
        "127.0.0.1",
        String(to.port),
        "",
        "0",
        "5000",
        "REPLACE",
        "KEYS",
        ...keys,
      );
      proxy.retarget(to.port);
      proxy.drop();
      await reconnected(gate);
    }
    await gate.hold();
    await move(first, second);
    expect((await gate.store("resume")).json.kept).toBe(true);
    const restore = await backUp(second);
    expect(await gate.outcomes()).toEqual(KEPT);
    await restore();
    await move(second, first);
    expect([await gate.outcomes(), gate.launches]).toEqual([VOID, 1]);
  });

  test.each(["in sync", "lagging"])(
    "with a promoted replica that was %s, a grant is used once",
    async (lag) => {
      const primary = await ownRedis();
      const replica = stoppedAfterTest(await startRedis({ config: `replicaof 127.0.0.1 ${primary.port}` }));
      const inSync = async () => {
        await primary.command("INCR", "mark");
        await until(
          "it is in sync",
          async () => (await replica.command("GET", "mark")) === (await primary.command("GET", "mark")),
        );
      };
      await inSync();
      const proxy = stoppedAfterTest(await startProxy(primary.port));
      const gate = await startGate(`redis://127.0.0.1:${proxy.port}`);
      const cutOff = await startGate(primary.url, { prepare: false });
      if (lag === "lagging") {
        await inSync();
        await replica.command("REPLICAOF", "NO", "ONE");
        await gate.launch();
      }
      await gate.hold();
      if (lag === "in sync") await inSync();
      await replica.command("REPLICAOF", "NO", "ONE");
      proxy.retarget(replica.port);
      proxy.drop();
      await reconnected(gate);
      await gate.store("resume");
      expect(await gate.outcomes()).toEqual(lag === "in sync" ? KEPT : VOID);

      // The old primary still takes writes, and its hold never hears of the resumption.
      await cutOff.store("resume", { force: true });
      expect([await cutOff.outcomes(), gate.launches + cutOff.launches]).toEqual([VOID, 1]);
    },
  );

  test("without a hold, an admin can recover sessions but never grants, and only until the next restart", async () => {
    const redis = await ownRedis({ args: AOF });
    const gate = await startGate(redis.url);
    const env = { FAILSHUT_URL: gate.url, FAILSHUT_TOKEN: tokenOf("admin") };
    const { stamp } = (await gate.get("/store", admin)).json;
    await redis.restart();
    await reconnected(gate);
    expect(await gate.outcomes()).toEqual(VOID);
    expect((await failshut(["store", "show"], { env })).stdout).toMatch(new RegExp(`${stamp} +1 `));

    await gate.store("recover", { stamp: "0".repeat(40), reason: "Another stamp" });
    expect(await gate.outcomes()).toEqual(VOID);
    expect((await gate.post("/store/recover", { stamp, reason: "No token" })).status).toBeGreaterThan(400);
    const recovered = await failshut(["store", "recover", stamp, "--reason", "appendfsync always"], { env });
    expect(recovered).toMatchObject({ code: 0, stdout: expect.stringContaining("None of the latest") });
    expect([await gate.outcomes(), gate.launches]).toEqual([{ ...VOID, session: KEPT.session }, 0]);
    expect((await gate.trail()).filter(({ event }) => event === "store").at(-1)).toMatchObject({
      change: "recovered",
      stamp,
      reason: "appendfsync always",
    });

    await redis.restart();
    await reconnected(gate);
    expect(await gate.outcomes()).toEqual(VOID);
    expect((await failshut(["store", "hold", "--reason", "Drill", "--for", "1m"], { env })).stdout).toMatch(
      /ends in/,
    );
    expect((await failshut(["store", "resume"], { env })).stdout).toContain("were kept");
  });
});

test("the memory store cannot be held", async () => {
  const { post } = await startService({ policy });
  expect((await post("/store/hold", { reason: "Upgrade" }, admin)).status).toBe(409);
});
