// How much longer a whole hook call takes than a bare Node: npm run build && node test/bench/hook.js [ROUNDS]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const BUDGET_MS = 100;
const ROUNDS = Number(process.argv[2] ?? 40);
const WARM_UP_ROUNDS = 3;
const at = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const MAIN = at("dist/cli/main.js");
const EVENT = JSON.stringify({
  hook_event_name: "PreToolUse",
  session_id: "bench",
  cwd: "/home/dev/app",
  tool_name: "Bash",
  tool_input: { command: "git status --short" },
});
const env = { PATH: process.env.PATH, LC_ALL: "C" };

/** Runs a program once under Bash's `time`, which counts the CPU time of every thread until the process is gone. */
async function timed(args) {
  const script = `TIMEFORMAT='%R %U %S'; time "$@"`;
  const child = spawn("bash", ["--norc", "-c", script, "bash", ...args], { env });
  child.stdin.on("error", () => {}).end(EVENT);
  const [report, [code]] = await Promise.all([text(child.stderr), once(child, "close")]);
  if (code !== 0 || !/^[\d. ]+\n$/.test(report)) throw new Error(`The run ended with ${code}: ${report}`);
  const [wall, user, system] = report.trim().split(" ").map(Number);
  return { wall: wall * 1000, cpu: (user + system) * 1000 };
}

function addressOf(service) {
  return new Promise((resolve, reject) => {
    let output = "";
    for (const stream of [service.stdout, service.stderr]) {
      stream.on("data", (chunk) => {
        const listening = /listening on (\S+)\n/.exec((output += chunk));
        if (listening) resolve(listening[1]);
      });
    }
    service.on("close", () => reject(new Error(`The service did not start: ${output}`)));
  });
}

const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

if (!Number.isInteger(ROUNDS) || ROUNDS < 1) throw new Error("ROUNDS must be a whole number above 0.");
const home = mkdtempSync(join(tmpdir(), "failshut-bench-"));
env.HOME = home;
const audit = join(home, "audit");
const flags = ["--policies", at("policies/coding-agent"), "--audit", audit, "--port", "0"];
const service = spawn(process.execPath, [MAIN, "serve", ...flags], { env });
const stopped = once(service, "close");
try {
  const url = await addressOf(service);
  execFileSync(process.execPath, [MAIN, "install", "claude-code"], { env });
  const { command } = JSON.parse(readFileSync(join(home, ".claude/settings.json"), "utf8")).hooks
    .PreToolUse[0].hooks[0];
  const rounds = [];
  // In turn, so that a change in the machine's load falls on both.
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    const bare = await timed([process.execPath, "-e", ""]);
    const installed = await timed(["sh", "-c", command]);
    const remote = await timed([process.execPath, MAIN, "hook", "claude-code", "--url", url]);
    if (round >= 0) rounds.push({ bare, installed, remote });
  }
  const added = (hook, measure) => median(rounds.map((round) => round[hook][measure] - round.bare[measure]));
  const row = (measure) => ({
    "bare node": median(rounds.map(({ bare }) => bare[measure])),
    "added, installed": added("installed", measure),
    "added, with --url": added("remote", measure),
  });
  const machine = `${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`;
  console.log(`Medians of ${ROUNDS} rounds in ms. Node ${process.version}, ${machine}.`);
  console.table({ "wall clock": row("wall"), "CPU time": row("cpu") });
  // Waiting for a busy core stretches the wall clock, and threads that run side by side add up in CPU time.
  if (["installed", "remote"].some((hook) => Math.min(added(hook, "wall"), added(hook, "cpu")) > BUDGET_MS)) {
    console.error(`The hook adds more than ${BUDGET_MS} ms by both measures.`);
    process.exitCode = 1;
  }
} finally {
  service.kill();
  await stopped;
  execFileSync(process.execPath, [MAIN, "uninstall", "claude-code"], { env });
  rmSync(home, { recursive: true, force: true });
}
