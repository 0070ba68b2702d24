import { randomUUID } from "node:crypto";
import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  INVALID_PARAMS,
  type Progress,
  ProtocolError,
  type Request,
  type Result,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { AS_SENT } from "./connect.js";

const WAITING = "Waiting for a reviewer's approval.";
const WAITING_EVERY_MS = 2000;
const STATE_PREFIX = "failshut:";

/** The calls whose clients have been handed a question, by the state with which each will come back. */
const suspended = new Map<string, (context: ServerContext) => Promise<Result>>();

/**
 * The client's side of one call. In the newer revision a question to the client is the answer to its request, and the
 * client then makes the request again. So one call may span several requests, while the upstream sees only one.
 */
export class Caller {
  readonly server: Server;
  /** Aborts the call. */
  readonly stop = new AbortController();
  #context!: ServerContext;
  #ended!: Promise<Result>;
  /** Answers the request that is open. */
  #reply: ((result: Result) => void) | undefined;
  #timer: NodeJS.Timeout | undefined;
  /** What the upstream's progress is counted from, since it must go on rising after a wait. */
  #ticks = 0;

  private constructor(server: Server) {
    this.server = server;
  }

  /** Answers a request: with `work`, or with the rest of the call that it resumes. */
  static serve<Value extends Result>(
    server: Server,
    context: ServerContext,
    work: (caller: Caller) => Promise<Value>,
  ): Promise<Value> {
    const state = context.mcpReq.requestState();
    if (state !== undefined && (typeof state !== "string" || state.startsWith(STATE_PREFIX))) {
      const resume = suspended.get(state as string);
      if (resume) return resume(context) as Promise<Value>;
      throw new ProtocolError(INVALID_PARAMS, "The `requestState` is unknown, used or expired.");
    }
    const caller = new Caller(server);
    caller.#follow(context);
    caller.#ended = work(caller);
    return caller.#nextReply() as Promise<Value>;
  }

  /** Of the latest request. */
  get context(): ServerContext {
    return this.#context;
  }

  get capabilities(): ClientCapabilities | undefined {
    const envelope = this.#context.mcpReq.envelope as Record<string, ClientCapabilities> | undefined;
    return envelope ? envelope[CLIENT_CAPABILITIES_META_KEY] : this.server.getClientCapabilities();
  }

  /** Puts a question to the client. One at a time. */
  ask(question: Request, signal: AbortSignal, timeout: number): Promise<Result> {
    const { mcpReq } = this.#context;
    if (!mcpReq.envelope) return mcpReq.send(question, AS_SENT, { signal, timeout });
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(new Error("The client did not answer."));
      if (this.#reply === undefined) return giveUp();
      const requestState = STATE_PREFIX + randomUUID();
      const expiry = setTimeout(() => (suspended.delete(requestState), giveUp()), timeout).unref();
      signal.addEventListener("abort", giveUp);
      suspended.set(requestState, (context) => {
        suspended.delete(requestState);
        clearTimeout(expiry);
        this.#follow(context);
        const answer = context.mcpReq.inputResponses?.question;
        if (answer === undefined) giveUp();
        else resolve(answer as Result);
        return this.#nextReply();
      });
      this.#reply({ resultType: "input_required", inputRequests: { question }, requestState });
    });
  }

  beginWait(): void {
    if (this.#timer) return;
    const tick = (): void => this.#sendProgress({ progress: ++this.#ticks, message: WAITING });
    this.#timer = setInterval(tick, WAITING_EVERY_MS);
    tick();
  }

  endWait(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  /** Only the numbers pass, since no result rule has seen the text. */
  relayProgress({ progress, total }: Progress): void {
    const start = this.#ticks && this.#ticks + 1;
    this.#sendProgress({
      progress: start + progress,
      total: total === undefined ? undefined : start + total,
    });
  }

  #follow(context: ServerContext): void {
    this.#context = context;
    const { signal } = context.mcpReq;
    if (signal.aborted) this.stop.abort();
    // A request that was answered with a question is over, and its end is not the call's.
    signal.addEventListener("abort", () => this.#reply && this.#context === context && this.stop.abort());
  }

  #nextReply(): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#reply = (result) => {
        this.#reply = undefined;
        resolve(result);
      };
      this.#ended.then(this.#reply, reject);
    });
  }

  #sendProgress(step: Progress): void {
    const { mcpReq } = this.#context;
    const progressToken = mcpReq._meta?.progressToken;
    if (progressToken === undefined) return;
    mcpReq.notify({ method: "notifications/progress", params: { progressToken, ...step } }).catch(() => {});
  }
}
