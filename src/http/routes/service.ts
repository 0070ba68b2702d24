import { readFile } from "node:fs/promises";
import { LOCAL_ADMIN } from "../../identity/index.js";
import { PERMIT_KEYS_PATH } from "../../protocol/permit.js";
import { Identity, KeySet, Liveness, Readiness, TeamList } from "../../protocol/service.js";
import { sendJson } from "../reply.js";
import { operation, type Route } from "../route.js";
import { SIGN_IN_ROUTES } from "./sign-in.js";

const OPENAPI_FILE = new URL("../../../openapi.yaml", import.meta.url);

export const SERVICE_ROUTES: Route[] = [
  {
    name: "getLiveness",
    summary: "Tell that the process is alive",
    method: "GET",
    path: "/healthz",
    access: "public",
    reply: Liveness,
    serve: (_services, _request, reply) => sendJson(reply, 200, { status: "ok" }),
  },
  {
    name: "getReadiness",
    summary: "Tell whether this replica should be sent requests",
    method: "GET",
    path: "/readyz",
    access: "public",
    reply: Readiness,
    failure: Readiness,
    serve({ health }, _request, reply) {
      const report = health.report();
      // Every replica shares the store, so taking them out of service for its sake would only add to the outage.
      const ready = report.trail && !health.isDraining();
      return sendJson(reply, ready ? 200 : 503, { ready, ...report });
    },
  },
  {
    name: "getMetrics",
    summary: "Give the metrics, for Prometheus",
    method: "GET",
    path: "/metrics",
    access: ["monitor"],
    shared: true,
    reply: "text/plain",
    serve: async ({ metrics }, _request, reply) =>
      reply.type(metrics.contentType).send(await metrics.metrics()),
  },
  {
    name: "getOpenApi",
    summary: "Give this document",
    method: "GET",
    path: "/openapi.yaml",
    access: "public",
    reply: "application/yaml",
    serve: async (_services, _request, reply) =>
      reply.type("application/yaml").send(await readFile(OPENAPI_FILE)),
  },
  {
    name: "getPermitKeys",
    summary: "Give the public keys that permits are verified with",
    method: "GET",
    path: PERMIT_KEYS_PATH,
    access: "public",
    reply: KeySet,
    serve: ({ signer }, _request, reply) =>
      sendJson(reply.header("cache-control", "no-cache"), 200, signer?.keySet ?? { keys: [] }),
  },
  ...SIGN_IN_ROUTES,
  operation(
    {
      name: "getIdentity",
      summary: "Tell whose credential this is",
      method: "GET",
      path: "/whoami",
      access: "credential",
      reply: Identity,
    },
    ({ team }, { principal }) =>
      Promise.resolve({
        team,
        id: principal.id,
        roles: [...principal.roles],
        everyRole: principal === LOCAL_ADMIN || undefined,
      }),
  ),
  operation(
    {
      name: "listTeams",
      summary: "List the teams in which this credential has a role",
      method: "GET",
      path: "/teams",
      access: "credential",
      shared: true,
      reply: TeamList,
    },
    ({ teams }, { principal }) =>
      Promise.resolve({ teams: teams.names().filter((name) => teams.get(name)?.memberOf(principal)) }),
  ),
];
