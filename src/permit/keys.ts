import { setTimeout as sleep } from "node:timers/promises";
import { createRemoteJWKSet, customFetch, type JWTVerifyGetKey } from "jose";
import { Channel } from "../client/channel.js";
import type { Settings } from "../client/options.js";
import { parseReply } from "../client/reply.js";
import { MINUTE } from "../protocol/duration.js";
import { PERMIT_KEYS_PATH } from "../protocol/permit.js";
import { PermitError } from "./error.js";

const LEAST_GAP_MS = 100;

/**
 * The service's keys, kept for a minute. An unknown key waits for the next fetch, where jose's cooldown would
 * refuse it: so a new key is accepted at once, and made-up ones cost at most ten fetches a second.
 */
export class ServiceKeys {
  readonly find: JWTVerifyGetKey;
  readonly #channel: Channel;
  readonly #timeoutMs: number;
  #nextFetchAt = 0;

  constructor(settings: Settings) {
    this.#channel = new Channel(settings, 1);
    this.#timeoutMs = settings.timeoutMs;
    this.find = createRemoteJWKSet(settings.url, {
      cacheMaxAge: MINUTE,
      cooldownDuration: 0,
      [customFetch]: () => this.#fetch(),
    });
  }

  close(): void {
    this.#channel.close();
  }

  async #fetch(): Promise<Response> {
    await sleep(Math.max(0, this.#nextFetchAt - performance.now()));
    const now = performance.now();
    this.#nextFetchAt = now + LEAST_GAP_MS;
    const exchange = await this.#channel.send({ path: PERMIT_KEYS_PATH, deadline: now + this.#timeoutMs });
    if (exchange.kind === "failure") throw notFetched(exchange.code);
    if (exchange.status !== 200) throw notFetched(`status ${exchange.status}`);
    const keySet = parseReply(exchange.body);
    if (!Array.isArray(keySet?.keys)) throw notFetched("the answer is not a key set");
    return Response.json(keySet);
  }
}

function notFetched(why: string): PermitError {
  return new PermitError("unavailable", { cause: new Error(`The keys could not be fetched: ${why}.`) });
}
