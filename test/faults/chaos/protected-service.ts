export interface Order {
  action: string;
  target: string;
  amount: number;
  runKey?: string;
  session?: string;
  /** The id of the decision that `guard` handed the action. */
  decision: string;
  /** The host of the replica that was asked. */
  host: string;
  /** `guard` was called, and set its deadline, between these two times. */
  calledAt: number;
  calledBy: number;
  /** It was told to wait for reviewers, so its last request may be much later than `calledAt`. */
  waited: boolean;
}

export interface Execution extends Order {
  /**
   * When the event loop last ran a timer. That was before `guard`'s last look at the clock, which is in the
   * action's own turn, so no stall of the machine between the two can make an action seem late.
   */
  turnAfter: number;
  doneAt: number;
}

/** Does whatever it is told, with no check of its own, and records it. */
export function openProtectedService() {
  const executions: Execution[] = [];
  let turnAfter = Date.now();
  const ticks = setInterval(() => (turnAfter = Date.now()), 10);
  return {
    executions,
    execute: (order: Order) => void executions.push({ ...order, turnAfter, doneAt: Date.now() }),
    close: () => clearInterval(ticks),
  };
}
