import type { VNode } from "preact";
import { useDraft } from "../live/draft.js";
import { isOpenRow } from "../live/steady-list.js";
import { useKeys } from "../parts/keys.js";
import { Empty, Unloaded } from "../parts/notice.js";
import { ClearFilters, More, SearchFields, totalOf, useSearch } from "../parts/search.js";
import { approvalLink } from "../route.js";
import { type Shelf, useApprovals } from "./lists.js";
import { Overview } from "./overview.js";
import { Proposal } from "./proposal.js";
import { useRound } from "./round.js";
import { InboxRow } from "./row.js";

const SHELVES: Record<Shelf, { label: string; counts: string; none: string }> = {
  mine: { label: "For you", counts: "for you", none: "Nothing is waiting for you" },
  pending: { label: "Waiting", counts: "waiting", none: "Nothing is waiting" },
  approved: { label: "Granted", counts: "granted", none: "No grant is open" },
  all: { label: "All", counts: "in all", none: "No requests in the last day" },
};

/** The address alone says which proposal is open, and only the reviewer changes the address. */
export function Inbox({ id }: { id: string | undefined }): VNode {
  const [shelf, setShelf] = useDraft<Shelf>("shelf", "mine");
  const search = useSearch("approvals");
  const list = useApprovals(shelf, search.filters, id);
  const round = useRound(list, id);
  const { listing, stale } = list;
  // `All` has the newest on top, where a newcomer would push the others down.
  const rows = listing?.rows.filter(({ late }) => shelf !== "all" || !late) ?? [];
  const held = (listing?.rows.length ?? 0) - rows.length;
  const settled = rows.filter((row) => !isOpenRow(row) && row.item.id !== id).length;
  const count = listing && `${totalOf(listing)} ${search.narrowed ? "found" : SHELVES[shelf].counts}`;

  function step(by: number): void {
    const target = rows[rows.findIndex(({ item }) => item.id === id) + by];
    if (target) location.hash = approvalLink(target.item.id);
  }
  useKeys({
    j: () => step(1),
    k: () => step(-1),
    n: () => round.next && location.assign(approvalLink(round.next)),
    "/": () => document.querySelector<HTMLElement>("[name=q]")?.focus(),
    Escape: () => location.assign(approvalLink()),
  });

  return (
    <main class={id === undefined ? "inbox" : "inbox reading"}>
      <aside aria-label="Inbox">
        <div class="toolbar">
          <div class="segments" role="group" aria-label="Show">
            {(Object.keys(SHELVES) as Shelf[]).map((choice) => (
              <button key={choice} aria-pressed={choice === shelf} onClick={() => setShelf(choice)}>
                {SHELVES[choice].label}
              </button>
            ))}
          </div>
          <SearchFields search={search} />
          <p class="count">
            <span>{count}</span>
            {search.narrowed && <ClearFilters search={search} />}
            {held + settled > 0 && (
              <button class="link" onClick={list.tidy}>
                {held > 0 ? `Show ${held} new` : `Clear ${settled} settled`}
              </button>
            )}
          </p>
        </div>
        <div class="rows">
          {!listing?.rows.length &&
            (listing === undefined || stale ? (
              <Unloaded stale={stale} />
            ) : (
              !listing.more && <Empty title={search.narrowed ? "Nothing matches" : SHELVES[shelf].none} />
            ))}
          <ul>
            {rows.map((row) => (
              <InboxRow key={row.item.id} row={row} current={row.item.id === id} />
            ))}
          </ul>
          <More list={list} />
        </div>
      </aside>
      {id === undefined ? (
        <Overview list={list} round={round} whole={shelf === "mine" && !search.narrowed} />
      ) : (
        <Proposal key={id} id={id} round={round} onVoted={list.refresh} />
      )}
    </main>
  );
}
