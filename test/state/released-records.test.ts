import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { openRedisStore } from "../../src/state/store/redis-store.js";
import { hasRedis, startRedis, type TestRedis } from "../support/redis.js";
import { ask, codeOf } from "../support/requests.js";
import { startService } from "../support/service.js";

const MINUTE = 60_000;

/** Writes the keys that a release left, as if it had been stopped a moment ago on this same Redis. */
async function restore(redis: TestRedis, fixture: string) {
  const store = await openRedisStore({ url: redis.url, namespace: "test" });
  const { now, stamp } = await store.read(["any"], performance.now() + 10_000);
  await store.close();

  const text = readFileSync(fixture, "utf8");
  const saved = JSON.parse(text);
  // Whole minutes, so that a limit's buckets keep their edges.
  const shift = Math.floor((now - saved.savedAt) / MINUTE) * MINUTE;
  const moved = text
    .replace(/\b\d{13}\b/g, (time) => String(Number(time) + shift))
    .replaceAll(saved.stamp, stamp);
  for (const [key, { expiresAt, hash, sortedSet, messagePack }] of Object.entries<any>(
    JSON.parse(moved).keys,
  )) {
    if (hash) await redis.command("HSET", key, ...Object.entries<string>(hash).flat());
    for (const [member, score] of Object.entries<string>(sortedSet ?? {}))
      await redis.command("ZADD", key, score, member);
    const pack = "redis.call('SET', KEYS[1], cmsgpack.pack(cjson.decode(ARGV[1])))";
    if (messagePack) await redis.command("EVAL", pack, 1, key, JSON.stringify(messagePack));
    await redis.command("PEXPIREAT", key, expiresAt);
  }
}

test.skipIf(!hasRedis)("every kind of record in format 1 opens, and still has its effect", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  await restore(redis, "test/fixtures/store-1.json");
  const { decide, get, post } = await startService({
    policies: "store",
    redis: redis.url,
    credentials: { agent: ["caller"], admin: ["admin", "reviewer", "finance"] },
  });
  const code = async (...request: Parameters<typeof ask>) => codeOf(await decide(ask(...request)));
  const list = async (path: string) => (await get(path, { as: "admin" })).json;

  expect((await list("/approvals?status=pending")).approvals).toMatchObject([{ args: { amount: 1 } }]);
  expect((await list("/runs?status=completed")).runs).toMatchObject([{ runKey: "done" }]);
  expect((await list("/policies")).versions).toHaveLength(2);
  expect({
    emergency: await code("delete"),
    session: await code("email", {}, { session: "chat" }),
    grant: await code("wire", { amount: 2 }),
    rejection: await code("wire", { amount: 3 }),
    run: await code("pay", { amount: 1 }, { runKey: "done" }),
    lock: await code("pay", { amount: 6 }, { runKey: "new" }),
    receipt: await code("pay", { amount: 1 }, { requestId: "first" }),
    window: await code("pay", { amount: 2 }),
  }).toEqual({
    emergency: "denied_by_rule",
    session: "denied_by_rule",
    grant: "approved",
    rejection: "approval_rejected",
    run: "duplicate",
    lock: "duplicate",
    receipt: "duplicate",
    window: "limit_exceeded",
  });

  await post("/runs/report", { requestId: "second", status: "not_started" }, { as: "agent" });
  expect(await code("pay", { amount: 6 }, { runKey: "open" })).toBe("allowed");
  await post("/policies/rollback", { force: true }, { as: "admin" });
  expect(await code("earlier")).toBe("allowed");
});
