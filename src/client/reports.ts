import { REPORTED_STATUSES, type ReportedStatus } from "../protocol/constants.js";
import { MINUTE, SECOND } from "../protocol/duration.js";
import type { Transport } from "./transport.js";

/** What became of the attempt with this `requestId`. */
export interface Report {
  requestId: string;
  status: ReportedStatus;
}

/**
 * How the first try went. `refused`: the service knows no such attempt, or was told otherwise before.
 * `retrying`: it goes on in the background. `dropped`: the client is closed, or its queue is full.
 */
export type Delivery = "recorded" | "refused" | "retrying" | "dropped";

const MAX_RETRYING = 1000;
const RETRY_FOR_MS = 5 * MINUTE;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 5 * SECOND;

/** Delivers run reports, trying again for a bounded time from a bounded queue. */
export class Reports {
  readonly #transport: Transport;
  readonly #timeoutMs: number;
  readonly #onDrop: () => void;
  readonly #outstanding = new Map<string | undefined, Set<Promise<void>>>();
  readonly #wakers = new Map<() => void, string | undefined>();
  #retrying = 0;

  constructor(transport: Transport, timeoutMs: number, onDrop: () => void) {
    this.#transport = transport;
    this.#timeoutMs = timeoutMs;
    this.#onDrop = onDrop;
  }

  /** Resolves after the first try. `key` lets `flush` find the report. */
  send({ requestId, status }: Report, key?: string): Promise<Delivery> {
    if (typeof requestId !== "string" || !REPORTED_STATUSES.includes(status))
      return Promise.resolve("refused");
    const group = this.#outstanding.get(key) ?? new Set();
    return new Promise((resolve) => {
      const delivered: Promise<void> = this.#deliver({ requestId, status }, key, () =>
        resolve("retrying"),
      ).then((delivery) => {
        if (delivery === "dropped") this.#onDrop();
        group.delete(delivered);
        if (group.size === 0) this.#outstanding.delete(key);
        resolve(delivery);
      });
      this.#outstanding.set(key, group.add(delivered));
    });
  }

  /** Retries the outstanding reports of `key` at once. Undefined if there are none, else their end. */
  flush(key: string | undefined): Promise<unknown> | undefined {
    const group = this.#outstanding.get(key);
    if (group === undefined) return undefined;
    for (const [wake, itsKey] of this.#wakers) if (itsKey === key) wake();
    return Promise.all(group);
  }

  flushAll(): Promise<unknown> {
    return Promise.all([...this.#outstanding.keys()].flatMap((key) => this.flush(key) ?? []));
  }

  async #deliver(report: Report, key: string | undefined, onRetry: () => void): Promise<Delivery> {
    const giveUpAt = performance.now() + RETRY_FOR_MS;
    let delivery = await this.#try(report);
    if (delivery !== "retrying") return delivery;
    if (this.#retrying >= MAX_RETRYING) return "dropped";
    onRetry();
    this.#retrying++;
    for (let pauseMs = FIRST_PAUSE_MS; delivery === "retrying"; pauseMs *= 2) {
      await this.#pause(Math.min(pauseMs, LONGEST_PAUSE_MS) * (1 + Math.random() / 2), key);
      delivery = performance.now() < giveUpAt ? await this.#try(report) : "dropped";
    }
    this.#retrying--;
    return delivery;
  }

  #try(report: Report): Promise<Delivery> {
    return this.#transport.report(report, performance.now() + this.#timeoutMs);
  }

  #pause(ms: number, key: string | undefined): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#wakers.delete(wake);
        resolve();
      };
      // Retries alone do not keep the process alive.
      const timer = setTimeout(wake, ms).unref();
      this.#wakers.set(wake, key);
    });
  }
}
