import { randomUUID } from "node:crypto";
import type { NoticeType } from "../../protocol/constants.js";
import { APPROVAL, endsAt, slotOf } from "../approvals/record.js";
import { type Held, RecordError } from "../record-kind.js";
import { revise } from "../revise.js";
import { RUN, statusOfRun } from "../runs/record.js";
import type { Operation, Store, StoredRecord } from "../store/store.js";
import { KEEP_DUE_MS, NOTICE, type NoticeRecord, putNotice } from "./record.js";

const DUE = { list: NOTICE.quota.list, atMostMs: KEEP_DUE_MS };

export interface DueNotice {
  readonly id: string;
  readonly type: NoticeType;
  readonly data: Readonly<Record<string, string>>;
  /** When it happened. */
  readonly at: number;
  readonly ageMs: number;
}

export interface Claim {
  readonly id: string;
  readonly notices: readonly DueNotice[];
  /** How many were deleted because they could not be read. */
  readonly damaged: number;
  /** More may be due. */
  readonly hasMore: boolean;
}

/** The notices that wait to be sent, by whichever replica comes first. */
export class NoticeQueue {
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  /** Takes those that are due, oldest first. Unless they are settled, they are due again after `forMs`. */
  claim(limit: number, forMs: number, deadline: number): Promise<Claim> {
    const claim = randomUUID();
    return revise(this.store, deadline, async () => {
      const { records, now, next } = await this.store.page({ ...DUE, limit, ascending: true }, deadline);
      const operations: Operation[] = [];
      const notices: DueNotice[] = [];
      let damaged = 0;
      for (const stored of records) {
        const held = await this.ifTrue(stored, deadline).catch((error: unknown) => {
          if (!(error instanceof RecordError)) throw error;
          damaged++;
          return undefined;
        });
        if (held === undefined) {
          operations.push({ op: "delete", previous: stored });
          continue;
        }
        const { id, type, data, tried, delayMs = 0 } = held.value;
        const at = tried?.at ?? stored.writtenAt + delayMs;
        operations.push(putNotice({ ...held.value, tried: { at, claim } }, held, forMs));
        notices.push({ id, type, data, at, ageMs: now - at });
      }
      return {
        answer: { id: claim, notices, damaged, hasMore: next !== undefined },
        commit: operations.length > 0 ? { operations } : undefined,
      };
    });
  }

  /** Deletes the claim's notices, except those that `retries` gives a delay for. */
  settle(claim: Claim, retries: ReadonlyMap<string, number>, deadline: number): Promise<void> {
    return revise(this.store, deadline, async () => {
      const { records } = await this.store.read(
        claim.notices.map(({ id }) => NOTICE.key(id)),
        deadline,
      );
      const operations = records.flatMap((stored): Operation[] => {
        const held = NOTICE.open(stored);
        if (held?.value.tried?.claim !== claim.id) return [];
        const delayMs = retries.get(held.value.id);
        return [
          delayMs === undefined
            ? { op: "delete", previous: held.stored }
            : putNotice(held.value, held, delayMs),
        ];
      });
      return { answer: undefined, commit: { operations } };
    });
  }

  /** A notice that was written ahead of its time is true only if nothing has happened since. */
  private async ifTrue(stored: StoredRecord, deadline: number): Promise<Held<NoticeRecord> | undefined> {
    const held = NOTICE.open(stored);
    const { type, data, about, tried, delayMs } = held.value;
    if (tried || delayMs === undefined) return held;
    const { id = "" } = data;
    const isTrue =
      type === "run.unknown" ? this.isUnknown(id, about, deadline) : this.hasExpired(id, about, deadline);
    return (await isTrue) ? held : undefined;
  }

  private async isUnknown(id: string, decision: string | undefined, deadline: number): Promise<boolean> {
    const { records, now } = await this.store.read([RUN.key(id)], deadline);
    const run = RUN.open(records[0]);
    return (
      run !== undefined && run.value.decision === decision && statusOfRun(run, now) === "outcome_unknown"
    );
  }

  private async hasExpired(id: string, grant: string | undefined, deadline: number): Promise<boolean> {
    const { records, now } = await this.store.read([APPROVAL.key(slotOf(id)), APPROVAL.key(id)], deadline);
    const record = records.map((stored) => APPROVAL.open(stored)?.value).find((each) => each?.id === id);
    if (record === undefined || record.ended || record.used >= record.terms.uses) return false;
    return record.grant?.id === grant && now >= endsAt(record);
  }
}
