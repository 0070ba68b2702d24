import { within } from "../protocol/deadline.js";

/** Lines up the work on each key, so that many requests after one record do not keep undoing each other's reads. */
export class Queues {
  private readonly last = new Map<string, Promise<unknown>>();

  /** Runs `work` after the work before it, or at `deadline` if that comes first. */
  async run<T>(key: string, deadline: number, work: () => Promise<T>): Promise<T> {
    const before = this.last.get(key);
    const mine = before ? within(before, deadline).then(work) : work();
    const over = mine.catch(() => {});
    this.last.set(key, over);
    try {
      return await mine;
    } finally {
      if (this.last.get(key) === over) this.last.delete(key);
    }
  }
}
