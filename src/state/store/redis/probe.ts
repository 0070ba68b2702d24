import { StoreError } from "../store.js";
import type { Connection } from "./connection.js";
import { SetupError, setupErrorIn, toStoreError } from "./failures.js";
import type { Topology } from "./target.js";

type Info = (field: string) => string;

/**
 * Rejects unless the server can keep the store's promises. Also sets the connection's clock.
 * It has no deadline, because a connection ends by itself when its server falls silent.
 */
export async function probe(connection: Connection, topology: Topology, key: string): Promise<void> {
  try {
    const field = await readInfo(connection, topology);
    checkRole(field("role"), topology);
    const [, forbidden] = await connection.run("probe", [], [key], Infinity);
    if (forbidden !== "") {
      throw new SetupError(
        `Redis does not let scripts use ${forbidden}. Allow it, as the ACL in docs/redis.md does, or use a Redis that has it.`,
      );
    }
    if (field("maxmemory_policy") !== "noeviction") {
      throw new SetupError(
        `Redis may evict keys (maxmemory-policy is \`${field("maxmemory_policy")}\`), and so forget a charge or a run. Set \`maxmemory-policy noeviction\`.`,
      );
    }
    if (topology.kind === "cluster") await checkClusterIsUp(connection, key);
  } catch (error) {
    if (error instanceof StoreError) throw error;
    throw setupErrorIn([error]) ?? toStoreError(error);
  }
}

/** Rejects unless the server is of the kind that the URL says. Hosted Redis blocks CONFIG, and INFO tells the same. */
export async function readInfo(connection: Connection, topology: Topology): Promise<Info> {
  const info = String(await connection.command("info", [], Infinity));
  const field: Info = (name) => new RegExp(`^${name}:([\\w.-]*)`, "m").exec(info)?.[1] ?? "";
  checkKind(field, topology);
  return field;
}

/** A node says that its cluster is down before it says that a key lives elsewhere. */
async function checkClusterIsUp(connection: Connection, key: string): Promise<void> {
  await connection.command("get", [key], Infinity).catch((error: Error) => {
    if (!/^(MOVED|ASK|CLUSTERDOWN Hash slot)\b/.test(error.message)) throw error;
  });
}

function checkKind(field: Info, topology: Topology): void {
  if (!(Number.parseInt(field("redis_version")) >= 7)) {
    throw new SetupError(`Redis is version \`${field("redis_version")}\`. Use Redis 7 or later, or Valkey.`);
  }
  if (field("sentinel_masters") !== "") {
    throw new SetupError("That address is a sentinel. Use redis+sentinel://HOST:PORT/MASTER.");
  }
  const inCluster = field("cluster_enabled") === "1";
  if (inCluster && topology.kind !== "cluster") {
    throw new SetupError("That Redis is a node of a cluster. Use redis+cluster:// or --redis-cluster.");
  }
  if (!inCluster && topology.kind === "cluster") {
    throw new SetupError("That Redis is not in a cluster. Use redis:// without --redis-cluster.");
  }
}

function checkRole(role: string, topology: Topology): void {
  if (role === "master") return;
  if (topology.kind === "sentinel") throw new StoreError("The sentinels named a replica as the primary.");
  if (topology.kind === "cluster") throw new StoreError("The cluster named a replica as a primary.");
  throw new SetupError("That Redis is a read-only replica. Use the primary's address, or redis+sentinel://.");
}
