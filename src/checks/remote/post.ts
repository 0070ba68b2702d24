import { Agent, errors, type Dispatcher } from "undici";
import type { Json } from "../../protocol/json.js";
import { watchLoad } from "../../protocol/pause.js";
import { parseStrictJson } from "../../protocol/strict-json.js";
import type { Unavailable } from "../result.js";

const REPLY_LIMITS = { maxBytes: 64 * 1024, maxDepth: 16 };

/** Why a remote check has no answer. */
export class CheckFailure extends Error {
  override readonly name = "CheckFailure";

  constructor(
    override readonly cause: Unavailable["cause"],
    /** How long the service asked to be left alone. */
    readonly retryAfterMs?: number,
  ) {
    super(`The check has no answer: ${cause}.`);
  }
}

export interface CheckRequest {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Json;
}

/** Posts JSON once and gives the JSON of a timely 200. Rejects with a `CheckFailure`. */
export type Post = (request: CheckRequest) => Promise<Json>;

/** A private dispatcher, since the global one may have been given redirects, retries or a proxy. */
export function createDispatcher(): Dispatcher {
  return new Agent({ maxResponseSize: REPLY_LIMITS.maxBytes });
}

/** A `Post` that fails with the cause `expiry` at `end`, on the `performance.now()` clock. */
export function postBefore(dispatcher: Dispatcher, end: number, expiry: Unavailable["cause"]): Post {
  return async (request) => {
    const controller = new AbortController();
    const wasBusy = watchLoad();
    // A policy may skip a check that is late, and a flood must not be able to bring that about.
    const expired = (): CheckFailure => new CheckFailure(wasBusy() ? "deadline" : expiry);
    let timer: NodeJS.Timeout | undefined;
    // undici's own timeouts are coarse, and its abort settles only once there is a connection.
    const timeout = new Promise<never>((_resolve, reject) => {
      timer = setTimeout(() => reject(expired()), end - performance.now());
    });
    try {
      const reply = await Promise.race([send(dispatcher, request, controller.signal), timeout]);
      // After a stall of the event loop, a late reply can come before the timer.
      if (performance.now() >= end) throw expired();
      return reply;
    } catch (error) {
      throw error instanceof CheckFailure ? error : new CheckFailure(causeOfError(error));
    } finally {
      clearTimeout(timer);
      controller.abort();
    }
  };
}

async function send(dispatcher: Dispatcher, request: CheckRequest, signal: AbortSignal): Promise<Json> {
  const { statusCode, headers, body } = await dispatcher.request({
    origin: request.url.origin,
    path: request.url.pathname + request.url.search,
    method: "POST",
    headers: { ...request.headers, "content-type": "application/json", accept: "application/json" },
    body: JSON.stringify(request.body),
    signal,
  });
  if (statusCode === 429 || statusCode === 503)
    throw new CheckFailure("unavailable", delayOf(headers["retry-after"]));
  if (statusCode !== 200) throw new CheckFailure(causeOfStatus(statusCode));
  const bytes = await body.bytes();
  try {
    return parseStrictJson(bytes, REPLY_LIMITS);
  } catch {
    // A service that quotes the text back badly breaks its own JSON. A maintenance page never was JSON.
    throw new CheckFailure(/^\s*[[{]/.test(new TextDecoder().decode(bytes)) ? "refused" : "malformed");
  }
}

/** `Retry-After` holds seconds or a date. */
function delayOf(header: string | string[] | undefined): number | undefined {
  if (typeof header !== "string") return undefined;
  const delay = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return delay > 0 ? delay : undefined;
}

function causeOfStatus(status: number): Unavailable["cause"] {
  if (status === 401 || status === 403) return "misconfigured";
  if (status === 413) return "too_large";
  if (status >= 500) return "unavailable";
  return status >= 400 ? "refused" : "malformed";
}

function causeOfError(error: unknown): Unavailable["cause"] {
  if (error instanceof errors.ResponseExceededMaxSizeError || error instanceof errors.HeadersOverflowError)
    return "refused";
  return error instanceof errors.HTTPParserError ? "malformed" : "unavailable";
}
