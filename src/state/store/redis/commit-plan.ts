import { randomBytes } from "node:crypto";
import { adds, bucketMs, listName, listsOf, STAMP_NAME, targetOf, wholeMs } from "../operations.js";
import { type Commit, type CommitResult, type Operation, type Quota, StoreError } from "../store.js";
import { CommitCode, type CommitReply, decodeRecord } from "./scripts.js";

/** An operation as commit.lua reads it. Keys, lists and texts are indexes into KEYS and ARGV. */
interface Step {
  readonly key: number;
  readonly write?: "put" | "delete" | "charge" | "refund";
  readonly quotaList?: number;
  readonly quotaMax?: number;

  readonly expected?: string | undefined;
  readonly revision?: string;
  readonly keepMs?: number;
  readonly bare?: boolean | undefined;
  /** The record's lists, followed by its body. */
  readonly texts?: number;
  readonly join?: readonly number[];
  readonly leave?: readonly number[] | undefined;

  readonly windowMs?: number;
  readonly bucketMs?: number;
  readonly amount?: number;
  readonly max?: number;
  readonly chargedAt?: number;
}

const FIRST_TEXT = 3;

// Random, because a counter in Redis would repeat itself after a restore.
const REVISION_PREFIX = randomBytes(12).toString("base64url");
let revisions = 0;

/** A commit laid out for commit.lua. */
export class CommitPlan {
  readonly keys: string[] = [];
  readonly #commit: Commit;
  readonly #prefix: string;
  readonly #lists = new Map<string, number>();
  readonly #texts: string[] = [];
  readonly #steps: readonly Step[];

  constructor(commit: Commit, prefix: string) {
    this.#commit = commit;
    this.#prefix = prefix;
    if (commit.stamp !== undefined) this.keys.push(prefix + STAMP_NAME);
    this.#steps = commit.operations.map((operation) => this.#step(operation));
  }

  /** The script's arguments. `deadline` is on the server's clock. */
  args(deadline: number, epoch: string, space: "room" | "full"): string[] {
    const { stamp, before = Infinity } = this.#commit;
    const plan = {
      before: Math.max(Math.min(before, deadline, Number.MAX_SAFE_INTEGER), 0),
      stamp,
      epoch,
      prefixLength: this.#prefix.length,
      steps: this.#steps,
    };
    return [JSON.stringify(plan), space, ...this.#texts];
  }

  result(reply: CommitReply): CommitResult {
    switch (reply[1]) {
      case CommitCode.Committed:
        return { status: "committed", now: reply[0] };
      case CommitCode.Conflict: {
        const [now, , index, record] = reply;
        const operation = this.#commit.operations[index] as Operation;
        const { key } = operation.op === "delete" ? operation.previous : operation;
        return { status: "conflict", now, index, current: decodeRecord(key, record) };
      }
      case CommitCode.OverLimit:
        return { status: "over_limit", index: reply[2], retryAfterMs: reply[3] < 0 ? undefined : reply[3] };
      case CommitCode.StaleStamp:
        return { status: "stale_stamp" };
      case CommitCode.Late:
        return { status: "late" };
      case CommitCode.Full:
        return { status: "full" };
      case CommitCode.Held:
        throw new StoreError("The store is held for a restart of Redis.");
    }
  }

  #step(operation: Operation): Step {
    const key = this.keys.push(this.#prefix + targetOf(operation));
    switch (operation.op) {
      case "expect":
        return { key, expected: operation.revision };
      case "put": {
        const lists = listsOf(operation);
        const left = operation.previous?.lists.filter((list) => !lists.includes(list)) ?? [];
        const texts = FIRST_TEXT + this.#texts.length;
        this.#texts.push(JSON.stringify(lists), operation.body);
        return {
          key,
          write: "put",
          expected: operation.previous?.revision,
          revision: operation.revision ?? REVISION_PREFIX + (++revisions).toString(36),
          keepMs: wholeMs(operation.keepMs),
          bare: operation.bare,
          texts,
          join: lists.map((list) => this.#list(list)),
          leave: left.length > 0 ? left.map((list) => this.#list(list)) : undefined,
          quotaList: this.#list(operation.quota.list),
          quotaMax: finiteMax(operation.quota),
        };
      }
      case "delete": {
        const { revision, lists } = operation.previous;
        return { key, write: "delete", expected: revision, leave: lists.map((list) => this.#list(list)) };
      }
      case "charge": {
        const { amount, max, windowMs, quota } = operation;
        if (!adds(operation)) return { key, amount, max, windowMs: wholeMs(windowMs) };
        return {
          key,
          write: "charge",
          amount,
          max,
          windowMs: wholeMs(windowMs),
          bucketMs: bucketMs(windowMs),
          quotaList: this.#list(quota.list),
          quotaMax: finiteMax(quota),
        };
      }
      case "refund": {
        const { amount, chargedAt, windowMs } = operation;
        return {
          key,
          write: "refund",
          amount,
          chargedAt,
          windowMs: wholeMs(windowMs),
          bucketMs: bucketMs(windowMs),
        };
      }
    }
  }

  #list(list: string): number {
    const index = this.#lists.get(list) ?? this.keys.push(this.#prefix + listName(list));
    this.#lists.set(list, index);
    return index;
  }
}

/** JSON has no infinity. */
function finiteMax(quota: Quota): number {
  return Math.min(quota.max, Number.MAX_SAFE_INTEGER);
}
