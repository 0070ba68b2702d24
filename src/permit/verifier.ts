import { createLocalJWKSet, errors, type JSONWebKeySet, jwtVerify, type JWTVerifyGetKey } from "jose";
import { type ClientOptions, demand, readOptions, readSharedOptions } from "../client/options.js";
import { copyAsJson } from "../client/plain-json.js";
import { DEFAULT_TEAM } from "../protocol/constants.js";
import { SECOND } from "../protocol/duration.js";
import { digestOfArgs, PERMIT_ALGORITHM, PERMIT_TYPE, type PermitClaims } from "../protocol/permit.js";
import { PermitError, type PermitErrorCode } from "./error.js";
import { ServiceKeys } from "./keys.js";
import { IN_PROCESS, inRedis, type RedisClient } from "./uses.js";

/** `url` and `ca` are as for a client. */
export interface PermitVerifierOptions extends Pick<ClientOptions, "url" | "ca"> {
  /** This tool's name, which callers give as their request's `audience`. */
  audience: string;
  /** Whose policy must have allowed the call. Defaults to the team in `url`, then `default`. */
  team?: string;
  /** A URL or a client, so that replicas accept a permit once between them. */
  redis?: string | RedisClient;
  /** In place of `url`, for the permits of an embedded engine. */
  keys?: JSONWebKeySet;
  /** How long to wait for the keys, and for Redis. Defaults to 1000. */
  timeoutMs?: number;
}

/** What the tool is about to do. */
export interface Permitted {
  action: string;
  /** Left out means none. */
  args?: unknown;
  /** Give these if the tool acts on them, and they are not among the args. */
  subject?: { id: string };
  resource?: { type?: string; id?: string };
}

export interface PermitVerifier {
  /** Uses the permit up, and gives its claims. Rejects with a `PermitError` unless everything matches. */
  verify: (permit: unknown, call: Permitted) => Promise<PermitClaims>;
  close: () => Promise<void>;
}

const NAMES = ["audience", "url", "team", "redis", "keys", "timeoutMs", "ca"];
const TEAM_PATH = /\/teams\/([^/]+)\/*$/;

/** Throws for a bad option. It fetches the keys on first use. */
export function createPermitVerifier(options: PermitVerifierOptions): PermitVerifier {
  const { timeoutMs } = readSharedOptions(options, NAMES);
  const settings = readOptions(
    { url: options.url, ca: options.ca, timeoutMs },
    { FAILSHUT_URL: process.env.FAILSHUT_URL },
  );
  const {
    audience,
    team = TEAM_PATH.exec(settings.url.pathname)?.[1] ?? DEFAULT_TEAM,
    redis,
    keys,
  } = options;
  demand(typeof audience === "string" && audience !== "", "`audience` must name this tool.");
  demand(typeof team === "string" && team !== "", "`team` must be a team's name.");
  demand(keys === undefined || Array.isArray(keys?.keys), "`keys` must be a JSON Web Key Set.");
  demand(
    redis === undefined ||
      (typeof redis === "string" ? /^rediss?:\/\//.test(redis) : typeof redis?.set === "function"),
    "`redis` must be a URL that starts with redis:// or rediss://, or an ioredis client.",
  );

  // All teams share the keys.
  settings.url.pathname = settings.url.pathname.replace(TEAM_PATH, "");
  const source = keys ? { find: createLocalJWKSet(keys), close() {} } : new ServiceKeys(settings);
  const uses = redis === undefined ? IN_PROCESS : inRedis(redis, timeoutMs);

  return {
    async verify(permit, call) {
      if (permit === undefined || permit === null || permit === "") throw new PermitError("missing");
      const expected = { ...call, audience, team, argsDigest: digestOf(call.args) };
      const claims = await claimsOf(permit, source.find);
      const mismatch = mismatchOf(claims, expected);
      if (mismatch) throw new PermitError(mismatch);
      // Last, so that a call which is refused does not spoil the permit for the right one.
      if (!(await uses.take(claims.jti, claims.exp * SECOND))) throw new PermitError("used");
      if (Date.now() >= claims.exp * SECOND) throw new PermitError("expired");
      return claims;
    },
    async close() {
      source.close();
      uses.close();
    },
  };
}

function digestOf(args: unknown = {}): string {
  try {
    return digestOfArgs(copyAsJson(args, "args"));
  } catch (cause) {
    // What JSON would alter, such as NaN or a Date, was never put to the policy.
    throw new PermitError("wrong_args", { cause });
  }
}

async function claimsOf(permit: unknown, findKey: JWTVerifyGetKey): Promise<PermitClaims> {
  if (typeof permit !== "string") throw new PermitError("invalid");
  try {
    const checks = { algorithms: [PERMIT_ALGORITHM], typ: PERMIT_TYPE, requiredClaims: ["exp", "jti"] };
    return (await jwtVerify<PermitClaims>(permit, findKey, checks)).payload;
  } catch (cause) {
    if (cause instanceof PermitError) throw cause;
    throw new PermitError(cause instanceof errors.JWTExpired ? "expired" : "invalid", { cause });
  }
}

function mismatchOf(
  claims: PermitClaims,
  expected: Permitted & Record<"audience" | "team" | "argsDigest", string>,
): PermitErrorCode | undefined {
  const { subject, resource } = expected;
  if (claims.aud !== expected.audience) return "wrong_audience";
  if (claims.team !== expected.team) return "wrong_team";
  if (claims.action !== expected.action) return "wrong_action";
  if (claims.argsDigest !== expected.argsDigest) return "wrong_args";
  if (subject !== undefined && claims.sub !== subject?.id) return "wrong_subject";
  if (
    resource !== undefined &&
    (claims.resource?.type !== resource?.type || claims.resource?.id !== resource?.id)
  )
    return "wrong_resource";
  return undefined;
}
