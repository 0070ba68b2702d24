import { canonicalJson, sha256 } from "./digest.js";
import type { Json } from "./json.js";

export const PERMIT_TYPE = "failshut-permit+jwt";
export const PERMIT_ALGORITHM = "EdDSA";
export const PERMIT_KEYS_PATH = "/.well-known/jwks.json";

/** What a permit says. Times are in seconds since 1970. */
export interface PermitClaims {
  iss: string;
  /** The request's `audience`. */
  aud: string;
  /** The subject's id. */
  sub: string;
  /** The decision's id. */
  jti: string;
  iat: number;
  exp: number;
  team: string;
  action: string;
  resource?: { type?: string | undefined; id?: string | undefined } | undefined;
  /** SHA-256, in hex, of the RFC 8785 form of the args that will run. */
  argsDigest: string;
}

export function digestOfArgs(args: Json): string {
  return sha256(canonicalJson(args));
}
