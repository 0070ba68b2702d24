import { StoreError } from "../store.js";
import { Connection } from "./connection.js";
import { SetupError, setupErrorIn, toStoreError } from "./failures.js";
import { announcer, Link, type Links, type Listener, pause, PROBE_EVERY_MS, RETRY_EVERY_MS } from "./link.js";
import { readInfo } from "./probe.js";
import type { Address, Target } from "./target.js";

interface Shard {
  readonly firstSlot: number;
  readonly lastSlot: number;
  /** The primary comes first. */
  readonly nodes: readonly Address[];
}

/**
 * Keeps a link to each primary that holds a team's keys, by asking the cluster for its layout. A redirect
 * is never followed, because it would carry a commit to a server with another clock that has not been probed.
 */
export class Cluster implements Links {
  readonly #target: Target;
  readonly #probeKey: string;
  readonly #onEvent: Listener;
  readonly #closing = new AbortController();
  readonly #byPrefix = new Map<string, Link | undefined>();
  readonly #byNode = new Map<string, Link>();
  readonly #firstTry: Promise<StoreError | undefined>;
  #layout: readonly Shard[] = [];
  #asked: { readonly connection: Connection; readonly address: Address } | undefined;

  constructor(target: Target, probeKey: string, onEvent: Listener) {
    this.#target = target;
    this.#probeKey = probeKey;
    this.#onEvent = onEvent;
    this.#firstTry = this.#readLayout();
    void this.#maintain();
  }

  async join(prefix: string): Promise<void> {
    const failure = await this.#firstTry;
    if (failure instanceof SetupError && this.#layout.length === 0) throw failure;
    const link = this.#linkFor(prefix);
    this.#byPrefix.set(prefix, link);
    await link?.join();
  }

  connectionFor(prefix: string): Connection | undefined {
    return this.#byPrefix.get(prefix)?.connectionFor();
  }

  close(): void {
    this.#closing.abort();
    this.#asked?.connection.close();
    for (const link of this.#byNode.values()) link.close();
  }

  async #maintain(): Promise<void> {
    const { signal } = this.#closing;
    const announce = announcer(this.#onEvent, signal);
    let failure = await this.#firstTry;
    for (;;) {
      // Once there are links, each speaks for its own node.
      if (failure && !(failure instanceof SetupError) && this.#layout.length === 0) announce(failure);
      const allServed = [...this.#byPrefix.keys()].every((prefix) => this.connectionFor(prefix));
      await pause(allServed && !failure ? PROBE_EVERY_MS : RETRY_EVERY_MS, signal);
      if (signal.aborted) return;
      // A node that is cut off would go on giving the layout from before.
      if (!allServed) this.#asked?.connection.close();
      failure = await this.#readLayout();
      if (failure instanceof SetupError) announce(failure);
      this.#followLayout();
    }
  }

  #followLayout(): void {
    for (const prefix of this.#byPrefix.keys()) this.#byPrefix.set(prefix, this.#linkFor(prefix));
    const inUse = new Set(this.#byPrefix.values());
    for (const [node, link] of this.#byNode) {
      if (inUse.has(link)) continue;
      link.close();
      this.#byNode.delete(node);
    }
  }

  #linkFor(prefix: string): Link | undefined {
    const slot = slotOf(prefix);
    const primary = this.#layout.find(({ firstSlot, lastSlot }) => firstSlot <= slot && slot <= lastSlot)
      ?.nodes[0];
    if (primary === undefined || this.#closing.signal.aborted) return undefined;
    const node = nameOf(primary);
    const link =
      this.#byNode.get(node) ??
      new Link(this.#target, primary, this.#probeKey, (event) => this.#onEvent({ ...event, node }));
    this.#byNode.set(node, link);
    return link;
  }

  /** Asks each known node once, and gives the most telling failure unless one answers. */
  async #readLayout(): Promise<StoreError | undefined> {
    let failure = new StoreError("The store is closed.");
    for (const address of this.#nodesInTurn()) {
      if (this.#closing.signal.aborted) break;
      try {
        this.#layout = await this.#ask(address);
        return undefined;
      } catch (error) {
        this.#asked?.connection.close();
        if (!(failure instanceof SetupError)) failure = setupErrorIn([error]) ?? toStoreError(error);
      }
    }
    return failure;
  }

  /** Starts with the node that was asked last if it is still connected, and else with the one after it. */
  #nodesInTurn(): Address[] {
    const known = [...this.#target.addresses, ...this.#layout.flatMap(({ nodes }) => nodes)];
    const nodes = [...new Map(known.map((node) => [nameOf(node), node])).values()];
    const asked = this.#asked;
    if (asked === undefined) return nodes;
    const last = nodes.findIndex((node) => nameOf(node) === nameOf(asked.address));
    const first = asked.connection.ended.aborted ? last + 1 : last;
    return [...nodes.slice(first), ...nodes.slice(0, first)];
  }

  async #ask(address: Address): Promise<Shard[]> {
    if (this.#asked?.connection.ended.aborted !== false || nameOf(this.#asked.address) !== nameOf(address)) {
      this.#asked?.connection.close();
      this.#asked = { connection: new Connection(this.#target, address), address };
      await this.#asked.connection.open();
      await readInfo(this.#asked.connection, this.#target.topology);
    }
    type Reply = [first: number, last: number, ...nodes: [host: string | null, port: number][]][];
    const reply = (await this.#asked.connection.command("cluster", ["slots"], Infinity)) as Reply;
    if (reply.length === 0) throw new StoreError("The cluster has assigned no slots.");
    return reply.map(([firstSlot, lastSlot, ...nodes]) => ({
      firstSlot,
      lastSlot,
      // A node that leaves out a host means the one that we reached it at.
      nodes: nodes.map(([host, port]) => ({ host: host || address.host, port })),
    }));
  }
}

function nameOf({ host, port }: Address): string {
  return `${host}:${port}`;
}

/** The CRC-16/XMODEM of the hash tag, as the Cluster specification has it. ioredis does not export its own. */
function slotOf(prefix: string): number {
  let crc = 0;
  for (const byte of Buffer.from(prefix.slice(prefix.indexOf("{") + 1, prefix.indexOf("}")))) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  return crc % 16_384;
}
