import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const SERVER_CORE = "0";
export const LOAD_CORE = "1";

const root = mkdtempSync(join(tmpdir(), "failshut-bench-"));
const running = new Set();
process.once("SIGINT", () => process.exit(130));
process.once("exit", () => {
  for (const child of running) child.kill("SIGKILL");
  rmSync(root, { recursive: true, force: true, maxRetries: 3 });
});

/** A folder that holds `files`, until the benchmark ends. */
export function folderWith(files) {
  const folder = mkdtempSync(join(root, "files-"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts a program with all of its threads on one core, and waits until `isReady` resolves to true. */
export async function launch(command, { core = SERVER_CORE, cwd, env, isReady }) {
  const child = spawn("taskset", ["-c", core, ...command.map(String)], {
    cwd,
    env: { PATH: process.env.PATH, HOME: root, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  running.add(child);
  let log = "";
  child.stderr.on("data", (text) => (log = (log + text).slice(-2000)));
  const closed = once(child, "close").then(() => running.delete(child));
  const giveUpAt = performance.now() + 60_000;
  while (!(await isReady().catch(() => false))) {
    if (!running.has(child) || performance.now() > giveUpAt)
      throw new Error(`${command[0]} did not start: ${log}`);
    await sleep(20);
  }
  return {
    stop: () => (child.kill("SIGKILL"), closed),
    /** User and system time of all its threads. Linux counts them in hundredths of a second. */
    cpuSeconds() {
      const fields = readFileSync(`/proc/${child.pid}/stat`, "utf8").split(") ")[1].split(" ");
      return (Number(fields[11]) + Number(fields[12])) / 100;
    },
    residentMb: () =>
      Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]) / 1024,
  };
}
