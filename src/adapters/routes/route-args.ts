import type { FastifyRequest } from "fastify";
import { quoted } from "../../protocol/printable.js";

type Fields = Record<string, unknown>;

/** The path parameters, query and body of a request as one set of arguments. */
export class RouteArgs {
  readonly #request: FastifyRequest;
  readonly #params: Fields;
  readonly #query: Fields;
  readonly #body: Fields;

  constructor(request: FastifyRequest) {
    const { params, query, body } = request;
    this.#request = request;
    this.#params = params as Fields;
    this.#query = query as Fields;
    this.#body = hasFields(body) ? body : body === undefined ? {} : { body };
  }

  /** Throws a 400 for a name that is given twice: the policy would see one value and the handler either. */
  merged(): Fields {
    const merged = new Map<string, unknown>();
    for (const [name, value] of [this.#params, this.#query, this.#body].flatMap((part) =>
      Object.entries(part),
    )) {
      if (merged.has(name)) {
        const message = `${quoted(name)} is in more than one of the path, the query and the body.`;
        throw Object.assign(new Error(message), { statusCode: 400 });
      }
      merged.set(name, value);
    }
    return Object.fromEntries(merged);
  }

  /** Puts the checked arguments where the handler reads them. A default goes in the body, or else the query. */
  replace(args: Fields): void {
    const request = this.#request;
    const bodyHasFields = hasFields(request.body);
    const homeOf = (name: string): Fields =>
      [this.#params, this.#query, this.#body].find((part) => Object.hasOwn(part, name)) ??
      (bodyHasFields ? this.#body : this.#query);
    const shareOf = (part: Fields): Fields =>
      Object.fromEntries(Object.entries(args).filter(([name]) => homeOf(name) === part));
    request.params = shareOf(this.#params);
    request.query = shareOf(this.#query);
    request.body = bodyHasFields ? shareOf(this.#body) : shareOf(this.#body).body;
  }
}

function hasFields(body: unknown): body is Fields {
  const prototype: unknown =
    typeof body === "object" && body !== null ? Object.getPrototypeOf(body) : undefined;
  // Anything else, such as a list or a Buffer, goes whole under the name `body`.
  return prototype === null || (prototype !== undefined && Object.getPrototypeOf(prototype) === null);
}
