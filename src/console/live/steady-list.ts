import { useEffect, useRef } from "preact/hooks";
import { type Api, isRefused } from "../api.js";
import { useSession } from "../session.js";
import { usePoll } from "./poll.js";

const PAGE_SIZE = 100;

interface Item {
  readonly id: string;
  readonly status: string;
}

export interface Source<T> {
  /** The route, and the field of its reply. */
  readonly collection: "approvals" | "runs";
  /** Left out, every status belongs in the list. */
  readonly status?: string | undefined;
  /** Narrows the list further: by the route's query, and by what that means for an item. */
  readonly only?: { readonly query: Record<string, string>; readonly holds: (item: T) => boolean };
  /** A row that has left the list is kept up to date while this holds. */
  readonly mayChange?: (item: T) => boolean;
  readonly order: (a: T, b: T) => number;
}

export interface Row<T> {
  readonly item: T;
  /** `left` means that its status no longer belongs in the list, and `gone` that the service forgot it. */
  readonly state: "open" | "left" | "gone";
  /** It arrived after the list was first drawn. */
  readonly late: boolean;
}

interface Listing<T> {
  readonly rows: readonly Row<T>[];
  readonly more: boolean;
}

export interface SteadyList<T> {
  readonly rows: readonly Row<T>[] | undefined;
  readonly open: readonly T[];
  readonly more: boolean;
  readonly stale: boolean;
  readonly refresh: () => void;
  /** Drops the rows that have left, and sorts the rest. Nothing else moves a row. */
  readonly tidy: () => void;
  readonly showMore: () => void;
}

/** A live list in which every row keeps its place: newcomers join at the end, and none leaves unasked. */
export function useSteadyList<T extends Item>(source: Source<T>, enabled = true): SteadyList<T> {
  const { api } = useSession();
  const wanted = useRef(PAGE_SIZE);
  const subject = enabled ? `${source.collection} ${source.status}` : undefined;
  const { value, stale, refresh } = usePoll<Listing<T>>(subject, (last) =>
    update(api, source, last, wanted.current),
  );

  const tidy = (): void => refresh((listing) => listing && tidied(listing, source));
  useEffect(() => {
    // No one can be pointing at a row of a page that is out of sight.
    function tidyIfHidden(): void {
      if (document.hidden) tidy();
    }
    document.addEventListener("visibilitychange", tidyIfHidden);
    return () => document.removeEventListener("visibilitychange", tidyIfHidden);
  }, [subject]);

  return {
    rows: value?.rows,
    open: value?.rows.filter(isOpen).map(({ item }) => item) ?? [],
    more: value?.more === true,
    stale,
    refresh: () => refresh(),
    tidy,
    showMore() {
      wanted.current += PAGE_SIZE;
      refresh();
    },
  };
}

function isOpen({ state }: Row<unknown>): boolean {
  return state === "open";
}

function tidied<T>({ rows, more }: Listing<T>, { order }: Source<T>): Listing<T> {
  const kept = rows.filter(isOpen).map((row) => ({ ...row, late: false }));
  return { rows: kept.sort((a, b) => order(a.item, b.item)), more };
}

async function update<T extends Item>(
  api: Api,
  source: Source<T>,
  last: Listing<T> | undefined,
  wanted: number,
): Promise<Listing<T>> {
  const { items, more } = await readPages(api, source, wanted);
  const known = await Promise.all(
    (last?.rows ?? []).map(async (row): Promise<Row<T>> => {
      const item = items.get(row.item.id);
      items.delete(row.item.id);
      if (item) return { ...row, item, state: "open" };
      const unsettled = row.state === "left" && source.mayChange?.(row.item) === true;
      return isOpen(row) || unsettled ? follow(api, source, row) : row;
    }),
  );
  const room = Math.max(0, wanted - known.filter(isOpen).length);
  const newcomers = [...items.values()].sort(source.order).slice(0, room);
  return {
    rows: [...known, ...newcomers.map((item): Row<T> => ({ item, state: "open", late: last !== undefined }))],
    more: more || items.size > room,
  };
}

async function readPages<T extends Item>(
  api: Api,
  { collection, status = "", only }: Source<T>,
  wanted: number,
): Promise<{ items: Map<string, T>; more: boolean }> {
  const items = new Map<string, T>();
  let after: string | undefined = "";
  for (let asked = 0; after !== undefined && asked < wanted; asked += PAGE_SIZE) {
    const query: string = new URLSearchParams({
      ...only?.query,
      status,
      after,
      limit: String(PAGE_SIZE),
    }).toString();
    const page = await api.get<Record<typeof collection, T[]> & { next?: string }>(`${collection}?${query}`);
    for (const item of page[collection]) items.set(item.id, item);
    after = page.next;
  }
  return { items, more: after !== undefined };
}

/** Learns what became of a row that the list no longer names. */
async function follow<T extends Item>(api: Api, source: Source<T>, row: Row<T>): Promise<Row<T>> {
  try {
    const item = await api.get<T>(`${source.collection}/${row.item.id}`);
    const belongs = item.status === (source.status ?? item.status) && source.only?.holds(item) !== false;
    return { ...row, item, state: belongs ? "open" : "left" };
  } catch (error) {
    if (isRefused(error, 404)) return { ...row, state: "gone" };
    throw error;
  }
}
