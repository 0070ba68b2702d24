import { isIP } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { Redis, type RedisOptions } from "ioredis";
import { OutOfTime, StoreError } from "../store.js";
import { connectFailure, setupErrorIn, toStoreError } from "./failures.js";
import { type Replies, SCRIPTS } from "./scripts.js";
import type { Address, Target } from "./target.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MAX_IN_FLIGHT = 10_000;
const COMMANDS_A_WRITE = 32;
const SILENCE_MS = 2000;
const LISTEN_EVERY_MS = 250;
/** A call that had less time than this says nothing about Redis. */
const FAIR_WAIT_MS = 20;

/** One connection to one server. Once it has ended it is replaced, never reopened. */
export class Connection {
  readonly clock = new ClockOffset();
  readonly #client: Redis;
  readonly #ending = new AbortController();
  readonly #listening = setInterval(() => this.#listen(), LISTEN_EVERY_MS).unref();
  #error: Error | undefined;
  /** Commands that Redis has not answered, whether or not their callers still wait. */
  #inFlight = 0;
  #corked = 0;
  #bytesHeard = 0;
  #silentMs = 0;

  constructor(target: Target, address: Address) {
    this.#client = new Redis(clientOptions(target, address));
    this.#client.on("error", (error) => (this.#error ??= error));
    this.#client.once("end", () => this.close());
  }

  /** Aborts when the connection ends, with a `StoreError` that says why. */
  get ended(): AbortSignal {
    return this.#ending.signal;
  }

  get isBackedUp(): boolean {
    return this.#inFlight >= MAX_IN_FLIGHT;
  }

  async open(): Promise<void> {
    const sentinelErrors: unknown[] = [];
    this.#client.on("sentinelError", (error) => sentinelErrors.push(error));
    await this.#client.connect().catch((error: Error) => (this.#error ??= error));
    // A refused SELECT is only an event, and leaves the client ready on the wrong database.
    if (this.#error) throw setupErrorIn([...sentinelErrors, this.#error]) ?? connectFailure(this.#error);
  }

  close(): void {
    if (this.ended.aborted) return;
    clearInterval(this.#listening);
    this.#ending.abort(toStoreError(this.#error ?? new Error()));
    if (this.#client.status !== "end") this.#client.disconnect();
  }

  /** Rejects with ioredis's own errors, which are not safe to show. */
  command(name: string, words: string[], deadline: number): Promise<unknown> {
    const sentAt = performance.now();
    if (!(sentAt < deadline))
      return Promise.reject(new OutOfTime("The deadline passed before Redis was asked."));
    const { idleTime } = performance.nodeTiming;
    return new Promise((resolve, reject) => {
      // In place of `commandTimeout`: each caller has its own deadline, which ends no one else's call.
      const timer = setTimeout(
        () => reject(timedOut(sentAt, idleTime)),
        Math.min(Math.ceil(deadline - sentAt), LONGEST_TIMER_MS),
      );
      const settle = (finish: (outcome: unknown) => void) => (outcome: unknown) => {
        this.#inFlight--;
        clearTimeout(timer);
        finish(outcome);
      };
      // When the connection fails, ioredis tells its commands only that it closed.
      const fail = (error: unknown): void => reject(this.#error ?? error);
      this.#shareWrites();
      this.#inFlight++;
      this.#client.call(name, words).then(settle(resolve), settle(fail));
    });
  }

  /** Rejects as `command` does. */
  async run<Name extends keyof Replies>(
    name: Name,
    keys: readonly string[],
    args: readonly string[],
    deadline: number,
  ): Promise<Replies[Name]> {
    const { sha, source } = SCRIPTS[name];
    const input = [String(keys.length), ...keys, ...args];
    const sentAt = performance.now();
    let reply: Replies[Name];
    try {
      reply = (await this.command("evalsha", [sha, ...input], deadline)) as Replies[Name];
    } catch (error) {
      // ioredis's own scripts run again on an error with NOSCRIPT anywhere in it.
      if (!(error instanceof Error && error.message.startsWith("NOSCRIPT "))) throw error;
      reply = (await this.command("eval", [source, ...input], deadline)) as Replies[Name];
    }
    if (reply[0] > 0) this.clock.observe(reply[0], sentAt, performance.now());
    return reply;
  }

  /**
   * A stopped server keeps its sockets open. Silence is counted in turns of the event loop, because ioredis's
   * `socketTimeout` also fires when it is this process that stalled, with the reply waiting to be read.
   */
  #listen(): void {
    const { status, stream } = this.#client;
    const isWaiting = status === "connect" || this.#inFlight > 0;
    const bytes = isWaiting ? stream.bytesRead : -1;
    this.#silentMs = isWaiting && bytes === this.#bytesHeard ? this.#silentMs + LISTEN_EVERY_MS : 0;
    this.#bytesHeard = bytes;
    if (this.#silentMs >= SILENCE_MS) stream.destroy(new StoreError("Redis stopped answering."));
  }

  /**
   * The commands of one turn of the event loop share system calls, and none waits for a reply. A long turn
   * sends them a few at a time, so that Redis works while this process does.
   */
  #shareWrites(): void {
    const { stream } = this.#client;
    if (stream.writableCorked === 0) {
      stream.cork();
      setImmediate(() => stream.uncork());
    } else if (this.#corked >= COMMANDS_A_WRITE) {
      stream.uncork();
      stream.cork();
    } else {
      this.#corked++;
      return;
    }
    this.#corked = 1;
  }
}

/** Redis is blamed only if this process spent most of the wait with nothing else to do. */
function timedOut(sentAt: number, idleTimeThen: number): StoreError {
  const idleMs = performance.nodeTiming.idleTime - idleTimeThen;
  return idleMs >= Math.max((performance.now() - sentAt) / 2, FAIR_WAIT_MS)
    ? new StoreError("Redis did not answer by the deadline.")
    : new OutOfTime("The deadline passed while this process was busy.");
}

/** Settings for an ioredis client that makes one connection and sends each command at most once. */
function clientOptions(target: Target, address: Address): RedisOptions {
  const { topology, username, password, db } = target;
  const common: RedisOptions = {
    username,
    password,
    db,
    tls: tlsOptions(target, address),
    lazyConnect: true,
    // A client that reconnected by itself would serve before the new server has been probed.
    retryStrategy: null,
    // After a lost reply, a resent script would run twice.
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    // A queued command would run after its caller has given up.
    enableOfflineQueue: false,
    connectTimeout: SILENCE_MS,
    // A stopped server does not answer a polite close.
    disconnectTimeout: 0,
    // A maintenance notice would stretch the timeouts, and move the connection to a server not yet probed.
    maintNotifications: "disabled",
    // A command would wait for the replies to those before it.
    enableAutoPipelining: false,
    // The probe does this, without waiting out a server that is loading.
    enableReadyCheck: false,
    disableClientInfo: true,
  };
  if (topology.kind !== "sentinel") return { ...common, ...address };
  // The sentinels name the primary, so its host is not the one in the URL.
  const tls = target.tls && { ca: target.tls.ca };
  return {
    ...common,
    name: topology.master,
    sentinels: [...target.addresses],
    sentinelPassword: topology.password,
    tls,
    sentinelTLS: tls,
    enableTLSForSentinelMode: tls !== undefined,
    sentinelCommandTimeout: SILENCE_MS / 2,
    sentinelRetryStrategy: () => null,
    sentinelReconnectStrategy: () => SILENCE_MS,
    // After a failover the old primary goes on taking writes until a sentinel demotes it.
    failoverDetector: true,
  };
}

function tlsOptions({ tls }: Target, { host }: Address): ConnectionOptions | undefined {
  // Hosted Redis routes by SNI, which Node sends only when asked to.
  return tls && { ca: tls.ca, servername: isIP(host) ? undefined : host };
}

/** The fastest that NTP slews a clock, on both hosts at once. */
const MAX_DRIFT = 0.001;

/** A lower bound on how far the server's clock is ahead of `performance.now()`. */
export class ClockOffset {
  #offset = -Infinity;
  #observedAt = 0;

  /** The server read `serverMs`, rounded down, at some time between the two local times. */
  observe(serverMs: number, sentAt: number, receivedAt: number): void {
    const known = this.#offsetAt(receivedAt);
    const wasSetBack = known > serverMs + 1 - sentAt;
    this.#offset = Math.max(serverMs - receivedAt, wasSetBack ? -Infinity : known);
    this.#observedAt = receivedAt;
  }

  /** A time that the server's clock reaches no later than the local one reaches `local`. */
  toServerTime(local: number): number {
    return local === Infinity ? local : Math.floor(local + this.#offsetAt(local));
  }

  #offsetAt(local: number): number {
    return this.#offset - Math.abs(local - this.#observedAt) * MAX_DRIFT;
  }
}
