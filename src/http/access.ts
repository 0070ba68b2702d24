import type { FastifyRequest, onRequestHookHandler } from "fastify";
import { LOCAL_CALLER, type Principal, type Role } from "../identity/index.js";
import { Refusal } from "../protocol/refusal.js";
import type { Services } from "./services.js";

/** Who may use a route: anyone, anyone with a credential, or the holders of any one of some roles. */
export type Access = "public" | "credential" | readonly Role[];

declare module "fastify" {
  interface FastifyContextConfig {
    access?: Access;
    shared?: boolean;
  }
  interface FastifyRequest {
    /** On the `performance.now()` clock. */
    arrivedAt: number;
    principal: Principal | undefined;
    /** Those of the team in the path, once the credential is known to have a role in it. Until then, those of `default`. */
    services: Services;
  }
}

const LOOPBACK_HOST = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;

/** The same for a team that does not exist, so that no one learns which do. */
const NOT_IN_TEAM = new Refusal(
  "forbidden",
  "The credential has no role in this team, or there is no such team.",
);

/** The hook that admits a request to a route, before its body is read. */
export function admitTo(access: Access, shared: boolean, home: Services): onRequestHookHandler {
  const { directory, teams } = home;
  const local =
    directory.open && typeof access !== "string" && access.some((role) => LOCAL_CALLER.holds(role));
  // Without credentials the caller is always `local`, so a token counts only where it could open up more.
  const alwaysLocal = local && access.every((role) => LOCAL_CALLER.holds(role));

  function admit(request: FastifyRequest, bearer: Principal | undefined): Refusal | undefined {
    const principal = bearer ?? (local ? LOCAL_CALLER : undefined);
    request.principal = principal;
    if (principal === undefined)
      return new Refusal("unauthenticated", "The credential is missing, unknown or expired.");
    const team = teamOf(request);
    const services = team === undefined ? home : teams.get(team);
    const member = services?.memberOf(principal);
    if (!shared) {
      if (services === undefined || member === undefined) return NOT_IN_TEAM;
      request.services = services;
      request.principal = member;
    }
    if (typeof access === "string" || access.some((role) => member?.holds(role))) return undefined;
    return new Refusal(
      "forbidden",
      `This needs the role ${access.map((role) => `\`${role}\``).join(" or ")}.`,
    );
  }

  async function admitLater(
    request: FastifyRequest,
    bearer: Promise<Principal | undefined>,
    done: (refusal?: Refusal) => void,
  ): Promise<void> {
    done(admit(request, await bearer.catch(() => undefined)));
  }

  // Not an async hook, so that a static token costs no promise.
  return (request, _reply, done) => {
    request.arrivedAt = performance.now();
    request.services = home;
    // A web page can point its own name at 127.0.0.1, but it cannot hide that name.
    if (directory.open && !LOOPBACK_HOST.test(request.headers.host ?? "")) {
      return done(
        new Refusal("forbidden", "Without credentials, the Host header must be a loopback address."),
      );
    }
    if (access === "public") return done();
    const bearer = alwaysLocal ? undefined : directory.authenticate(request.headers.authorization);
    if (!(bearer instanceof Promise)) return done(admit(request, bearer));
    void admitLater(request, bearer, done);
  };
}

export function principalOf(request: FastifyRequest): Principal {
  if (request.principal === undefined)
    throw new Error("A route that needs a credential was declared public.");
  return request.principal;
}

/** The team in a request's path. It may not exist. */
export function teamOf({ params }: FastifyRequest): string | undefined {
  return (params as { team?: string }).team;
}
