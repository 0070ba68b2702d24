import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { freePort } from "./ports.js";
import { hasProgram } from "./programs.js";

/** For `describe.skipIf(!hasRedis)`. Sentinels and cluster nodes are the same program. */
export const hasRedis = hasProgram("redis-server");

export type TestRedis = Awaited<ReturnType<typeof startRedis>>;

interface RedisSettings {
  /** More of `redis-server`'s arguments, such as `["--appendonly", "yes"]`. */
  args?: string[];
  /** The configuration file's text. */
  config?: string;
  /** Sets `requirepass`. The URL holds it. */
  password?: string;
  port?: number;
}

const running = new Set<ChildProcess>();
process.once("exit", () => running.forEach((child) => child.kill("SIGKILL")));

/** Waits for a condition. It does not use vitest, so that benchmarks and chaos runs can. */
export async function until(what: string, holds: () => unknown, timeoutMs = 25_000) {
  const deadline = performance.now() + timeoutMs;
  while (!(await holds())) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
    await sleep(20);
  }
}

/** A Redis of its own on loopback, which saves only when told to. */
export async function startRedis({ args = [], config = "", password, port: wanted }: RedisSettings = {}) {
  const port = wanted ?? (await freePort());
  const folder = mkdtempSync(join(tmpdir(), "failshut-redis-"));
  const file = join(folder, "redis.conf");
  const settings = [`port ${port}`, "bind 127.0.0.1", `dir "${folder}"`];
  if (!args.includes("--sentinel")) settings.push('save ""', "repl-diskless-sync-delay 0");
  if (password) settings.push(`requirepass "${password}"`, `masterauth "${password}"`);
  writeFileSync(file, [...settings, config].join("\n"));

  const launch = () => launchServer([file, ...args]);
  let child = await launch().catch((error) => {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  });
  async function kill() {
    if (running.has(child) && child.kill("SIGKILL")) await once(child, "exit");
  }
  return {
    url: `redis://${password ? `:${encodeURIComponent(password)}@` : ""}127.0.0.1:${port}`,
    port,
    folder,
    get pid() {
      return child.pid as number;
    },
    /** `kill -9`. The folder stays, for `restart`. */
    kill,
    /** Kills the server if it runs, and starts it on the same port with what it had saved. */
    async restart() {
      await kill();
      child = await launch();
    },
    /** Stops the server as an operator would. */
    async shutdown(...how: string[]) {
      await Promise.all([once(child, "exit"), this.command("SHUTDOWN", ...how).catch(() => {})]);
    },
    freeze: () => void child.kill("SIGSTOP"),
    thaw: () => void child.kill("SIGCONT"),
    /** Ends the server for good, and removes its folder. */
    async stop() {
      await kill();
      rmSync(folder, { recursive: true, force: true });
    },
    /** Sends one command on a connection of its own. */
    async command(name: string, ...words: (string | number | Buffer)[]): Promise<any> {
      const once = {
        retryStrategy: null,
        enableReadyCheck: false,
        disableClientInfo: true,
        protocol: 2,
      } as const;
      const client = new Redis({ host: "127.0.0.1", port, password, ...once }).on("error", () => {});
      try {
        return await client.call(name, ...words);
      } finally {
        if (client.status !== "end") client.disconnect();
      }
    },
  };
}

function launchServer(args: string[]) {
  const child = spawn(process.env.TEST_REDIS_SERVER ?? "redis-server", args, { stdio: "pipe" });
  running.add(child);
  return new Promise<ChildProcess>((resolve, reject) => {
    let log = "";
    const listen = (text: Buffer) => {
      log = (log + text.toString()).slice(-4000);
      if (/ready to accept connections|\+monitor/i.test(log)) resolve(child);
    };
    child.stdout.on("data", listen);
    child.stderr.on("data", listen);
    child.once("error", reject).once("exit", () => running.delete(child));
    child.once("close", () => reject(new Error(`redis-server did not start:\n${log}`)));
  });
}

/** Runs `assemble`, and stops every server that it started if it fails. */
async function startGroup<Group>(assemble: (start: typeof startRedis) => Promise<Group>) {
  const servers: TestRedis[] = [];
  async function stop() {
    await Promise.all(servers.map((server) => server.stop()));
  }
  try {
    const group = await assemble(async (settings) => servers[servers.push(await startRedis(settings)) - 1]!);
    return { ...group, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function inSync(replica: TestRedis) {
  return (await replica.command("INFO", "replication")).includes("master_link_status:up");
}

/** A primary, a replica in sync with it, and sentinels that are ready to fail over. */
export function startSentinel({
  sentinels: count = 3,
  downAfterMs = 1000,
  sentinelPassword,
  args = [],
  password,
}: Pick<RedisSettings, "args" | "password"> & {
  sentinels?: number;
  downAfterMs?: number;
  sentinelPassword?: string;
} = {}) {
  const master = "main";
  return startGroup(async (start) => {
    const primary = await start({ args, password });
    const replica = await start({ args, password, config: `replicaof 127.0.0.1 ${primary.port}` });
    await until("the replica is in sync", () => inSync(replica));
    const config = [
      `sentinel monitor ${master} 127.0.0.1 ${primary.port} ${Math.floor(count / 2) + 1}`,
      `sentinel down-after-milliseconds ${master} ${downAfterMs}`,
      `sentinel failover-timeout ${master} 3000`,
      password ? `sentinel auth-pass ${master} "${password}"` : "",
    ].join("\n");
    const sentinels: TestRedis[] = [];
    while (sentinels.length < count) {
      sentinels.push(await start({ args: ["--sentinel"], config, password: sentinelPassword }));
    }
    for (const sentinel of sentinels) {
      await until("the sentinels know the replica and each other", async () => {
        const peers = await sentinel.command("SENTINEL", "SENTINELS", master);
        const replicas = await sentinel.command("SENTINEL", "REPLICAS", master);
        return peers.length === count - 1 && replicas[0]?.includes("ok");
      });
    }
    const first = sentinels[0]!;
    const currentPrimary = async () => {
      const [, port] = await first.command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", master);
      return Number(port) === primary.port ? primary : replica;
    };
    const login = password ? `:${encodeURIComponent(password)}@` : "";
    return {
      url: `redis+sentinel://${login}${hostsOf(sentinels)}/${master}`,
      master,
      primary,
      replica,
      sentinels,
      currentPrimary,
      /** Has the first sentinel promote the other server, and waits until it names it. */
      async failover() {
        const old = await currentPrimary();
        await until("a failover starts", () =>
          first.command("SENTINEL", "FAILOVER", master).catch(() => false),
        );
        await until("the failover is done", async () => (await currentPrimary()) !== old);
      },
    };
  });
}

/** A cluster of three primaries, each with a replica if `replicas` is set. */
export function startCluster({ replicas = false, nodeTimeoutMs = 5000, args = [] as string[] } = {}) {
  return startGroup(async (start) => {
    const nodes: TestRedis[] = [];
    for (let index = 0; index < (replicas ? 6 : 3); index++) {
      const busPort = await freePort();
      const config = `cluster-enabled yes\ncluster-port ${busPort}\ncluster-node-timeout ${nodeTimeoutMs}`;
      const node = await start({ args, config: `${config}\nrepl-ping-replica-period 1` });
      await node.command("CLUSTER", "SET-CONFIG-EPOCH", index + 1);
      if (index < 3) {
        const boundary = (third: number) => Math.floor((third * 16_384) / 3);
        await node.command("CLUSTER", "ADDSLOTSRANGE", boundary(index), boundary(index + 1) - 1);
      }
      for (const other of nodes) await other.command("CLUSTER", "MEET", "127.0.0.1", node.port, busPort);
      nodes.push(node);
    }
    for (const node of nodes) {
      await until("the cluster is up", async () =>
        (await node.command("CLUSTER", "INFO")).includes("state:ok"),
      );
    }
    for (const [index, replica] of nodes.slice(3).entries()) {
      await replica.command("CLUSTER", "REPLICATE", await nodes[index]!.command("CLUSTER", "MYID"));
    }
    for (const replica of nodes.slice(3)) await until("the replicas are in sync", () => inSync(replica));
    return { url: `redis+cluster://${hostsOf(nodes)}`, nodes };
  });
}

function hostsOf(servers: TestRedis[]) {
  return servers.map(({ port }) => `127.0.0.1:${port}`).join(",");
}
