import { randomBytes } from "node:crypto";
import { DEFAULT_TEAM } from "../protocol/constants.js";
import type { Voter } from "../protocol/voter.js";
import { wildcard } from "../protocol/wildcard.js";

export const ROLES = ["caller", "reviewer", "admin", "monitor"] as const;
export type Role = (typeof ROLES)[number];

export interface Principal {
  readonly id: string;
  readonly roles: readonly string[];
  holds(role: string): boolean;
  readonly maySpeakFor: (subjectId: string) => boolean;
  readonly voter: Voter;
}

export const ANY_SUBJECT: readonly string[] = ["*"];

export function createPrincipal(
  voter: Voter,
  roles: readonly string[],
  subjects: readonly string[],
): Principal {
  const matchers = subjects.map(wildcard);
  return {
    id: voter.id,
    roles,
    holds: (role) => roles.includes(role),
    maySpeakFor: (subjectId) => matchers.some((matches) => matches(subjectId)),
    voter,
  };
}

/** A made-up caller for an explanation or a policy test. It speaks for any subject, and authenticates no one. */
export function actingAs({ id, roles = ["caller"] }: { id: string; roles?: readonly string[] }): Principal {
  return createPrincipal({ id }, roles, ANY_SUBJECT);
}

/** Whoever asks a server that has no credentials. */
export const LOCAL_CALLER = createPrincipal({ id: "local" }, ["caller", "monitor"], ANY_SUBJECT);

/** The holder of the admin token on such a server, who also holds any role that a policy makes up. */
export const LOCAL_ADMIN: Principal = {
  ...createPrincipal({ id: "admin" }, ROLES, ANY_SUBJECT),
  holds: () => true,
};

/**
 * Gives a principal as one team sees it, with `payments:admin` and `*:admin` as `admin`, or undefined if it has no
 * role there. Any other role holds in `default` alone.
 */
export function membersOf(
  team: string,
  isTeam: (name: string) => boolean,
): (principal: Principal) => Principal | undefined {
  function inTeam(role: string): string[] {
    const colon = role.indexOf(":");
    const prefix = role.slice(0, Math.max(0, colon));
    if (prefix === "*" || prefix === team) return [role.slice(colon + 1)];
    return team === DEFAULT_TEAM && !isTeam(prefix) ? [role] : [];
  }
  return (principal) => {
    if (principal === LOCAL_CALLER || principal === LOCAL_ADMIN) return principal;
    const roles = principal.roles.flatMap(inTeam);
    const { id, maySpeakFor, voter } = principal;
    return roles.length === 0
      ? undefined
      : { id, roles, holds: (role) => roles.includes(role), maySpeakFor, voter };
  };
}

const BEARER = /^bearer +([!-~]+)$/i;

/** 256 random bits, behind a prefix that a secret scanner can look for. */
export function newToken(): string {
  return `fsh_${randomBytes(32).toString("base64url")}`;
}

export function bearerToken(authorization: string): string | undefined {
  return BEARER.exec(authorization)?.[1];
}

/** Throws unless `token` can travel in a header unchanged. */
export function checkToken(token: string, name: string): void {
  if (token === "") throw new Error(`${name} is empty.`);
  if (bearerToken(`Bearer ${token}`) !== token) {
    throw new Error(`${name} must be one word of ASCII characters, with no spaces or line breaks.`);
  }
}
