import { describe, expect, test } from "vitest";
import { hasRedis, startCluster, until } from "../../../support/redis.js";
import { committed, get, ownRedis, put, stampOf, statusOf, stoppedAfterTest, storeAt } from "../fixtures.js";

const NAMES = Array.from({ length: 200 }, (_, index) => `team-${index}`);

const clientsOf = async (server) => (await server.command("CLIENT", "LIST")).trim().split("\n").length - 1;

describe.skipIf(!hasRedis)("teams in Redis", { timeout: 120_000 }, () => {
  test("share one connection, and `default` keeps the namespace's keys", async () => {
    const redis = await ownRedis();
    const store = await storeAt(redis.url, { namespace: "n" });
    const teams = await Promise.all(["default", ...NAMES].map((name) => store.forTeam(name)));
    await Promise.all(teams.map((team) => committed(team, put("a"))));
    expect(await clientsOf(redis)).toBe(1);
    expect(await redis.command("EXISTS", "failshut:{n}:r:a", "failshut:{n/team-7}:r:a")).toBe(2);
  });

  test("spread over a cluster, and each follows its own shard", async () => {
    const { url, nodes } = stoppedAfterTest(await startCluster());
    for (const node of nodes) await node.command("CONFIG", "SET", "cluster-require-full-coverage", "no");
    const store = await storeAt(url, { namespace: "n" });
    const teams = await Promise.all(NAMES.map((name) => store.forTeam(name)));
    await Promise.all(teams.map((team) => committed(team, put("a"))));
    expect((await Promise.all(nodes.map(clientsOf))).sort((a, b) => a - b)).toEqual([1, 1, 2]);

    const keys: string[] = await nodes[0]!.command("KEYS", "*:r:a");
    const onFirst = NAMES.map((name) => keys.includes(`failshut:{n/${name}}:r:a`));
    const stamps = await Promise.all(teams.map(stampOf));
    expect(new Set(stamps).size).toBe(3);

    await nodes[0]!.kill();
    await until("its teams are away", () => !teams[onFirst.indexOf(true)]!.available);
    expect(teams.map((team) => !team.available)).toEqual(onFirst);
    expect(await statusOf(teams[onFirst.indexOf(false)]!, put("b"))).toBe("committed");

    await nodes[0]!.restart();
    await until("they are back", () => teams.every((team) => team.available));
    const after = await Promise.all(teams.map(stampOf));
    expect(after.map((stamp, index) => stamp !== stamps[index])).toEqual(onFirst);
  });

  test("a team follows its slot to another shard, under that shard's stamp", async () => {
    const { url, nodes } = stoppedAfterTest(await startCluster());
    const team = await (await storeAt(url, { namespace: "n" })).forTeam("payments");
    const stamp = await stampOf(team);
    const slot = await nodes[0]!.command("CLUSTER", "KEYSLOT", "{n/payments}");
    const heir = nodes[slot < 5461 ? 1 : 0]!;
    const id = await heir.command("CLUSTER", "MYID");
    for (const node of nodes) await node.command("CLUSTER", "SETSLOT", slot, "NODE", id);
    await until("it is served again", () =>
      get(team, "a").then(
        () => true,
        () => false,
      ),
    );
    await committed(team, put("a"));
    expect(await heir.command("EXISTS", "failshut:{n/payments}:r:a")).toBe(1);
    expect(await stampOf(team)).not.toBe(stamp);
  });
});
