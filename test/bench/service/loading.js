import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startFailshut } from "./contenders.js";
import { judge, median, report, withSpread } from "./figures.js";
import { sendAtRate } from "./load.js";
import { failshutPolicy } from "./workload.js";

const ACTIONS = 2000;

async function timedStart(actions) {
  const began = performance.now();
  return [await startFailshut({ actions }), (performance.now() - began) / 1000];
}

export async function loading({ rounds }) {
  const starts = [];
  const loads = [];
  const holds = [];
  for (let round = 0; round < rounds; round++) {
    const [bare, bareSeconds] = await timedStart(1);
    await bare.stop();
    const [server, seconds] = await timedStart(ACTIONS);
    starts.push(seconds);
    loads.push(seconds - bareSeconds);

    await sendAtRate(server, { rate: 500, seconds: 1 });
    const changed = failshutPolicy(ACTIONS).replaceAll("args.amount >", "args.amount >=");
    const [replies] = await Promise.all([
      sendAtRate(server, { rate: 200, seconds: 12 }),
      sleep(500).then(() => writeFileSync(join(server.folder, "policies/policy.yaml"), changed)),
    ]);
    assert.equal(new Set(replies.map(({ body }) => body.policyVersion)).size, 2, "The reload was not seen.");
    holds.push(Math.max(...replies.map(({ ms }) => ms)));
    await server.stop();
  }
  report("from launch to ready with 6,000 rules, s", withSpread(starts));
  report("less the same with 3 rules, s", withSpread(loads));
  report("slowest request during their reload, ms", withSpread(holds));
  judge("seconds to load", median(loads), { atMost: 3 });
  judge("ms held by a reload", median(holds), { atMost: 100 });
}
