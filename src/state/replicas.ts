import { type Static, Type } from "@sinclair/typebox";
import { MINUTE } from "../protocol/duration.js";
import { Replica } from "../protocol/version.js";
import { RecordKind } from "./record-kind.js";
import { revise } from "./revise.js";
import type { Store } from "./store/store.js";

const MAX_REPLICAS = 1000;
/** A replica that has lost the store goes on enforcing what it has, so it stays in the list for a while. */
const KEPT_MS = 10 * MINUTE;

const ReplicaRecord = Type.Object({
  ...Type.Omit(Replica, ["status", "seenAt"]).properties,
  /** The published version that it last tried to load. */
  tried: Type.Optional(Type.String()),
  /** The revision of the release that it last followed. One that saw an earlier release may still be about to load it. */
  followed: Type.Optional(Type.String()),
});
export type ReplicaRecord = Static<typeof ReplicaRecord>;

export interface SeenReplica {
  readonly record: ReplicaRecord;
  readonly seenAt: number;
  readonly silentMs: number;
}

const REPLICA = new RecordKind("replica", ReplicaRecord, MAX_REPLICAS);

/** What each replica last said that it enforces. */
export class ReplicaRecords {
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  async list(deadline: number): Promise<SeenReplica[]> {
    const { records, now } = await this.store.page(
      { list: REPLICA.quota.list, limit: MAX_REPLICAS },
      deadline,
    );
    return records.map((stored) => ({
      record: REPLICA.open(stored).value,
      seenAt: stored.writtenAt,
      silentMs: now - stored.writtenAt,
    }));
  }

  put(record: ReplicaRecord, deadline: number): Promise<void> {
    return revise(this.store, deadline, async () => {
      const previous = REPLICA.open((await this.store.read([REPLICA.key(record.id)], deadline)).records[0]);
      const put = REPLICA.put(record.id, record, { previous, keepMs: KEPT_MS });
      return { answer: undefined, commit: { operations: [put], evenIfFull: true } };
    });
  }

  async delete(id: string, deadline: number): Promise<void> {
    const [previous] = (await this.store.read([REPLICA.key(id)], deadline)).records;
    if (previous) await this.store.commit({ operations: [{ op: "delete", previous }] }, deadline);
  }
}
