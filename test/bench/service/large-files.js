import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { post, startFailshut } from "./contenders.js";
import { judge, median, report, withSpread } from "./figures.js";
import { sendAtRate } from "./load.js";

const range = (length, make) => Array.from({ length }, (_, n) => make(n));

const listPolicy = (rows) => `failshut: 1
data:
  blocked:
${range(rows, (n) => `    - user-${n}@example.com\n`).join("")}
actions:
  send: {consequence: none, args: {type: object, required: [to], properties: {to: {type: array}}}}
rules:
  - {id: send, effect: allow, actions: [send], when: "!args.to.exists(to, to in data.blocked)"}
`;

/** In CPU time, which a busy machine hardly changes. */
async function withList(rows) {
  const server = await startFailshut({ policy: listPolicy(rows) });
  const seconds = server.cpuSeconds();
  const send = (to) => ({ subject: { type: "agent", id: "bench" }, action: "send", args: { to } });
  const strangers = range(50, (n) => `guest-${n}@example.com`);
  assert.equal((await post(server, send([...strangers, `user-${rows - 1}@example.com`]))).outcome, "deny");
  const measure = () => sendAtRate({ ...server, requests: [send(strangers)] }, { rate: 500, seconds: 3 });
  await measure();
  const before = server.cpuSeconds();
  const replies = await measure();
  const deciding = server.cpuSeconds() - before;
  assert.ok(replies.every(({ body }) => body.outcome === "allow"));
  await server.stop();
  return { seconds, deciding };
}

export async function longList({ rounds }) {
  const loads = [];
  const ratios = [];
  for (let round = 0; round < rounds; round++) {
    const [short, long] = [await withList(100), await withList(100_000)];
    loads.push(long.seconds - short.seconds);
    ratios.push(long.deciding / short.deciding);
  }
  report("loading 100,000 rows, less 100 rows, CPU s", withSpread(loads));
  report("CPU for 50 values, against 100 rows", withSpread(ratios));
  judge("seconds to load", median(loads), { atMost: 2 });
  judge("times as slow", median(ratios), { atMost: 1.25 });
}

export async function manyCredentials({ rounds }) {
  const server = await startFailshut();
  const file = join(server.folder, "credentials.json");
  const own = JSON.parse(readFileSync(file, "utf8")).credentials;
  const slowest = async () =>
    Math.max(...(await sendAtRate(server, { rate: 200, seconds: 5 })).map(({ ms }) => ms));
  const quiet = [];
  const holds = [];
  await slowest();
  for (let round = 0; round < rounds; round++) {
    const token = (n) => `token-${round}-${n}`;
    const others = range(7000, (n) => ({
      id: `c${n}`,
      sha256: hash("sha256", token(n)),
      roles: ["monitor"],
    }));
    quiet.push(await slowest());
    const text = JSON.stringify({ credentials: [...own, ...others] });
    const [ms] = await Promise.all([slowest(), sleep(500).then(() => writeFileSync(file, text))]);
    holds.push(ms);
    const headers = { authorization: `Bearer ${token(6999)}` };
    assert.equal(
      (await fetch(`${server.origin}/metrics`, { headers })).status,
      200,
      "The reload was not seen.",
    );
  }
  await server.stop();
  report("slowest request with no reload, ms", withSpread(quiet));
  report("the same while 7,000 credentials reload, ms", withSpread(holds));
  judge("ms held by a reload", median(holds), { atMost: 100 });
}
