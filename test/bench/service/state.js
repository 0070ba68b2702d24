// What state costs: bytes in Redis for each record, and CPU time for each decision that commits.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { createEngine } from "../../../dist/engine/index.js";
import * as contenders from "./contenders.js";
import { alternate, figure, judge, median, report, withSpread } from "./figures.js";
import { saturate } from "./load.js";
import { folderWith } from "./processes.js";

const COUNT = 20_000;
const AT_ONCE = 100;

const POLICY = `
failshut: 1
actions:
  refund: {args: {type: object}}
  browse: {args: {type: object}, consequence: none, labels: [untrusted]}
  wire: {args: {type: object}}
  search: {args: {type: object}}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: review, effect: require_approval, actions: [wire]}
limits:
  - {id: hourly, actions: [search], per: args.order, max: 100, window: 1h}
`;

async function sizes({ url, client }) {
  const policies = folderWith({ "policy.yaml": POLICY });
  const gate = await createEngine({ policies, redis: url, timeoutMs: 60_000 });
  const used = async () => Number(/used_memory:(\d+)/.exec(await client.info("memory"))[1]);
  const request = (action, order, rest) => ({
    subject: { id: "support-bot" },
    action,
    args: { order },
    ...rest,
  });
  const decide = async (...parts) =>
    assert.match((await gate.decide(request(...parts))).outcome, /allow|pending/);
  async function run(order, rest) {
    const { status } = await gate.guard(
      request("refund", order, { runKey: randomUUID(), ...rest }),
      () => {},
    );
    assert.equal(status, "completed");
  }

  /** With all of its keys and list entries. Receipts are deleted unless asked for, as they soon expire. */
  async function bytesEach(make, { receipts = false } = {}) {
    await client.flushall("SYNC");
    const before = await used();
    for (let done = 0; done < COUNT; done += AT_ONCE)
      await Promise.all(Array.from({ length: AT_ONCE }, (_, index) => make(done + index)));
    if (!receipts) await client.del("none", ...(await client.keys("*:receipt:*")));
    return ((await used()) - before) / COUNT;
  }

  // Redis allocates for each command when it is first used.
  await bytesEach(run);
  const settled = await bytesEach(run);
  judge("a settled run, bytes", settled, { atMost: 512 });
  const sessions = Array.from({ length: COUNT / 20 }, () => randomUUID());
  const others = {
    "a settled run in a session of 20": await bytesEach((order) =>
      run(order, { session: sessions[order % sessions.length] }),
    ),
    "a receipt": (await bytesEach(run, { receipts: true })) - settled,
    "an unsettled run, lock and receipt": await bytesEach(
      (order) => decide("refund", order, { runKey: randomUUID() }),
      { receipts: true },
    ),
    "a session": await bytesEach((order) => decide("browse", order, { session: randomUUID() })),
    "a limit's window": await bytesEach((order) => decide("search", order)),
    "an approval, with small args": await bytesEach((order) => decide("wire", order)),
  };
  for (const [name, bytes] of Object.entries(others)) report(`${name}, bytes`, figure(bytes));
  await gate.close();
}

async function cpuTimes(redis, { rounds, seconds }) {
  const opa = await contenders.startOpa();
  const stateful = await contenders.startStateful(redis);
  const redisSeconds = async () =>
    [...(await redis.client.info("cpu")).matchAll(/used_cpu_(?:sys|user):(\S+)/g)].reduce(
      (sum, [, time]) => sum + Number(time),
      0,
    );

  async function costOf(server) {
    await redis.client.flushall("SYNC");
    await saturate(server, { seconds: 2 });
    const before = [server.cpuSeconds(), await redisSeconds()];
    const rate = await saturate(server, { seconds });
    const microsEach = (from, to) => (1e6 * (to - from)) / (rate * seconds);
    return {
      rate,
      own: microsEach(before[0], server.cpuSeconds()),
      redis: microsEach(before[1], await redisSeconds()),
    };
  }
  const costs = await alternate({ opa: () => costOf(opa), ours: () => costOf(stateful) }, rounds);
  const all = (who, what) => costs[who].map((cost) => cost[what]);
  report("OPA, stateless, µs of CPU", withSpread(all("opa", "own")));
  report("a limit and a run, µs of CPU in Node", withSpread(all("ours", "own")));
  report("a limit and a run, µs of CPU in Redis", withSpread(all("ours", "redis")));
  judge("their rate, times OPA", median(all("ours", "rate")) / median(all("opa", "rate")), { atLeast: 1 });
  const { allowed, ...others } = await contenders.decisionCounts(stateful);
  assert(
    Object.values(others).every((count) => count < allowed / 20),
    "Too many were not allowed.",
  );
  await Promise.all([opa.stop(), stateful.stop()]);
}

export async function state(options) {
  const redis = await contenders.startRedis();
  await sizes(redis);
  await cpuTimes(redis, options);
  await redis.stop();
}
