import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { HEADERS, startFailshut } from "./contenders.js";
import { alternate, figure, judge, median, report, withSpread } from "./figures.js";
import { saturate } from "./load.js";
import { folderWith, SERVER_CORE } from "./processes.js";

const MAIN = fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url));
const BATCH = 100;
const WARM_UP_SECONDS = 2;
/** Text that has never been seen must be searched for secrets in full. */
const PROSE = "The parcel of order UNIQUE came late, so the customer wants a refund.";
const RECORDS_A_FILE = 10_000;
const SAY_USAGE = `data:text/javascript,process.on("exit", () => console.error(JSON.stringify(process.resourceUsage())))`;

async function countOf({ origin }, series) {
  const text = await (await fetch(`${origin}/metrics`, { headers: HEADERS })).text();
  return Number(text.split(`\nfailshut_${series} `)[1].split("\n")[0]);
}

/** The server's CPU time for one decision, in µs. Each request has an id never seen before, as real ones do. */
async function costOf(server, size, seconds, note) {
  const each = server.requests.map((request) => ({
    ...request,
    resource: { ...request.resource, id: "UNIQUE" },
    args: { ...request.args, ...(note && { note }) },
  }));
  const batches = Array.from({ length: each.length / BATCH }, (_, at) => ({
    requests: each.slice(at * BATCH, (at + 1) * BATCH),
  }));
  const load =
    size === 1 ? { ...server, requests: each } : { ...server, path: "/decide/batch", requests: batches };
  async function usageAfter(duration) {
    await saturate(load, { seconds: duration, connections: size === 1 ? 64 : 8 });
    // What is still to be written is part of the cost.
    await sleep(300);
    return { cpu: server.cpuSeconds(), decided: await countOf(server, "decision_duration_seconds_count") };
  }
  const before = await usageAfter(WARM_UP_SECONDS);
  const after = await usageAfter(seconds);
  return ((after.cpu - before.cpu) * 1e6) / (after.decided - before.decided);
}

/** The whole command, start-up included, over copies of one file of records. */
async function replayOf(count, lines, policies) {
  const folder = folderWith({});
  for (let file = 0; file < count / RECORDS_A_FILE; file++)
    writeFileSync(join(folder, `${file}.jsonl`), lines);
  const command = [
    process.execPath,
    "--import",
    SAY_USAGE,
    MAIN,
    "replay",
    folder,
    "--policies",
    policies,
    "--json",
  ];
  const { stdout, stderr } = await promisify(execFile)("taskset", ["-c", SERVER_CORE, ...command]);
  const { total, changed, undecidable } = JSON.parse(stdout);
  assert.deepEqual({ total, changed, undecidable }, { total: count, changed: [], undecidable: 0 });
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr.trim().split("\n").at(-1));
  return { microseconds: (userCPUTime + systemCPUTime) / count, mb: maxRSS / 1024 };
}

export async function replay({ rounds, seconds }) {
  const plain = await startFailshut();
  const recording = await startFailshut({ flags: ["--record", "records", "--record-mb", 256] });
  const costs = await alternate(
    {
      "/decide": () => costOf(plain, 1, seconds),
      "/decide, recording": () => costOf(recording, 1, seconds),
      "/decide, recording new prose": () => costOf(recording, 1, seconds, PROSE),
      "batches of 100": () => costOf(plain, BATCH, seconds),
      "batches of 100, recording": () => costOf(recording, BATCH, seconds),
    },
    rounds,
  );
  const dropped = await countOf(recording, 'records_total{result="dropped"}');
  await Promise.all([plain.stop(), recording.stop()]);
  for (const [name, values] of Object.entries(costs))
    report(`${name}, CPU µs a decision`, withSpread(values));
  const [single, singleRecorded, withProse, batched, batchedRecorded] = Object.values(costs);
  // Round by round, as neighbours in time share the machine's mood.
  const percent = (more, less) => median(more.map((cost, round) => 100 * (cost / less[round] - 1)));
  judge("recording, % more for /decide", percent(singleRecorded, single), { atMost: 15 });
  report("the same, with a new sentence in each", figure(percent(withProse, single)));
  judge("recording, % more for batches", percent(batchedRecorded, batched), { atMost: 15 });
  judge("records dropped", dropped, { atMost: 0 });

  const records = join(recording.folder, "records");
  const oldest = readFileSync(join(records, readdirSync(records).sort()[0]), "utf8").split("\n");
  assert(oldest.length > RECORDS_A_FILE, "Too few requests were recorded.");
  const lines = `${oldest.slice(0, RECORDS_A_FILE).join("\n")}\n`;
  const policies = join(recording.folder, "policies");
  const [tenth, million] = [
    await replayOf(100_000, lines, policies),
    await replayOf(1_000_000, lines, policies),
  ];
  report("a million records, CPU µs each", figure(million.microseconds));
  judge("replay, times the rate of batches", median(batched) / million.microseconds, { atLeast: 1 });
  report("peak MB, for 100,000 and for a million", `${figure(tenth.mb)}, ${figure(million.mb)}`);
  judge("a million, times the memory of 100,000", million.mb / tenth.mb, { atMost: 1.15 });
}
