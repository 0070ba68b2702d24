import type { RunStatus } from "../../protocol/constants.js";
import { Refusal } from "../../protocol/refusal.js";
import type { Resolution, Run, RunFilter } from "../../protocol/run.js";
import { timestamp } from "../../protocol/timestamp.js";
import { type Count, isFound, isSearch, list, type Listing, type Paging } from "../listing.js";
import type { Held } from "../record-kind.js";
import { revise } from "../revise.js";
import type { ListRange, Store } from "../store/store.js";
import {
  LOCK,
  KEEP_UNKNOWN_MS,
  lockIdOf,
  RUN,
  RUN_LISTS,
  type RunRecord,
  settleRun,
  statusOfRun,
  textOfRun,
  viewOfRun,
} from "./record.js";

/** Runs as admins see and resolve them. Decisions open them, and callers settle them through their receipts. */
export class RunRecords {
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  async get(id: string, deadline: number): Promise<Run> {
    const { run, now } = await this.find(id, deadline);
    return viewOfRun(run, now);
  }

  list(filter: RunFilter, paging: Paging, deadline: number): Promise<Listing<Run>> {
    const { status, session, disputed } = filter;
    const ranges = rangesOf(filter);
    const isWanted = (run: Held<RunRecord>, now: number): boolean =>
      isFound(filter, run.value, () => textOfRun(run.value)) &&
      (disputed === undefined || disputed === (run.value.dispute !== undefined)) &&
      (status === undefined || statusOfRun(run, now) === status);
    const count = async (): Promise<Count> => {
      const counts = await Promise.all(ranges.map((range) => this.store.count(range, deadline)));
      return { total: counts.reduce((sum, each) => sum + each) };
    };
    // A list holds the runs that meet one of these conditions, and none holds those that meet two.
    const conditions = [status, session, disputed].filter((given) => given !== undefined);
    const mustRead = isSearch(filter) || disputed === false || conditions.length > 1;
    return list(
      this.store,
      {
        ranges,
        isSearch: isSearch(filter),
        pick: (stored, { now }) => {
          const run = RUN.open(stored);
          return isWanted(run, now) ? () => viewOfRun(run, now) : undefined;
        },
        count: mustRead ? undefined : count,
      },
      paging,
      deadline,
    );
  }

  count(status: RunStatus | "disputed", deadline: number): Promise<number> {
    return this.store.count(rangeOf(status), deadline);
  }

  /** Settles a run that is unsettled or disputed. `beforeCommit` can stop it by rejecting. */
  resolve(
    id: string,
    { status, comment, by }: Resolution & { by: string },
    deadline: number,
    beforeCommit: (run: Run) => Promise<void>,
  ): Promise<Run> {
    return revise(this.store, deadline, async () => {
      const { run, now } = await this.find(id, deadline);
      const before = viewOfRun(run, now);
      if (before.settledAt && !before.dispute)
        throw new Refusal("conflict", `This run is already settled as ${before.status}.`);
      const lockId = lockIdOf(run.value);
      const lock =
        lockId === undefined
          ? undefined
          : LOCK.open((await this.store.read([LOCK.key(lockId)], deadline)).records[0]);
      const answer = {
        ...before,
        status,
        settledAt: timestamp(now),
        resolvedBy: by,
        comment,
        dispute: undefined,
      };
      await beforeCommit(answer);
      return {
        answer,
        commit: {
          operations: settleRun(
            run,
            lock,
            { status, at: now, resolvedBy: by, comment },
            this.store.retention,
          ),
        },
      };
    });
  }

  private async find(id: string, deadline: number): Promise<{ run: Held<RunRecord>; now: number }> {
    const snapshot = /^[0-9a-f]{40}$/.test(id) ? await this.store.read([RUN.key(id)], deadline) : undefined;
    const run = RUN.open(snapshot?.records[0]);
    if (!snapshot || !run) throw new Refusal("not_found", "There is no such run.");
    return { run, now: snapshot.now };
  }
}

function rangesOf({ status, session, disputed }: RunFilter): ListRange[] {
  if (session !== undefined) return [{ list: RUN_LISTS.ofSession(session) }];
  if (disputed === true) return [rangeOf("disputed")];
  if (status !== undefined) return [rangeOf(status)];
  return [RUN_LISTS.unsettled, RUN_LISTS.completed, RUN_LISTS.failed].map((name) => ({ list: name }));
}

function rangeOf(status: RunStatus | "disputed"): ListRange {
  switch (status) {
    case "running":
      return { list: RUN_LISTS.unsettled, moreThanMs: KEEP_UNKNOWN_MS };
    case "outcome_unknown":
      return { list: RUN_LISTS.unsettled, atMostMs: KEEP_UNKNOWN_MS };
    case "completed":
    case "failed":
    case "disputed":
      return { list: RUN_LISTS[status] };
  }
}
