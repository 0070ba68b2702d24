import assert from "node:assert/strict";
import { startCluster, type TestRedis } from "../../support/redis.js";
import { eventually } from "./patience.js";
import { DURABLE, infoOf, isInStep, NEVER_MS, type Pair, type RedisGroup } from "./redis-group.js";

/** Three shards, each a primary and its standby. All of the run's keys are in one slot. */
export async function startClusterGroup(): Promise<RedisGroup> {
  const { url, nodes, stop } = await startCluster({ replicas: true, nodeTimeoutMs: NEVER_MS, args: DURABLE });
  const shards: Pair[] = [0, 1, 2].map((index) => ({ primary: nodes[index]!, standby: nodes[index + 3]! }));
  const slot: number = await nodes[0]!.command("CLUSTER", "KEYSLOT", "{default}");

  async function ownerAccordingTo(node: TestRedis) {
    const ranges: [number, number, [string, number]][] = await node.command("CLUSTER", "SLOTS");
    return ranges.find(([first, last]) => first <= slot && slot <= last)?.[2][1];
  }
  const firstOwner = await ownerAccordingTo(nodes[0]!);
  let shard = shards.find(({ primary }) => primary.port === firstOwner)!;
  const allNamePrimary = async (asked: TestRedis[]) =>
    (await Promise.all(asked.map(ownerAccordingTo))).every((port) => port === shard.primary.port);

  async function moveSlotTo(target: Pair) {
    const [from, to] = [shard.primary, target.primary];
    const [fromId, toId] = await Promise.all([from, to].map((node) => node.command("CLUSTER", "MYID")));
    await to.command("CLUSTER", "SETSLOT", slot, "IMPORTING", fromId);
    await from.command("CLUSTER", "SETSLOT", slot, "MIGRATING", toId);
    for (let keys; (keys = await from.command("CLUSTER", "GETKEYSINSLOT", slot, 1000)).length > 0;) {
      await from.command("MIGRATE", "127.0.0.1", to.port, "", 0, NEVER_MS, "KEYS", ...keys);
    }
    for (const node of [to, from]) await node.command("CLUSTER", "SETSLOT", slot, "NODE", toId);
    assert((await to.command("DBSIZE")) > 0, "The slot held none of the run's keys.");
    shard = target;
  }

  return {
    get primary() {
      return shard.primary;
    },
    get standby() {
      return shard.standby;
    },
    urls: [url, url, url],

    faults: {
      "slot moved": ({ dice }) => moveSlotTo(dice.pick(shards.filter((other) => other !== shard))),
    },

    /** Without an election, which nodes that never suspect each other would allow only once. */
    async promote() {
      const others = nodes.filter((node) => node !== shard.primary);
      await shard.standby.command("CLUSTER", "FAILOVER", "TAKEOVER");
      [shard.primary, shard.standby] = [shard.standby, shard.primary];
      await eventually("the other nodes name the standby", () => allNamePrimary(others));
    },

    async demoted() {
      await eventually(
        "the old primary is demoted",
        async () => (await infoOf(shard.standby)).role === "slave",
      );
    },

    async settle() {
      await eventually("the standby follows the primary, and every node knows", async () => {
        const isUp = (await shard.primary.command("CLUSTER", "INFO")).includes("cluster_state:ok");
        return isUp && (await isInStep(shard)) && allNamePrimary(nodes);
      });
    },

    stop,
  };
}
