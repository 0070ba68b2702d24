import { isSpecType, METHOD_NOT_FOUND, ProtocolError } from "@modelcontextprotocol/client";
import type { ServerEventBus } from "@modelcontextprotocol/server";
import { within } from "../../protocol/deadline.js";
import type { JsonObject } from "../../protocol/json.js";
import { type List, LISTS } from "./connect.js";
import type { Upstream } from "./upstream.js";

const IS_SOUND = {
  prompts: isSpecType.Prompt,
  resources: isSpecType.Resource,
  resourceTemplates: isSpecType.ResourceTemplate,
};

interface Listing {
  readonly upstream: Upstream;
  /** What it last answered. */
  readonly lists: Partial<Record<List, JsonObject[]>>;
  /** Its requests that nobody waits for any more. While there are any, nobody waits for a new one. */
  overdue: number;
}

/** The lists of several servers as one. A server that is dead or slow keeps back only its own part. */
export class JoinedLists {
  readonly #listings: Listing[];
  readonly #changes: ServerEventBus;
  readonly #waitMs: number;

  constructor(upstreams: readonly Upstream[], changes: ServerEventBus, waitMs: number) {
    this.#listings = upstreams.map((upstream) => ({ upstream, lists: {}, overdue: 0 }));
    this.#changes = changes;
    this.#waitMs = waitMs;
  }

  /** Starts every server, and waits for those that are prompt. */
  async start(): Promise<void> {
    await this.#refresh("tools");
  }

  /** Tools and prompts get their server's name. A resource keeps its URI, which results refer to. */
  async list(list: List): Promise<JsonObject[]> {
    await this.#refresh(list);
    const isNamed = list === "tools" || list === "prompts";
    return this.#listings.flatMap(({ upstream, lists }) =>
      (lists[list] ?? []).map((item) =>
        isNamed ? { ...item, name: upstream.prefix + (item.name as string) } : item,
      ),
    );
  }

  /** The first server that lists the URI, or else a template for it, or else anything of its scheme. */
  async ownerOf(uri: string): Promise<Upstream | undefined> {
    const find = (fits: (known: string) => boolean): Upstream | undefined =>
      this.#listings.find(({ lists: { resources = [], resourceTemplates = [] } }) =>
        [...resources, ...resourceTemplates].some((item) => fits((item.uri ?? item.uriTemplate) as string)),
      )?.upstream;
    const listing = (): Upstream | undefined => find((known) => known === uri);
    if (!listing()) await Promise.all([this.#refresh("resources"), this.#refresh("resourceTemplates")]);
    return (
      listing() ??
      find((known) => known.includes("{") && uri.startsWith(known.slice(0, known.indexOf("{")))) ??
      find((known) => known.split(":")[0] === uri.split(":")[0])
    );
  }

  async #refresh(list: List): Promise<void> {
    const deadline = performance.now() + this.#waitMs;
    await Promise.all(
      this.#listings.map(async (listing) => {
        const before = listing.lists[list];
        const answered = itemsOf(listing.upstream, list).then((items) => (listing.lists[list] = items));
        if (listing.overdue === 0) {
          if ((await within(answered, deadline)) !== "late") return;
          listing.upstream.warn(
            "The MCP server is slow to answer, so the lists go out without waiting for it.",
          );
        }
        listing.overdue++;
        void answered.then((items) => {
          listing.overdue--;
          // Only a difference is announced, or a client would ask a slow server without end.
          if (JSON.stringify(items) !== JSON.stringify(before ?? []))
            this.#changes.publish({ kind: `${LISTS[list].capability}_list_changed` });
        });
      }),
    );
  }
}

/** Never rejects. */
async function itemsOf(upstream: Upstream, list: List): Promise<JsonObject[]> {
  // Its failure is logged where it happens.
  const connection = await upstream.connection().catch(() => undefined);
  if (connection === undefined) return [];
  try {
    if (list === "tools") return (await upstream.listTools()) as JsonObject[];
    const items = await connection.send((client) => client.listAll(list));
    return items.filter((item) => IS_SOUND[list](item)) as JsonObject[];
  } catch (error) {
    const isOffered = !(error instanceof ProtocolError && error.code === METHOD_NOT_FOUND);
    if (isOffered) upstream.warn(`${LISTS[list].method} failed: ${(error as Error).message}`);
    return [];
  }
}
