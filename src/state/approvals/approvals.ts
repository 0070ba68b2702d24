import type { Approval, ApprovalFilter } from "../../protocol/approval.js";
import type { ApprovalStatus } from "../../protocol/constants.js";
import { Refusal } from "../../protocol/refusal.js";
import { type Count, isFound, isSearch, list, type Listing, type Paging } from "../listing.js";
import { ofVote } from "../notices/causes.js";
import { Notices } from "../notices/record.js";
import type { Held } from "../record-kind.js";
import { revise } from "../revise.js";
import type { Commit, ListRange, Moment, Store } from "../store/store.js";
import {
  APPROVAL,
  APPROVAL_LISTS,
  type ApprovalRecord,
  endsAt,
  KEEP_ENDED_MS,
  putApproval,
  slotOf,
} from "./record.js";
import { awaits, type Reviewer, type Roster, statusOf } from "./status.js";
import { textOf, viewOf } from "./view.js";
import { type Ballot, cast } from "./votes.js";

const NEAREST_END = 100;
const DROP_AT_ONCE = 100;

export interface Voted {
  readonly approval: Approval;
  /** The id of the grant, if this vote made one. */
  readonly grant: string | undefined;
  readonly ageMs: number;
}

export function noSuchApproval(): Refusal {
  return new Refusal("not_found", "There is no such approval.");
}

/** Approvals as people see and settle them. Decisions open and use them through the ledger. */
export class ApprovalRecords {
  private readonly store: Store;
  private readonly roster: Roster;
  private readonly notices: Notices;

  constructor(store: Store, roster: Roster, notices = new Notices()) {
    this.store = store;
    this.roster = roster;
    this.notices = notices;
  }

  /** `conditions` writes nothing, and commits only while the approval is as it is now. */
  async get(id: string, deadline: number): Promise<{ approval: Approval; conditions: Commit }> {
    const { held, moment } = await this.find(id, deadline);
    const { key, revision } = held.stored;
    const conditions: Commit = {
      operations: [{ op: "expect", key, revision }],
      stamp: moment.stamp,
      // A grant also turns on its reviewers' roles, of which the store knows nothing.
      before: held.value.grant ? moment.now : endsAt(held.value),
    };
    return { approval: viewOf(held.value, moment, this.roster), conditions };
  }

  /** Costs the same whatever the size of the approval's args. */
  async isUnchanged(conditions: Commit, deadline: number): Promise<boolean> {
    return (await this.store.commit(conditions, deadline)).status === "committed";
  }

  list(
    filter: ApprovalFilter,
    viewer: Reviewer,
    paging: Paging,
    deadline: number,
  ): Promise<Listing<Approval>> {
    const { mine, order, status = mine ? "pending" : undefined } = filter;
    const isWanted = (record: ApprovalRecord, moment: Moment): boolean =>
      isFound(filter, { action: record.terms.action, subject: record.terms.subject.id }, () =>
        textOf(record),
      ) &&
      (status === undefined || statusOf(record, moment, this.roster) === status) &&
      (!mine || awaits(viewer, record, moment, this.roster));
    const mustRead = mine || isSearch(filter) || status === "approved";
    return list(
      this.store,
      {
        ranges: [rangeOf(status)],
        ascending: order === "expiring",
        isSearch: isSearch(filter),
        pick: (stored, moment) => {
          const record = APPROVAL.open(stored).value;
          return isWanted(record, moment) ? () => viewOf(record, moment, this.roster) : undefined;
        },
        count: mustRead ? undefined : () => this.count(status, viewer, deadline),
      },
      paging,
      deadline,
    );
  }

  /** How many are pending or approved, and not yet used. */
  countOpen(deadline: number): Promise<number> {
    return this.store.count(rangeOf("pending"), deadline);
  }

  /**
   * The longest wait among the pending ones that are nearest their end, which keeps the cost flat.
   * Zero if none is pending, and undefined if there may be one beyond those.
   */
  async longestWaitMs(deadline: number): Promise<number | undefined> {
    const page = await this.store.page(
      { ...rangeOf("pending"), limit: NEAREST_END, ascending: true },
      deadline,
    );
    const waits = page.records
      .map((stored) => APPROVAL.open(stored).value)
      .filter((record) => statusOf(record, page, this.roster) === "pending")
      .map(({ createdAt }) => page.now - createdAt);
    if (waits.length > 0) return Math.max(0, ...waits);
    return (await this.countOpen(deadline)) > page.records.length ? undefined : 0;
  }

  /** `beforeCommit` can stop the vote by rejecting. It is called again if the vote has to be cast again. */
  vote(
    id: string,
    ballot: Ballot,
    deadline: number,
    beforeCommit?: (voted: Voted) => Promise<void>,
  ): Promise<Voted> {
    return revise(this.store, deadline, async () => {
      const { held, moment, superseded } = await this.find(id, deadline);
      if (superseded) throw new Refusal("conflict", "This approval has ended.");
      const record = cast(held.value, ballot, moment, this.roster);
      const voted = {
        approval: viewOf(record, moment, this.roster),
        grant: record.grant === held.value.grant ? undefined : record.grant?.id,
        ageMs: moment.now - record.createdAt,
      };
      await beforeCommit?.(voted);
      return {
        answer: voted,
        commit: {
          operations: [
            putApproval(record, held, moment.now, this.store.retention),
            ...ofVote(this.notices, held.value, record, moment.now),
          ],
          stamp: moment.stamp,
          evenIfFull: ballot.vote !== "approve",
        },
      };
    });
  }

  private async count(
    status: ApprovalStatus | undefined,
    viewer: Reviewer,
    deadline: number,
  ): Promise<Count> {
    const total = await this.store.count(rangeOf(status), deadline);
    if (status !== "pending") return { total };
    // The open ones include the grants, and only reading those tells which are void.
    const approved = await this.list({ status: "approved" }, viewer, { limit: 1 }, deadline);
    const granted = approved.partial ? await this.store.count(rangeOf("approved"), deadline) : approved.total;
    return { total: Math.max(total - granted, 0), partial: approved.partial };
  }

  private async find(
    id: string,
    deadline: number,
  ): Promise<{ held: Held<ApprovalRecord>; moment: Moment; superseded: boolean }> {
    if (!/^[0-9a-f]{32}$/.test(id)) throw noSuchApproval();
    const snapshot = await this.store.read([APPROVAL.key(slotOf(id)), APPROVAL.key(id)], deadline);
    const [newest, moved] = snapshot.records.map((stored) => APPROVAL.open(stored));
    const held = newest?.value.id === id ? newest : moved;
    if (held === undefined) throw noSuchApproval();
    return { held, moment: snapshot, superseded: held === moved };
  }
}

function rangeOf(status: ApprovalStatus | undefined): ListRange {
  switch (status) {
    case undefined:
      return { list: APPROVAL.quota.list };
    case "pending":
      return { list: APPROVAL_LISTS.open, moreThanMs: KEEP_ENDED_MS };
    case "approved":
      return { list: APPROVAL_LISTS.granted, moreThanMs: KEEP_ENDED_MS };
    case "expired":
      return { list: APPROVAL_LISTS.open, atMostMs: KEEP_ENDED_MS };
    case "used":
    case "rejected":
    case "revoked":
    case "cancelled":
      return { list: APPROVAL_LISTS[status] };
  }
}

/** Deletes the oldest of the cancelled approvals, which bind no one. False if there were none. */
export async function dropCancelled(store: Store, deadline: number): Promise<boolean> {
  const { records } = await store.page(
    { ...rangeOf("cancelled"), limit: DROP_AT_ONCE, ascending: true },
    deadline,
  );
  if (records.length === 0) return false;
  await store.commit({ operations: records.map((previous) => ({ op: "delete", previous })) }, deadline);
  return true;
}
