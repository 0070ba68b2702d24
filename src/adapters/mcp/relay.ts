import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { type Client as McpClient, ProtocolError, type RequestOptions } from "@modelcontextprotocol/client";
import {
  isCallToolResult,
  type Progress as Step,
  type Result,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { ActionContext, Client, GuardResult } from "../../client/index.js";
import { quoted } from "../../protocol/printable.js";
import { type Connection, Undelivered } from "./upstream.js";

export interface RelayOptions {
  readonly gate: Client;
  readonly subject: string;
  readonly session?: string | undefined;
  /** Whom the permits are for that go with each call. */
  readonly audience?: string | undefined;
  /** Holds the token of the person behind every call. Without it, a client over HTTP may send its own. */
  readonly userTokenFile?: string | undefined;
  /** Goes before every action's name. */
  readonly prefix: string;
  readonly waitForApprovalMs: number;
  /** How long the upstream may be silent on a call. */
  readonly callTimeoutMs: number;
  /** Takes a line for the operator. */
  readonly warn: (message: string) => void;
}

const PERMIT_KEY = "failshut/permit";

/** What the gateway adds to a request's params. */
type Meta = { _meta: Record<typeof PERMIT_KEY, string> } | undefined;

interface UpstreamRequest<Args, Value> {
  readonly action: string;
  readonly args: Args;
  readonly connection: Connection;
  /** Builds the upstream's request from the args that were checked, and from nothing else of the client's. */
  readonly send: (client: McpClient, args: Args, options: RequestOptions, meta: Meta) => Promise<Value>;
}

/** With the code of the upstream's error, of which only the text survives a result check. */
export type Relayed<Value> = GuardResult<Value, never> & { readonly errorCode: number | undefined };

/** The only way by which a client's call reaches the upstream. */
export async function relay<Args extends object, Value extends Result>(
  options: RelayOptions,
  { mcpReq, http }: ServerContext,
  { action, args, connection, send }: UpstreamRequest<Args, Value>,
): Promise<Relayed<Value>> {
  const { gate, subject, session, audience, prefix, waitForApprovalMs, callTimeoutMs, warn } = options;
  const progress = new Progress(mcpReq);
  const stop = new AbortController();
  abortOn([mcpReq.signal], stop);
  // An approval is not spent on a call that nobody could hear of, or carry out.
  const stopWatching = abortOn([http?.req?.signal, connection.lost], stop);
  let errorCode: number | undefined;

  async function dispatch(checked: Args, { permit }: ActionContext): Promise<Value> {
    stopWatching();
    progress.endWait();
    const sending: RequestOptions = {
      signal: stop.signal,
      timeout: callTimeoutMs,
      resetTimeoutOnProgress: true,
      onprogress: (step) => progress.relay(step),
    };
    const meta = permit === undefined ? undefined : { _meta: { [PERMIT_KEY]: permit } };
    try {
      const value = await connection.send((client) => send(client, checked, sending, meta));
      if (refusesOwnOutput(value)) throw new Error("The MCP server refused the output of its own tool.");
      // A client that kept a result would use it again without a decision.
      const { ttlMs: _ttlMs, cacheScope: _cacheScope, ...uncached } = value;
      return uncached as Value;
    } catch (error) {
      if (error instanceof ProtocolError) errorCode = error.code;
      throw error;
    }
  }

  const userToken = await userTokenOf(options, http?.req);
  const result = await gate.guard(
    // JSON-RPC ids start again with each connection, so they cannot name a run.
    {
      subject: { type: "agent", id: subject },
      action: prefix + action,
      args,
      session,
      audience,
      userToken,
      runKey: randomUUID(),
    },
    dispatch,
    {
      signal: stop.signal,
      traceparent: mcpReq._meta?.traceparent as string | undefined,
      waitForApprovalMs,
      onPending: () => progress.beginWait(),
      isFailure: (value) => value.isError === true,
      isCleanFailure: hadNoEffect,
    },
  );
  stopWatching();
  progress.endWait();
  if (result.status === "outcome_unknown") {
    const cause = quoted((result.error as Error).message);
    warn(`${prefix}${action}: outcome_unknown (${cause}), run ${result.decision.run?.id}`);
  }
  return { ...result, errorCode };
}

/** The file is read for each call, since tokens are short-lived and something else renews it. */
async function userTokenOf(
  { userTokenFile, warn }: RelayOptions,
  request: Request | undefined,
): Promise<string | undefined> {
  if (userTokenFile === undefined) return request?.headers.get("failshut-user-token") ?? undefined;
  try {
    return (await readFile(userTokenFile, "utf8")).trim();
  } catch (error) {
    warn(`cannot read the user's token: ${(error as Error).message}`);
    // The service refuses this one, whereas with none the call could go on for no one.
    return "";
  }
}

/** Aborts `controller` with the first of `signals`, until the function that it returns is called. */
function abortOn(signals: (AbortSignal | undefined)[], controller: AbortController): () => void {
  const abort = (): void => controller.abort();
  for (const signal of signals) {
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
  }
  return () => signals.forEach((signal) => signal?.removeEventListener("abort", abort));
}

/** Parse error, invalid request, unknown method, invalid params, no such resource: nothing was done. */
const REFUSAL_CODES = new Set([-32700, -32600, -32601, -32602, -32002]);

/** The official SDKs check a tool's result after it has run, and then answer as they do to bad arguments. */
const RESULT_REFUSED = /Invalid tools\/call result|Output validation error/;

/** Whether an error shows that the upstream did nothing. */
function hadNoEffect(error: unknown): boolean {
  if (error instanceof Undelivered) return true;
  return (
    error instanceof ProtocolError && REFUSAL_CODES.has(error.code) && !RESULT_REFUSED.test(error.message)
  );
}

/** Whether a tool's error result is about the output of work that was done. */
function refusesOwnOutput(result: Result): boolean {
  if (result.isError !== true || !isCallToolResult(result)) return false;
  return result.content.some((part) => part.type === "text" && RESULT_REFUSED.test(part.text));
}

const WAITING = "Waiting for a reviewer's approval.";
const WAITING_EVERY_MS = 2000;

/** The progress of one request, if its client asked for any: first the wait, then the upstream's own. */
class Progress {
  readonly #request: ServerContext["mcpReq"];
  #timer: NodeJS.Timeout | undefined;
  #ticks = 0;

  constructor(request: ServerContext["mcpReq"]) {
    this.#request = request;
  }

  beginWait(): void {
    if (this.#timer) return;
    const tick = (): void => this.#send({ progress: ++this.#ticks, message: WAITING });
    this.#timer = setInterval(tick, WAITING_EVERY_MS);
    tick();
  }

  endWait(): void {
    clearInterval(this.#timer);
  }

  /** Only the numbers pass, since no result rule has seen the text. They must go on rising after the wait. */
  relay({ progress, total }: Step): void {
    const start = this.#ticks && this.#ticks + 1;
    this.#send({ progress: start + progress, total: total === undefined ? undefined : start + total });
  }

  #send(step: Step): void {
    const progressToken = this.#request._meta?.progressToken;
    if (progressToken === undefined) return;
    const params = { progressToken, ...step };
    this.#request.notify({ method: "notifications/progress", params }).catch(() => {});
  }
}
