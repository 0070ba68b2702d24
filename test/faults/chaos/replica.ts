import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { cleanEnvironment } from "../../support/command.js";
import { freePort } from "../../support/ports.js";
import { startProxy } from "../../support/proxy.js";
import { tokenOf } from "../../support/service.js";
import { eventually } from "./patience.js";

export type Replica = Awaited<ReturnType<typeof prepareReplica>>;

/** A `failshut serve` process that keeps its port when it is started again. `network` is a way to it that can fail. */
export async function prepareReplica(main: string, args: string[], logFile: string) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const network = await startProxy(port);
  let child: ChildProcess | undefined;
  let host = "";
  const isRunning = () => child?.exitCode === null && child.signalCode === null;

  function launch() {
    const log = openSync(logFile, "a");
    // A replica's id begins with its host's name, by which the checker tells the processes apart.
    host = `host${randomUUID().slice(0, 8)}`;
    const rename = `import os from "os"; import m from "module"; os.hostname = () => "${host}"; m.syncBuiltinESMExports();`;
    const command = [
      "--import",
      `data:text/javascript,${rename}`,
      main,
      "serve",
      "--port",
      String(port),
      ...args,
    ];
    child = spawn(process.execPath, command, { env: cleanEnvironment(), stdio: ["ignore", log, log] });
    closeSync(log);
  }

  /** Its readiness report, or undefined if it gives none in time. */
  async function health(timeoutMs = 5000): Promise<any> {
    const asking = fetch(`${url}/readyz`, { signal: AbortSignal.timeout(timeoutMs) });
    return asking.then((reply) => reply.json()).catch(() => undefined);
  }

  async function metric(pattern: RegExp) {
    const text = await eventually("a replica gives its metrics", async () => {
      const reply = await fetch(`${url}/metrics`, {
        headers: { authorization: `Bearer ${tokenOf("operator")}` },
      });
      return reply.ok && reply.text();
    });
    return pattern.exec(text)?.[1];
  }

  async function signal(name: NodeJS.Signals) {
    if (!child || !isRunning()) {
      throw new Error(`A replica ended by itself (${child?.signalCode ?? child?.exitCode}). See ${logFile}.`);
    }
    child.kill(name);
    if (name === "SIGKILL" || name === "SIGTERM") await once(child, "exit");
  }

  return {
    url,
    host: () => host,
    network,
    health,
    signal,
    /** How many calls it has had no room or time for. */
    refusals: async () =>
      Number((await metric(/^failshut_failures_total{layer="request",mode="full"} (\d+)/m)) ?? 0),
    version: async () =>
      (await metric(/^failshut_policy_info{role="active",version="(\w+)"}/m)) ?? assert.fail("No policy."),
    /** Tries again as a supervisor would, since it refuses to start on a Redis that has just been demoted. */
    start: () =>
      eventually(`a replica answers (${logFile})`, async () => (isRunning() ? health() : launch())),
    async stop() {
      if (isRunning()) await signal("SIGKILL");
      await network.stop();
    },
  };
}
