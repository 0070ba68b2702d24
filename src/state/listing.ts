import { isJsonObject } from "../protocol/json.js";
import { pause } from "../protocol/pause.js";
import { recordName } from "./store/operations.js";
import { cursorAt, MAX_PAGE_BYTES, type Position, precedes, startOf } from "./store/paging.js";
import {
  CursorError,
  type ListRange,
  type Moment,
  type PageQuery,
  type Store,
  type StoredRecord,
} from "./store/store.js";

/** Few enough that neither Redis nor this process keeps a decision waiting. */
const READ_AT_ONCE = 200;
/** What any page may read, so that asking again and again costs the same whatever the backlog. */
const MOST_READ = 1000;
/** How long a search goes on beyond that. */
const SEARCH_MS = 600;

export interface Paging {
  readonly limit: number;
  readonly after?: string | undefined;
}

export interface Count {
  readonly total: number;
  /** There may be more than `total`. */
  readonly partial?: true | undefined;
}

export interface Listing<T> extends Count {
  readonly items: T[];
  /** Set while there may be more, even if this page is short. */
  readonly next: string | undefined;
}

export interface Selection<T> {
  /** No record is in two of them. */
  readonly ranges: readonly ListRange[];
  readonly ascending?: boolean;
  /** Someone is looking for something in particular, which is worth a longer read. */
  readonly isSearch?: boolean;
  /** For a record that is wanted, how to show it. Most are only counted. */
  readonly pick: (record: StoredRecord, moment: Moment) => (() => T) | undefined;
  /** Given if the wanted records can be counted without reading them. */
  readonly count?: (() => Promise<Count>) | undefined;
}

/** One page of a selection and its size, at a cost set by neither the number of records nor their size. */
export async function list<T>(
  store: Store,
  { ranges, ascending = false, isSearch, pick, count }: Selection<T>,
  { limit, after }: Paging,
  deadline: number,
): Promise<Listing<T>> {
  const searchUntil = isSearch ? performance.now() + SEARCH_MS : 0;
  const start = readCursor(after);
  const items: T[] = [];
  const read = { records: 0, bytes: 0, wanted: 0, upTo: start.place };
  let shownBytes = 0;
  let lastShown: Position | undefined;
  const isFull = (): boolean => items.length >= limit || shownBytes >= MAX_PAGE_BYTES;
  const mayGoOn = (): boolean =>
    (read.records < MOST_READ && read.bytes < MAX_PAGE_BYTES) || performance.now() < searchUntil;

  do {
    if (read.records > 0) await pause();
    const length = count && read.records === 0 ? limit : READ_AT_ONCE;
    const page = await mergedPage(store, ranges, { limit: length, after: read.upTo, ascending }, deadline);
    for (const entry of page.entries) {
      const bytes = Buffer.byteLength(entry.record.body);
      read.bytes += bytes;
      const show = pick(entry.record, page);
      if (show) read.wanted++;
      if (!show || isFull()) continue;
      items.push(show());
      shownBytes += bytes;
      lastShown = entry;
    }
    read.records += Math.max(page.entries.length, 1);
    read.upTo = page.next;
  } while (read.upTo !== undefined && !(count && isFull()) && mayGoOn());

  const next = lastShown && read.wanted > items.length ? cursorAt(lastShown) : read.upTo;
  const hasReadAll = after === undefined && read.upTo === undefined;
  if (count && !hasReadAll) return { items, ...(await count()), next };
  return {
    items,
    total: start.passed + read.wanted,
    partial: read.upTo === undefined ? undefined : true,
    next: count ? next : next && `${next}.${start.passed + items.length}`,
  };
}

/** A cursor may say how many were found before its place, so that no page has to count them again. */
function readCursor(after: string | undefined): { place: string | undefined; passed: number } {
  if (after === undefined) return { place: undefined, passed: 0 };
  const [, place, passed = 0] = /^([\w-]+)(?:\.(\d{1,12}))?$/.exec(after) ?? [];
  if (place === undefined) throw new CursorError("The cursor is not one that a page gave.");
  return { place, passed: Number(passed) };
}

interface MergedPage extends Moment {
  readonly entries: readonly (Position & { readonly record: StoredRecord })[];
  readonly next: string | undefined;
}

/** A page of several ranges, as if they were one. A cursor names a place in any list alike. */
async function mergedPage(
  store: Store,
  ranges: readonly ListRange[],
  query: Pick<PageQuery, "limit" | "after" | "ascending">,
  deadline: number,
): Promise<MergedPage> {
  const comesBefore = (a: Position, b: Position): boolean =>
    query.ascending ? precedes(a, b) : precedes(b, a);
  const inOrder = (a: Position, b: Position): number => (comesBefore(a, b) ? -1 : 1);
  const pages = await Promise.all(ranges.map((range) => store.page({ ...range, ...query }, deadline)));
  const ends = pages.flatMap(({ next }) => startOf({ after: next }) ?? []);
  // Beyond the place where the first of them ends, its list has not been read.
  const known = pages
    .flatMap(({ records, expiries }) =>
      records.map((record, index) => ({
        record,
        name: recordName(record.key),
        expiresAt: expiries[index] as number,
      })),
    )
    .filter((place) => !ends.some((end) => comesBefore(end, place)))
    .sort(inOrder);
  const last = known.length > query.limit ? known[query.limit - 1] : ends.sort(inOrder)[0];
  const { now, stamp } = pages[0] as Moment;
  return { now, stamp, entries: known.slice(0, query.limit), next: last && cursorAt(last) };
}

export interface Search {
  readonly action?: string | undefined;
  readonly subject?: string | undefined;
  readonly q?: string | undefined;
}

export function isSearch({ action, subject, q }: Search): boolean {
  return (action ?? subject ?? q) !== undefined;
}

/** `shown` must hold nothing that the asker may not see, or a search could guess at it. */
export function isFound(
  { action, subject, q }: Search,
  about: { action: string; subject: string },
  shown: () => unknown,
): boolean {
  if (action !== undefined && action !== about.action) return false;
  if (subject !== undefined && subject !== about.subject) return false;
  return q === undefined || mentions(shown(), q.trim().toLowerCase());
}

function mentions(value: unknown, text: string): boolean {
  if (typeof value === "string") return value.toLowerCase().includes(text);
  if (typeof value === "number" || typeof value === "boolean") return String(value).includes(text);
  if (Array.isArray(value)) return value.some((item) => mentions(item, text));
  return (
    isJsonObject(value) && Object.keys(value).some((key) => mentions(key, text) || mentions(value[key], text))
  );
}
