import { Refusal } from "../protocol/refusal.js";
import { type Commit, OutOfTime, type Store } from "./store/store.js";

/** What to answer, once `commit`, if there is one, has gone through. */
export interface Revision<T> {
  readonly answer: T;
  readonly commit?: Commit | undefined;
}

/** Reads, plans and commits, starting over for as long as someone else gets there first. */
export async function revise<T>(
  store: Store,
  deadline: number,
  plan: () => Promise<Revision<T>>,
): Promise<T> {
  while (performance.now() < deadline) {
    const { answer, commit } = await plan();
    if (commit === undefined) return answer;
    const { status } = await store.commit(commit, deadline);
    if (status === "committed") return answer;
    if (status === "full") throw new Refusal("unavailable", "The store is full.");
  }
  throw new OutOfTime("The change could not be made in time.");
}
