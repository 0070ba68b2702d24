import { unescape } from "node:querystring";
import { Type } from "@sinclair/typebox";
import type { FastifyReply, FastifyRequest } from "fastify";
import {
  AuthzenBatch,
  AuthzenBatchDecision,
  AuthzenDecision,
  AuthzenEvaluation,
  AuthzenMetadata,
} from "../../protocol/authzen.js";
import { conformTo } from "../../protocol/conform.js";
import type { Json } from "../../protocol/json.js";
import { Refusal } from "../../protocol/refusal.js";
import { teamOf } from "../access.js";
import { evaluateAll } from "../authzen/batch.js";
import { answerOf, requestOf } from "../authzen/translate.js";
import { jsonOf, NO_ROOM, unreadable } from "../body.js";
import { acceptCall, CallHeaders, refuseCall, unreadCall } from "../call.js";
import { sendJson, sendProblem } from "../reply.js";
import type { Route } from "../route.js";
import type { Services } from "../services.js";

const EVALUATION_PATH = "/access/v1/evaluation";
const EVALUATIONS_PATH = "/access/v1/evaluations";

const asBatch = conformTo(AuthzenBatch);

const evaluating = {
  method: "POST",
  access: ["caller"],
  headers: Type.Object({
    ...CallHeaders.properties,
    "X-Request-ID": Type.Optional(Type.String({ description: "Sent back in the reply." })),
  }),
  shed(services: Services, request: FastifyRequest, reply: FastifyReply) {
    services.engine.shed(unreadCall(request));
    return sendProblem(echoId(reply), NO_ROOM, services);
  },
  async fail(services: Services, error: unknown, request: FastifyRequest, reply: FastifyReply) {
    const { call, stop } = refuseCall(request, error);
    await services.engine.refuse(call, stop);
    const unread = unreadable(error);
    // The standard has no 415.
    const told = unread?.kind === "unsupported_type" ? new Refusal("invalid", unread.message) : error;
    return sendProblem(echoId(reply), told, services);
  },
} as const satisfies Partial<Route>;

export const AUTHZEN_ROUTES: Route[] = [
  {
    ...evaluating,
    name: "evaluateAccess",
    summary: "Ask whether an action may run, in AuthZEN's terms",
    path: EVALUATION_PATH,
    body: AuthzenEvaluation,
    reply: AuthzenDecision,
    serve: (services, request, reply) => evaluateOne(services, request, reply, jsonOf(request)),
  },
  {
    ...evaluating,
    name: "evaluateAccessBatch",
    summary: "Ask about several actions, in order, in AuthZEN's terms",
    path: EVALUATIONS_PATH,
    body: AuthzenBatch,
    reply: AuthzenBatchDecision,
    async serve(services, request, reply) {
      const body = jsonOf(request);
      const batch = asBatch(body);
      if (!batch.evaluations?.length) return evaluateOne(services, request, reply, body);
      const evaluations = await evaluateAll(services.engine, acceptCall(request), batch);
      void sendJson(echoId(reply), 200, { evaluations });
    },
  },
  {
    name: "getAuthzenMetadata",
    summary: "Tell where the AuthZEN endpoints are",
    method: "GET",
    path: "/.well-known/authzen-configuration",
    access: "public",
    anySuffix: true,
    reply: AuthzenMetadata,
    serve({ publicUrl }, request, reply) {
      const { "*": suffix } = request.params as { "*"?: string };
      const team = suffix === undefined ? teamOf(request) : teamAfter(publicUrl, `/${suffix}`);
      const base =
        (publicUrl?.replace(/\/+$/, "") ?? originOf(request)) +
        (team === undefined ? "" : `/teams/${encodeURIComponent(team)}`);
      const metadata: AuthzenMetadata = {
        policy_decision_point: base,
        access_evaluation_endpoint: base + EVALUATION_PATH,
        access_evaluations_endpoint: base + EVALUATIONS_PATH,
      };
      // It may repeat the sender's Host header, which no cache should hand to others.
      return sendJson(echoId(reply).header("cache-control", "no-store"), 200, metadata);
    },
  },
];

/** The standard puts the well-known name between a decision point's host and its path. */
function teamAfter(publicUrl: string | undefined, path: string): string | undefined {
  const own = publicUrl === undefined ? "" : unescape(new URL(publicUrl).pathname).replace(/\/+$/, "");
  const match = path.startsWith(own) && /^(?:\/teams\/([^/]+))?\/?$/.exec(path.slice(own.length));
  if (!match) throw new Refusal("not_found", "No decision point has this path. Check --public-url.");
  return match[1];
}

async function evaluateOne(
  services: Services,
  request: FastifyRequest,
  reply: FastifyReply,
  body: Json,
): Promise<void> {
  const decision = await services.engine.decide(acceptCall(request), requestOf(body));
  const { code, message } = decision.reason;
  // Sent and not thrown, because the engine has already put it on the trail.
  if (code === "forbidden") void sendProblem(echoId(reply), new Refusal("forbidden", message), services);
  else void sendJson(echoId(reply), 200, answerOf(decision));
}

function echoId(reply: FastifyReply): FastifyReply {
  const id = reply.request.headers["x-request-id"];
  return id === undefined ? reply : reply.header("x-request-id", id);
}

function originOf({ protocol, host }: FastifyRequest): string {
  const url = URL.parse(`${protocol}://${host}`);
  if (url === null) throw new Refusal("invalid", "The Host header is not a host.");
  return url.origin;
}
