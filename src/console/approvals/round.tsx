import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Approval } from "../../protocol/approval.js";
import { useDraft } from "../live/draft.js";
import { isOpenRow, type SteadyList } from "../live/steady-list.js";
import { approvalLink } from "../route.js";
import { useSession } from "../session.js";
import { awaits } from "./standing.js";

const NONE: readonly string[] = [];
const MOST_REMEMBERED = 2000;

/** One pass through a list, in which no request comes up twice. */
export interface Round {
  readonly next: string | undefined;
  /** Those that were opened and left undecided. */
  readonly skipped: readonly string[];
  readonly startOver: () => void;
}

export function useRound(list: SteadyList<Approval>, current: string | undefined): Round {
  const { me } = useSession();
  const [opened, setOpened] = useDraft("opened", NONE);
  useEffect(() => {
    if (current && !opened.includes(current)) setOpened([...opened, current].slice(-MOST_REMEMBERED));
  }, [current]);

  const rows = list.listing?.rows ?? [];
  const place = rows.findIndex(({ item }) => item.id === current);
  const undecided = [...rows.slice(place + 1), ...rows.slice(0, Math.max(place, 0))]
    .filter((row) => isOpenRow(row) && awaits(me, row.item))
    .map(({ item }) => item.id);
  const next = undecided.find((id) => !opened.includes(id));

  // One more page for each request that is opened, so that a list of other people's is not loaded whole.
  const needsMore = current !== undefined && next === undefined && list.listing !== undefined;
  useEffect(() => {
    if (needsMore && list.listing?.more) list.showMore();
  }, [needsMore, current]);

  return { next, skipped: undecided.filter((id) => opened.includes(id)), startOver: () => setOpened(NONE) };
}

/** Only a click leads back to what was skipped. The key does not. */
export function Onward({
  round: { next, skipped, startOver },
  label,
}: {
  round: Round;
  label: string;
}): VNode | null {
  if (next) {
    return (
      <a class="onward" href={approvalLink(next)} aria-keyshortcuts="n">
        {label} <kbd aria-hidden>n</kbd>
      </a>
    );
  }
  if (skipped.length === 0) return null;
  function goBack(): void {
    location.assign(approvalLink(skipped[0]));
    startOver();
  }
  return (
    <button class="onward link" onClick={goBack}>
      Back to {skipped.length} skipped
    </button>
  );
}
