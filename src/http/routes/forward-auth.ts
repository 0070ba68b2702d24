import { Type } from "@sinclair/typebox";
import type { FastifyReply } from "fastify";
import { failed } from "../../decide/index.js";
import { Decision } from "../../protocol/decision.js";
import { sha256 } from "../../protocol/digest.js";
import { Refusal } from "../../protocol/refusal.js";
import { acceptCall, CallHeaders, refuseCall, unreadCall } from "../call.js";
import { forwardedRequest } from "../forwarded-request.js";
import { sendJson } from "../reply.js";
import type { Route } from "../route.js";

export const FORWARD_AUTH_ROUTE: Route = {
  name: "forwardAuth",
  summary: "Tell a proxy, by the status alone, whether to pass a request on. It takes any method",
  method: "GET",
  anyMethod: true,
  path: "/forward-auth",
  access: ["caller"],
  headers: Type.Object({
    ...CallHeaders.properties,
    "X-Forwarded-Method": Type.String(),
    "X-Forwarded-Host": Type.String(),
    "X-Forwarded-Uri": Type.String({ description: "The path and query, as the client sent them." }),
    "Failshut-Subject": Type.String({ description: "The subject's id." }),
  }),
  reply: Decision,
  failure: Decision,
  async serve({ engine }, request, reply) {
    // It accepts no obligation, so an allow has none.
    const body = forwardedRequest(request.raw.headersDistinct);
    const call = { ...acceptCall(request), digest: sha256(JSON.stringify(body)) };
    void send(reply, await engine.decide(call, body));
  },
  shed: ({ engine }, request, reply) => send(reply, engine.shed(unreadCall(request))),
  async fail({ engine }, error, request, reply) {
    const { call, stop } = refuseCall(request, error);
    // A proxy may show no one the reply, so the trail gets the whole cause.
    const cause = error instanceof Refusal && error.kind === "invalid" ? error.message : undefined;
    return send(
      reply,
      await engine.refuse(call, cause ? failed("request", "malformed", { cause }, cause) : stop),
    );
  },
};

function send(reply: FastifyReply, decision: Decision): FastifyReply {
  void reply.headers({ "cache-control": "no-store", "failshut-decision": decision.id });
  return sendJson(reply, statusOf(decision), decision);
}

/** Never 400, which nginx turns into 500. */
function statusOf({ outcome, reason: { code } }: Decision): number {
  switch (outcome) {
    case "allow":
      return 200;
    case "deny":
    case "pending_approval":
      return 403;
    case "indeterminate":
      if (code === "unauthenticated") return 401;
      return code === "forbidden" || code === "invalid_request" ? 403 : 503;
  }
}
