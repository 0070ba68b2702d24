import { DEFAULT_RETENTION, type Retention } from "../retention.js";
import {
  assertName,
  assertValid,
  listName,
  needsRoom,
  recordKeyOf,
  recordName,
  STAMP_NAME,
} from "./operations.js";
import { cursorAt, lifeBounds, MAX_PAGE_BYTES, pageLength, startOf } from "./paging.js";
import { Cluster } from "./redis/cluster.js";
import { CommitPlan } from "./redis/commit-plan.js";
import type { Connection } from "./redis/connection.js";
import { RedisRefusal, SetupError, toStoreError } from "./redis/failures.js";
import { Link, type Links, type Listener } from "./redis/link.js";
import { decodeRecord, type Replies } from "./redis/scripts.js";
import { type Address, parseTarget, type TargetOptions } from "./redis/target.js";
import {
  type Commit,
  type CommitResult,
  type ListRange,
  type Page,
  type PageQuery,
  type RootStore,
  type Snapshot,
  StoreError,
} from "./store.js";

export interface RedisStoreOptions extends TargetOptions {
  /** Replicas with the same namespace share their state. */
  readonly namespace: string;
  /** Any text. Changing it changes the stamp, as a restart of Redis does. */
  readonly epoch?: string | undefined;
  readonly retention?: Retention;
  readonly onEvent?: Listener | undefined;
}

/** Resolves even if Redis is unreachable. Rejects, saying what to set, if it is unfit or refuses us. */
export async function openRedisStore(options: RedisStoreOptions): Promise<RootStore> {
  const { namespace, epoch = "", retention = DEFAULT_RETENTION, onEvent = () => {} } = options;
  assertName("namespace", namespace);
  const target = parseTarget(options);
  const probeKey = `${prefixOf(namespace, "default")}probe`;
  const links =
    target.topology.kind === "cluster"
      ? new Cluster(target, probeKey, onEvent)
      : new Link(target, target.addresses[0] as Address, probeKey, onEvent);
  const shared = { links, namespace, retention, epoch: epoch.toWellFormed() };
  return new RedisStore(shared, "default").forTeam("default").catch((error: unknown) => {
    links.close();
    throw error;
  });
}

/** The braces keep all of a team's keys in one slot of a cluster. No namespace holds a slash. */
function prefixOf(namespace: string, team: string): string {
  return team === "default" ? `failshut:{${namespace}}:` : `failshut:{${namespace}/${team}}:`;
}

/** What the stores of all teams have in common. */
interface Shared {
  readonly links: Links;
  readonly namespace: string;
  readonly epoch: string;
  readonly retention: Retention;
}

class RedisStore implements RootStore {
  readonly #shared: Shared;
  readonly #prefix: string;

  constructor(shared: Shared, team: string) {
    this.#shared = shared;
    this.#prefix = prefixOf(shared.namespace, team);
  }

  get available(): boolean {
    return this.#shared.links.connectionFor(this.#prefix) !== undefined;
  }

  get retention(): Retention {
    return this.#shared.retention;
  }

  async forTeam(name: string): Promise<RedisStore> {
    assertName("team's name", name);
    const store = new RedisStore(this.#shared, name);
    await this.#shared.links.join(store.#prefix);
    await store.count({ list: "probe" }, Infinity).catch((error: unknown) => {
      if (!(error instanceof RedisRefusal && error.code === "NOPERM")) return;
      throw new SetupError(
        `The Redis user may not use \`${store.#prefix}*\`. Give it the ACL in docs/redis.md.`,
      );
    });
    return store;
  }

  async read(keys: readonly string[], deadline: number): Promise<Snapshot> {
    const names = [STAMP_NAME, ...keys.map(recordName)].map((name) => this.#prefix + name);
    const [now, stamp, server, replies] = await run(
      this.#acquire(),
      "read",
      names,
      [this.#shared.epoch],
      deadline,
    );
    return { now, stamp, server, records: keys.map((key, index) => decodeRecord(key, replies[index])) };
  }

  async commit(commit: Commit, deadline: number): Promise<CommitResult> {
    assertValid(commit);
    const connection = this.#acquire();
    if (!(performance.now() < deadline)) return { status: "late" };
    const plan = new CommitPlan(commit, this.#prefix);
    const before = connection.clock.toServerTime(deadline);
    try {
      const args = plan.args(before, this.#shared.epoch, "room");
      return plan.result(await run(connection, "commit", plan.keys, args, deadline));
    } catch (error) {
      if (!(error instanceof RedisRefusal && error.code === "OOM")) throw error;
    }
    // A full Redis refuses a `#!lua` script before it starts, so this is not a second run.
    const args = plan.args(before, this.#shared.epoch, needsRoom(commit) ? "full" : "room");
    return plan.result(await run(connection, "commitWhenFull", plan.keys, args, deadline));
  }

  // Two trips, because a script must be told its keys.
  async page(query: PageQuery, deadline: number): Promise<Page> {
    const connection = this.#acquire();
    const list = this.#prefix + listName(query.list);
    const start = startOf(query);
    const bounds = boundsOf(query);
    const selection = [
      ...bounds,
      String(query.ascending ? -pageLength(query) : pageLength(query)),
      ...(start ? [String(start.expiresAt), start.name] : []),
    ];
    const [, count, members] = await run(connection, "range", [list], selection, deadline);
    if (query.ascending) members.reverse();

    const keys = [list, this.#prefix + STAMP_NAME, ...members.map(([name]) => this.#prefix + name)];
    const args = [this.#shared.epoch, ...bounds, String(MAX_PAGE_BYTES), String(this.#prefix.length)];
    const [now, stamp, replies] = await run(connection, "page", keys, args, deadline);
    const visited = members.slice(0, replies.length);
    const found = visited.flatMap(([name, expiresAt], index) => {
      const record = decodeRecord(recordKeyOf(name), replies[index]);
      return record ? [{ record, expiresAt }] : [];
    });
    const last = visited.length < count ? visited.at(-1) : undefined;
    return {
      now,
      stamp,
      records: found.map(({ record }) => record),
      expiries: found.map(({ expiresAt }) => expiresAt),
      next: last && cursorAt({ name: last[0], expiresAt: last[1] }),
    };
  }

  async count(range: ListRange, deadline: number): Promise<number> {
    const list = this.#prefix + listName(range.list);
    const [, count] = await run(this.#acquire(), "range", [list], [...boundsOf(range), "0"], deadline);
    return count;
  }

  async close(): Promise<void> {
    this.#shared.links.close();
  }

  /** The connection for one more call. Throws at once if there is none to be had. */
  #acquire(): Connection {
    const connection = this.#shared.links.connectionFor(this.#prefix);
    if (connection === undefined) throw new StoreError("Redis is unavailable.");
    if (connection.isBackedUp) throw new StoreError("Too many calls are waiting for Redis.");
    return connection;
  }
}

async function run<Name extends keyof Replies>(
  connection: Connection,
  name: Name,
  keys: readonly string[],
  args: readonly string[],
  deadline: number,
): Promise<Replies[Name]> {
  try {
    return await connection.run(name, keys, args, deadline);
  } catch (error) {
    throw toStoreError(error);
  }
}

function boundsOf(range: ListRange): string[] {
  const { moreThanMs, atMostMs } = lifeBounds(range);
  return [moreThanMs, atMostMs].map((ms) => String(Math.min(Math.max(ms, 0), Number.MAX_SAFE_INTEGER)));
}
