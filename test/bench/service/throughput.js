import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import * as contenders from "./contenders.js";
import { alternate, figure, judge, median, report, withSpread } from "./figures.js";
import { saturate } from "./load.js";
import { SERVER_CORE } from "./processes.js";

const BATCH = 100;
const WARM_UP_SECONDS = 3;
const ORDINARY = ["allowed", "denied_by_rule", "no_matching_rule"];

async function verdicts(contender) {
  const given = [];
  for (const request of contender.requests)
    given.push(contender.allows(await contenders.post(contender, request)));
  return given;
}

function inBatches(contender) {
  const { requests } = contender;
  const batches = Array.from({ length: requests.length / BATCH }, (_, index) => ({
    requests: requests.slice(index * BATCH, (index + 1) * BATCH),
  }));
  return { ...contender, path: "/decide/batch", requests: batches };
}

/** Fails if the rate was made of errors, and gives the number of allows. `wrk` hangs up on a few when it ends. */
async function assertOrdinary(server) {
  const counts = Object.entries(await contenders.decisionCounts(server));
  const sum = (entries) => entries.reduce((total, [, count]) => total + count, 0);
  const odd = counts.filter(([reason]) => !ORDINARY.includes(reason));
  assert(sum(odd) < sum(counts) / 100, `Too many odd decisions: ${odd.join(" ")}`);
  return Object.fromEntries(counts).allowed;
}

async function scriptCalls({ client }) {
  const calls = [...(await client.info("commandstats")).matchAll(/cmdstat_eval(?:sha)?:calls=(\d+)/g)];
  return calls.reduce((sum, [, count]) => sum + Number(count), 0);
}

async function embeddedRate({ folder }, seconds) {
  const program = fileURLToPath(new URL("embedded.js", import.meta.url));
  const command = ["-c", SERVER_CORE, process.execPath, program, `${folder}/policies`, seconds];
  return Number((await promisify(execFile)("taskset", command)).stdout);
}

export async function throughput({ rounds, seconds }) {
  const redis = await contenders.startRedis();
  const servers = {
    failshut: await contenders.startFailshut(),
    opa: await contenders.startOpa(),
    cerbos: await contenders.startCerbos(),
    empty: await contenders.startEmptyRoute(),
    large: await contenders.startFailshut({ actions: 2000 }),
    stateful: await contenders.startStateful(redis),
  };
  const { failshut, opa, cerbos, empty, large, stateful } = servers;

  const allowed = await verdicts(failshut);
  assert.deepEqual(await verdicts(opa), allowed, "OPA disagrees");
  assert.deepEqual(await verdicts(cerbos), allowed, "Cerbos disagrees");
  report("all three agree", `${allowed.filter(Boolean).length} of ${allowed.length} requests are allowed`);

  // V8 drops compiled code while a server waits for its turn, so each warms up again first.
  async function rateOf(contender, connections) {
    await saturate(contender, { seconds: WARM_UP_SECONDS, connections });
    return saturate(contender, { seconds, connections });
  }
  const rates = await alternate(
    {
      "failshut /decide": () => rateOf(failshut),
      OPA: () => rateOf(opa),
      Cerbos: () => rateOf(cerbos),
      "an empty Fastify route": () => rateOf(empty),
      "failshut, 6,000 rules": () => rateOf(large),
      "failshut, batches of 100": async () => BATCH * (await rateOf(inBatches(failshut), 8)),
      "failshut, a limit and a run on Redis": () => rateOf(stateful),
      "failshut, embedded, with no trail": () => embeddedRate(failshut, seconds),
    },
    rounds,
  );
  for (const server of [failshut, large]) await assertOrdinary(server);
  const committed = await assertOrdinary(stateful);

  for (const [name, values] of Object.entries(rates)) report(`${name}, a second`, withSpread(values));
  const [ours, ofOpa, ofCerbos, ofEmpty, ofLarge, ofBatches, ofStateful, ofEmbedded] =
    Object.values(rates).map(median);
  judge("times OPA", ours / ofOpa, { atLeast: 2.5 });
  report("times Cerbos", figure(ours / ofCerbos));
  report("share of the empty route", figure(ours / ofEmpty));
  judge("batches, times OPA", ofBatches / ofOpa, { atLeast: 10 });
  judge("embedded, times OPA", ofEmbedded / ofOpa, { atLeast: 15 });
  judge("6,000 rules, share of 600", ofLarge / ours, { atLeast: 0.9 });
  judge("on Redis, times OPA", ofStateful / ofOpa, { atLeast: 1 });
  judge("on Redis, round trips a decision", (await scriptCalls(redis)) / committed, { atMost: 1.01 });
  await Promise.all([redis, ...Object.values(servers)].map((server) => server.stop()));
}
