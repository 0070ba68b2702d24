import { isIPv4 } from "node:net";
import {
  createRemoteJWKSet,
  customFetch,
  type JWTPayload,
  jwtVerify,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
} from "jose";
import { isJsonObject, type Json } from "../protocol/json.js";
import { readUpTo } from "../protocol/read-up-to.js";
import { parseStrictJson } from "../protocol/strict-json.js";
import { isName } from "./credentials.js";
import { ANY_SUBJECT, createPrincipal, type Principal } from "./principal.js";

export interface OidcOptions {
  readonly issuer: string;
  readonly audience: string;
  /** A claim's literal name, or a dotted path to it. */
  readonly rolesClaim: string;
  /** Left out, it is discovered from the issuer. */
  readonly jwksUrl?: string | undefined;
  /** The claim that holds subject patterns. Left out, a token may speak for any subject. */
  readonly subjectsClaim?: string | undefined;
}

// With a shared-secret algorithm, anyone could sign with the published key.
const ALGORITHMS = ["RS", "PS", "ES"]
  .flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`))
  .concat("EdDSA", "Ed25519");
const MAX_WAIT_MS = 1000;
const ISSUER_CLOCK_LEAD_SECONDS = 5;

export class OidcVerifier {
  readonly #options: OidcOptions;
  readonly #checks: JWTVerifyOptions;
  readonly #keys: IssuerKeys;

  constructor(options: OidcOptions, onFailure: (cause: string) => void) {
    const { issuer, audience, rolesClaim, subjectsClaim, jwksUrl } = options;
    for (const [name, value] of Object.entries({ issuer, audience, rolesClaim, subjectsClaim })) {
      if (value === "") throw new Error(`The OIDC setting \`${name}\` is empty.`);
    }
    this.#options = options;
    this.#checks = {
      issuer,
      audience,
      algorithms: ALGORITHMS,
      requiredClaims: ["exp", "sub"],
      clockTolerance: ISSUER_CLOCK_LEAD_SECONDS,
    };
    this.#keys = new IssuerKeys(issuer, jwksUrl, onFailure);
  }

  /** Who the token stands for; undefined if that cannot be established within a second. Never rejects. */
  verify(jwt: string): Promise<Principal | undefined> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, MAX_WAIT_MS, undefined);
      jwtVerify(jwt, this.#keys.find, this.#checks)
        .then(({ payload }) => resolve(this.#principalOf(payload)))
        .catch(() => resolve(undefined))
        .finally(() => clearTimeout(timer));
    });
  }

  close(): void {
    this.#keys.close();
  }

  #principalOf(claims: JWTPayload): Principal | undefined {
    const { rolesClaim, subjectsClaim } = this.#options;
    const expiresAt = Math.floor(Number(claims.exp) * 1000);
    if (typeof claims.sub !== "string" || !isName(claims.sub)) return undefined;
    // The tolerance is for `nbf`; a token gets no time past its end.
    if (!Number.isSafeInteger(expiresAt) || Date.now() >= expiresAt) return undefined;
    const roles = namesIn(claims, rolesClaim);
    const subjects = subjectsClaim === undefined ? ANY_SUBJECT : namesIn(claims, subjectsClaim);
    return createPrincipal({ id: claims.sub, token: { roles, expiresAt } }, roles, subjects);
  }
}

/** A claim that is missing or of another shape grants nothing. */
function namesIn(claims: JWTPayload, claim: string): string[] {
  const value = member(claims, claim) ?? claim.split(".").reduce(member, claims);
  const names: unknown = typeof value === "string" ? value.split(" ") : value;
  return Array.isArray(names)
    ? names.filter((name): name is string => typeof name === "string" && name !== "")
    : [];
}

function member(holder: unknown, key: string): unknown {
  return isJsonObject(holder) && Object.hasOwn(holder, key) ? holder[key] : undefined;
}

const FETCH_TIMEOUT_MS = 5000;
const RETRY_AFTER_MS = 1000;
const UNKNOWN_KEY_COOLDOWN_MS = 5000;
const MAX_REPLY_BYTES = 1024 * 1024;

type KeySet = ReturnType<typeof createRemoteJWKSet>;

/** An issuer's signing keys, fetched when needed. While it is down, it is asked at most once a second. */
class IssuerKeys {
  readonly #issuer: string;
  readonly #onFailure: (cause: string) => void;
  readonly #fetches = new Set<AbortController>();
  #keySet: Promise<KeySet> | undefined;
  #retryAt = 0;
  #lastFailure: string | undefined;

  constructor(issuer: string, jwksUrl: string | undefined, onFailure: (cause: string) => void) {
    this.#issuer = issuer;
    this.#onFailure = onFailure;
    if (jwksUrl === undefined) secureUrl(issuer, "The OIDC issuer");
    else this.#keySet = Promise.resolve(this.#keySetAt(secureUrl(jwksUrl, "The OIDC key set URL")));
    // Spares the first caller the wait, and tells of a wrong setting at the start.
    this.#locate()
      .then((keySet) => keySet.reload())
      .catch(() => {});
  }

  readonly find: JWTVerifyGetKey = async (header, token) => (await this.#locate())(header, token);

  close(): void {
    this.#retryAt = Infinity;
    for (const pending of this.#fetches) pending.abort();
  }

  #locate(): Promise<KeySet> {
    return (this.#keySet ??= this.#discover().catch((error: unknown) => {
      this.#keySet = undefined;
      throw error;
    }));
  }

  #discover(): Promise<KeySet> {
    return this.#fetch(`${this.#issuer.replace(/\/$/, "")}/.well-known/openid-configuration`, (metadata) => {
      if (!isJsonObject(metadata) || metadata.issuer !== this.#issuer) {
        throw new Error("It names another issuer. The two must match exactly, a final slash included.");
      }
      if (typeof metadata.jwks_uri !== "string") throw new Error("It has no `jwks_uri`.");
      return this.#keySetAt(secureUrl(metadata.jwks_uri, "Its `jwks_uri`"));
    });
  }

  #keySetAt(url: URL): KeySet {
    return createRemoteJWKSet(url, {
      cooldownDuration: UNKNOWN_KEY_COOLDOWN_MS,
      [customFetch]: (href) =>
        this.#fetch(href, (keySet) => {
          if (!isJsonObject(keySet) || !Array.isArray(keySet.keys)) throw new Error("It is not a key set.");
          this.#lastFailure = undefined;
          return Response.json(keySet);
        }),
    });
  }

  async #fetch<T>(url: string, read: (reply: Json) => T): Promise<T> {
    if (performance.now() < this.#retryAt) throw new Error("The issuer failed a moment ago.");
    const pending = new AbortController();
    const timer = setTimeout(() => pending.abort(new Error("It did not answer in time.")), FETCH_TIMEOUT_MS);
    this.#fetches.add(pending);
    try {
      return read(await fetchJson(url, pending.signal));
    } catch (error) {
      this.#noteFailure(url, error as Error);
      throw error;
    } finally {
      clearTimeout(timer);
      pending.abort();
      this.#fetches.delete(pending);
    }
  }

  #noteFailure(url: string, error: Error): void {
    if (this.#retryAt === Infinity) return;
    this.#retryAt = performance.now() + RETRY_AFTER_MS;
    const failure = `${url}: ${(error.cause instanceof Error && error.cause.message) || error.message}`;
    if (failure === this.#lastFailure) return;
    this.#lastFailure = failure;
    this.#onFailure(failure);
  }
}

async function fetchJson(url: string, signal: AbortSignal): Promise<Json> {
  // A redirect could lead to plain http.
  const reply = await fetch(url, { signal, redirect: "manual", headers: { accept: "application/json" } });
  if (reply.status !== 200 || !reply.body) throw new Error(`It answered with status ${reply.status}.`);
  const body = await readUpTo(reply.body, MAX_REPLY_BYTES);
  if (body.length > MAX_REPLY_BYTES) throw new Error("Its answer is larger than 1 MiB.");
  return parseStrictJson(body);
}

function secureUrl(text: string, name: string): URL {
  const url = URL.parse(text);
  if (url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url.hostname))) {
    if (url.username === "" && url.password === "") return url;
  }
  throw new Error(`${name} must be an https URL, or http on loopback, with no user name or password.`);
}

function isLoopback(host: string): boolean {
  return host === "localhost" || host === "[::1]" || (isIPv4(host) && host.startsWith("127."));
}
