import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { HEADERS, startFailshut } from "./contenders.js";
import { figure, judge, median, report, withSpread } from "./figures.js";
import { saturate } from "./load.js";
import { folderWith, SERVER_CORE } from "./processes.js";

const MAIN = fileURLToPath(new URL("../../../dist/cli/main.js", import.meta.url));
const BATCH = 100;
const WARM_UP_SECONDS = 4;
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
  const usage = async () => ({
    cpu: server.cpuSeconds(),
    decided: await countOf(server, "decision_duration_seconds_count"),
  });
  const before = await usage();
  await saturate(load, { seconds, connections: size === 1 ? 64 : 8 });
  // What is still to be written is part of the cost.
  await sleep(200);
  const after = await usage();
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

/** Costs without and with recording, in short turns, as only close neighbours in time share the machine's mood. */
async function pairsOf(servers, count, size, note) {
  for (const server of servers) await costOf(server, size, WARM_UP_SECONDS, note);
  const pairs = [];
  while (pairs.length < count) {
    const pair = [];
    for (const at of pairs.length % 2 ? [1, 0] : [0, 1]) pair[at] = await costOf(servers[at], size, 1, note);
    pairs.push(pair);
  }
  return pairs;
}

export async function replay({ rounds, seconds }) {
  const costs = { "/decide": [], "/decide with new prose": [], "batches of 100": [] };
  let recording;
  let dropped = 0;
  // New processes for each round, because one can be a tenth faster than its twin.
  for (let round = 0; round < rounds; round++) {
    recording = await startFailshut({ flags: ["--record", "records", "--record-mb", 256] });
    const servers = [await startFailshut(), recording];
    costs["/decide"].push(...(await pairsOf(servers, seconds, 1)));
    costs["/decide with new prose"].push(...(await pairsOf(servers, seconds, 1, PROSE)));
    costs["batches of 100"].push(...(await pairsOf(servers, seconds, BATCH)));
    dropped += await countOf(recording, 'records_total{result="dropped"}');
    await Promise.all(servers.map((server) => server.stop()));
  }
  for (const [name, pairs] of Object.entries(costs)) {
    report(`${name}, CPU µs a decision`, withSpread(pairs.map(([cost]) => cost)));
    report("the same, recording", withSpread(pairs.map(([, cost]) => cost)));
    judge("% more", median(pairs.map(([less, more]) => 100 * (more / less - 1))), { atMost: 15 });
  }
  judge("records dropped", dropped, { atMost: 0 });

  const records = join(recording.folder, "records");
  // `wrk` hangs up on a few when it ends, and those cannot be replayed.
  const oldest = readFileSync(join(records, readdirSync(records).sort()[0]), "utf8")
    .split("\n")
    .filter((line) => !line.includes('"stopped":true'));
  assert(oldest.length > RECORDS_A_FILE, "Too few requests were recorded.");
  const lines = `${oldest.slice(0, RECORDS_A_FILE).join("\n")}\n`;
  const policies = join(recording.folder, "policies");
  const [tenth, million] = [
    await replayOf(100_000, lines, policies),
    await replayOf(1_000_000, lines, policies),
  ];
  report("a million records, CPU µs each", figure(million.microseconds));
  judge(
    "replay, times the rate of batches",
    median(costs["batches of 100"].map(([cost]) => cost)) / million.microseconds,
    { atLeast: 1 },
  );
  report("peak MB, for 100,000 and for a million", `${figure(tenth.mb)}, ${figure(million.mb)}`);
  judge("a million, times the memory of 100,000", million.mb / tenth.mb, { atMost: 1.15 });
}
