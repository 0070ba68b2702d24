import { readFile } from "node:fs/promises";
import type { Result } from "@modelcontextprotocol/server";
import type { Client, GuardOptions, GuardResult } from "../../client/index.js";
import { ADAPTER_ACCEPTS } from "../../client/transport.js";
import type { Json, JsonObject } from "../../protocol/json.js";
import { holdsResult } from "../options.js";
import type { Caller } from "./caller.js";
import { checkable, restored } from "./exact-result.js";

/** Who the gateway asks, and for whom. */
export interface GateOptions {
  readonly gate: Client;
  readonly subject: string;
  readonly session?: string | undefined;
  /** Gives each client over HTTP a session of its own, under `session` or else `subject`. */
  readonly sessionPerClient?: boolean | undefined;
  /** Holds the token of the person behind every call. Without it, a client over HTTP may send its own. */
  readonly userTokenFile?: string | undefined;
  readonly waitForApprovalMs: number;
  /** Takes a line for the operator. */
  readonly warn: (message: string) => void;
}

export interface Attempt extends Pick<
  GuardOptions<JsonObject, Result, never>,
  "isFailure" | "isCleanFailure"
> {
  readonly action: string;
  readonly args: object;
  readonly runKey?: string;
  readonly audience?: string | undefined;
  /** Aborted when the attempt is given up. */
  readonly stop: AbortController;
  /** Once it aborts, an allow would be of no use. */
  readonly lost: AbortSignal;
  /** Rejects if a wait for reviewers has outlasted what the attempt rests on. */
  readonly confirm?: (() => Promise<unknown>) | undefined;
}

/** With the error and the value as they were before any result check, which a client must not be shown. */
export type Guarded = GuardResult<Result, never> & {
  readonly unchecked: { readonly error?: unknown; readonly value?: Result };
};

/** The only way by which anything passes between a client and a server, lists and notices apart. */
export async function guarded(
  options: GateOptions,
  caller: Caller,
  { action, args, runKey, audience, stop, lost, confirm, isFailure, isCleanFailure }: Attempt,
  act: (args: JsonObject, permit: string | undefined) => Promise<Result>,
): Promise<Guarded> {
  const { gate, subject, waitForApprovalMs } = options;
  const { mcpReq, http } = caller.context;
  // An approval is not spent on a call that nobody could hear of, or carry out.
  const stopWatching = abortOn([http?.req?.signal, lost], stop);
  const unchecked: { error?: unknown; value?: Result } = {};
  let [hasWaited, isHeld] = [false, false];

  const result = await gate.guard<JsonObject, Result, never>(
    {
      subject: { type: "agent", id: subject },
      action,
      args: args as JsonObject,
      session: sessionOf(options, caller),
      audience,
      userToken: await userTokenOf(options, http?.req),
      runKey,
      accepts: ADAPTER_ACCEPTS,
    },
    async (checked, { decision, permit }) => {
      stopWatching();
      caller.endWait();
      isHeld = holdsResult(decision);
      try {
        unchecked.value = await act(checked, permit);
      } catch (error) {
        throw (unchecked.error = error);
      }
      return isHeld ? (checkable(unchecked.value as Json) as Result) : unchecked.value;
    },
    {
      signal: stop.signal,
      traceparent: mcpReq._meta?.traceparent as string | undefined,
      waitForApprovalMs,
      onPending() {
        hasWaited = true;
        caller.beginWait();
      },
      startWhen: confirm && (async () => hasWaited && confirm()),
      isFailure,
      isCleanFailure,
    },
  );
  stopWatching();
  caller.endWait();
  if (isHeld && (result.status === "completed" || result.status === "failed") && result.value)
    result.value = restored(result.value as Json, unchecked.value as Json) as Result;
  return { ...result, unchecked };
}

/** A client chooses its session only under the gateway's name, so it cannot enter anyone else's. */
function sessionOf(
  { session, subject, sessionPerClient }: GateOptions,
  { context }: Caller,
): string | undefined {
  if (!sessionPerClient) return session;
  const own = context.http?.req?.headers.get("failshut-session") || context.sessionId;
  return own && `${session ?? subject}/${own}`;
}

/** The file is read for each call, since tokens are short-lived and something else renews it. */
async function userTokenOf(
  { userTokenFile, warn }: GateOptions,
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
export function abortOn(signals: (AbortSignal | undefined)[], controller: AbortController): () => void {
  const abort = (): void => controller.abort();
  for (const signal of signals) {
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
  }
  return () => signals.forEach((signal) => signal?.removeEventListener("abort", abort));
}
