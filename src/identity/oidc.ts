import { isJsonObject } from "../protocol/json.js";
import { Issuer, type IssuerOptions, type VerifiedToken } from "./issuer.js";
import { ANY_SUBJECT, createPrincipal, type Principal } from "./principal.js";

export interface OidcOptions extends IssuerOptions {
  /** A claim's literal name, or a dotted path to it. */
  readonly rolesClaim: string;
  /** The claim that holds subject patterns. Left out, a token may speak for any subject. */
  readonly subjectsClaim?: string | undefined;
}

export class OidcVerifier {
  readonly #options: OidcOptions;
  readonly #issuer: Issuer;

  constructor(options: OidcOptions, onFailure: (cause: string) => void) {
    const { rolesClaim, subjectsClaim } = options;
    for (const [name, value] of Object.entries({ rolesClaim, subjectsClaim })) {
      if (value === "") throw new Error(`The OIDC setting \`${name}\` is empty.`);
    }
    this.#options = options;
    this.#issuer = new Issuer("OIDC", options, onFailure);
  }

  /** Who the token stands for; undefined if that cannot be established within a second. Never rejects. */
  async verify(jwt: string): Promise<Principal | undefined> {
    const token = await this.#issuer.verify(jwt);
    return token.kind === "verified" ? this.#principalOf(token) : undefined;
  }

  close(): void {
    this.#issuer.close();
  }

  #principalOf({ id, claims, expiresAt }: VerifiedToken): Principal {
    const { rolesClaim, subjectsClaim } = this.#options;
    const roles = namesIn(claims, rolesClaim);
    const subjects = subjectsClaim === undefined ? ANY_SUBJECT : namesIn(claims, subjectsClaim);
    return createPrincipal({ id, token: { roles, expiresAt } }, roles, subjects);
  }
}

/** A claim that is missing or of another shape grants nothing. */
function namesIn(claims: unknown, claim: string): string[] {
  const value = member(claims, claim) ?? claim.split(".").reduce(member, claims);
  const names: unknown = typeof value === "string" ? value.split(" ") : value;
  return Array.isArray(names)
    ? names.filter((name): name is string => typeof name === "string" && name !== "")
    : [];
}

function member(holder: unknown, key: string): unknown {
  return isJsonObject(holder) && Object.hasOwn(holder, key) ? holder[key] : undefined;
}
