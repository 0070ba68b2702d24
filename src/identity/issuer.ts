import { isIPv4 } from "node:net";
import {
  createRemoteJWKSet,
  customFetch,
  decodeJwt,
  errors,
  jwtVerify,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
} from "jose";
import { within } from "../protocol/deadline.js";
import { isJsonObject, type Json, type JsonObject } from "../protocol/json.js";
import { readUpTo } from "../protocol/read-up-to.js";
import { parseStrictJson } from "../protocol/strict-json.js";
import { isName } from "./credentials.js";

export interface IssuerOptions {
  readonly issuer: string;
  /** A token must name one of them. */
  readonly audience: string | string[];
  /** Left out, it is discovered from the issuer. */
  readonly jwksUrl?: string | undefined;
  /** The claim that is the person's id. Defaults to `sub`. */
  readonly idClaim?: string | undefined;
}

export interface VerifiedToken {
  readonly kind: "verified";
  readonly id: string;
  readonly claims: JsonObject;
  /** In epoch milliseconds. */
  readonly expiresAt: number;
}

export interface UnverifiedToken {
  readonly kind: "unverified";
  /** Only `malformed` is the token's fault. The others are about the issuer's keys. */
  readonly failure: "malformed" | "late" | "unavailable";
  /** It quotes nothing of the token. */
  readonly cause: string;
}

/** What an issuer's tokens are taken for, as its settings are named. */
type Purpose = "OIDC" | "user";

// With a shared-secret algorithm, anyone could sign with the published key.
const ALGORITHMS = ["RS", "PS", "ES"]
  .flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`))
  .concat("EdDSA", "Ed25519");
const MAX_WAIT_MS = 1000;
const ISSUER_CLOCK_LEAD_SECONDS = 5;

/** Verifies the JWTs that one issuer makes for one audience: credentials, or users' tokens. */
export class Issuer {
  readonly #idClaim: string;
  readonly #checks: JWTVerifyOptions;
  readonly #keys: IssuerKeys;

  /** Throws if a setting is wrong, but not if the issuer is down. */
  constructor(purpose: Purpose, options: IssuerOptions, onFailure: (cause: string) => void) {
    const { issuer, audience, idClaim = "sub" } = options;
    for (const [name, value] of Object.entries({ issuer, audience, idClaim })) {
      if ([value].flat().includes("")) throw new Error(`The ${purpose} setting \`${name}\` is empty.`);
    }
    this.#idClaim = idClaim;
    this.#checks = {
      issuer,
      audience,
      algorithms: ALGORITHMS,
      requiredClaims: ["exp", idClaim],
      clockTolerance: ISSUER_CLOCK_LEAD_SECONDS,
    };
    this.#keys = new IssuerKeys(purpose, options, onFailure);
  }

  /** Never rejects, and settles within a second, or by `deadline` on the `performance.now()` clock. */
  async verify(jwt: string, deadline = Infinity): Promise<VerifiedToken | UnverifiedToken> {
    const verifying = jwtVerify<JsonObject>(jwt, this.#keys.find, this.#checks).then(
      ({ payload }) => this.#read(payload),
      (error: unknown) => (this.#isForeign(jwt) ? wrongClaim("iss") : unverified(error)),
    );
    const token = await within(verifying, Math.min(deadline, performance.now() + MAX_WAIT_MS));
    if (token !== "late") return token;
    return { kind: "unverified", failure: "late", cause: "the issuer's keys did not arrive in time" };
  }

  close(): void {
    this.#keys.close();
  }

  /** Another issuer's token fails at its signature, which would hide the likelier mistake. */
  #isForeign(jwt: string): boolean {
    try {
      return decodeJwt(jwt).iss !== this.#checks.issuer;
    } catch {
      return false;
    }
  }

  #read(claims: JsonObject): VerifiedToken | UnverifiedToken {
    const id = claims[this.#idClaim];
    const expiresAt = Math.floor(Number(claims.exp) * 1000);
    if (typeof id !== "string" || !isName(id)) return wrongClaim(this.#idClaim);
    if (!Number.isSafeInteger(expiresAt)) return wrongClaim("exp");
    // The tolerance is for `nbf`; a token gets no time past its end.
    return Date.now() < expiresAt ? { kind: "verified", id, claims, expiresAt } : EXPIRED;
  }
}

const EXPIRED = malformed("the token has expired");

function unverified(error: unknown): UnverifiedToken {
  if (error instanceof errors.JWTExpired) return EXPIRED;
  if (error instanceof errors.JWTClaimValidationFailed) return wrongClaim(error.claim);
  if (error instanceof KeysUnavailable)
    return { kind: "unverified", failure: "unavailable", cause: "the issuer's keys could not be fetched" };
  return malformed("the token is not a JWT that the issuer has signed");
}

function wrongClaim(claim: string): UnverifiedToken {
  return malformed(`the token's \`${claim}\` is missing or wrong`);
}

function malformed(cause: string): UnverifiedToken {
  return { kind: "unverified", failure: "malformed", cause };
}

class KeysUnavailable extends Error {}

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

  constructor(purpose: Purpose, { issuer, jwksUrl }: IssuerOptions, onFailure: (cause: string) => void) {
    this.#issuer = issuer;
    this.#onFailure = onFailure;
    if (jwksUrl === undefined) secureUrl(issuer, `The ${purpose} issuer`);
    else this.#keySet = Promise.resolve(this.#keySetAt(secureUrl(jwksUrl, `The ${purpose} key set URL`)));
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
    if (performance.now() < this.#retryAt) throw new KeysUnavailable();
    const pending = new AbortController();
    const timer = setTimeout(() => pending.abort(new Error("It did not answer in time.")), FETCH_TIMEOUT_MS);
    this.#fetches.add(pending);
    try {
      return read(await fetchJson(url, pending.signal));
    } catch (error) {
      this.#noteFailure(url, error as Error);
      throw new KeysUnavailable();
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

export function secureUrl(text: string, name: string): URL {
  const url = URL.parse(text);
  if (url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url.hostname))) {
    if (url.username === "" && url.password === "") return url;
  }
  throw new Error(`${name} must be an https URL, or http on loopback, with no user name or password.`);
}

function isLoopback(host: string): boolean {
  return host === "localhost" || host === "[::1]" || (isIPv4(host) && host.startsWith("127."));
}
