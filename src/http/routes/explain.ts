import { phaseIn } from "../../decide/index.js";
import { actingAs, LOCAL_CALLER } from "../../identity/index.js";
import { ExplainRequest, Explanation } from "../../protocol/explanation.js";
import { NO_ROOM } from "../body.js";
import { acceptCall, CallHeaders } from "../call.js";
import { sendProblem } from "../reply.js";
import { operation, type Route } from "../route.js";

export const EXPLAIN_ROUTES: Route[] = [
  operation(
    {
      name: "explain",
      summary: "See what every rule makes of a request, without committing anything",
      method: "POST",
      path: "/explain",
      access: ["admin"],
      headers: CallHeaders,
      body: ExplainRequest,
      reply: Explanation,
      shed: (services, _request, reply) => sendProblem(reply, NO_ROOM, services),
    },
    ({ directory, engine }, { principal, request, body: { caller: named, user, ...asked } }) => {
      const caller = actingAs(named ?? (directory.open ? LOCAL_CALLER : principal));
      return engine.explain({ ...acceptCall(request), caller, user }, asked, phaseIn(asked));
    },
  ),
];
