import { StoreError } from "../store.js";

/** Redis was reached and cannot be used as it is set up. The message says what to change. */
export class SetupError extends StoreError {}

/** An error reply, of which only the first word is kept: the rest may quote a command. */
export class RedisRefusal extends StoreError {
  constructor(readonly code: string) {
    super(`Redis refused the command (${code}).`);
  }
}

const ADVICE: readonly (readonly [symptom: RegExp, advice: string])[] = [
  [
    /sentinel.*\b(NOAUTH|WRONGPASS)\b/,
    "A sentinel refused the login. Set --redis-sentinel-password to the sentinels' password.",
  ],
  [/No such master/, "The sentinels watch no master of that name. Check the URL or --redis-sentinel-master."],
  [
    /\b(NOAUTH|WRONGPASS)\b/,
    "Redis refused the login. Check the user and password in the URL, or --redis-username and --redis-password.",
  ],
  [/^NOPERM/, "The Redis user lacks a permission. Give it the ACL in docs/redis.md."],
  [/^DENIED/, "Redis is in protected mode. Give it a password, and set --redis-password."],
  [/unknown command/, "Redis lacks INFO, EVAL or EVALSHA. Enable them, or use a Redis 7 that has them."],
  [/DB index|SELECT is not allowed/, "Redis has no database of that number. Correct the end of the URL."],
  [
    /certificate required|alert handshake failure/,
    "Redis asks for a client certificate. Set `tls-auth-clients no`, and log in with a password.",
  ],
  [
    /certificate/i,
    "Redis's TLS certificate cannot be verified. Set --redis-ca to its issuer, and use a host name that it covers.",
  ],
  [/SSL routines/, "Redis did not answer in TLS. Use its TLS port, or redis:// without --redis-tls."],
];

/** What to change, if any of the errors met while connecting or probing shows a wrong setting. */
export function setupErrorIn(errors: readonly unknown[]): SetupError | undefined {
  const messages = errors.map((error) => (error instanceof Error ? error.message : ""));
  const [, advice] = ADVICE.find(([symptom]) => messages.some((message) => symptom.test(message))) ?? [];
  return advice === undefined ? undefined : new SetupError(advice);
}

/** A server on the other side of a TLS mismatch hangs up or stays silent, just as one that is down does. */
export function connectFailure(error: Error): StoreError {
  const failure = toStoreError(error);
  if (!/ECONNRESET|ETIMEDOUT|closed/.test(failure.message)) return failure;
  return new StoreError(`${failure.message} If Redis is up, check that both sides use TLS, or neither.`);
}

/** Keeps nothing of an ioredis error but its code, because it carries the command's arguments. */
export function toStoreError(error: unknown): StoreError {
  if (error instanceof StoreError) return error;
  const { name, message, code } = error as NodeJS.ErrnoException;
  if (name === "ReplyError") return new RedisRefusal(/^[A-Z]+/.exec(message)?.[0] ?? "ERR");
  if (code !== undefined) return new StoreError(`The connection to Redis failed (${code}).`);
  if (message.includes("sentinel")) {
    // ioredis does not pass on why a sentinel could not be reached.
    return new StoreError("No sentinel answered. Check their addresses and, with TLS, --redis-ca.");
  }
  return new StoreError("The connection to Redis closed.");
}
