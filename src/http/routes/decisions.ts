import { Type } from "@sinclair/typebox";
import type { FastifyReply, FastifyRequest } from "fastify";
import { conformTo } from "../../protocol/conform.js";
import { MAX_BATCH_SIZE } from "../../protocol/constants.js";
import { BatchDecision, Decision, Indeterminate } from "../../protocol/decision.js";
import { BatchRequest, DecisionRequest, ResultRequest } from "../../protocol/request.js";
import { AnyJson, Closed } from "../../protocol/schema.js";
import { jsonOf } from "../body.js";
import { acceptCall, CallHeaders, refuseCall, unreadCall } from "../call.js";
import { sendJson } from "../reply.js";
import type { Route } from "../route.js";
import type { Services } from "../services.js";

/** Each item is checked when its turn comes, as if it had been sent alone. */
const asBatch = conformTo(Closed({ requests: Type.Array(AnyJson, { maxItems: MAX_BATCH_SIZE }) }));

const deciding = {
  method: "POST",
  access: ["caller"],
  headers: CallHeaders,
  failure: Indeterminate,
  shed: ({ engine }, request, reply) => sendJson(reply, 503, engine.shed(unreadCall(request))),
  async fail({ engine }: Services, error: unknown, request: FastifyRequest, reply: FastifyReply) {
    const { call, stop, status } = refuseCall(request, error);
    return sendJson(reply, status, await engine.refuse(call, stop));
  },
} as const satisfies Partial<Route>;

export const DECISION_ROUTES: Route[] = [
  {
    ...deciding,
    name: "decide",
    summary: "Ask whether an action may run",
    path: "/decide",
    body: DecisionRequest,
    reply: Decision,
    serve: decideOne("request"),
  },
  {
    ...deciding,
    name: "decideBatch",
    summary: "Ask about several actions, in order, under one policy version",
    path: "/decide/batch",
    body: BatchRequest,
    reply: BatchDecision,
    async serve({ engine }, request, reply) {
      const call = acceptCall(request);
      const decisions = await engine.decideBatch(call, asBatch(jsonOf(request)).requests);
      void sendJson(reply, 200, { requestDigest: call.digest, decisions });
    },
  },
  {
    ...deciding,
    name: "decideResult",
    summary: "Ask whether an action's result may be released",
    path: "/decide/result",
    body: ResultRequest,
    reply: Decision,
    serve: decideOne("result"),
  },
];

function decideOne(phase: "request" | "result"): Route["serve"] {
  return async ({ engine }, request, reply) => {
    const decision = await engine.decide(acceptCall(request), jsonOf(request), phase);
    void sendJson(reply, statusOf(decision), decision);
  };
}

/** A request that was understood gets 200, whatever the outcome. */
function statusOf({ reason }: Decision): number {
  if (reason.code === "invalid_request") return 400;
  return reason.code === "forbidden" ? 403 : 200;
}
