import { createRequire } from "node:module";
import type * as IoRedis from "ioredis";
import { within } from "../protocol/deadline.js";
import { MINUTE } from "../protocol/duration.js";
import { PermitError } from "./error.js";

/** Remembers which permits have been accepted. */
export interface Uses {
  /** True the first time, and false from then until `expiresAt` has passed. */
  take(id: string, expiresAt: number): boolean | Promise<boolean>;
  close(): void;
}

/** An ioredis `Redis` or `Cluster` fits. */
export interface RedisClient {
  set(key: string, value: string, unit: "PX", ms: number, condition: "NX"): Promise<unknown>;
}

/** A use is kept past its permit's end, for clocks that differ or step back. */
const CLOCK_MARGIN_MS = MINUTE;

/** When each may be forgotten, oldest first. */
const usedHere = new Map<string, number>();

/** One memory for all the verifiers of a process. */
export const IN_PROCESS: Uses = {
  take(id, expiresAt) {
    const now = Date.now();
    for (const [old, forgetAt] of usedHere) {
      if (forgetAt > now) break;
      usedHere.delete(old);
    }
    if (usedHere.has(id)) return false;
    usedHere.set(id, expiresAt + CLOCK_MARGIN_MS);
    return true;
  },
  close() {},
};

/** `close` ends only a connection that was made here, from a URL. */
export function inRedis(redis: string | RedisClient, timeoutMs: number): Uses {
  const own = typeof redis === "string" ? connect(redis, timeoutMs) : undefined;
  const client = own ?? (redis as RedisClient);
  return {
    async take(id, expiresAt) {
      try {
        const keepMs = expiresAt - Date.now() + CLOCK_MARGIN_MS;
        const setting = client.set(`failshut:permit:${id}`, "", "PX", keepMs, "NX");
        const reply = await within(setting, performance.now() + timeoutMs);
        if (reply === "late") throw new Error("Redis did not answer in time.");
        return reply === "OK";
      } catch (cause) {
        throw new PermitError("unavailable", { cause });
      }
    },
    close: () => own?.disconnect(),
  };
}

function connect(url: string, timeoutMs: number): IoRedis.Redis {
  // Loaded only for a host that asks for it.
  const { Redis } = createRequire(import.meta.url)("ioredis") as typeof IoRedis;
  const redis = new Redis(url, {
    // A command waits for one try to connect, and a silent server is dropped, so none pile up.
    maxRetriesPerRequest: 0,
    socketTimeout: timeoutMs,
    // Sent twice, it would find its own mark.
    autoResendUnfulfilledCommands: false,
  });
  // An outage shows as the `cause` of each refusal.
  return redis.on("error", () => {});
}
