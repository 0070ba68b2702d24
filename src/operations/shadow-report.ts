import { randomUUID } from "node:crypto";
import type { AuditEvent } from "../audit/events.js";
import type { ShadowDifference } from "../protocol/version.js";
import { ShadowCounts, type Store } from "../state/index.js";

const MAX_KINDS = 1000;
const SHARE_AFTER_MS = 500;
const SHARE_TIMEOUT_MS = 1000;

type Differences = Map<string, ShadowDifference>;

/** What this process has seen of one shadow against one active version. */
interface Tally {
  readonly id: string;
  readonly pair: string;
  readonly differences: Differences;
}

/** Sums up where the shadow bundle has differed from the active one, on all replicas. */
export class ShadowReport {
  private readonly counts: ShadowCounts;
  private own: Tally | undefined;
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(store: Store) {
    this.counts = new ShadowCounts(store);
  }

  observe(event: AuditEvent): void {
    if (event.event !== "shadow") return;
    const { action, active, shadow, decision } = event;
    const pair = pairOf(event.activeVersion, event.version);
    if (this.own?.pair !== pair) {
      void this.share();
      this.own = { id: randomUUID(), pair, differences: new Map() };
    }
    add(this.own.differences, { action, active, shadow, count: 1, lastDecision: decision });
    this.shareSoon();
  }

  /** The most frequent first. */
  async of(
    active: string | undefined,
    shadow: string | undefined,
    deadline: number,
  ): Promise<ShadowDifference[]> {
    if (shadow === undefined) return [];
    const pair = pairOf(active, shadow);
    const own = this.own?.pair === pair ? this.own : undefined;
    const others = await this.counts.list(pair, own?.id, deadline);
    const sum: Differences = new Map();
    for (const difference of [...others.reverse(), ...(own?.differences.values() ?? [])])
      add(sum, difference);
    return [...sum.values()].sort((a, b) => b.count - a.count);
  }

  close(): Promise<void> {
    this.closed = true;
    return this.share();
  }

  private shareSoon(): void {
    if (!this.closed) this.timer ??= setTimeout(() => void this.share(), SHARE_AFTER_MS).unref();
  }

  /** Writes what has changed. Never rejects. */
  private async share(): Promise<void> {
    if (this.timer === undefined || this.own === undefined) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    const { id, pair, differences } = this.own;
    await this.counts
      .put(pair, id, [...differences.values()], performance.now() + SHARE_TIMEOUT_MS)
      .catch(() => this.shareSoon());
  }
}

function pairOf(active: string | undefined, shadow: string): string {
  return `${active ?? "none"}:${shadow}`;
}

function add(differences: Differences, difference: ShadowDifference): void {
  const key = `${difference.active} ${difference.shadow} ${difference.action}`;
  const count = differences.get(key)?.count ?? 0;
  if (count > 0 || differences.size < MAX_KINDS)
    differences.set(key, { ...difference, count: count + difference.count });
}
