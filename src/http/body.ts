import { type Readable, Transform } from "node:stream";
import { errorCodes, type FastifyRequest, type onRequestHookHandler } from "fastify";
import type { Json } from "../protocol/json.js";
import { Refusal } from "../protocol/refusal.js";
import { JsonError, parseStrictJson, REQUEST_LIMITS } from "../protocol/strict-json.js";
import { type Admission, LARGE_BYTES, type Share } from "./admission.js";

const NO_BYTES = Buffer.alloc(0);

export const NO_ROOM = new Refusal("unavailable", "The policy service is overloaded.");

/** A body that may be large, counted as held while it arrives. It fails with `NO_ROOM` as soon as there is none. */
export function counted(body: Readable, admission: Admission, share: Share): Readable {
  let received = 0;
  let held = 0;
  const release = (): void => {
    admission.release(share, held);
    held = 0;
  };
  const counter = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      received += chunk.length;
      // A vote or a report may come in chunks too, and must get through.
      if (received <= LARGE_BYTES) return done(null, chunk);
      if (received > REQUEST_LIMITS.maxBytes) return done(new errorCodes.FST_ERR_CTP_BODY_TOO_LARGE());
      if (!admission.hold(share, received - held, true)) return done(NO_ROOM);
      held = received;
      done(null, chunk);
    },
    flush(done) {
      release();
      done();
    },
    destroy(error, done) {
      release();
      body.unpipe().resume();
      done(error);
    },
  });
  return body.once("error", (error) => counter.destroy(error)).pipe(counter);
}

/** Without these headers Fastify sees no body, so it neither reads nor refuses one. Node discards it. */
export const ignoreBody: onRequestHookHandler = ({ raw: { headers } }, _reply, done) => {
  for (const name of ["content-type", "content-length", "transfer-encoding"]) delete headers[name];
  done();
};

export function bytesOf(request: FastifyRequest): Buffer {
  return Buffer.isBuffer(request.body) ? request.body : NO_BYTES;
}

export function jsonOf(request: FastifyRequest): Json {
  try {
    return parseStrictJson(bytesOf(request));
  } catch (error) {
    throw error instanceof JsonError ? new Refusal("invalid", error.message) : error;
  }
}

/** What to tell the sender of a request that Fastify could not read. Fastify's own messages can quote it. */
export function unreadable(error: unknown): Refusal | undefined {
  const { code, statusCode } =
    error instanceof Error ? (error as { code?: string; statusCode?: number }) : {};
  if (code === "FST_ERR_CTP_BODY_TOO_LARGE") {
    return new Refusal("too_large", `The body is larger than ${REQUEST_LIMITS.maxBytes / 2 ** 20} MiB.`);
  }
  if (statusCode === 415) {
    return new Refusal(
      "unsupported_type",
      "The body must be JSON. Add the header `Content-Type: application/json`.",
    );
  }
  if (statusCode !== undefined && statusCode >= 400 && statusCode < 500) {
    return new Refusal("invalid", "The request is cut off or is not well-formed HTTP.");
  }
  return undefined;
}
