import type { TestRedis } from "../../support/redis.js";
import type { Fault } from "./faults.js";
import { eventually } from "./patience.js";

/** Longer than any pause, so that there is a failover only when the schedule says so. */
export const NEVER_MS = 600_000;
/** A killed process loses nothing that it has handed to the system, so there is no need to wait for the disk. */
export const DURABLE = ["--appendonly", "yes", "--appendfsync", "no", "--auto-aof-rewrite-percentage", "0"];

/** The two servers that hold the run's keys. */
export interface Pair {
  primary: TestRedis;
  standby: TestRedis;
}

/** Redis under Sentinel, or as a Cluster. */
export interface RedisGroup extends Pair {
  /** One for each replica of failshut. */
  urls: string[];
  /** Those that only this topology has. */
  faults: Record<string, Fault>;
  /** The standby becomes the primary: on request, or because the primary is dead. */
  promote(cause: "asked" | "dead"): Promise<void>;
  /** Waits until the old primary takes no more writes. */
  demoted(): Promise<void>;
  /** Waits until either server could be killed without a loss that the schedule does not know of. */
  settle(): Promise<void>;
  stop(): Promise<void>;
}

/** A server's INFO fields. None while it is down. */
export async function infoOf(server: TestRedis): Promise<Record<string, string>> {
  const text: string = await server.command("INFO").catch(() => "");
  return Object.fromEntries(text.split("\r\n").map((line) => line.split(":", 2)));
}

/** Gives a time such that the standby has every write from before it. */
export async function replicated({ primary, standby }: Pair) {
  const time = Date.now();
  const offset = Number((await infoOf(primary)).master_repl_offset);
  await eventually(
    "the standby has caught up",
    async () => Number((await infoOf(standby)).slave_repl_offset) >= offset,
  );
  return time;
}

/** Whether the standby follows the primary, and the files of both are whole. */
export async function isInStep(pair: Pair) {
  const both = await Promise.all([infoOf(pair.primary), infoOf(pair.standby)]);
  const [primary, standby] = both;
  return (
    both.every((info) => info.aof_rewrite_in_progress === "0" && info.aof_rewrite_scheduled === "0") &&
    standby.master_link_status === "up" &&
    standby.master_replid === primary.master_replid
  );
}
