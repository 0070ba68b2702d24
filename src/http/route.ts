import { type Static, type TObject, type TSchema, Type } from "@sinclair/typebox";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Principal } from "../identity/index.js";
import { conformTo } from "../protocol/conform.js";
import { Closed } from "../protocol/schema.js";
import { type Access, principalOf } from "./access.js";
import { bytesOf, jsonOf } from "./body.js";
import { sendJson } from "./reply.js";
import type { Services } from "./services.js";

/** What the router and the OpenAPI document are both made from. */
export interface RouteDescription {
  readonly name: string;
  readonly summary: string;
  readonly method: "GET" | "POST";
  /** It answers every other method in the same way, and reads no body. */
  readonly anyMethod?: true;
  /** Parameters are written `:name`. */
  readonly path: string;
  readonly access: Access;
  /** It is about the whole server. Every other route also exists under `/teams/{team}`. */
  readonly shared?: true;
  /** It is also served with more after its path, which is the parameter `*`. */
  readonly anySuffix?: true;
  readonly body?: TSchema;
  /** For a body that must be smaller than a request. */
  readonly maxBytes?: number;
  readonly query?: TObject;
  readonly headers?: TObject;
  /** The schema of a 200's JSON, or the media type of one that is not JSON. */
  readonly reply: TSchema | string;
  /** The JSON of every other status, where that is not a problem. */
  readonly failure?: TSchema;
}

export interface Route extends RouteDescription {
  /** Answers a call that there is no room for. A route that has this waits its turn, and any other is served at once. */
  shed?(services: Services, request: FastifyRequest, reply: FastifyReply): unknown;
  serve(services: Services, request: FastifyRequest, reply: FastifyReply): unknown;
  /** Answers whatever was thrown, in place of a problem. */
  fail?(services: Services, error: unknown, request: FastifyRequest, reply: FastifyReply): unknown;
}

interface Input<Body, Query> {
  readonly principal: Principal;
  /** The path's one parameter. */
  readonly id: string;
  readonly body: Body;
  readonly query: Query;
  readonly request: FastifyRequest;
}

const Nothing = Closed({});

export const PageQuery = {
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 500, default: 50 })),
  after: Type.Optional(Type.String({ maxLength: 512, description: "The `next` of the page before." })),
};

export function pagingOf({ limit = 50, after }: { limit?: number; after?: string }): {
  limit: number;
  after: string | undefined;
} {
  return { limit, after };
}

/** A route for a person's operation: JSON in, checked against its schemas, and JSON out. */
export function operation<
  Reply extends TSchema,
  Body extends TSchema = typeof Nothing,
  Query extends TObject = typeof Nothing,
>(
  description: RouteDescription & Pick<Route, "shed"> & { body?: Body; query?: Query; reply: Reply },
  handle: (services: Services, input: Input<Static<Body>, Static<Query>>) => Promise<Static<Reply>>,
): Route {
  const querySchema = description.query ?? Nothing;
  const parameter = /:(\w+)/.exec(description.path)?.[1] ?? "";
  const asBody = conformTo(description.body ?? Nothing);
  const asQuery = conformTo(querySchema);
  return {
    ...description,
    async serve(services, request, reply) {
      const input = {
        principal: principalOf(request),
        id: (request.params as Record<string, string>)[parameter] ?? "",
        body: asBody(bytesOf(request).length === 0 ? {} : jsonOf(request)) as Static<Body>,
        query: asQuery(queryOf(request, querySchema)) as Static<Query>,
        request,
      };
      void sendJson(reply.header("cache-control", "no-store"), 200, await handle(services, input));
    },
  };
}

/** An empty parameter counts as left out. TypeBox's own conversion would take `1.5` or `true` for an integer. */
function queryOf(request: FastifyRequest, { properties }: TObject): object {
  const given = Object.entries(request.query as Record<string, unknown>).filter(([, value]) => value !== "");
  return Object.fromEntries(
    given.map(([name, value]) => {
      const type: unknown = properties[name]?.type;
      if (type === "boolean" && (value === "true" || value === "false")) return [name, value === "true"];
      return [
        name,
        type === "integer" && typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value,
      ];
    }),
  );
}
