import { createServer, METHODS } from "node:http";
import { createServer as createTlsServer } from "node:https";
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from "fastify";
import { DEFAULT_TIMEOUT_MS, KEEP_ALIVE_MS } from "../protocol/constants.js";
import { Refusal } from "../protocol/refusal.js";
import { REQUEST_LIMITS } from "../protocol/strict-json.js";
import { admitTo } from "./access.js";
import { LARGE_BYTES } from "./admission.js";
import { bytesOf, counted, ignoreBody, NO_ROOM } from "./body.js";
import { timeoutOf } from "./call.js";
import { addConsole } from "./console.js";
import { sendProblem } from "./reply.js";
import type { Route } from "./route.js";
import { API } from "./routes/index.js";
import type { Services } from "./services.js";

export interface Certificate {
  readonly cert: string;
  readonly key: string;
}

// Node looks for slow senders only every 30 s unless it is told otherwise.
const TIMEOUTS = {
  headersTimeout: 10_000,
  requestTimeout: 20_000,
  connectionsCheckingInterval: 1000,
  keepAliveTimeout: KEEP_ALIVE_MS,
};

/** `services` are those of the team `default`. */
export function createApp(services: Services, tls?: Certificate): FastifyInstance {
  const app = Fastify({
    serverFactory(handle) {
      const serve: typeof handle = (request, response) => {
        if (services.health.isDraining()) response.setHeader("connection", "close");
        handle(request, response);
      };
      return tls
        ? createTlsServer({ ...TIMEOUTS, handshakeTimeout: TIMEOUTS.headersTimeout, ...tls }, serve)
        : createServer(TIMEOUTS, serve);
    },
    bodyLimit: REQUEST_LIMITS.maxBytes,
    routerOptions: { maxParamLength: 2048 },
    // A request that has arrived is served, even while the service shuts down.
    return503OnClosing: false,
    frameworkErrors: (error, _request, reply) => void sendProblem(reply, error, services),
  });
  app.server.on("connection", () => services.admission.accepted());
  app.decorateRequest("arrivedAt", 0).decorateRequest("principal", undefined).decorateRequest("services");

  // A proxy may ask with any method, and only a POST's body is ever read.
  for (const method of METHODS) if (method !== "POST") app.addHttpMethod(method, { overrideExisting: true });

  // Fastify's own JSON parser takes duplicate keys and bad UTF-8, and the digest needs the bytes anyway.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, (_request, bytes, done) =>
    done(null, bytes),
  );

  // On the route and not on its URL, which has many spellings.
  app.addHook("onRoute", (route) => {
    const access = route.config?.access;
    if (access === undefined)
      throw new Error(`The route ${route.url} must name its roles, or be declared public.`);
    route.onRequest = [
      admitTo(access, route.config?.shared === true, services),
      ...[route.onRequest ?? []].flat(),
    ];
  });
  app.setErrorHandler((error, _request, reply) => sendProblem(reply, error, services));
  app.setNotFoundHandler((_request, reply) =>
    sendProblem(
      reply,
      new Refusal("not_found", "No route has this method and path. /openapi.yaml lists them."),
      services,
    ),
  );

  for (const prefix of ["", "/teams/:team"]) {
    for (const route of Object.values(API).flatMap(({ routes }) => routes)) {
      if (prefix === "" || !route.shared) addRoute(app, prefix, route);
      if (prefix === "" && route.anySuffix) addRoute(app, prefix, { ...route, path: `${route.path}/*` });
    }
    addConsole(app, prefix);
  }
  return app;
}

function addRoute(app: FastifyInstance, prefix: string, route: Route): void {
  app.route({
    method: route.anyMethod ? app.supportedMethods : route.method,
    onRequest: route.anyMethod && ignoreBody,
    url: prefix + route.path,
    bodyLimit: route.maxBytes,
    config: { access: route.access, shared: route.shared },
    preParsing: (request, reply, payload, done) => {
      const { services } = request;
      const { admission, share } = services;
      const declared = request.headers["transfer-encoding"]
        ? undefined
        : Number(request.headers["content-length"] ?? 0);
      if (declared !== undefined && declared > (route.maxBytes ?? REQUEST_LIMITS.maxBytes)) return done();
      const timeoutMs = timeoutOf(request) ?? DEFAULT_TIMEOUT_MS;
      if (route.shed && !admission.welcomes(share, declared ?? 0, timeoutMs, request.arrivedAt))
        return void route.shed(services, request, reply);
      if (declared !== undefined && declared <= LARGE_BYTES) return done();
      const body = counted(payload, admission, share);
      // Fastify leaves some bodies unread, such as a GET's, and those would be held for good.
      reply.raw.once("close", () => body.destroy());
      done(null, body);
    },
    handler: route.shed
      ? (request, reply) => serveInTurn(route, request, reply)
      : (request, reply) => route.serve(request.services, request, reply),
    errorHandler(error: Error, request, reply) {
      const { services } = request;
      // Fastify would hang up on a sender who is still sending, and who then might not get the refusal.
      if (error === NO_ROOM) void reply.removeHeader("connection");
      if (error === NO_ROOM && route.shed) return route.shed(services, request, reply);
      return route.fail ? route.fail(services, error, request, reply) : sendProblem(reply, error, services);
    },
  });
}

async function serveInTurn(route: Route, request: FastifyRequest, reply: FastifyReply): Promise<void> {
  const { services } = request;
  const { admission, share } = services;
  const timeoutMs = timeoutOf(request) ?? DEFAULT_TIMEOUT_MS;
  const serve = (): unknown => route.serve(services, request, reply);
  if (!(await admission.admit(share, bytesOf(request).length, timeoutMs, serve)))
    route.shed?.(services, request, reply);
}
