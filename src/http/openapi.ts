import type { TObject, TSchema } from "@sinclair/typebox";
import { stringify } from "yaml";
import * as approval from "../protocol/approval.js";
import * as decision from "../protocol/decision.js";
import * as emergency from "../protocol/emergency.js";
import * as explanation from "../protocol/explanation.js";
import { isJsonObject } from "../protocol/json.js";
import { Problem } from "../protocol/problem.js";
import * as request from "../protocol/request.js";
import * as run from "../protocol/run.js";
import * as service from "../protocol/service.js";
import * as signIn from "../protocol/sign-in.js";
import * as store from "../protocol/store.js";
import * as version from "../protocol/version.js";
import type { Access } from "./access.js";
import type { RouteDescription } from "./route.js";
import { API } from "./routes/index.js";

const NAMED = Object.entries<TSchema>({
  ...request,
  ...decision,
  ...explanation,
  ...approval,
  ...run,
  ...version,
  ...emergency,
  ...store,
  ...service,
  ...signIn,
  Problem,
})
  // A filter is spread over a query's parameters, so nothing refers to it.
  .filter(([name]) => !name.endsWith("Filter"))
  .sort(([a], [b]) => (a < b ? -1 : 1));

const NAMES = new Map(NAMED.map(([name, schema]) => [JSON.stringify(schema), name]));

/** The text of `openapi.yaml`. */
export function openApiDocument(release: string): string {
  const paths: Record<string, Record<string, object>> = {};
  for (const [tag, { routes }] of Object.entries(API)) {
    for (const route of routes) {
      (paths[route.path.replace(/:(\w+)/g, "{$1}")] ??= {})[route.method.toLowerCase()] = operationOf(
        route,
        tag,
      );
    }
  }
  const document = {
    openapi: "3.1.0",
    info: {
      title: "failshut",
      version: release,
      description: "An action runs only on an explicit, timely allow for exactly that request.",
      license: { name: "Apache-2.0", identifier: "Apache-2.0" },
    },
    servers: [
      { url: "/", description: "The team `default`." },
      { url: "/teams/{team}", description: "Any team.", variables: { team: { default: "default" } } },
    ],
    tags: Object.entries(API).map(([name, { description }]) => ({ name, description })),
    paths,
    components: {
      securitySchemes: {
        bearer: { type: "http", scheme: "bearer", description: "A credential's token, or an OIDC JWT." },
      },
      schemas: Object.fromEntries(NAMED.map(([name, schema]) => [name, plain(schema, schema)])),
    },
  };
  return `# Written by \`npm run generate\`.\n${stringify(document, { aliasDuplicateObjects: false, lineWidth: 110 })}`;
}

function operationOf(route: RouteDescription, tag: string): object {
  const { name, summary, path, access, body, query, headers, reply, failure } = route;
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const parameters = [...inPath, ...parametersOf(query, "query"), ...parametersOf(headers, "header")];
  const json = (schema: TSchema, type = "application/json"): object => ({
    [type]: { schema: plain(schema) },
  });
  const problem = json(Problem, "application/problem+json");
  const failed = failure ? json(failure) : problem;
  return {
    operationId: name,
    summary,
    description: describeAccess(access),
    tags: [tag],
    servers: route.shared && [{ url: "/" }],
    security: access === "public" ? [] : [{ bearer: [] }],
    parameters: parameters.length > 0 ? parameters : undefined,
    requestBody: body && { required: true, content: json(body) },
    responses: {
      200: {
        description: "Understood.",
        content: typeof reply === "string" ? { [reply]: { schema: { type: "string" } } } : json(reply),
      },
      "4XX": { description: "Refused.", content: access === "public" ? problem : failed },
      "5XX": { description: "Not served.", content: failed },
    },
  };
}

function describeAccess(access: Access): string {
  if (access === "public") return "Needs no credential.";
  if (access === "credential") return "Needs a credential.";
  return `Needs the role ${access.map((role) => `\`${role}\``).join(" or ")}.`;
}

function parametersOf(schema: TObject | undefined, place: "query" | "header"): object[] {
  return Object.entries(schema?.properties ?? {}).map(([name, property]) => ({
    name,
    in: place,
    required: schema?.required?.includes(name) === true || undefined,
    schema: plain(property),
  }));
}

/** A schema as JSON, with references to the named ones inside it and `enum` for a choice of constants. */
function plain(node: unknown, self?: TSchema): unknown {
  if (Array.isArray(node)) return node.map((item) => plain(item));
  if (!isJsonObject(node)) return node;
  const name = node === self ? undefined : NAMES.get(JSON.stringify(node));
  if (name) return { $ref: `#/components/schemas/${name}` };
  const { anyOf, ...rest } = node;
  const constants = Array.isArray(anyOf) ? anyOf.map((choice) => isJsonObject(choice) && choice.const) : [];
  if (constants.length > 0 && constants.every(Boolean)) return { type: "string", enum: constants, ...rest };
  return Object.fromEntries(Object.entries(node).map(([key, value]) => [key, plain(value)]));
}
