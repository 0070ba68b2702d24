import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useDraft } from "../live/draft.js";
import type { SteadyList } from "../live/steady-list.js";

const TYPING_PAUSE_MS = 300;

/** Named as in the query of a list. */
export type Filters = Readonly<Record<"q" | "action" | "subject", string>>;

const NONE: Filters = { q: "", action: "", subject: "" };
const FIELDS = [
  { name: "q", label: "Search", hint: "Any text in it" },
  { name: "action", label: "Action", hint: "The action’s whole name" },
  { name: "subject", label: "Subject", hint: "The subject’s whole id" },
] as const;

export interface Search {
  readonly typed: Filters;
  /** Follows what is typed, after a pause. */
  readonly filters: Filters;
  readonly narrowed: boolean;
  readonly type: (filters: Filters) => void;
}

export function useSearch(list: string): Search {
  const [typed, type] = useDraft(`${list} filters`, NONE);
  const [settled, settle] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => settle(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const filters = { q: settled.q.trim(), action: settled.action.trim(), subject: settled.subject.trim() };
  return { typed, filters, narrowed: Object.values(filters).some(Boolean), type };
}

export function SearchFields({ search: { typed, type } }: { search: Search }): VNode {
  return (
    <div class="search" role="search">
      {FIELDS.map(({ name, label, hint }) => (
        <input
          key={name}
          name={name}
          type="search"
          aria-label={label}
          placeholder={label}
          title={hint}
          maxLength={200}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={typed[name]}
          onInput={(event) => type({ ...typed, [name]: event.currentTarget.value })}
          onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
        />
      ))}
    </div>
  );
}

export function ClearFilters({ search }: { search: Search }): VNode {
  return (
    <button class="link" onClick={() => search.type(NONE)}>
      Clear the filters
    </button>
  );
}

export function totalOf({ total, partial }: { total: number; partial: boolean }): string {
  return `${total.toLocaleString("en")}${partial ? "+" : ""}`;
}

/** The end of a list, which tells whether it is the end of what there is. */
export function More<T>({ list: { listing, showMore } }: { list: SteadyList<T> }): VNode | null {
  if (!listing?.more) return null;
  return (
    <div class="more">
      {listing.partial && (
        <p class="fine">There were too many to look through at once, so there may be more.</p>
      )}
      <button onClick={showMore}>Show more</button>
    </div>
  );
}
