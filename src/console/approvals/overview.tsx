import type { VNode } from "preact";
import type { Approval } from "../../protocol/approval.js";
import type { SteadyList } from "../live/steady-list.js";
import { Empty, Unloaded } from "../parts/notice.js";
import { totalOf } from "../parts/search.js";
import { Onward, type Round } from "./round.js";

interface Props {
  readonly list: SteadyList<Approval>;
  readonly round: Round;
  /** The list holds all that this person can decide, and nothing else. */
  readonly whole: boolean;
}

/** Fills the place of a proposal while none is open. */
export function Overview({ list: { listing, stale }, round, whole }: Props): VNode {
  return (
    <div class="overview">
      {listing === undefined || stale ? (
        <Unloaded stale={stale} />
      ) : whole && listing.total === 0 && !listing.more ? (
        <Empty title="Nothing needs you">New requests appear as they are made.</Empty>
      ) : (
        <Empty
          title={
            whole && listing.total > 0
              ? `${totalOf(listing)} waiting for you`
              : "Open a request from the list"
          }
        >
          <Onward round={round} label="Review the next" />
        </Empty>
      )}
      <p class="keys">
        <span>
          <kbd>n</kbd> next for you
        </span>
        <span>
          <kbd>j</kbd> <kbd>k</kbd> down, up
        </span>
        <span>
          <kbd>a</kbd> <kbd>Enter</kbd> approve
        </span>
        <span>
          <kbd>r</kbd> <kbd>Enter</kbd> reject
        </span>
        <span>
          <kbd>/</kbd> search
        </span>
      </p>
    </div>
  );
}
