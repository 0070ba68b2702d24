import { STATUS_CODES } from "node:http";
import type { FastifyReply } from "fastify";
import { refusalFor } from "../operations/index.js";
import type { Problem } from "../protocol/problem.js";
import { REFUSAL_STATUSES } from "../protocol/refusal.js";
import { unreadable } from "./body.js";
import type { Services } from "./services.js";

/** Never through a response schema: Fastify's serialiser would bend a `deny` to fit one. */
export function sendJson(
  reply: FastifyReply,
  status: number,
  value: unknown,
  type = "application/json",
): FastifyReply {
  if (status === 401) void reply.header("www-authenticate", "Bearer");
  if (status === 503) void reply.header("retry-after", "1");
  const text = JSON.stringify(value);
  // Node writes headers in the encoding of a text body, which would change the bytes of an id that is sent back.
  const body = reply.hasHeader("x-request-id") ? Buffer.from(text) : text;
  return reply.code(status).header("content-type", `${type}; charset=utf-8`).send(body);
}

/** Answers an error as an RFC 9457 problem. One that was not foreseen is logged, and not described. */
export function sendProblem(reply: FastifyReply, error: unknown, { onFault }: Services): FastifyReply {
  const refusal = refusalFor(error, reply.request.method === "GET") ?? unreadable(error);
  if (refusal === undefined) onFault(error);
  const status = refusal ? REFUSAL_STATUSES[refusal.kind] : 500;
  const detail = refusal ? refusal.message : "The service failed. Its log says where.";
  const problem: Problem = { type: "about:blank", title: STATUS_CODES[status] ?? "Error", status, detail };
  return sendJson(reply, status, problem, "application/problem+json");
}
