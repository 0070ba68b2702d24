import { recordName } from "./store/operations.js";
import { cursorAt, MAX_PAGE_BYTES, type Position, precedes, startOf } from "./store/paging.js";
import type { ListRange, Moment, Page, Store, StoredRecord } from "./store/store.js";

const MAX_PAGES_READ = 10;

export interface Paging {
  readonly limit: number;
  readonly after?: string | undefined;
}

export interface Listing<T> {
  readonly items: T[];
  /** Set while there may be more, even if this page is short. */
  readonly next: string | undefined;
}

/** One page of the records in some ranges that `pick` keeps, at a cost set by neither their number nor their size. */
export async function list<T>(
  store: Store,
  ranges: readonly ListRange[],
  { limit, after }: Paging,
  deadline: number,
  pick: (record: StoredRecord, moment: Moment) => T | undefined,
): Promise<Listing<T>> {
  const items: T[] = [];
  let next = after;
  let bytes = 0;
  for (let pages = 0; pages < MAX_PAGES_READ && items.length < limit && bytes < MAX_PAGE_BYTES; pages++) {
    const page = await mergedPage(store, ranges, { limit: limit - items.length, after: next }, deadline);
    for (const record of page.records) {
      bytes += Buffer.byteLength(record.body);
      const item = pick(record, page);
      if (item !== undefined) items.push(item);
    }
    next = page.next;
    if (next === undefined) break;
  }
  return { items, next };
}

/** A page of ranges that share no record, as if they were one. A cursor names a place in any list alike. */
async function mergedPage(
  store: Store,
  ranges: readonly ListRange[],
  paging: Paging,
  deadline: number,
): Promise<Omit<Page, "expiries">> {
  const pages = await Promise.all(ranges.map((range) => store.page({ ...range, ...paging }, deadline)));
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
    .filter((place) => !ends.some((end) => precedes(place, end)))
    .sort(latestFirst);
  const last = known.length > paging.limit ? known[paging.limit - 1] : ends.sort(latestFirst)[0];
  const { now, stamp } = pages[0] as Page;
  return {
    now,
    stamp,
    records: known.slice(0, paging.limit).map(({ record }) => record),
    next: last && cursorAt(last),
  };
}

function latestFirst(a: Position, b: Position): number {
  return precedes(a, b) ? 1 : -1;
}
