import { setTimeout as sleep } from "node:timers/promises";
import { StoreError } from "../store.js";
import { Connection } from "./connection.js";
import { SetupError, toStoreError } from "./failures.js";
import { probe } from "./probe.js";
import type { Address, Target } from "./target.js";

/** A server came or went, or is away for a new reason. `cause` is safe to log. */
export interface AvailabilityEvent {
  readonly available: boolean;
  readonly cause: string;
  /** Which primary of a cluster, as `HOST:PORT`. */
  readonly node?: string;
}

/** The way to the servers that hold each team's keys. */
export interface Links {
  /** Resolves once the prefix's server has been tried. Rejects only for a wrong setting. */
  join(prefix: string): Promise<void>;
  /** Undefined while the prefix's server is away. */
  connectionFor(prefix: string): Connection | undefined;
  close(): void;
}

export const PROBE_EVERY_MS = 1000;
export const RETRY_EVERY_MS = 200;

/** Keeps one probed connection to one server, or to the primary that the sentinels name. */
export class Link implements Links {
  readonly #target: Target;
  readonly #address: Address;
  readonly #probeKey: string;
  readonly #announce: (failure: StoreError | undefined) => void;
  readonly #closing = new AbortController();
  readonly #firstTry: Promise<StoreError | undefined>;
  #latest: Connection | undefined;
  #serving: Connection | undefined;

  constructor(target: Target, address: Address, probeKey: string, onEvent: Listener) {
    this.#target = target;
    this.#address = address;
    this.#probeKey = probeKey;
    this.#announce = announcer(onEvent, this.#closing.signal);
    this.#firstTry = this.#connect();
    void this.#maintain();
  }

  async join(): Promise<void> {
    const failure = await this.#firstTry;
    if (failure instanceof SetupError && !this.#serving) throw failure;
  }

  connectionFor(): Connection | undefined {
    return this.#serving?.ended.aborted === false ? this.#serving : undefined;
  }

  close(): void {
    this.#closing.abort();
    this.#latest?.close();
  }

  async #maintain(): Promise<void> {
    const { signal } = this.#closing;
    const first = await this.#firstTry;
    // Whoever joins is told of a wrong setting.
    if (!(first instanceof SetupError)) this.#announce(first);
    for (;;) {
      if (this.#serving) this.#announce(await this.#watch(this.#serving));
      else await pause(RETRY_EVERY_MS, signal);
      if (signal.aborted) return;
      this.#announce(await this.#connect());
    }
  }

  /** Probes until the connection fails, and gives the reason. */
  async #watch(connection: Connection): Promise<StoreError> {
    try {
      for (;;) {
        await pause(PROBE_EVERY_MS, connection.ended);
        connection.ended.throwIfAborted();
        await probe(connection, this.#target.topology, this.#probeKey);
      }
    } catch (error) {
      this.#serving = undefined;
      connection.close();
      return toStoreError(error);
    }
  }

  async #connect(): Promise<StoreError | undefined> {
    const connection = (this.#latest = new Connection(this.#target, this.#address));
    try {
      await connection.open();
      await probe(connection, this.#target.topology, this.#probeKey);
      this.#serving = connection;
      return undefined;
    } catch (error) {
      connection.close();
      return toStoreError(error);
    }
  }
}

export type Listener = (event: AvailabilityEvent) => void;

/** Tells the listener of each change once, until `closing`. No failure means that all is well. */
export function announcer(
  onEvent: Listener,
  closing: AbortSignal,
): (failure: StoreError | undefined) => void {
  let lastCause = "";
  return (failure) => {
    const cause = failure?.message ?? "Redis is connected.";
    if (cause === lastCause || closing.aborted) return;
    lastCause = cause;
    try {
      onEvent({ available: failure === undefined, cause });
    } catch {
      // A listener that fails must not stop the reconnecting.
    }
  };
}

export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}
