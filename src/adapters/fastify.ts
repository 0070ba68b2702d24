import type {
  FastifyInstance,
  FastifyPluginAsync,
  FastifyRequest,
  onRequestHookHandler,
  RouteOptions,
} from "fastify";
import { quoted } from "../protocol/printable.js";
import { type AdapterOptions, checkOptions } from "./options.js";
import { guardRequest, type RouteMapping } from "./routes/guard-request.js";

export type { CallResult } from "./options.js";
export type { RouteMapping };

export type GuardRoutesOptions = AdapterOptions<FastifyRequest>;

declare module "fastify" {
  interface FastifyContextConfig {
    /** How the route is put to the policy, or `false` for one that is deliberately left unguarded. */
    failshut?: RouteMapping | false;
  }
  interface FastifyRequest {
    /** For the handler to pass on, if the route names an `audience`. */
    permit?: string;
  }
}

/** Marks the config of a route whose handler is wrapped. */
const GUARDED = Symbol.for("failshut.guarded");

/**
 * A plugin with the routes that `routes` declares, whose handlers run only on an allow.
 * A route without `config.failshut` stops the start.
 */
export function guardRoutes<Options extends object = Record<never, never>>(
  routes: (scope: FastifyInstance, options: Options, done: (error?: Error) => void) => unknown,
  options: GuardRoutesOptions,
): FastifyPluginAsync<Options> {
  checkOptions(options);
  // The scope is made here because `onRoute` never sees a route that was declared before it.
  const guardedScope: FastifyPluginAsync = async (scope, pluginOptions) => {
    scope.addHook("onRoute", (route) => guardRoute(route, options));
    await scope.register(routes as FastifyPluginAsync, { ...pluginOptions, prefix: undefined });
  };
  const failshut: FastifyPluginAsync<Options> = async (parent, pluginOptions) => {
    parent.addHook("onRequest", refuseStrays);
    await parent.register(guardedScope, pluginOptions);
  };
  // Without a scope of its own, the plugin's hook reaches the routes around it.
  return Object.assign(failshut, { [Symbol.for("skip-override")]: true });
}

/** A mapped route outside every guarded scope looks guarded, and would run with no decision. */
const refuseStrays: onRequestHookHandler = ({ routeOptions: { config } }, _reply, done) => {
  if (!config?.failshut || GUARDED in config) return done();
  done(new Error("This route has `config.failshut`, but was not declared on a scope from `guardRoutes`."));
};

function guardRoute(route: RouteOptions, options: GuardRoutesOptions): void {
  const mapping = route.config?.failshut;
  if (mapping === false) return;
  if (typeof mapping?.action !== "string" || mapping.action === "") {
    const name = quoted(`${String(route.method)} ${route.url}`);
    throw new TypeError(
      `The route ${name} needs \`config.failshut\`: \`{ action }\`, or \`false\` to leave it open.`,
    );
  }
  const guarded = { ...options, ...mapping };
  const { handler } = route;
  route.config = { ...route.config, [GUARDED]: true } as RouteOptions["config"];
  // The handler itself is wrapped: a hook could be followed by another that changes the request.
  route.handler = function (request, reply) {
    return guardRequest(guarded, () => handler.call(this, request, reply), request, reply);
  };
}
