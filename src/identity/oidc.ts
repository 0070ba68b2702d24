import { isJsonObject } from "../protocol/json.js";
import { Issuer, type IssuerOptions, type VerifiedToken } from "./issuer.js";
import { ANY_SUBJECT, createPrincipal, type Principal } from "./principal.js";
import type { RoleMap } from "./role-map.js";

export interface OidcOptions extends IssuerOptions {
  /** A claim's literal name, or a dotted path to it. */
  readonly rolesClaim: string;
  /** The claim that holds subject patterns. Left out, a token may speak for any subject. */
  readonly subjectsClaim?: string | undefined;
  /** With this file, the roles claim names groups, and gives only the roles that the file does. */
  readonly roleMapFile?: string | undefined;
  /** A vote counts for at least this long, though its token expires sooner. */
  readonly voteLifetimeMs?: number | undefined;
}

export interface OidcListeners {
  readonly onIssuerFailure: (cause: string) => void;
  readonly onRefused: (cause: string) => void;
}

export class OidcVerifier {
  readonly #options: OidcOptions;
  readonly #roleMap: (() => RoleMap) | undefined;
  readonly #issuer: Issuer;
  readonly #onRefused: OidcListeners["onRefused"];

  constructor(options: OidcOptions, roleMap: (() => RoleMap) | undefined, listeners: OidcListeners) {
    const { rolesClaim, subjectsClaim } = options;
    for (const [name, value] of Object.entries({ rolesClaim, subjectsClaim })) {
      if (value === "") throw new Error(`The OIDC setting \`${name}\` is empty.`);
    }
    this.#options = options;
    this.#roleMap = roleMap;
    this.#issuer = new Issuer("OIDC", options, listeners.onIssuerFailure);
    this.#onRefused = listeners.onRefused;
  }

  /** Who the token stands for; undefined if that cannot be established within a second. Never rejects. */
  async verify(jwt: string): Promise<Principal | undefined> {
    const token = await this.#issuer.verify(jwt);
    if (token.kind === "verified") return this.#principalOf(token);
    this.#onRefused(token.cause);
    return undefined;
  }

  close(): void {
    this.#issuer.close();
  }

  #principalOf({ id, claims, expiresAt }: VerifiedToken): Principal {
    const { rolesClaim, subjectsClaim, voteLifetimeMs = 0 } = this.#options;
    const roles = this.#rolesIn(valueOf(claims, rolesClaim));
    const subjects = subjectsClaim === undefined ? ANY_SUBJECT : namesIn(valueOf(claims, subjectsClaim));
    const token = { roles, expiresAt: Math.max(expiresAt, Date.now() + voteLifetimeMs) };
    return createPrincipal({ id, token }, roles, subjects);
  }

  #rolesIn(value: unknown): string[] {
    const map = this.#roleMap?.();
    if (map === undefined) return namesIn(value);
    // A group's name may hold spaces.
    const groups = typeof value === "string" ? [value] : namesIn(value);
    return [...new Set(groups.flatMap((group) => map.get(group) ?? []))];
  }
}

function valueOf(claims: unknown, claim: string): unknown {
  return member(claims, claim) ?? claim.split(".").reduce(member, claims);
}

/** A claim that is missing or of another shape grants nothing. */
function namesIn(value: unknown): string[] {
  const names: unknown = typeof value === "string" ? value.split(" ") : value;
  return Array.isArray(names)
    ? names.filter((name): name is string => typeof name === "string" && name !== "")
    : [];
}

function member(holder: unknown, key: string): unknown {
  return isJsonObject(holder) && Object.hasOwn(holder, key) ? holder[key] : undefined;
}
