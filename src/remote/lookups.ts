import type { CheckedArguments, Lookup } from "../policy/index.js";
import { isJsonObject, type Json } from "../protocol/json.js";
import { RemoteFailure } from "./failure.js";
import { hasLostDigits, parseReply } from "./lookup-reply.js";
import type { Sender } from "./send.js";
import { bearerIn, type Environment } from "./variables.js";

const REPLY_LIMITS = { maxBytes: 256 * 1024, maxDepth: 32 };

/** For one lookup, in characters of URLs and facts. */
const MAX_CACHE_SIZE = 1024 * 1024;

/** Only the first three are the fault of the service that was asked. */
export const LOOKUP_FAILURES = [
  "late",
  "malformed",
  "unavailable",
  "refused",
  "deadline",
  "stalled",
  "throws",
] as const;
export type LookupFailure = (typeof LOOKUP_FAILURES)[number];

export type LookupResult = Fact | NoFact;

interface Fact {
  readonly status: "fetched" | "cached";
  /** The fields that the schema lists. */
  readonly fact: CheckedArguments;
}

interface NoFact {
  readonly status: "unavailable";
  readonly failure: LookupFailure;
  /** For the trail, so it has nothing of the request or the reply. */
  readonly cause: string;
}

export interface Asking {
  /** On the `performance.now()` clock. */
  readonly deadline: number;
  /** Whether the service must be asked even if its answer is in the cache. */
  readonly fresh: boolean;
}

/**
 * Fetches facts. Unlike a check, a lookup has no circuit breaker: it cannot be skipped, and an id that
 * makes the service fail must not cut off all the others.
 */
export class Lookups {
  readonly #environment: Environment;
  // By identity, so that a cache goes when its bundle does.
  readonly #caches = new WeakMap<Lookup, Cache>();
  #sender: Promise<Sender> | undefined;

  /** @param environment Where keys are read from. */
  constructor(environment: Environment) {
    this.#environment = environment;
  }

  /** Never rejects, and settles by the lookup's timeout or the deadline. */
  async get(lookup: Lookup, url: string, { deadline, fresh }: Asking): Promise<LookupResult> {
    const cache = this.#cacheOf(lookup);
    const cached = fresh ? undefined : cache?.get(url);
    if (cached) return { status: "cached", fact: cached };
    const askedAt = performance.now();
    const result = await this.#fetch(lookup, url, deadline).catch(noFact);
    cache?.delete(url);
    if (result.status === "fetched") cache?.add(url, result.fact, askedAt + lookup.cacheForMs);
    return result;
  }

  async close(): Promise<void> {
    await (await this.#sender)?.close();
  }

  async #fetch(lookup: Lookup, url: string, deadline: number): Promise<LookupResult> {
    const headers = bearerIn(this.#environment, lookup.keyEnv);
    const sender = await (this.#sender ??= import("./send.js").then(
      (send) => new send.Sender(REPLY_LIMITS, parseReply),
    ));
    const now = performance.now();
    if (now >= deadline) throw new RemoteFailure("deadline");
    const ends = { timeout: now + lookup.timeoutMs, deadline };
    return resultOf(lookup, await sender.send({ url: new URL(url), headers }, ends));
  }

  #cacheOf(lookup: Lookup): Cache | undefined {
    if (lookup.cacheForMs > 0 && !this.#caches.has(lookup)) this.#caches.set(lookup, new Cache());
    return this.#caches.get(lookup);
  }
}

/** Loads the HTTP library if there are lookups, so that no request has to wait for it. */
export async function prepareLookups(lookups: readonly Lookup[]): Promise<void> {
  if (lookups.length > 0) await import("./send.js");
}

/** What a reply comes to. */
export function resultOf({ schema }: Lookup, reply: Json): LookupResult {
  const fact = isJsonObject(reply) ? schema.keepListed(reply) : undefined;
  const malformed = (cause: string): NoFact => ({ status: "unavailable", failure: "malformed", cause });
  if (fact === undefined) return malformed("the reply is not an object");
  if (!fact.valid) return malformed(`the reply breaks the schema (${fact.cause})`);
  if (hasLostDigits(fact.json)) return malformed("a field of the schema holds an integer past 2^53");
  return { status: "fetched", fact };
}

function noFact(error: unknown): NoFact {
  const because = (failure: LookupFailure, cause: string): NoFact => ({
    status: "unavailable",
    failure,
    cause,
  });
  if (!(error instanceof RemoteFailure)) return because("throws", "it failed inside the service");
  const { status, stalled } = error.particulars;
  if (stalled) return because("stalled", "this process was too busy to hear the reply in time");
  const answered = status === undefined ? undefined : `it answered with status ${status}`;
  switch (error.cause) {
    case "late":
      return because("late", "it did not answer within its `timeout`");
    case "deadline":
      return because("deadline", "the caller's time ran out");
    case "misconfigured":
      return because("unavailable", answered ?? "its key is not set, or does not fit a header");
    case "unavailable":
    case "throws":
      return because("unavailable", answered ?? "it could not be reached");
    case "refused":
    case "too_large":
    case "malformed":
      if (answered === undefined) return because("malformed", "the reply is too large, or not strict JSON");
      return because(error.cause === "malformed" ? "malformed" : "refused", answered);
  }
}

/** The facts of one lookup, by URL. The oldest make room. */
class Cache {
  readonly #entries = new Map<string, { fact: CheckedArguments; until: number; size: number }>();
  #size = 0;

  get(url: string): CheckedArguments | undefined {
    const entry = this.#entries.get(url);
    return entry && performance.now() < entry.until ? entry.fact : undefined;
  }

  add(url: string, fact: CheckedArguments, until: number): void {
    const size = url.length + JSON.stringify(fact.json).length;
    this.#entries.set(url, { fact, until, size });
    this.#size += size;
    const now = performance.now();
    for (const [oldest, entry] of this.#entries) {
      if (this.#size <= MAX_CACHE_SIZE && now < entry.until) break;
      this.delete(oldest);
    }
  }

  delete(url: string): void {
    this.#size -= this.#entries.get(url)?.size ?? 0;
    this.#entries.delete(url);
  }
}
