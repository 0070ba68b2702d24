import { type Commit, type Operation, STAMP_RECORD, StoreError } from "./store.js";

export type Put = Extract<Operation, { op: "put" }>;
export type Charge = Extract<Operation, { op: "charge" }>;
export type Refund = Extract<Operation, { op: "refund" }>;

const LONGEST_MS = 1000 * 365 * 24 * 60 * 60 * 1000;
const BUCKETS_PER_WINDOW = 60;
const SMALL_GROWTH = 1024;

/** Refuses a name that could reach into another's keys. */
export function assertName(kind: "namespace" | "team's name", name: string): void {
  if (/^[\w.:-]{1,64}$/.test(name)) return;
  throw new Error(`A ${kind} is 1 to 64 ASCII letters, digits, \`_\`, \`.\`, \`:\` or \`-\`.`);
}

/** Records, windows and lists are named apart, so one key can serve for all three. */
export const recordName = (key: string): string => `r:${unicode(key)}`;
export const windowName = (key: string): string => `w:${unicode(key)}`;
export const listName = (list: string): string => `l:${unicode(list)}`;
export const STAMP_NAME = `r:${STAMP_RECORD.kind}:${STAMP_RECORD.id}`;
export const recordKeyOf = (name: string): string => name.slice("r:".length);

/** The name of the record or window that an operation is about. */
export function targetOf(operation: Operation): string {
  switch (operation.op) {
    case "expect":
    case "put":
      return recordName(operation.key);
    case "delete":
      return recordName(operation.previous.key);
    case "charge":
    case "refund":
      return windowName(operation.key);
  }
}

/** The lists that a record is in once it is written. */
export function listsOf({ lists, quota }: Put): string[] {
  return lists.length === 0 ? [quota.list] : [...new Set([...lists, quota.list])];
}

/** A duration in whole milliseconds, short enough for times to stay exact. */
export function wholeMs(duration: number): number {
  return Math.min(Math.max(Math.ceil(duration), 0), LONGEST_MS);
}

/** The time between the expiries of a window's buckets. */
export function bucketMs(windowMs: number): number {
  return Math.ceil(wholeMs(windowMs) / BUCKETS_PER_WINDOW);
}

/** Whether a charge changes its window. */
export function adds(charge: Charge): boolean {
  return !charge.dryRun && charge.amount > 0;
}

/** Whether a full store must refuse the commit. A vote or a report adds a few bytes, and goes through. */
export function needsRoom({ operations, evenIfFull }: Commit): boolean {
  if (evenIfFull) return false;
  return operations.some((operation) => {
    if (operation.op === "charge") return adds(operation);
    if (operation.op !== "put" || operation.needsNoRoom) return false;
    return !operation.previous || operation.body.length > operation.previous.body.length + SMALL_GROWTH;
  });
}

/** Refuses a commit that the two stores could read differently. */
export function assertValid({ operations, before }: Commit): void {
  if (Number.isNaN(before)) throw new StoreError("A commit's `before` is not a number.");
  const written = new Set<string>();
  for (const operation of operations) {
    const target = targetOf(operation);
    if (!isInRange(operation)) throw new StoreError(`A \`${operation.op}\` holds a number out of range.`);
    if (operation.op === "put") unicode(operation.body);
    if (operation.op === "expect" || (operation.op === "charge" && operation.dryRun)) continue;
    if (written.has(target)) throw new StoreError("A commit writes one key twice.");
    written.add(target);
  }
}

function isInRange(operation: Operation): boolean {
  switch (operation.op) {
    case "expect":
    case "delete":
      return true;
    case "put":
      return !Number.isNaN(operation.keepMs) && operation.quota.max >= 0;
    case "charge":
      return (
        isAmount(operation.amount) &&
        isAmount(operation.max) &&
        operation.windowMs > 0 &&
        operation.quota.max >= 0
      );
    case "refund":
      return isAmount(operation.amount) && operation.windowMs > 0 && Number.isFinite(operation.chargedAt);
  }
}

function isAmount(value: number): boolean {
  return Number.isSafeInteger(value) && value >= 0;
}

// In UTF-8, all lone surrogates become the same character.
function unicode(text: string): string {
  if (text.isWellFormed()) return text;
  throw new StoreError("A key, list or body holds a lone surrogate.");
}
