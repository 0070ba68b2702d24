import { useEffect, useRef } from "preact/hooks";
import { type Api, isRefused } from "../api.js";
import { useSession } from "../session.js";
import { usePoll } from "./poll.js";

const PAGE_SIZE = 50;
/** These two keep what a tab costs apart from how long the list is, and how fast it changes. */
const LOOKUPS_A_POLL = 3;
const MOST_SETTLED = 200;

interface Item {
  readonly id: string;
}

export interface Source<T> {
  /** The route, and the field of its reply. */
  readonly collection: "approvals" | "runs";
  /** An empty value is left out. */
  readonly query: Readonly<Record<string, string>>;
  /** Whether an item that the query once found is still one for this list. */
  readonly holds: (item: T) => boolean;
  /** A row that has left the list is kept up to date while this holds. */
  readonly mayChange?: (item: T) => boolean;
  readonly order: (a: T, b: T) => number;
  /** The id of the row that is being read, which tidying spares. */
  readonly current?: string | undefined;
}

export interface Row<T> {
  readonly item: T;
  /**
   * A `missing` one is no longer on the pages, and has yet to be looked up. It may turn out to be `open` further on, to
   * have `left` the list, or to be `gone` from the service.
   */
  readonly state: "open" | "missing" | "left" | "gone";
  /** It arrived after the list was first drawn. */
  readonly late: boolean;
  /** When it was last asked for by itself, because the pages did not hold it. */
  readonly lookedUpAt?: number;
}

interface Extent {
  /** How many the service counted, loaded or not. */
  readonly total: number;
  /** The service stopped looking, so there may be more than `total`. */
  readonly partial: boolean;
  readonly more: boolean;
}

interface Listing<T> extends Extent {
  readonly rows: readonly Row<T>[];
  readonly pages: number;
}

export interface SteadyList<T> {
  /** Undefined until the first answer. */
  readonly listing: Listing<T> | undefined;
  readonly stale: boolean;
  readonly refresh: () => void;
  /** Drops the rows that have left, and sorts the rest. Nothing else moves a row. */
  readonly tidy: () => void;
  readonly showMore: () => void;
}

/** A live list in which every row keeps its place: newcomers join at the end, and settled ones stay. */
export function useSteadyList<T extends Item>(source: Source<T>): SteadyList<T> {
  const { api } = useSession();
  const latest = useRef(source);
  latest.current = source;
  const { value, stale, refresh } = usePoll<Listing<T>>(pathOf(source, ""), (last) =>
    update(api, source, last),
  );

  const tidy = (): void => refresh((listing) => listing && tidied(listing, latest.current));
  useEffect(() => {
    // No one can be pointing at a row of a page that is out of sight.
    function tidyIfHidden(): void {
      if (document.hidden) tidy();
    }
    document.addEventListener("visibilitychange", tidyIfHidden);
    return () => document.removeEventListener("visibilitychange", tidyIfHidden);
  }, []);

  return {
    listing: value,
    stale,
    refresh: () => refresh(),
    tidy,
    showMore: () => refresh((listing) => listing && { ...listing, pages: listing.pages + 1, more: false }),
  };
}

export function isOpenRow({ state }: Row<unknown>): boolean {
  return state === "open";
}

function tidied<T extends Item>(listing: Listing<T>, { order, current }: Source<T>): Listing<T> {
  const kept = listing.rows.filter((row) => (isOpenRow(row) && !row.lookedUpAt) || row.item.id === current);
  const rows = kept.map((row) => ({ ...row, late: false }));
  return { ...listing, rows: rows.sort((a, b) => order(a.item, b.item)) };
}

async function update<T extends Item>(api: Api, source: Source<T>, last?: Listing<T>): Promise<Listing<T>> {
  const pages = last?.pages ?? 1;
  const { items, ...extent } = await readPages(api, source, pages);
  const matched = (last?.rows ?? []).map((row): Row<T> => {
    const item = items.get(row.item.id);
    items.delete(row.item.id);
    if (item) return { item, state: "open", late: row.late };
    return isOpenRow(row) && !row.lookedUpAt ? { ...row, state: "missing" } : row;
  });
  const known = await lookUpSome(api, source, matched);
  const room = Math.max(0, pages * PAGE_SIZE - known.filter(isOpenRow).length);
  const newcomers = [...items.values()].sort(source.order).slice(0, room);
  const surplus = known.filter((row) => !isOpenRow(row)).slice(0, -MOST_SETTLED);
  const rows = [
    ...known.filter((row) => !surplus.includes(row)),
    ...newcomers.map((item): Row<T> => ({ item, state: "open", late: last !== undefined })),
  ];
  return { ...extent, rows, pages, more: extent.more || items.size > room };
}

function pathOf<T>({ collection, query }: Source<T>, after: string): string {
  const given = Object.entries({ ...query, after, limit: String(PAGE_SIZE) }).filter(([, value]) => value);
  return `${collection}?${new URLSearchParams(given).toString()}`;
}

async function readPages<T extends Item>(
  api: Api,
  source: Source<T>,
  pages: number,
): Promise<Extent & { items: Map<string, T> }> {
  type Page = Record<typeof source.collection, T[]> & { total: number; partial?: true; next?: string };
  const items = new Map<string, T>();
  let page: Page | undefined;
  let read = 0;
  do {
    page = await api.get<Page>(pathOf(source, page?.next ?? ""));
    for (const item of page[source.collection]) items.set(item.id, item);
  } while (page.next !== undefined && ++read < pages);
  return { items, total: page.total, partial: page.partial === true, more: page.next !== undefined };
}

/** Learns what became of a few of the rows that the pages no longer hold, those that have waited longest first. */
function lookUpSome<T extends Item>(api: Api, source: Source<T>, rows: Row<T>[]): Promise<Row<T>[]> {
  const due = rows
    .filter(({ state, item, lookedUpAt }) =>
      state === "left" ? source.mayChange?.(item) : state === "missing" || (state === "open" && lookedUpAt),
    )
    .sort((a, b) => (a.lookedUpAt ?? 0) - (b.lookedUpAt ?? 0))
    .slice(0, LOOKUPS_A_POLL);
  return Promise.all(rows.map(async (row) => (due.includes(row) ? lookUp(api, source, row) : row)));
}

async function lookUp<T extends Item>(api: Api, source: Source<T>, row: Row<T>): Promise<Row<T>> {
  try {
    const item = await api.get<T>(`${source.collection}/${row.item.id}`);
    return { ...row, item, state: source.holds(item) ? "open" : "left", lookedUpAt: performance.now() };
  } catch (error) {
    if (isRefused(error, 404)) return { ...row, state: "gone" };
    throw error;
  }
}
