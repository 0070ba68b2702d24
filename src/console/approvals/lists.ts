import type { Approval, ApprovalPage } from "../../protocol/approval.js";
import { usePoll } from "../live/poll.js";
import { type SteadyList, useSteadyList } from "../live/steady-list.js";
import { type Filters, totalOf } from "../parts/search.js";
import { useSession } from "../session.js";
import { awaits, isOpen } from "./standing.js";

export type Shelf = "mine" | "pending" | "approved" | "all";

const urgentFirst = (a: Approval, b: Approval): number => a.expiresAt.localeCompare(b.expiresAt);
const newestFirst = (a: Approval, b: Approval): number => b.createdAt.localeCompare(a.createdAt);

export function useApprovals(shelf: Shelf, filters: Filters, current?: string): SteadyList<Approval> {
  const { me } = useSession();
  const common = { collection: "approvals", mayChange: isOpen, current } as const;
  const status = shelf === "mine" ? "pending" : shelf;
  return useSteadyList<Approval>(
    shelf === "all"
      ? { ...common, query: filters, holds: () => true, order: newestFirst }
      : {
          ...common,
          query: { ...filters, status, order: "expiring", mine: shelf === "mine" ? "true" : "" },
          holds: (approval) => (shelf === "mine" ? awaits(me, approval) : approval.status === status),
          order: urgentFirst,
        },
  );
}

/** How many are waiting, for anyone. Undefined if none is, or it is not known. */
export function useWaitingCount(enabled: boolean): string | undefined {
  const { api } = useSession();
  return usePoll(enabled ? "waiting" : undefined, async () => {
    const { total, partial = false } = await api.get<ApprovalPage>("approvals?status=pending&limit=1");
    return total > 0 ? totalOf({ total, partial }) : undefined;
  }).value;
}
