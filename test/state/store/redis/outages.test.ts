import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { OutOfTime, StoreError } from "../../../../src/state/store/store.js";
import { freePort } from "../../../support/ports.js";
import { hasRedis, type TestRedis, until } from "../../../support/redis.js";
import {
  behindProxy,
  charge,
  commit,
  committed,
  get,
  ownRedis,
  put,
  refund,
  removal,
  soon,
  stampOf,
  statusOf,
  storeAt,
} from "../fixtures.js";

/** Whether a promise settles without waiting for a timer or a socket. */
const atOnce = (call: Promise<unknown>) =>
  Promise.race([call.catch((error) => error), new Promise((resolve) => setImmediate(resolve, "waiting"))]);

async function callsOf(redis: TestRedis, command: string) {
  const stats = await redis.command("INFO", "commandstats");
  return Number(new RegExp(`cmdstat_${command}:calls=(\\d+)`).exec(stats)?.[1] ?? 0);
}

describe.skipIf(!hasRedis)("when Redis fails", () => {
  test("the store opens without it, refuses at once, and comes and goes with it", async () => {
    const port = await freePort();
    const events: { available: boolean; cause: string }[] = [];
    const store = await storeAt(`redis://127.0.0.1:${port}`, { onEvent: (event) => events.push(event) });
    expect(events).toEqual([{ available: false, cause: expect.stringContaining("ECONNREFUSED") }]);
    expect(await atOnce(commit(store, put("while away")))).toBeInstanceOf(StoreError);

    const redis = await ownRedis({ port });
    await until("it is available", () => store.available);
    expect(await statusOf(store, put("while away"))).toBe("committed");
    await redis.kill();
    await until("it is reported away", () => events.length > 2);
    expect(events.slice(0, 3).map((event) => event.available)).toEqual([false, true, false]);
    expect(store.available).toBe(false);
  });

  test("a commit whose reply is lost is not sent again", async () => {
    const { proxy, store } = await behindProxy((await ownRedis()).port);
    await committed(store, put("loads the script"));
    void proxy.swallowReply("spend");
    await expect(commit(store, charge(5))).rejects.toThrow(StoreError);
    await until("it is back", () => store.available);
    expect(await statusOf(store, charge(5))).toBe("committed");
    expect(await statusOf(store, charge(1))).toBe("over_limit");
  });

  test.each([0, 5, -5])(
    "a stopped Redis drops an overdue commit, our clock being %i hours off",
    async (hours) => {
      const realNow = Date.now;
      const clock = vi.spyOn(Date, "now").mockImplementation(() => realNow() + hours * 3_600_000);
      onTestFinished(() => clock.mockRestore());
      const redis = await ownRedis();
      const store = await storeAt(redis.url);
      await committed(store, put("loads the script"));
      redis.freeze();
      const overdue = store.commit({ operations: [put("overdue")] }, soon(200));
      const patient = commit(store, put("patient"));
      await expect(overdue).rejects.toThrow("Redis did not answer by the deadline");
      await sleep(5);
      redis.thaw();
      expect(await patient).toMatchObject({ status: "committed" });
      expect(await get(store, "overdue")).toBeUndefined();
    },
  );

  test("a frozen Redis is noticed while idle, and used again when it thaws", async () => {
    const redis = await ownRedis();
    const causes: string[] = [];
    const store = await storeAt(redis.url, { onEvent: ({ cause }) => causes.push(cause) });
    redis.freeze();
    await until("it is unavailable", () => !store.available);
    expect(causes).toEqual(["Redis is connected.", "Redis stopped answering."]);
    expect(await atOnce(get(store, "a"))).toBeInstanceOf(StoreError);
    redis.thaw();
    await until("it is back", () => store.available);
    expect(await statusOf(store, put("a"))).toBe("committed");
  });

  test("a stall of this process is not blamed on Redis, and keeps the connection", async () => {
    const redis = await ownRedis();
    const causes: string[] = [];
    const store = await storeAt(redis.url, { onEvent: ({ cause }) => causes.push(cause) });
    const hasty = store.read(["a"], soon(100)).catch((error) => error);
    const patient = commit(store, put("a"));
    await new Promise((resolve) => setImmediate(resolve));
    const unsent = store.read(["a"], soon(100)).catch((error) => error);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2600);
    for (const outcome of [await hasty, await unsent])
      expect(outcome instanceof OutOfTime || "records" in outcome).toBe(true);
    expect(await patient).toMatchObject({ status: "committed" });
    await sleep(300);
    expect(causes).toEqual(["Redis is connected."]);
  });

  test("calls that have given up still count against the cap, until Redis answers them", async () => {
    const { proxy, store } = await behindProxy((await ownRedis()).port);
    proxy.hold();
    await Promise.allSettled(Array.from({ length: 10_000 }, () => store.count({ list: "a" }, soon(500))));
    expect(await atOnce(get(store, "a"))).toBeInstanceOf(StoreError);
    proxy.resume();
    await until("it takes calls again", () => stampOf(store).catch(() => false));
  });

  test("a call past its deadline is not sent, and flushed scripts are loaded again", async () => {
    const redis = await ownRedis();
    const store = await storeAt(redis.url);
    await committed(store, put("a"));
    await redis.command("SCRIPT", "FLUSH");
    await expect(store.read(["a"], soon(-1))).rejects.toThrow(StoreError);
    await committed(store, charge(5));
    expect(await statusOf(store, charge(5))).toBe("committed");
    expect(await callsOf(redis, "hmget")).toBe(0);
  });

  test("a foreign key stops a commit before it writes, and the error quotes nothing", async () => {
    const redis = await ownRedis();
    const store = await storeAt(redis.url, { namespace: "n" });
    await redis.command("SET", "failshut:{n}:l:secret", "not a list");
    const failure = await commit(store, put("a"), put("secret", { lists: ["secret"] })).catch(
      (error) => error,
    );
    expect(failure).toBeInstanceOf(StoreError);
    expect(inspect(failure, { showHidden: true, depth: 9 })).not.toContain("secret");
    expect(await get(store, "a")).toBeUndefined();
  });

  test("a full Redis takes nothing new, and all else goes on", async () => {
    const redis = await ownRedis();
    const store = await storeAt(redis.url);
    const chargedAt = await committed(store, put("a"), put("b"), charge(10));
    await redis.command("CONFIG", "SET", "maxmemory", "1");
    expect(await statusOf(store, put("c"))).toBe("full");
    expect(await statusOf(store, put("a"))).toBe("conflict");
    const change = put("a", { previous: await get(store, "a"), body: "rejected" });
    await committed(store, change, await removal(store, "b"), refund(10, chargedAt));
    expect(await statusOf(store, charge(1))).toBe("full");
    expect((await store.page({ list: "records", limit: 9 }, soon())).records).toMatchObject([
      { body: "rejected" },
    ]);
    await redis.command("CONFIG", "SET", "maxmemory", "0");
    expect(await statusOf(store, put("c"), charge(10))).toBe("committed");
  });
});
