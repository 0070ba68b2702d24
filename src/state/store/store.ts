import type { Retention } from "../retention.js";

/**
 * All that the state machines need from memory or Redis. Times called `deadline` are on this
 * process's `performance.now()` clock; every other time is the store's, in epoch milliseconds.
 * Each call settles by its deadline, and rejects with a `StoreError` and nothing else.
 */
export interface Store {
  /** The records under `keys`, in order, all from one moment. */
  read(keys: readonly string[], deadline: number): Promise<Snapshot>;
  /** Applies all of the operations or none, and none after the deadline. After a rejection it is unknown which. */
  commit(commit: Commit, deadline: number): Promise<CommitResult>;
  /** Records of a list, those that expire last coming first, at a cost that the list's length does not set. */
  page(query: PageQuery, deadline: number): Promise<Page>;
  /** How many records of a list are in the range. */
  count(range: ListRange, deadline: number): Promise<number>;
  readonly available: boolean;
  /** What the operator has set, for those who write records. */
  readonly retention: Retention;
}

/** The store of the team `default`, which owns what the stores of all teams share. */
export interface RootStore extends Store {
  /**
   * A team's own records, lists and quotas, the same each time. Resolves even if they are out of reach, and
   * rejects, saying what to change, for a bad name or a wrong setting. It needs no closing.
   */
  forTeam(name: string): Promise<Store>;
  /** Closes every team's store. */
  close(): Promise<void>;
}

export class StoreError extends Error {
  override readonly name = "StoreError";
}

/** The caller's time ran out through no fault of the store's. A commit may still have been applied. */
export class OutOfTime extends StoreError {}

/** A query's `after` is not a cursor: the asker's fault, not the store's. */
export class CursorError extends StoreError {}

export interface Moment {
  readonly now: number;
  /** Changes whenever the store may have lost writes: a restart, a failover or a new operator's epoch. */
  readonly stamp: string;
}

/** The one record that a store reads by itself, to learn of a hold and of a stamp that was carried over. */
export const STAMP_RECORD = { kind: "stamp", id: "current" } as const;

export interface StoredRecord {
  readonly key: string;
  readonly body: string;
  /** Never the same for two writes, even across a restore. */
  readonly revision: string;
  readonly writtenAt: number;
  readonly lists: readonly string[];
}

export interface Snapshot extends Moment {
  /** The stamp that the server would give but for `STAMP_RECORD`. The memory store has none. */
  readonly server?: string;
  readonly records: readonly (StoredRecord | undefined)[];
}

/** A list that holds the records or windows of one kind, and how long it may get. A window keeps to one list. */
export interface Quota {
  readonly list: string;
  readonly max: number;
}

/**
 * A commit writes each key at most once; records and windows have separate keys. Conditions see the
 * store as it was before the commit. Keys, lists and bodies hold no lone surrogates.
 */
export type Operation =
  /** The key still has this revision, or is still absent. */
  | { readonly op: "expect"; readonly key: string; readonly revision: string | undefined }
  /** Writes a record, if `previous` is still what the key holds, and moves it from its old lists to `lists`. */
  | {
      readonly op: "put";
      readonly key: string;
      readonly previous: StoredRecord | undefined;
      readonly body: string;
      /** For a writer that must know it in advance. No other write may ever have the same. */
      readonly revision?: string;
      readonly keepMs: number;
      readonly lists: readonly string[];
      /** The record joins this list too. Only a new record can find it full. */
      readonly quota: Quota;
      /**
       * The store need keep only the body, which takes far less room. It may then give no `writtenAt` or `lists`
       * for the record, so the record must never leave these lists or be given the same body again.
       */
      readonly bare?: boolean;
      /** It is small and only accompanies a change, so a full store that takes the change takes this too. */
      readonly needsNoRoom?: boolean;
    }
  /** Removes a record from the store and its lists, if it is unchanged. */
  | { readonly op: "delete"; readonly previous: StoredRecord }
  /**
   * Adds to a sliding window if its total stays within `max`. Both are safe integers, not negative.
   * The amount counts for `windowMs` and up to a sixtieth more, whatever later charges give as `windowMs`.
   */
  | {
      readonly op: "charge";
      readonly key: string;
      readonly amount: number;
      readonly max: number;
      readonly windowMs: number;
      readonly quota: Quota;
      /** Only checks that the amount would fit. */
      readonly dryRun: boolean;
    }
  /** Takes back a charge, as far as it still counts. `windowMs` is the charge's, and `chargedAt` its commit's `now`. */
  | {
      readonly op: "refund";
      readonly key: string;
      readonly amount: number;
      readonly windowMs: number;
      readonly chargedAt: number;
    };

export interface Commit {
  readonly operations: readonly Operation[];
  /** The stamp that the operations were planned under, if they rest on a read. While it is held, a write rejects. */
  readonly stamp?: string | undefined;
  /** The commit is `late` from this moment on, even within its deadline. */
  readonly before?: number | undefined;
  /** A full store takes it too. Only for the few small records that an incident needs; quotas still hold. */
  readonly evenIfFull?: boolean;
}

/** Time and stamp are checked first, then the operations in order (`index` is the first that failed), then room. */
export type CommitResult =
  | { readonly status: "committed"; readonly now: number }
  | {
      readonly status: "conflict";
      readonly now: number;
      readonly index: number;
      readonly current: StoredRecord | undefined;
    }
  /** `retryAfterMs` is when enough will have left the window; undefined if the amount can never fit. */
  | { readonly status: "over_limit"; readonly index: number; readonly retryAfterMs: number | undefined }
  | { readonly status: "stale_stamp" }
  | { readonly status: "late" }
  | { readonly status: "full" };

/** The records of a list whose remaining life is in `(moreThanMs, atMostMs]`. */
export interface ListRange {
  readonly list: string;
  readonly moreThanMs?: number;
  readonly atMostMs?: number;
}

export interface PageQuery extends ListRange {
  /** At least 1. A page holds no more than 1,000 records. */
  readonly limit: number;
  /** A previous page's `next`. */
  readonly after?: string | undefined;
  /** Starts at the other end of the range, those that expire first coming first. */
  readonly ascending?: boolean;
}

export interface Page extends Moment {
  /** Fewer than `limit` if their bodies are large or some have just left. Only `next` tells if more follow. */
  readonly records: readonly StoredRecord[];
  /** When each of them expires. */
  readonly expiries: readonly number[];
  readonly next: string | undefined;
}
