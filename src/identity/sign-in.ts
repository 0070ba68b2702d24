import * as oidc from "openid-client";
import { MINUTE } from "../protocol/duration.js";
import { printable, quoted } from "../protocol/printable.js";
import { Refusal } from "../protocol/refusal.js";
import type { SignedIn, SignInRedirect, SignInReturn, SignInStart } from "../protocol/sign-in.js";
import { secureUrl } from "./issuer.js";

const TIMEOUT_SECONDS = 5;
const DISCOVERY_LASTS_MS = 10 * MINUTE;
const RETRY_AFTER_MS = 1000;
/** Anyone may ask, and each exchange is a request to the provider. */
const MAX_EXCHANGES = 50;

export interface SignInSettings {
  readonly issuer: string;
  readonly clientId: string;
  /** Left out, the client is a public one. */
  readonly clientSecret: string | undefined;
  /** Left out, they are those of `likelyScopes` that the provider lists. */
  readonly scopes: readonly string[] | undefined;
  readonly likelyScopes: readonly string[];
  /** Hears how each sign-in ended, with the cause if it failed. */
  readonly onEnd: (cause: string | undefined) => void;
}

/** The authorization code flow with PKCE. It keeps nothing between the two halves. */
export class SignIn {
  readonly #settings: SignInSettings;
  readonly #issuer: URL;
  #discovered: { configuration: Promise<oidc.Configuration>; until: number } | undefined;
  #exchanges = 0;

  constructor(settings: SignInSettings) {
    this.#settings = settings;
    this.#issuer = secureUrl(settings.issuer, "The OIDC issuer");
  }

  get provider(): string {
    return this.#issuer.host;
  }

  async start({ redirectUri, reauthenticate }: SignInStart): Promise<SignInRedirect> {
    const configuration = await this.#configuration();
    const { scopes, likelyScopes } = this.#settings;
    const listed = configuration.serverMetadata().scopes_supported ?? [];
    const wanted = scopes ?? likelyScopes.filter((scope) => listed.includes(scope));
    const checks = {
      state: oidc.randomState(),
      nonce: oidc.randomNonce(),
      verifier: oidc.randomPKCECodeVerifier(),
    };
    const url = oidc.buildAuthorizationUrl(configuration, {
      redirect_uri: redirectUri,
      scope: [...new Set(["openid", ...wanted])].join(" "),
      state: checks.state,
      nonce: checks.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(checks.verifier),
      code_challenge_method: "S256",
      ...(reauthenticate && { prompt: "login" }),
    });
    return { url: url.href, checks };
  }

  async finish({ url, checks }: SignInReturn): Promise<SignedIn> {
    const callback = URL.parse(url);
    if (callback === null) throw new Refusal("invalid", "The field `url` must be a URL.");
    const configuration = await this.#configuration();
    if (this.#exchanges >= MAX_EXCHANGES)
      throw new Refusal("unavailable", "Too many people are signing in. Try again.");
    this.#exchanges++;
    try {
      const { id_token: token } = await oidc.authorizationCodeGrant(configuration, callback, {
        expectedState: checks.state,
        expectedNonce: checks.nonce,
        pkceCodeVerifier: checks.verifier,
      });
      if (token === undefined) throw new Error("There is no ID token.");
      this.#settings.onEnd(undefined);
      return { token };
    } catch (error) {
      this.#settings.onEnd(causeOf(error));
      throw new Refusal(
        "unauthenticated",
        "The provider did not sign you in. Try again, or ask an admin what the service's log says.",
      );
    } finally {
      this.#exchanges--;
    }
  }

  #configuration(): Promise<oidc.Configuration> {
    if (this.#discovered && performance.now() < this.#discovered.until) return this.#discovered.configuration;
    const { clientId, clientSecret, onEnd } = this.#settings;
    // Basic is the method that a provider assumes of a client with a secret.
    const authentication = clientSecret ? oidc.ClientSecretBasic(clientSecret) : oidc.None();
    // `secureUrl` has let through no http but that on loopback.
    const execute = this.#issuer.protocol === "http:" ? [oidc.allowInsecureRequests] : [];
    const configuration: Promise<oidc.Configuration> = oidc
      .discovery(this.#issuer, clientId, undefined, authentication, { execute, timeout: TIMEOUT_SECONDS })
      .catch((error: unknown) => {
        this.#discovered = { configuration, until: performance.now() + RETRY_AFTER_MS };
        onEnd(`discovery: ${causeOf(error)}`);
        throw new Refusal("unavailable", "The provider cannot be reached.");
      });
    this.#discovered = { configuration, until: performance.now() + DISCOVERY_LASTS_MS };
    return configuration;
  }
}

/** Only messages, because the library's errors also carry codes and tokens. */
function causeOf(error: unknown): string {
  if (error instanceof oidc.ResponseBodyError || error instanceof oidc.AuthorizationResponseError)
    return `the provider answered ${quoted(error.error.slice(0, 100))}`;
  const { message, cause } = error as Error;
  return printable((cause instanceof Error ? `${message}: ${cause.message}` : message).slice(0, 300));
}
