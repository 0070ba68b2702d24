import type { FastifyRequest } from "fastify";
import { RouteArgs } from "../adapters/routes/route-args.js";
import { demand } from "../client/options.js";
import type { PermitClaims } from "../protocol/permit.js";
import type { PermitVerifier, Permitted } from "./verifier.js";

declare module "fastify" {
  interface FastifyRequest {
    /** What the permit that `requirePermit` accepted says. */
    permitClaims?: PermitClaims;
  }
}

/** The header in which `requirePermit` looks for the permit. */
export const PERMIT_HEADER = "failshut-permit";

/** What a route does, in the policy's words. */
export interface PermitMapping {
  action: string;
  /** In place of the path parameters, query and body together. */
  args?: (request: FastifyRequest) => unknown;
  resource?: (request: FastifyRequest) => NonNullable<Permitted["resource"]>;
}

/** A route's last `preHandler`. It throws a `PermitError`, which Fastify answers with 403 or 503. */
export function requirePermit(
  verifier: PermitVerifier,
  { action, args = (request) => new RouteArgs(request).merged(), resource }: PermitMapping,
): (request: FastifyRequest) => Promise<void> {
  demand(typeof verifier?.verify === "function", "`verifier` must come from `createPermitVerifier`.");
  demand(typeof action === "string" && action !== "", "`action` must name what the route does.");
  return async (request) => {
    const call = { action, args: await args(request), resource: resource?.(request) };
    request.permitClaims = await verifier.verify(request.headers[PERMIT_HEADER], call);
  };
}
