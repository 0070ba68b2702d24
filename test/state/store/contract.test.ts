import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { MemoryStore } from "../../../src/state/store/memory-store.js";
import type { RootStore } from "../../../src/state/store/store.js";
import { hasRedis, startCluster, startRedis } from "../../support/redis.js";
import { listContract } from "./list-contract.js";
import { recordContract } from "./record-contract.js";
import { windowContract } from "./window-contract.js";
import { charge, committed, get, put, soon, statusOf, storeAt } from "./fixtures.js";

function contract(open: () => Promise<RootStore>) {
  recordContract(open);
  listContract(open);
  windowContract(open);

  test("each team has its own records, windows and quotas, and `default` has the store's", async () => {
    const store = await open();
    const quota = { list: "records", max: 1 };
    await committed(store, put("a", { body: "default", quota }), charge(10));
    for (const name of ["payments", "support", "legal"])
      await committed(await store.forTeam(name), put("a", { body: name, quota }), charge(10));
    for (const name of ["default", "payments", "support", "legal"]) {
      const team = await store.forTeam(name);
      expect((await get(team, "a"))?.body).toBe(name);
      expect(await team.count(quota, soon())).toBe(1);
      expect(await statusOf(team, charge(1))).toBe("over_limit");
    }
    for (const name of ["", "a}b", "a/b", "x".repeat(65)])
      await expect(store.forTeam(name)).rejects.toThrow("A team's name is");
  });

  test("a closed store is unavailable", async () => {
    const store = await open();
    const team = await store.forTeam("payments");
    expect([store.available, team.available]).toEqual([true, true]);
    await store.close();
    expect([store.available, team.available]).toEqual([false, false]);
    await expect(store.read(["a"], Infinity)).rejects.toMatchObject({ name: "StoreError" });
  });
}

describe("in memory", () => {
  contract(async () => {
    const store = new MemoryStore();
    onTestFinished(() => store.close());
    return store;
  });
});

describe.skipIf(!hasRedis).each([
  ["standalone Redis", startRedis],
  ["Redis Cluster", startCluster],
])("on %s", (_name, start) => {
  let server: { url: string; stop(): Promise<void> };
  beforeAll(async () => void (server = await start()));
  afterAll(() => server.stop());
  contract(() => storeAt(server.url));
});
