import { pause } from "../protocol/pause.js";
import type { Unavailable } from "./result.js";

/** Synchronous work that yields wherever it can be paused. */
export type Steps<Result = void> = Generator<void, Result, void>;

/** Thrown by work that reached one of its bounds, and so saw only part of the text. */
export class BoundExceeded extends Error {}

/** What a piece of work gave, or why it gave nothing. */
export type Attempt<Value> = { readonly status: "done"; readonly value: Value } | Unavailable;

const TURN_MS = 2;

/** Runs the steps in short turns between other work. Never rejects: work that ends early gives the cause. */
export async function pace<Result>(steps: Steps<Result>, deadline: number): Promise<Attempt<Result>> {
  try {
    for (let now = performance.now(); now < deadline; now = performance.now()) {
      const turnEnd = Math.min(now + TURN_MS, deadline);
      do {
        const step = steps.next();
        if (step.done) return { status: "done", value: step.value };
      } while (performance.now() < turnEnd);
      await pause();
    }
    return { status: "unavailable", cause: "deadline" };
  } catch (error) {
    return { status: "unavailable", cause: error instanceof BoundExceeded ? "too_large" : "throws" };
  }
}

/** Waits for work that cannot be paused, but only until the deadline. Never rejects. */
export function settleBy<Result extends { readonly status: "done" }>(
  work: Promise<Result | Unavailable>,
  deadline: number,
): Promise<Result | Unavailable> {
  return new Promise((resolve) => {
    // A longer delay overflows the timer, which then fires at once.
    const delay = Math.min(Math.max(Math.ceil(deadline - performance.now()), 0), 2 ** 31 - 1);
    const timer = setTimeout(resolve, delay, { status: "unavailable", cause: "deadline" });
    void work
      .then(resolve, () => resolve({ status: "unavailable", cause: "throws" }))
      .finally(() => clearTimeout(timer));
  });
}
