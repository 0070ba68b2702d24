export type { PermitClaims } from "../protocol/permit.js";
export { PermitError, type PermitErrorCode } from "./error.js";
export { PERMIT_HEADER, type PermitMapping, requirePermit } from "./fastify.js";
export type { RedisClient } from "./uses.js";
export {
  createPermitVerifier,
  type Permitted,
  type PermitVerifier,
  type PermitVerifierOptions,
} from "./verifier.js";
