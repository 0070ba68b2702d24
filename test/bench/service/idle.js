import assert from "node:assert/strict";
import { renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { HEADERS, startFailshut } from "./contenders.js";
import { figure, judge, median, report, withSpread } from "./figures.js";
import { folderWith } from "./processes.js";

const FILES = 10_000;
const LAST = `rules/${FILES - 1}.yaml`;

const fileFor = (index, effect = "allow") =>
  `failshut: 1\nactions: {a${index}: {}}\nrules: [{id: r${index}, effect: ${effect}, actions: [a${index}]}]\n`;

/** Two generations of a ConfigMap, as Kubernetes mounts them. */
function mount() {
  const files = {};
  for (const generation of ["..1", "..2"])
    for (let index = 0; index < FILES; index++) files[`${generation}/rules/${index}.yaml`] = fileFor(index);
  const folder = folderWith(files);
  symlinkSync("..1", join(folder, "..data"));
  symlinkSync("..data/rules", join(folder, "rules"));
  return folder;
}

async function secondsUntil(server, wanted) {
  const began = performance.now();
  const body = JSON.stringify({ subject: { id: "bench" }, action: `a${FILES - 1}` });
  for (;;) {
    const reply = await fetch(`${server.origin}/decide`, { method: "POST", headers: HEADERS, body });
    if ((await reply.json()).outcome === wanted) return (performance.now() - began) / 1000;
    assert(performance.now() - began < 60_000, "The change was not followed.");
    await sleep(100);
  }
}

async function percentsOfACore(server, { rounds, seconds }) {
  // The collector tidies up for a while after a load.
  await sleep(10_000);
  const percents = [];
  for (let round = 0; round < rounds; round++) {
    const before = server.cpuSeconds();
    await sleep(seconds * 1000);
    percents.push((100 * (server.cpuSeconds() - before)) / seconds);
  }
  return percents;
}

export async function idle(length) {
  const bare = await startFailshut({ actions: 1 });
  report("idle with one file, % of a core", withSpread(await percentsOfACore(bare, length)));
  await bare.stop();

  const folder = mount();
  const server = await startFailshut({ flags: ["--policies", folder] });
  const percents = await percentsOfACore(server, length);
  report("idle with 10,000 files, % of a core", withSpread(percents));

  writeFileSync(join(folder, "..1", LAST), fileFor(FILES - 1, "deny"));
  report("from an edit to its effect, s", figure(await secondsUntil(server, "deny")));
  symlinkSync("..2", join(folder, "..data_tmp"));
  renameSync(join(folder, "..data_tmp"), join(folder, "..data"));
  report("from a repointed link to its effect, s", figure(await secondsUntil(server, "allow")));
  await server.stop();
  judge("% of a core when idle", median(percents), { atMost: 3 });
}
