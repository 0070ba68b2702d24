// Usage: npm run bench [-- PART... --rounds 5 --seconds 5]. docs/performance.md has the method.
import { execFileSync, spawnSync } from "node:child_process";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { prove } from "./prove.js";
import { clientCost } from "./service/client-cost.js";
import { longList, manyCredentials } from "./service/large-files.js";
import { gateway } from "./service/gateway.js";
import { idle } from "./service/idle.js";
import { latency } from "./service/latency.js";
import { loading } from "./service/loading.js";
import { memory } from "./service/memory.js";
import { openRecords } from "./service/open-records.js";
import { largeBodies, oneSession, overload } from "./service/overload.js";
import { LOAD_CORE } from "./service/processes.js";
import { replay } from "./service/replay.js";
import { search } from "./service/search.js";
import { state } from "./service/state.js";
import { teams } from "./service/teams.js";
import { throughput } from "./service/throughput.js";

const PARTS = {
  throughput: { run: throughput, needs: ["wrk", "opa", "cerbos", "redis-server"] },
  latency: { run: latency, needs: ["wrk", "opa"] },
  client: { run: clientCost, needs: [] },
  gateway: { run: gateway, needs: [] },
  loading: { run: loading, needs: [] },
  lists: { run: longList, needs: [] },
  credentials: { run: manyCredentials, needs: [] },
  idle: { run: idle, needs: [] },
  memory: { run: memory, needs: ["wrk"] },
  overload: { run: overload, needs: ["wrk"] },
  bodies: { run: largeBodies, needs: [] },
  state: { run: state, needs: ["wrk", "opa", "redis-server"] },
  session: { run: oneSession, needs: ["redis-server"] },
  teams: { run: teams, needs: ["wrk"] },
  replay: { run: replay, needs: ["wrk"] },
  search: { run: search, needs: ["redis-server"] },
  prove: { run: prove, needs: [] },
  records: { run: openRecords, needs: ["redis-server"] },
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "5" }, seconds: { type: "string", default: "5" } },
});
const chosen = positionals.length > 0 ? positionals : Object.keys(PARTS);

function refuse(message) {
  console.error(message);
  process.exit(2);
}

for (const name of chosen) {
  if (!Object.hasOwn(PARTS, name)) refuse(`The parts are ${Object.keys(PARTS).join(", ")}.`);
  for (const program of ["taskset", ...PARTS[name].needs]) {
    if (spawnSync(program, ["--help"]).error)
      refuse(`The part ${name} needs \`${program}\` on the PATH. docs/performance.md says where to get it.`);
  }
}

execFileSync("taskset", ["--all-tasks", "--pid", "--cpu-list", LOAD_CORE, String(process.pid)]);
console.log(`${cpus()[0].model}, Node ${process.version}. Medians, with the least and the most.`);
for (const name of chosen) {
  console.log(`\n${name}`);
  await PARTS[name].run({ rounds: Number(values.rounds), seconds: Number(values.seconds) });
}
