import type { Route } from "../route.js";
import { APPROVAL_ROUTES } from "./approvals.js";
import { AUTHZEN_ROUTES } from "./authzen.js";
import { DECISION_ROUTES } from "./decisions.js";
import { EMERGENCY_ROUTES } from "./emergencies.js";
import { EXPLAIN_ROUTES } from "./explain.js";
import { FORWARD_AUTH_ROUTE } from "./forward-auth.js";
import { POLICY_ROUTES } from "./policies.js";
import { RUN_ROUTES } from "./runs.js";
import { SERVICE_ROUTES } from "./service.js";
import { STORE_ROUTES } from "./store.js";

/** The whole API, by the headings of the OpenAPI document. */
export const API: Readonly<Record<string, { description: string; routes: readonly Route[] }>> = {
  Decisions: {
    description: "An action runs only on an allow.",
    routes: [...DECISION_ROUTES, FORWARD_AUTH_ROUTE, ...EXPLAIN_ROUTES],
  },
  AuthZEN: {
    description: "The OpenID Authorization API 1.0, over the same pipeline.",
    routes: AUTHZEN_ROUTES,
  },
  Approvals: { description: "Requests that a person must look at.", routes: APPROVAL_ROUTES },
  Runs: { description: "What became of the actions that were allowed.", routes: RUN_ROUTES },
  Policies: { description: "Published versions, with `--policies store`.", routes: POLICY_ROUTES },
  Emergencies: { description: "Waivers and kill switches that end by themselves.", routes: EMERGENCY_ROUTES },
  Store: { description: "Keeping grants and sessions over a restart of Redis.", routes: STORE_ROUTES },
  Service: { description: "Health, metrics and identity.", routes: SERVICE_ROUTES },
};
