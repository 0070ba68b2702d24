import { StoreError } from "../../state/index.js";
import { SESSION, sessionId } from "../../state/sessions.js";
import { MemoryStore } from "../../state/store/memory-store.js";
import type { Commit, CommitResult, Snapshot } from "../../state/store/store.js";
import type { SessionHistory } from "./model.js";

/** The memory store, which a test can give a past and take away. */
export class TestStore extends MemoryStore {
  away = false;

  override get available(): boolean {
    return !this.away && super.available;
  }

  override read(keys: readonly string[], deadline: number): Promise<Snapshot> {
    return this.away ? outage() : super.read(keys, deadline);
  }

  override commit(commit: Commit, deadline: number): Promise<CommitResult> {
    return this.away ? outage() : super.commit(commit, deadline);
  }

  async remember({ id, labels, counts, scores }: SessionHistory): Promise<void> {
    const { stamp } = await this.read([], Infinity);
    const history = { stamp, labels, counts: Object.entries(counts), scores: Object.entries(scores) };
    const put = SESSION.put(sessionId(id), history, {
      previous: undefined,
      keepMs: this.retention.keepSessions,
    });
    const { status } = await this.commit({ operations: [put] }, Infinity);
    if (status !== "committed") throw new StoreError(`The given session could not be stored (${status}).`);
  }
}

function outage(): Promise<never> {
  return Promise.reject(new StoreError("The store is given as unavailable."));
}
