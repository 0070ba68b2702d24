import type { FastifyReply, FastifyRequest } from "fastify";
import type { Action, Fallback, JsonObject } from "../../client/index.js";
import {
  type AdapterOptions,
  announce,
  type CallResult,
  holdsResult,
  type RequestParts,
  resolveParts,
  undescribed,
} from "../options.js";
import { checkable, HeldReply, sendable, sendRefusal } from "./reply.js";
import { RouteArgs } from "./route-args.js";

/** How one route is put to the policy. Its parts take the place of the scope's. */
export interface RouteMapping extends Partial<RequestParts<FastifyRequest>> {
  action: string;
  /** In place of the path parameters, query and body together. The handler's input is then never redacted. */
  args?: (request: FastifyRequest) => object | PromiseLike<object>;
  /** What to send in place of the handler's payload during an outage. */
  fallback?: Fallback<JsonObject, unknown>;
}

export type GuardedRoute = AdapterOptions<FastifyRequest> & RouteMapping;

/** Stands for a 5xx reply, which `guard` must take for a run that may have happened. */
class ServerErrorReply extends Error {
  readonly payload: unknown;

  constructor(payload: unknown) {
    super("The handler answered with a server error.");
    this.payload = payload;
  }
}

/** Runs the handler on an allow, and answers the request in any case. */
export async function guardRequest(
  route: GuardedRoute,
  handler: () => unknown,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply> {
  const ownArgs = route.args ? undefined : new RouteArgs(request);
  const merged = ownArgs?.merged();
  const held = new HeldReply(reply);
  let checked = false;
  let thrown: unknown;

  const result = await decideAndRun(route, merged, reply, async (args, { decision, permit }) => {
    if (permit !== undefined) request.permit = permit;
    checked = holdsResult(decision);
    ownArgs?.replace(args);
    try {
      const payload = await held.payloadOf(handler);
      if (reply.statusCode >= 500) throw new ServerErrorReply(payload);
      return checked ? checkable(payload) : payload;
    } catch (error) {
      thrown = error;
      throw error;
    }
  });
  held.release();
  announce(route, request, result);

  if (reply.sent) return reply;
  if ("value" in result) {
    // Redaction changes the length.
    if (checked) reply.removeHeader("content-length");
    return reply.send(checked ? await sendable(result.value) : result.value);
  }
  if ("fallback" in result) return reply.send(result.fallback);
  if (result.status === "failed" || result.status === "outcome_unknown") {
    if (thrown instanceof ServerErrorReply) {
      if (!checked) return reply.send(thrown.payload);
    } else {
      // A checked error is its text alone.
      throw checked ? Object.assign(result.error as Error, { statusCode: statusCodeOf(thrown) }) : thrown;
    }
  }
  held.discardHeaders();
  return sendRefusal(reply, result);
}

async function decideAndRun(
  route: GuardedRoute,
  merged: object | undefined,
  reply: FastifyReply,
  action: Action<JsonObject, unknown>,
): Promise<CallResult> {
  const { gate, runKey = idempotencyKey, waitForApprovalMs, fallback, onPending, isCleanFailure } = route;
  const { request } = reply;
  let described;
  try {
    described = {
      ...(await resolveParts({ ...route, runKey }, request)),
      action: route.action,
      // Arguments of the host's own making cannot be put back, so a redaction must stop the call.
      ...(route.args ? { args: await route.args(request), accepts: ["check_result"] } : { args: merged }),
    };
  } catch (error) {
    request.log.error({ err: error }, "The request could not be put to the policy service");
    return undescribed(error);
  }
  return gate.guard({ ...described, args: described.args as JsonObject }, action, {
    signal: whenClientLeaves(reply),
    traceparent: request.headers.traceparent?.toString(),
    waitForApprovalMs,
    fallback,
    onPending: (decision) => onPending?.(decision, request),
    isFailure: () => isClientError(reply.statusCode),
    isCleanFailure: (error) => isCleanFailure?.(error, request) ?? isClientError(statusCodeOf(error)),
  });
}

function whenClientLeaves({ raw }: FastifyReply): AbortSignal {
  const left = new AbortController();
  if (raw.destroyed || raw.writableEnded) left.abort();
  raw.once("close", () => left.abort());
  return left.signal;
}

function idempotencyKey(request: FastifyRequest): string | undefined {
  return request.headers["idempotency-key"]?.toString();
}

function statusCodeOf(error: unknown): unknown {
  return (Object(error) as { statusCode?: unknown }).statusCode;
}

function isClientError(status: unknown): boolean {
  return typeof status === "number" && status >= 400 && status < 500;
}
