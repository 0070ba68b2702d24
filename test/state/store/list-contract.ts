import { expect, test } from "vitest";
import { CursorError, type Store, StoreError } from "../../../src/state/store/store.js";
import { until } from "../../support/redis.js";
import { allPages, charge, committed, get, HOUR, keysOf, put, removal, soon, statusOf } from "./fixtures.js";

const list = "records";

export function listContract(open: () => Promise<Store>) {
  test("pages and counts select by remaining life, longest first", async () => {
    const store = await open();
    await committed(store, ...[2, 4, 1, 3, 5].map((hours) => put(`${hours}h`, { keepMs: hours * HOUR })));
    expect(await allPages(store, { list, limit: 2 })).toEqual([["5h", "4h"], ["3h", "2h"], ["1h"]]);
    const range = { list, moreThanMs: 2 * HOUR, atMostMs: 4 * HOUR };
    expect(await allPages(store, { ...range, limit: 2 })).toEqual([["4h", "3h"]]);
    expect(await store.count(range, soon())).toBe(2);
    expect(await store.count({ list, moreThanMs: 4 * HOUR, atMostMs: HOUR }, soon())).toBe(0);
    expect(await allPages(store, { list: "nothing", limit: 2 })).toEqual([[]]);
  });

  test("ascending pages start at the other end of a range, and go through ties", async () => {
    const store = await open();
    await committed(
      store,
      ...["2", "4", "1", "3b", "3", "3a"].map((key) => put(key, { keepMs: parseInt(key) * HOUR })),
    );
    const query = { list, ascending: true, moreThanMs: HOUR };
    expect(await allPages(store, { ...query, limit: 2 })).toEqual([["2", "3"], ["3a", "3b"], ["4"]]);
    expect(await allPages(store, { ...query, atMostMs: 2 * HOUR, limit: 9 })).toEqual([["2"]]);
    expect(await allPages(store, { ...query, list: "nothing", limit: 2 })).toEqual([[]]);
  });

  test("a record moves between lists, and leaves them when deleted", async () => {
    const store = await open();
    const counts = () => Promise.all(["old", "new", list].map((name) => store.count({ list: name }, soon())));
    await committed(store, put("a", { lists: ["old"] }));
    await committed(store, put("a", { lists: ["new"], previous: await get(store, "a") }));
    expect(await counts()).toEqual([0, 1, 1]);
    await committed(store, await removal(store, "a"));
    expect(await counts()).toEqual([0, 0, 0]);
  });

  test("paging through ties gives each lasting record once, while others come and go", async () => {
    const store = await open();
    const keys = Array.from({ length: 1200 }, (_, index) => `${"aBé_Z"[index % 5]}${index}`);
    await committed(store, ...keys.map((key) => put(key)));
    const seen: string[] = [];
    let after: string | undefined;
    do {
      const page = await store.page({ list, limit: 70, after }, soon());
      seen.push(...keysOf(page.records));
      after = page.next;
      await committed(
        store,
        await removal(store, seen.at(-1)!),
        put(`new${seen.length}`, { keepMs: 2 * HOUR }),
      );
    } while (after !== undefined);
    expect(seen).toEqual(keys.toSorted().reverse());
  });

  test("a page is bounded in records and in bytes, and always gets on", async () => {
    const store = await open();
    await committed(store, ...Array.from({ length: 1001 }, (_, index) => put(`${index}`)));
    expect((await allPages(store, { list, limit: Infinity })).map((page) => page.length)).toEqual([1000, 1]);
    const large = (key: string, mebibytes: number) =>
      put(key, { body: "x".repeat(mebibytes * 2 ** 20), lists: ["large"] });
    await committed(store, large("d", 5), large("c", 2), large("b", 2), large("a", 0));
    expect(await allPages(store, { list: "large", limit: 10 })).toEqual([["d"], ["c", "b"], ["a"]]);
  });

  test.each([{ after: "" }, { after: "💥" }, { after: "bm90IGEgY3Vyc29y" }, { limit: 0 }, { atMostMs: NaN }])(
    "a query with %o is refused",
    async (fault) => {
      const store = await open();
      await expect(store.page({ list, limit: 1, ...fault }, soon())).rejects.toThrow(
        "after" in fault ? CursorError : StoreError,
      );
    },
  );

  test("windows are counted in their list, and not paged", async () => {
    const store = await open();
    await committed(store, charge(1));
    expect(await store.count({ list: "windows" }, soon())).toBe(1);
    expect(await allPages(store, { list: "windows", limit: 5 })).toEqual([[]]);
  });

  test("a quota refuses only new records, and is never overshot", async () => {
    const store = await open();
    const quota = { list, max: 2 };
    await committed(store, put("a", { quota }));
    expect(await statusOf(store, put("b", { quota }), put("c", { quota }))).toBe("full");
    await committed(store, put("b", { quota }));
    expect(await statusOf(store, put("c", { quota }))).toBe("full");
    expect(await statusOf(store, put("c", { quota }), put("a", { quota }))).toBe("conflict");
    expect(await statusOf(store, put("a", { quota, previous: await get(store, "a") }))).toBe("committed");
    expect(await get(store, "c")).toBeUndefined();
  });

  test("expired records never count against a quota, however many wait to be trimmed", async () => {
    const store = await open();
    const brief = Array.from({ length: 500 }, (_, index) => put(`${index}`, { keepMs: 20 }));
    await committed(store, put("lasting"), ...brief);
    await until("they expire", async () => !(await get(store, "0")));
    expect(await statusOf(store, put("new", { quota: { list, max: 2 } }))).toBe("committed");
    expect(await allPages(store, { list, limit: 5, moreThanMs: -HOUR })).toEqual([["new", "lasting"]]);
  });
}
