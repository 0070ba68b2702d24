import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { SortedList } from "../../../src/state/store/expiring-table.js";
import { MemoryStore } from "../../../src/state/store/memory-store.js";
import type { Position } from "../../../src/state/store/paging.js";
import { until } from "../../support/redis.js";
import { charge, commit, committed, get, HOUR, MINUTE, put, removal, stampOf, statusOf } from "./fixtures.js";

function clocked(maxBytes?: number) {
  const clock = { now: 1_800_000_000_123 };
  const store = new MemoryStore({ now: () => clock.now, maxBytes });
  onTestFinished(() => store.close());
  return { clock, store };
}

test("it returns to empty by itself, on timers that keep no process alive", async () => {
  const { clock, store } = clocked();
  const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length;
  const before = timers();
  await committed(store, charge(1), ...Array.from({ length: 2500 }, (_, index) => put(`${index}`)));
  expect(timers()).toBe(before);
  expect(store.size).toBe(2501);
  clock.now += 2 * HOUR;
  await until("it is empty", () => store.size === 0);
});

test("a record lasts exactly as long as it is kept", async () => {
  const { clock, store } = clocked();
  await committed(store, put("a"));
  clock.now += HOUR - 1;
  expect(await get(store, "a")).toBeDefined();
  clock.now += 1;
  expect(await get(store, "a")).toBeUndefined();
});

test("a charge fits again exactly when it was told to, at most a bucket late", async () => {
  const { clock, store } = clocked();
  await committed(store, charge(10));
  const { retryAfterMs } = (await commit(store, charge(1))) as { retryAfterMs: number };
  expect(retryAfterMs).toBe(HOUR + MINUTE - 123);
  clock.now += retryAfterMs - 1;
  expect(await statusOf(store, charge(1))).toBe("over_limit");
  clock.now += 1;
  expect(await statusOf(store, charge(10))).toBe("committed");
});

test("at its byte cap it evicts nothing, takes small changes, and has room again after an expiry", async () => {
  const { clock, store } = clocked(10_000);
  const body = "x".repeat(9200);
  await committed(store, put("a", { body }));
  expect(await statusOf(store, put("b"))).toBe("full");
  expect(await statusOf(store, charge(1))).toBe("full");
  expect(await statusOf(store, put("a", { previous: await get(store, "a"), body: body + body }))).toBe(
    "full",
  );
  await committed(store, put("a", { previous: await get(store, "a"), body: body + "vote".repeat(50) }));
  const needed = { operations: [put("needed", { keepMs: 1000 })], evenIfFull: true };
  expect((await store.commit(needed, Infinity)).status).toBe("committed");
  await committed(store, await removal(store, "needed"));
  await committed(store, await removal(store, "a"), put("b", { body }));
  clock.now += HOUR;
  expect(await statusOf(store, put("c", { body }))).toBe("committed");
});

test("each store has its own stamp", async () => {
  expect(await stampOf(clocked().store)).not.toBe(await stampOf(clocked().store));
});

test("a sorted list agrees with a sorted array as it grows and shrinks", () => {
  const times = fc.array(fc.nat(300), { minLength: 2000, maxLength: 3000 });
  fc.assert(
    fc.property(times, fc.nat(300), (expiries, time) => {
      const list = new SortedList<Position>();
      let items = expiries.map((expiresAt, index) => ({ expiresAt, name: `${index}`.padStart(4, "0") }));
      for (const item of items) list.add(item);
      while (items.length > 0) {
        const expired = items
          .filter((item) => item.expiresAt <= time)
          .sort((a, b) => a.expiresAt - b.expiresAt);
        expect(list.countUpTo(time)).toBe(expired.length);
        expect([...list.descend(time, undefined)]).toEqual(expired.reverse());
        for (const [index, item] of items.entries()) if (index % 3 !== 1) list.remove(item);
        items = items.filter((_, index) => index % 3 === 1);
      }
      expect([list.size, list.first]).toEqual([0, undefined]);
    }),
    { numRuns: 10 },
  );
});
