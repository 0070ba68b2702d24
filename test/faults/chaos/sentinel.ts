import { appendFileSync } from "node:fs";
import { Redis } from "ioredis";
import { startProxy } from "../../support/proxy.js";
import { startSentinel, type TestRedis } from "../../support/redis.js";
import { loseReply } from "./faults.js";
import { eventually } from "./patience.js";
import { DURABLE, infoOf, isInStep, NEVER_MS, type RedisGroup } from "./redis-group.js";

/** Sentinel's own rhythm would make each failover last ten seconds, and a stall of the machine thirty more. */
const BRISK = ["info-period", 1000, "publish-period", 200, "ask-period", 200, "tilt-period", 1000];

/** A primary, its standby and three sentinels, and a fixed endpoint that follows the primary, as hosted Redis has. */
export async function startSentinelGroup(logFile: string): Promise<RedisGroup> {
  const servers = await startSentinel({ args: DURABLE, downAfterMs: NEVER_MS });
  const { master, sentinels } = servers;
  const endpoint = await startProxy(servers.primary.port);
  const tellSentinels = (...words: (string | number)[]) =>
    Promise.all(sentinels.map((sentinel) => sentinel.command("SENTINEL", ...words)));
  await tellSentinels("DEBUG", ...BRISK);
  const listeners = sentinels.map(({ port }) =>
    new Redis(port, "127.0.0.1", { enableReadyCheck: false }).on("pmessage", (_pattern, event, detail) =>
      appendFileSync(logFile, `${Date.now()} ${port} ${event} ${detail}\n`),
    ),
  );
  await Promise.all(listeners.map((listener) => listener.psubscribe("*")));

  const allName = async ({ port }: TestRedis) =>
    (await tellSentinels("GET-MASTER-ADDR-BY-NAME", master)).every(([, named]) => Number(named) === port);
  const allSeeStandby = async () =>
    (await tellSentinels("REPLICAS", master)).every(
      ([fields]) => fields[fields.indexOf("role-reported") + 1] === "slave" && fields.includes("ok"),
    );

  const group: RedisGroup = {
    primary: servers.primary,
    standby: servers.replica,
    urls: [servers.url, servers.url, `redis://127.0.0.1:${endpoint.port}`],

    faults: {
      async "replies to commits lost"() {
        for (const write of ["charge", "put", "charge"]) await loseReply([endpoint], `"write":"${write}"`);
      },
    },

    async promote(cause) {
      if (cause === "dead") {
        // The sentinels pass over a standby that has been cut off for ten times as long as this.
        const cutOffMs = 1000 * Number((await infoOf(group.standby)).master_link_down_since_seconds ?? 0);
        await tellSentinels("SET", master, "down-after-milliseconds", 1000 + Math.max(cutOffMs, 0) / 10);
      }
      await eventually("the sentinels name the standby", async () => {
        // A sentinel refuses while a failover is under way, and gives one up if the machine stalls.
        if (cause === "asked" && (await infoOf(group.standby)).role === "slave") {
          await sentinels[0]!.command("SENTINEL", "FAILOVER", master).catch(() => {});
        }
        return allName(group.standby);
      });
      await tellSentinels("SET", master, "down-after-milliseconds", NEVER_MS);
      [group.primary, group.standby] = [group.standby, group.primary];
      endpoint.retarget(group.primary.port);
    },

    async demoted() {
      await eventually("the old primary is demoted", async () => {
        // A sentinel that hears late of a failover demotes its winner, and ours are set never to notice.
        if ((await infoOf(group.primary)).role === "slave") {
          await group.primary.command("REPLICAOF", "NO", "ONE");
          await group.primary.command("CONFIG", "REWRITE");
        }
        return (await infoOf(group.standby)).role === "slave";
      });
    },

    async settle() {
      await eventually(
        "the standby follows the primary",
        async () => (await isInStep(group)) && allSeeStandby(),
      );
      if (!(await allName(group.primary))) throw new Error("The sentinels failed over outside the schedule.");
    },

    async stop() {
      for (const listener of listeners) listener.disconnect();
      await Promise.all([endpoint.stop(), servers.stop()]);
    },
  };
  return group;
}
