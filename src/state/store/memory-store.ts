import { randomUUID } from "node:crypto";
import { getHeapStatistics } from "node:v8";
import { DEFAULT_RETENTION, type Retention } from "../retention.js";
import { ExpiringTable, type Row } from "./expiring-table.js";
import {
  adds,
  assertName,
  assertValid,
  bucketMs,
  type Charge,
  listName,
  listsOf,
  needsRoom,
  type Put,
  recordName,
  type Refund,
  targetOf,
  wholeMs,
} from "./operations.js";
import { cursorAt, lifeBounds, MAX_PAGE_BYTES, pageLength, startOf } from "./paging.js";
import {
  type Commit,
  type CommitResult,
  type ListRange,
  type Operation,
  OutOfTime,
  type Page,
  type PageQuery,
  type RootStore,
  type Snapshot,
  type Store,
  type StoredRecord,
  StoreError,
} from "./store.js";

interface Entry extends Row {
  readonly record: StoredRecord | undefined;
  readonly buckets: readonly Bucket[];
}

const MOST_BYTES = 512 * 1024 * 1024;
const ENTRY_BYTES = 700;
const BUCKET_BYTES = 80;

/** What the stores of all teams have in common. */
interface Shared {
  readonly teams: Map<string, MemoryStore>;
  readonly used: { bytes: number };
}

/** The store of a single process, which a restart forgets. */
export class MemoryStore implements RootStore {
  readonly retention: Retention;
  readonly #stamp = randomUUID();
  readonly #now: () => number;
  readonly #maxBytes: number;
  readonly #shared: Shared;
  readonly #table: ExpiringTable<Entry>;
  readonly #revisionPrefix = `${this.#stamp.slice(-12)}.`;
  #writes = 0;
  #open = true;

  constructor(
    { now = () => Date.now(), maxBytes = shareOfHeap(), retention = DEFAULT_RETENTION } = {},
    shared?: Shared,
  ) {
    this.#now = () => Math.floor(now());
    this.#maxBytes = maxBytes;
    this.retention = retention;
    this.#shared = shared ?? { teams: new Map([["default", this]]), used: { bytes: 0 } };
    this.#table = new ExpiringTable(this.#now, this.#shared.used);
  }

  get available(): boolean {
    return this.#open;
  }

  async forTeam(name: string): Promise<Store> {
    assertName("team's name", name);
    const { teams } = this.#shared;
    const store =
      teams.get(name) ??
      new MemoryStore({ now: this.#now, maxBytes: this.#maxBytes, retention: this.retention }, this.#shared);
    store.#open = this.#open;
    teams.set(name, store);
    return store;
  }

  /** How many records and windows take up memory, expired or not. */
  get size(): number {
    return this.#table.size;
  }

  async read(keys: readonly string[], deadline: number): Promise<Snapshot> {
    const now = this.#begin(deadline);
    const records = keys.map((key) => this.#table.get(recordName(key), now)?.record);
    return { now, stamp: this.#stamp, records };
  }

  async commit(commit: Commit, deadline: number): Promise<CommitResult> {
    assertValid(commit);
    const now = this.#begin(Infinity);
    if (!(performance.now() < deadline && now < (commit.before ?? Infinity))) return { status: "late" };
    if (commit.stamp !== undefined && commit.stamp !== this.#stamp) return { status: "stale_stamp" };
    for (const [index, operation] of commit.operations.entries()) {
      const refusal = this.#check(operation, index, now);
      if (refusal) return refusal;
    }
    const entries = commit.operations.flatMap((operation) => this.#entryAfter(operation, now) ?? []);
    if (!this.#withinQuotas(commit, now) || (needsRoom(commit) && !this.#hasRoom(entries, now))) {
      return { status: "full" };
    }
    for (const entry of entries) {
      if (entry.expiresAt > now) this.#table.set(entry);
      else this.#table.delete(entry.name);
    }
    return { status: "committed", now };
  }

  async page(query: PageQuery, deadline: number): Promise<Page> {
    const now = this.#begin(deadline);
    const { moreThanMs, atMostMs } = lifeBounds(query);
    let entriesLeft = pageLength(query);
    let bytesLeft = MAX_PAGE_BYTES;
    let last: Entry | undefined;
    const records: StoredRecord[] = [];
    const expiries: number[] = [];
    const list = this.#table.list(listName(query.list));
    const start = startOf(query);
    for (const entry of query.ascending
      ? list.ascend(now + moreThanMs, start)
      : list.descend(now + atMostMs, start)) {
      if (entry.expiresAt <= now + moreThanMs || entry.expiresAt > now + atMostMs) break;
      if (last && (entriesLeft === 0 || bytesLeft <= 0)) {
        return { now, stamp: this.#stamp, records, expiries, next: cursorAt(last) };
      }
      if (entry.record) {
        records.push(entry.record);
        expiries.push(entry.expiresAt);
      }
      bytesLeft -= Buffer.byteLength(entry.record?.body ?? "");
      entriesLeft--;
      last = entry;
    }
    return { now, stamp: this.#stamp, records, expiries, next: undefined };
  }

  async count(range: ListRange, deadline: number): Promise<number> {
    return this.#count(range, this.#begin(deadline));
  }

  async close(): Promise<void> {
    for (const store of this.#shared.teams.values()) {
      store.#open = false;
      store.#table.close();
    }
  }

  #begin(deadline: number): number {
    if (!this.#open) throw new StoreError("The store is closed.");
    if (performance.now() < deadline) return this.#now();
    throw new OutOfTime("The deadline passed before the store was asked.");
  }

  #count(range: ListRange, now: number): number {
    const { moreThanMs, atMostMs } = lifeBounds(range);
    const list = this.#table.list(listName(range.list));
    return Math.max(list.countUpTo(now + atMostMs) - list.countUpTo(now + moreThanMs), 0);
  }

  #check(operation: Operation, index: number, now: number): CommitResult | undefined {
    const entry = this.#table.get(targetOf(operation), now);
    switch (operation.op) {
      case "expect":
      case "put":
      case "delete": {
        const expected = operation.op === "expect" ? operation.revision : operation.previous?.revision;
        const current = entry?.record;
        return current?.revision === expected ? undefined : { status: "conflict", now, index, current };
      }
      case "charge": {
        const retryAfterMs = waitToFit(liveBuckets(entry, now), operation, now);
        return retryAfterMs === 0 ? undefined : { status: "over_limit", index, retryAfterMs };
      }
      case "refund":
        return undefined;
    }
  }

  /** What an operation leaves under its name, if it writes. A deletion leaves an expired entry. */
  #entryAfter(operation: Operation, now: number): Entry | undefined {
    const name = targetOf(operation);
    switch (operation.op) {
      case "expect":
        return undefined;
      case "put":
        return recordEntry(
          name,
          operation,
          operation.revision ?? `${this.#revisionPrefix}${++this.#writes}`,
          now,
        );
      case "delete":
        return { name, expiresAt: now, lists: [], bytes: 0, record: undefined, buckets: [] };
      case "charge": {
        if (!adds(operation)) return undefined;
        const buckets = charged(liveBuckets(this.#table.get(name, now), now), operation, now);
        return windowEntry(name, buckets, [listName(operation.quota.list)]);
      }
      case "refund": {
        const entry = this.#table.get(name, now);
        return entry && windowEntry(name, refunded(entry.buckets, operation), entry.lists);
      }
    }
  }

  #withinQuotas({ operations }: Commit, now: number): boolean {
    const lengths = new Map<string, number>();
    const isNew = (operation: Operation): operation is Put | Charge =>
      (operation.op === "put" || (operation.op === "charge" && adds(operation))) &&
      !this.#table.get(targetOf(operation), now);
    return operations.filter(isNew).every(({ quota }) => {
      const length = (lengths.get(quota.list) ?? this.#count(quota, now)) + 1;
      lengths.set(quota.list, length);
      return length <= quota.max;
    });
  }

  #hasRoom(entries: readonly Entry[], now: number): boolean {
    let growth = 0;
    for (const entry of entries) growth += entry.bytes - (this.#table.get(entry.name, now)?.bytes ?? 0);
    const { used } = this.#shared;
    if (used.bytes + growth > this.#maxBytes) this.#table.sweep(now);
    return used.bytes + growth <= this.#maxBytes;
  }
}

/** A quarter, because requests need the rest, and V8 may keep even ASCII text in two bytes a character. */
function shareOfHeap(): number {
  return Math.min(MOST_BYTES, getHeapStatistics().heap_size_limit / 4);
}

function liveBuckets(entry: Entry | undefined, now: number): Bucket[] {
  return entry?.buckets.filter((bucket) => bucket.expiresAt > now) ?? [];
}

function recordEntry(name: string, put: Put, revision: string, now: number): Entry {
  const lists = listsOf(put);
  const record = { key: put.key, body: put.body, revision, writtenAt: now, lists };
  const bytes = ENTRY_BYTES + name.length + Buffer.byteLength(put.body);
  return {
    name,
    expiresAt: now + wholeMs(put.keepMs),
    lists: lists.map(listName),
    bytes,
    record,
    buckets: [],
  };
}

function windowEntry(name: string, buckets: readonly Bucket[], lists: readonly string[]): Entry {
  const bytes = ENTRY_BYTES + name.length + BUCKET_BYTES * buckets.length;
  return { name, expiresAt: buckets.at(-1)?.expiresAt ?? 0, lists, bytes, record: undefined, buckets };
}

/** The charges that leave a window together. A window's buckets are in order of expiry. */
interface Bucket {
  readonly expiresAt: number;
  readonly amount: number;
}

/** How long until the charge fits: 0 if it does now, undefined if it never will. */
function waitToFit(buckets: readonly Bucket[], charge: Charge, now: number): number | undefined {
  let room = charge.max - charge.amount;
  if (room < 0) return undefined;
  // The newest bucket that there is no room for must go, and all that are older go before it.
  const blocking = buckets.findLast((bucket) => (room -= bucket.amount) < 0);
  return blocking ? blocking.expiresAt - now : 0;
}

function charged(buckets: readonly Bucket[], charge: Charge, now: number): Bucket[] {
  const expiresAt = expiryOf(now, charge.windowMs);
  const index = buckets.findLastIndex((bucket) => bucket.expiresAt <= expiresAt);
  const found = buckets[index];
  return found?.expiresAt === expiresAt
    ? buckets.with(index, { expiresAt, amount: found.amount + charge.amount })
    : buckets.toSpliced(index + 1, 0, { expiresAt, amount: charge.amount });
}

function refunded(buckets: readonly Bucket[], refund: Refund): Bucket[] {
  const expiresAt = expiryOf(refund.chargedAt, refund.windowMs);
  return buckets.map((bucket) =>
    bucket.expiresAt === expiresAt
      ? { expiresAt, amount: Math.max(bucket.amount - refund.amount, 0) }
      : bucket,
  );
}

/** Rounds up, so that a charge leaves late and never early. */
function expiryOf(chargedAt: number, windowMs: number): number {
  const width = bucketMs(windowMs);
  return Math.ceil((chargedAt + wholeMs(windowMs)) / width) * width;
}
