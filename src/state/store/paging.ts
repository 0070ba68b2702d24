import { CursorError, type ListRange, type PageQuery, StoreError } from "./store.js";

const MAX_PAGE_RECORDS = 1000;

/** A page ends with the record that takes its bodies to this size. */
export const MAX_PAGE_BYTES = 4 * 1024 * 1024;

/** A place in a list. Lists are ordered by expiry, then by name. */
export interface Position {
  readonly expiresAt: number;
  readonly name: string;
}

export function precedes(a: Position, b: Position): boolean {
  return a.expiresAt === b.expiresAt ? a.name < b.name : a.expiresAt < b.expiresAt;
}

/** A range's bounds on remaining life, which never reach back to expired records. */
export function lifeBounds(range: ListRange): { moreThanMs: number; atMostMs: number } {
  const { moreThanMs = 0, atMostMs = Infinity } = range;
  if (Number.isNaN(moreThanMs) || Number.isNaN(atMostMs)) throw new StoreError("A range is not a number.");
  return { moreThanMs: Math.max(Math.floor(moreThanMs), 0), atMostMs: Math.floor(atMostMs) };
}

/** How many records a page may hold. */
export function pageLength({ limit }: PageQuery): number {
  if (limit >= 1) return Math.min(Math.floor(limit), MAX_PAGE_RECORDS);
  throw new StoreError("A page's limit must be at least 1.");
}

/** A cursor names a place, not a rank, so it holds while the list changes. It is safe in a URL. */
export function cursorAt({ expiresAt, name }: Position): string {
  return Buffer.from(`${expiresAt} ${name}`).toString("base64url");
}

/** The place that a query's page starts after. */
export function startOf({ after }: Pick<PageQuery, "after">): Position | undefined {
  if (after === undefined) return undefined;
  const [, expiresAt, name] = /^(\d{1,15}) (.+)$/s.exec(Buffer.from(after, "base64url").toString()) ?? [];
  if (name === undefined) throw new CursorError("The cursor is not one that a page gave.");
  return { expiresAt: Number(expiresAt), name };
}
