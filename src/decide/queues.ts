import { within } from "../protocol/deadline.js";

/** Lines up the decisions that fight over a key, so that they do not keep undoing each other's reads. */
export class Queues {
  private readonly last = new Map<string, Promise<void>>();
  private readonly enders = new Map<string, () => void>();

  /** Does a decision's `work` after the turn before it, or at `deadline` if that comes first. */
  async run<T>(key: string, decision: string, deadline: number, work: () => Promise<T>): Promise<T> {
    const before = this.last.get(key);
    const turn = new Promise<void>((end) => this.enders.set(decision, end));
    this.last.set(key, turn);
    try {
      if (before) await within(before, deadline);
      return await work();
    } finally {
      this.endTurn(decision);
      if (this.last.get(key) === turn) this.last.delete(key);
    }
  }

  /** Once its commit has been sent, the next decision's read can follow it, and save a round trip. */
  endTurn(decision: string): void {
    this.enders.get(decision)?.();
    this.enders.delete(decision);
  }
}
