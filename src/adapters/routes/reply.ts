import { STATUS_CODES } from "node:http";
import type { FastifyReply } from "fastify";
import { REQUEST_LIMITS } from "../../protocol/strict-json.js";
import type { CallResult } from "../options.js";

const CLIENT_LEFT = "The client left before the handler had answered.";

/** Keeps what a handler sends from going out until the guard has had its say. */
export class HeldReply {
  readonly #reply: FastifyReply;
  readonly #earlierHeaders: ReturnType<FastifyReply["getHeaders"]>;
  readonly #send: FastifyReply["send"];

  constructor(reply: FastifyReply) {
    this.#reply = reply;
    this.#earlierHeaders = structuredClone(reply.getHeaders());
    this.#send = reply.send.bind(reply);
  }

  /** The payload, whether the handler returns it or sends it, now or later. Rejects with its error. */
  payloadOf(handler: () => unknown): Promise<unknown> {
    const reply = this.#reply;
    return new Promise((resolve, reject) => {
      const take = (payload: unknown): void =>
        payload instanceof Error ? reject(payload) : resolve(payload);
      reply.send = (payload?: unknown) => (take(payload), reply);
      // A handler that writes to the socket by itself sends nothing.
      reply.raw.once("finish", resolve).once("close", () => reply.sent && reject(new Error(CLIENT_LEFT)));
      const returned = handler();
      if (returned === undefined) return;
      Promise.resolve(returned).then((payload) => {
        // A returned `reply` also settles when the client leaves, while the handler may be at work still.
        if (payload !== undefined || !reply.raw.destroyed) take(payload);
        else reject(new Error(CLIENT_LEFT));
      }, reject);
    });
  }

  /** Lets the reply be sent again. */
  release(): void {
    this.#reply.send = this.#send;
  }

  /** Takes back the headers that the handler set, as they belong to a payload that will not be sent. */
  discardHeaders(): void {
    for (const name of Object.keys(this.#reply.getHeaders())) this.#reply.removeHeader(name);
    this.#reply.headers(this.#earlierHeaders);
  }
}

/** The payload in a form that `guard` can hold and have checked. */
export function checkable(payload: unknown): unknown {
  if (typeof payload !== "object" || payload === null || payload instanceof Response) return payload;
  if (payload instanceof Uint8Array) return chunksOf([payload]);
  if (Symbol.asyncIterator in payload) return chunksOf(payload as AsyncIterable<string | Uint8Array>);
  // As the client would get it, with dates as text.
  return JSON.parse(JSON.stringify(payload));
}

/** What to send for a released payload. */
export async function sendable(released: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(released))) return released;
  const chunks: Uint8Array[] = [];
  for await (const chunk of released as AsyncIterable<Uint8Array>) chunks.push(chunk);
  return Buffer.concat(chunks);
}

async function* chunksOf(
  source: AsyncIterable<string | Uint8Array> | Uint8Array[],
): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of source) {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    yield bytes;
    // `guard` withholds a stream of this size, and the rest may never end.
    if ((size += Math.max(1, bytes.length)) > REQUEST_LIMITS.maxBytes) return;
  }
}

/** Answers with an RFC 9457 problem. It is sent as text, so that no response schema reshapes it. */
export function sendRefusal(reply: FastifyReply, result: CallResult): FastifyReply {
  const { decision } = result;
  const status = statusOf(result);
  const isRefusal = decision.outcome === "deny" || decision.outcome === "indeterminate";
  if (result.status !== "withheld" && isRefusal && decision.retryAfterMs !== undefined) {
    reply.header("retry-after", Math.ceil(decision.retryAfterMs / 1000));
  }
  const problem = {
    title: STATUS_CODES[status],
    status,
    detail: result.message,
    result: result.status,
    decisionId: decision.id,
    ...(result.status === "pending_approval" && { approval: result.decision.approval }),
  };
  return reply.code(status).type("application/problem+json").send(JSON.stringify(problem));
}

function statusOf({ status, decision, error }: CallResult): number {
  const { code } = decision.reason;
  switch (status) {
    case "denied":
      if (code === "invalid_arguments") return 400;
      return code === "limit_exceeded" ? 429 : 403;
    // Not 202, which a client would take for success.
    case "pending_approval":
      return 403;
    case "duplicate":
      return 409;
    case "indeterminate":
      return code === "invalid_request" && error === undefined ? 400 : 503;
    // The handler ran, so these must not get a status that invites a retry.
    case "completed":
    case "failed":
    case "outcome_unknown":
    case "withheld":
      return 500;
  }
}
