import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { AdminClient } from "../../../src/client/index.js";
import type { TcpProxy } from "../../support/proxy.js";
import type { TestRedis } from "../../support/redis.js";
import type { Dice } from "./dice.js";
import type { Loss } from "./losses.js";
import { eventually } from "./patience.js";
import { infoOf, type RedisGroup, replicated } from "./redis-group.js";
import type { Replica } from "./replica.js";

import type { Progress } from "./traffic.js";

export interface Stage {
  redis: RedisGroup;
  replicas: Replica[];
  dice: Dice;
  /** Resolves when there have been this many more. */
  more: (counter: keyof Progress, count: number) => Promise<void>;
  /** Sends a replica one wave of calls, all at once. */
  flood: (replica: Replica) => Promise<void>;
  /** An admin's way to one of the replicas. */
  operator: () => AdminClient;
}

/** Strikes, makes sure that it did, and mends. It gives a `Loss` if it can make Redis lose writes. */
export type Fault = (stage: Stage) => Promise<Loss | void>;

/** How much is written, at least, on a branch of history that is about to be thrown away. */
const DOOMED_COMMITS = 60;
/** Past the callers' deadline, and past the two seconds after which a replica gives up on Redis. */
const pauseMs = (dice: Dice) => 2100 + dice.below(500);

export const REPLICA_FAULTS: Record<string, Fault> = {
  async "replica killed"({ replicas, dice }) {
    const replica = dice.pick(replicas);
    await replica.signal("SIGKILL");
    await replica.start();
  },

  async "replica stopped"({ replicas, dice }) {
    const replica = dice.pick(replicas);
    await replica.signal("SIGSTOP");
    assert.equal(await replica.health(pauseMs(dice)), undefined, "A stopped replica answered.");
    await replica.signal("SIGCONT");
  },

  async "replica flooded"({ replicas, dice, flood }) {
    const replica = dice.pick(replicas);
    const before = await replica.refusals();
    await eventually("a flooded replica refuses calls", async () => {
      await flood(replica);
      return (await replica.refusals()) > before;
    });
  },
};

export const NETWORK_FAULTS: Record<string, Fault> = {
  async "callers' connections dropped"({ replicas, more }) {
    for (let round = 0; round < 3; round++) {
      await more("commits", 5);
      for (const { network } of replicas) network.drop();
    }
  },

  async "callers' traffic held up"({ replicas, dice }) {
    const { network } = dice.pick(replicas);
    network.hold();
    await sleep(pauseMs(dice));
    network.resume();
  },

  async "replies to callers lost"({ replicas }) {
    const networks = replicas.map(({ network }) => network);
    for (const action of ["pay", "spend", "deploy"]) await loseReply(networks, `"action":"${action}"`);
  },
};

export const REDIS_FAULTS: Record<string, Fault> = {
  async "Redis killed"({ redis: { primary } }) {
    const survives = await mark(primary);
    await primary.restart();
    assert(await survives(primary), "Redis lost a write in spite of its append-only file.");
  },

  async "Redis stopped"({ redis: { primary }, dice }) {
    primary.freeze();
    const answer = primary.command("PING");
    const early = await Promise.race([answer, sleep(pauseMs(dice))]);
    primary.thaw();
    assert.deepEqual([early, await answer], [undefined, "PONG"]);
  },

  async "Redis connections dropped"({ redis: { primary }, more }) {
    for (let round = 0; round < 3; round++) {
      await more("commits", 5);
      assert((await primary.command("CLIENT", "KILL", "TYPE", "normal")) > 0);
    }
  },

  /** First it hovers about its limit. Then it is far beyond, until a whole stop has been started. */
  async "Redis full"({ redis: { primary }, more }) {
    await primary.command("CONFIG", "SET", "maxmemory", (await infoOf(primary)).used_memory!);
    await more("calls", 200);
    await primary.command("CONFIG", "SET", "maxmemory", 1);
    await assert.rejects(mark(primary), /OOM/);
    await more("stops", 2);
    await primary.command("CONFIG", "SET", "maxmemory", 0);
  },

  async "clean restart, and sessions recovered"({ redis, operator }) {
    const { stamp } = await eventually("the stamp is known", () => operator().store.get());
    await restartCleanly(redis);
    await eventually("its sessions are known again", async () => {
      await operator()
        .store.recover({ stamp, reason: "A clean restart" })
        .catch(() => {});
      return (await operator().store.get()).unknownSessions.every((unknown) => unknown.stamp !== stamp);
    });
  },

  async "clean restart during a hold"(stage) {
    await keepStampOver(stage, () => restartCleanly(stage.redis));
  },

  async "failover during a hold"(stage) {
    const forkedAt = await replicated(stage.redis);
    let endedAt = forkedAt;
    await keepStampOver(stage, async () => {
      ({ endedAt } = await failOver(stage.redis));
      await stage.redis.settle();
    });
    return { forkedAt, replacedAt: forkedAt, endedAt };
  },

  "failover with two primaries": ({ redis }) => failOver(redis),

  async "lagging replica promoted"({ redis, more }) {
    const { primary, standby } = redis;
    const forkedAt = await replicated(redis);
    // A wrong password keeps the standby from coming back, while it goes on answering the others.
    await standby.command("CONFIG", "SET", "masterauth", "wrong");
    await primary.command("CLIENT", "KILL", "TYPE", "replica");
    await more("commits", DOOMED_COMMITS);
    const survives = await mark(primary);
    await primary.kill();
    const replacedAt = Date.now();
    await standby.command("CONFIG", "SET", "masterauth", "");
    await redis.promote("dead");
    assert(!(await survives(standby)), "The standby was not lagging.");
    await primary.restart();
    await redis.demoted();
    // It came back as a primary, and may have been believed.
    const tookWrites = /cmdstat_eval/.test(await primary.command("INFO", "commandstats"));
    return { forkedAt, replacedAt, endedAt: tookWrites ? Date.now() : replacedAt };
  },

  async "restart from an old snapshot"(stage) {
    return restore(stage, await save(stage.redis.primary));
  },

  /** The snapshot has the hold, and so looks like a server that has lost nothing. */
  async "restart from a snapshot made during a hold"(stage) {
    let savedAt = 0;
    await keepStampOver(stage, async () => void (savedAt = await save(stage.redis.primary)));
    const loss = await restore(stage, savedAt);
    await stage.redis.settle();
    await resume(stage);
    return loss;
  },
};

async function restartCleanly(redis: RedisGroup) {
  await redis.primary.shutdown();
  await redis.primary.restart();
  await redis.settle();
}

/** Both servers take writes until the old primary is demoted. */
async function failOver(redis: RedisGroup): Promise<Loss> {
  const forkedAt = await replicated(redis);
  await redis.promote("asked");
  await redis.demoted();
  return { forkedAt, replacedAt: forkedAt, endedAt: Date.now() };
}

/** Gives a time such that the snapshot has every write from before it. */
async function save(server: TestRedis) {
  const time = Date.now();
  await eventually("Redis saves", () => server.command("SAVE"));
  // A standby that attaches would write over it.
  renameSync(join(server.folder, "dump.rdb"), join(server.folder, "backup.rdb"));
  return time;
}

async function restore({ redis: { primary }, more }: Stage, forkedAt: number): Promise<Loss> {
  await more("commits", DOOMED_COMMITS);
  const survives = await mark(primary);
  await primary.kill();
  const endedAt = Date.now();
  // With the append-only file on, Redis loads a snapshot only in that file's place.
  rmSync(join(primary.folder, "appendonlydir"), { recursive: true });
  renameSync(join(primary.folder, "backup.rdb"), join(primary.folder, "appendonly.aof"));
  await primary.restart();
  assert(!(await survives(primary)), "The snapshot was not old.");
  return { forkedAt, replacedAt: endedAt, endedAt };
}

/** Does `work` during a hold. If the stamp was not kept, as when another fault struck the holder, does it again. */
async function keepStampOver(stage: Stage, work: () => Promise<void>) {
  const { operator } = stage;
  for (let tries = 0; tries < 10; tries++) {
    const { stamp } = await eventually("the store is held", async () => {
      await operator()
        .store.hold({ reason: "Maintenance", durationMs: 30_000 })
        .catch(() => {});
      const state = await operator().store.get();
      return state.hold && state;
    });
    await work();
    if ((await resume(stage)).stamp === stamp) return;
  }
  assert.fail("No hold kept the stamp.");
}

function resume({ operator }: Stage) {
  return eventually("the hold has ended", async () => {
    await operator()
      .store.resume({ force: true })
      .catch(() => {});
    const state = await operator().store.get();
    return !state.hold && state;
  });
}

/** Writes a key in the run's slot, and gives a way to ask whether a server has it. */
async function mark(server: TestRedis) {
  const key = `mark:{default}:${randomUUID()}`;
  await server.command("SET", key, "");
  return async (heir: TestRedis) =>
    (await eventually("Redis serves the slot", () => heir.command("MGET", key)))[0] !== null;
}

/** Tries again, because the connection that carried the request may end before there is a reply to lose. */
export async function loseReply(proxies: TcpProxy[], trigger: string) {
  await eventually("a reply is lost", () =>
    Promise.race([
      ...proxies.map((proxy) => proxy.swallowReply(trigger).then(() => true)),
      sleep(2000, false),
    ]),
  );
}
