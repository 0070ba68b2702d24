import { Agent, errors } from "undici";
import type { Json } from "../protocol/json.js";
import { type JsonLimits, parseStrictJson } from "../protocol/strict-json.js";
import { type FailureCause, RemoteFailure } from "./failure.js";

/** A timer that fires this late shows that the delay was in this process. */
const STALL_MS = 100;

export interface RemoteRequest {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  /** It is posted. Without one, the request is a GET. */
  readonly body?: Json;
}

/** Asks once, and gives the JSON of a timely 200. Rejects with a `RemoteFailure`. */
export type Send = (request: RemoteRequest) => Promise<Json>;

/** Both on the `performance.now()` clock. */
export interface Ends {
  /** When the service is late. */
  readonly timeout: number;
  /** When the caller's time is up. */
  readonly deadline: number;
}

/** Connections to the services that a policy names: one attempt, no redirect, bounded in size and time. */
export class Sender {
  readonly #parse: (bytes: Uint8Array) => Json;
  // Private, since the global dispatcher may have been given redirects, retries or a proxy.
  readonly #agent: Agent;

  constructor(limits: JsonLimits, parse: (bytes: Uint8Array, limits: JsonLimits) => Json = parseStrictJson) {
    this.#parse = (bytes) => parse(bytes, limits);
    this.#agent = new Agent({ maxResponseSize: limits.maxBytes });
  }

  /** Fails at the first of the two ends. */
  async send(request: RemoteRequest, { timeout, deadline }: Ends): Promise<Json> {
    const end = Math.min(timeout, deadline);
    const expiry = (): RemoteFailure =>
      new RemoteFailure(deadline < timeout ? "deadline" : "late", {
        stalled: performance.now() - end >= STALL_MS,
      });
    const controller = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    // undici's own timeouts are coarse, and its abort settles only once there is a connection.
    const expired = new Promise<never>((_resolve, reject) => {
      timer = setTimeout(() => reject(expiry()), end - performance.now());
    });
    try {
      const reply = await Promise.race([this.#exchange(request, controller.signal), expired]);
      // After a stall of the event loop, a late reply can come before the timer.
      if (performance.now() >= end) throw expiry();
      return reply;
    } catch (error) {
      throw error instanceof RemoteFailure ? error : new RemoteFailure(causeOfError(error));
    } finally {
      clearTimeout(timer);
      controller.abort();
    }
  }

  /** Requests in flight fail. */
  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async #exchange({ url, headers, body }: RemoteRequest, signal: AbortSignal): Promise<Json> {
    const posts = body !== undefined;
    const reply = await this.#agent.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: posts ? "POST" : "GET",
      headers: {
        ...headers,
        ...(posts && { "content-type": "application/json" }),
        accept: "application/json",
      },
      body: posts ? JSON.stringify(body) : undefined,
      signal,
    });
    const status = reply.statusCode;
    if (status === 429 || status === 503)
      throw new RemoteFailure("unavailable", { status, retryAfterMs: delayOf(reply.headers["retry-after"]) });
    if (status !== 200) throw new RemoteFailure(causeOfStatus(status), { status });
    const bytes = await reply.body.bytes();
    try {
      return this.#parse(bytes);
    } catch {
      // A service that quotes the text back badly breaks its own JSON. A maintenance page never was JSON.
      throw new RemoteFailure(/^\s*[[{]/.test(new TextDecoder().decode(bytes)) ? "refused" : "malformed");
    }
  }
}

/** `Retry-After` holds seconds or a date. */
function delayOf(header: string | string[] | undefined): number | undefined {
  if (typeof header !== "string") return undefined;
  const delay = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return delay > 0 ? delay : undefined;
}

function causeOfStatus(status: number): FailureCause {
  if (status === 401 || status === 403) return "misconfigured";
  if (status === 413) return "too_large";
  if (status >= 500) return "unavailable";
  return status >= 400 ? "refused" : "malformed";
}

function causeOfError(error: unknown): FailureCause {
  if (error instanceof errors.ResponseExceededMaxSizeError || error instanceof errors.HeadersOverflowError)
    return "refused";
  return error instanceof errors.HTTPParserError ? "malformed" : "unavailable";
}
