import type { Socket } from "node:net";
import type { Dispatcher } from "undici";
import buildConnector from "undici/lib/core/connect.js";
import Pool from "undici/lib/dispatcher/pool.js";
import { KEEP_ALIVE_MS, TIMEOUT_HEADER } from "../protocol/constants.js";
import { isToken, type Settings } from "./options.js";
import { REPLY_LIMITS } from "./reply.js";
import type { CallOptions } from "./request.js";
import { onAbort } from "./waiting.js";

export interface Message extends CallOptions {
  path: string;
  /** Without one, the message is a GET. */
  body?: Buffer;
  /** On the `performance.now()` clock. */
  deadline: number;
}

type Failure =
  | "unreachable"
  | "timeout"
  | "malformed_response"
  | "aborted"
  | "unauthenticated"
  | "overloaded";

export type Exchange =
  | { kind: "reply"; status: number; body: Buffer; sentAt: number }
  | { kind: "failure"; code: Failure; sent: boolean };

const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/;
const BAD_HTTP = ["HTTPParserError", "HeadersOverflowError"];

/** Connections to the service. Each message is sent at most once, and settles by its deadline. */
export class Channel {
  readonly #pool: Dispatcher;
  readonly #prefix: string;
  readonly #token: Settings["token"];
  /** Destroying a pool leaves its half-open sockets. A shared signal would keep every socket there ever was. */
  readonly #sockets = new Set<Socket>();
  readonly #connections: number;
  #unsettled = 0;
  #closed = false;

  constructor({ url, token, ca, timeoutMs }: Settings, connections: number | null) {
    this.#prefix = url.pathname.replace(/\/+$/, "");
    this.#token = token;
    this.#connections = connections ?? Infinity;
    // Undici's timer is coarse.
    const connect = buildConnector({ ca, timeout: timeoutMs + 1000 });
    this.#pool = new Pool(url.origin, {
      connections,
      connect: (target, connected) => {
        const socket = connect(target, connected).once("close", () => this.#sockets.delete(socket));
        this.#sockets.add(socket);
      },
      // Undici's own timeouts fire late, and a dripped reply outlasts them.
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveMaxTimeout: KEEP_ALIVE_MS / 2,
      maxResponseSize: REPLY_LIMITS.maxBytes,
    });
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** Never rejects. */
  send(message: Message): Promise<Exchange> {
    const { signal, deadline } = message;
    if (this.#closed || signal?.aborted)
      return Promise.resolve({ kind: "failure", code: "aborted", sent: false });
    return new Promise((resolve) => {
      const chunks: Buffer[] = [];
      let request: Dispatcher.DispatchController | undefined;
      let settled = false;
      let status = 0;
      let sentAt = 0;
      // Under a flood of the host's own, every request would leave the queue with too little time to be of use.
      const queues = this.#unsettled++ >= this.#connections;
      const worthSendingUntil = queues ? deadline - (deadline - performance.now()) / 4 : deadline;

      const settle = (exchange: Exchange): void => {
        if (!settled) this.#unsettled--;
        settled = true;
        clearTimeout(timer);
        stopListening?.();
        resolve(exchange);
      };
      // Undici honours an abort only once it has a connection, so the answer does not wait for it.
      const fail = (code: Failure): void => {
        if (settled) return;
        settle({ kind: "failure", code, sent: request !== undefined });
        request?.abort(new Error(code));
      };
      const timer = setTimeout(fail, Math.max(1, Math.ceil(deadline - performance.now())), "timeout");
      const stopListening = signal && onAbort(signal, () => fail("aborted"));

      const handler: Dispatcher.DispatchHandler = {
        onRequestStart(controller) {
          sentAt = performance.now();
          if (sentAt >= deadline) fail("timeout");
          if (sentAt >= worthSendingUntil) fail("overloaded");
          // Throwing drops the request unsent and, unlike an abort, keeps the connection.
          if (settled) throw new Error("The caller has given up.");
          request = controller;
        },
        onResponseStart: (_controller, code) => void (status = code),
        onResponseData: (_controller, chunk) => void chunks.push(chunk),
        onResponseEnd: () => settle({ kind: "reply", status, body: Buffer.concat(chunks), sentAt }),
        onResponseError: (_controller, error) => {
          if (this.#closed) fail("aborted");
          else fail(status > 0 || BAD_HTTP.includes(error.name) ? "malformed_response" : "unreachable");
        },
      };

      if (typeof this.#token !== "function") return this.#dispatch(message, this.#token, handler);
      Promise.resolve()
        .then(this.#token)
        .then((token) => {
          if (!isToken(token)) fail("unauthenticated");
          if (!settled) this.#dispatch(message, token, handler);
        })
        .catch(() => fail("unauthenticated"));
    });
  }

  /** Ends every exchange as `aborted`, now and from now on. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#pool.destroy(() => {});
    for (const socket of this.#sockets) socket.destroy(new Error("The client is closed."));
  }

  #dispatch(message: Message, token: string | undefined, handler: Dispatcher.DispatchHandler): void {
    const { path, body, deadline, traceparent } = message;
    const options: Dispatcher.DispatchOptions = {
      method: body ? "POST" : "GET",
      path: this.#prefix + path,
      body,
      // Read when the request leaves the pool's queue, so the time spent there is not promised again.
      get headers() {
        const leftMs = Math.max(1, Math.floor(deadline - performance.now()));
        const headers = body ? ["content-type", "application/json", TIMEOUT_HEADER, String(leftMs)] : [];
        if (token) headers.push("authorization", `Bearer ${token.trim()}`);
        if (traceparent && TRACEPARENT.test(traceparent)) headers.push("traceparent", traceparent);
        return headers;
      },
    };
    this.#pool.dispatch(options, handler);
  }
}
