import { Readable } from "node:stream";
import Fastify from "fastify";
import { z } from "zod";
import { guardRoutes } from "../../../../src/adapters/fastify.js";
import type { Host } from "./host.js";

/** Each tool is a route, and each call a request over a real socket. */
export const fastify: Host = async (tools, options, calls, signal) => {
  const app = Fastify({ forceCloseConnections: true });
  app.register(
    guardRoutes(async (scope) => {
      for (const { name, schema, body, progress } of tools) {
        const route = {
          schema: { body: z.toJSONSchema(schema, { target: "draft-7", io: "input" }) },
          config: { failshut: { action: name, fallback: options.fallbacks?.[name] } },
        };
        scope.post(`/${name}`, route, async (request, reply) => {
          const left = new AbortController();
          reply.raw.once("close", () => left.abort());
          const result = await body(request.body, left.signal, request.permit);
          return progress ? Readable.from([...progress, result]) : result;
        });
      }
    }, options),
  );
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  const replies = await Promise.all(
    calls.map(async ({ id, name, args }) => {
      const headers = { "content-type": "application/json", "idempotency-key": id };
      const reply = await fetch(`${url}/${name}`, {
        method: "POST",
        headers,
        body: JSON.stringify(args),
        signal,
      });
      return [id, await reply.text()];
    }),
  ).finally(() => app.close());
  return {
    told: Object.fromEntries(replies),
    paused: [],
    shown: JSON.stringify(replies),
    resume: () => fastify(tools, options, calls, signal),
  };
};
