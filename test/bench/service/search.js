// What reviewers cost a service that has a backlog, and what they cost its callers.
import assert from "node:assert/strict";
import { Pool } from "undici";
import { HEADERS, startFailshut, startRedis } from "./contenders.js";
import { figure, judge, percentile, report } from "./figures.js";

const SIZES = [2000, 100_000];
const STEP = 100;
const FILLERS = 32;
const LOOKS = 50;

const POLICY = `
failshut: 1
actions: {wire: {args: {properties: {to: {type: string}}}}}
rules:
  - {id: all, effect: allow, actions: [wire]}
  - {id: review, effect: require_approval, actions: [wire]}
`;

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

async function timesOf(count, work) {
  const times = [];
  while (times.length < count) times.push(await timed(work));
  return times;
}

async function measure(store, flags) {
  const server = await startFailshut({ policy: POLICY, flags });
  const pool = new Pool(server.origin);
  const headers = { ...HEADERS, "failshut-timeout-ms": "60000" };
  const call = async (method, path, body) =>
    (await pool.request({ method, path, headers, body: JSON.stringify(body) })).body.json();
  let asked = 0;
  const wire = () => ({ subject: { id: "agent" }, action: "wire", args: { to: `account-${asked++}-x` } });
  const decide = async () => assert((await call("POST", "/decide", wire())).approval);

  const tabMs = [];
  for (const size of SIZES) {
    const fill = async () => {
      while (asked < size)
        await call("POST", "/decide/batch", { requests: Array.from({ length: STEP }, wire) });
    };
    await Promise.all(Array.from({ length: FILLERS }, fill));
    const look = async () => {
      assert.equal((await call("GET", "/approvals?status=pending&order=expiring")).total, size);
      // The worst case: none is this credential's to decide, as it asked for them all.
      assert((await call("GET", "/approvals?mine=true&order=expiring")).partial);
    };
    await timesOf(10, look);
    const before = server.cpuSeconds();
    await timesOf(LOOKS, look);
    tabMs.push(((server.cpuSeconds() - before) * 1000) / LOOKS);
  }
  report(
    `${store}, a tab's two lists, CPU ms`,
    `${figure(tabMs[0])} with 2,000; ${figure(tabMs[1])} with 100,000`,
  );

  const alone = await timesOf(500, decide);
  const [pagesMs, beside] = [[], []];
  const search = { found: 0, page: {}, isOver: false };
  // For the oldest, which a search comes to last.
  const searching = (async () => {
    do {
      const path = `/approvals?status=pending&q=account-0-x&after=${search.page.next ?? ""}`;
      pagesMs.push(await timed(async () => (search.page = await call("GET", path))));
      assert.equal(search.page.partial === true, search.page.next !== undefined);
      search.found += search.page.approvals.length;
    } while (search.page.next);
  })().finally(() => (search.isOver = true));
  while (!search.isOver) beside.push(await timed(decide));
  await searching;
  assert.deepEqual([search.found, search.page.total], [1, 1]);

  judge(`${store}, the slowest of a search's ${pagesMs.length} pages, ms`, Math.max(...pagesMs), {
    atMost: 1000,
  });
  judge(`${store}, a decision during it, p99 ms`, percentile(beside, 0.99), { atMost: 50 });
  report(`${store}, a decision without it, p99 ms`, figure(percentile(alone, 0.99)));
  await Promise.all([pool.close(), server.stop()]);
}

export async function search() {
  await measure("memory", []);
  const redis = await startRedis();
  await measure("Redis", ["--redis", redis.url]);
  await redis.stop();
}
