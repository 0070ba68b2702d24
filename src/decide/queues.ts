import { setTimeout as sleep } from "node:timers/promises";
import { within } from "../protocol/deadline.js";
import type { LedgerResult, StoredRecord } from "../state/index.js";
import type { Answer } from "./answer.js";
import { type Call, cutoffOf, isOverdue } from "./call.js";
import type { Conflict } from "./commit.js";

const MAX_UNANSWERED = 64;

/** A queue that has lost to another replica's stands still for up to this long, so that the other can get through. */
const YIELD_MS = 30;

/** One attempt's place among those that are after the same record. */
export interface Turn {
  /** The session as the commit before this one will leave it, if that has been sent and is likely to succeed. */
  readonly expected: StoredRecord | undefined;
  /** Whether others are ahead of it at this record, so that a commit now would only fail. */
  isBehind(key: string): boolean;
  /** Ends the turn. The store takes commands in order, so the next decision need not wait for this one's answer. */
  sent(committing: Promise<LedgerResult>, session: StoredRecord | undefined): void;
}

type Attempt = (turn: Turn) => Promise<Answer | Conflict>;

interface Sent {
  readonly session: StoredRecord | undefined;
  readonly committed: Promise<boolean>;
}

interface Queue {
  lastTurn: Promise<Sent | undefined> | undefined;
  unanswered: number;
  /** Commits that have succeeded since one failed. A failure spoils all that were sent after it, so no more are risked. */
  streak: number;
  hasLost: boolean;
}

/** Lines up the decisions that fight over a record, so that they do not keep undoing each other's reads. */
export class Queues {
  private readonly queues = new Map<string, Queue>();

  /** A first attempt waits for no one. If it writes a session, the next to do so queue behind it. */
  private readonly first: Turn = {
    expected: undefined,
    isBehind: (key) => this.queues.has(key),
    sent: (committing, session) => {
      if (session === undefined) return;
      const queue = this.queueAt(session.key);
      const committed = track(queue, committing);
      const mine = (queue.lastTurn = Promise.resolve({ session, committed }));
      void committed.then(() => queue.lastTurn === mine && this.queues.delete(session.key));
    },
  };

  /** Makes the attempt, and after each conflict makes it again in its turn. */
  async repeatOnConflict(call: Call, attempt: Attempt): Promise<Answer> {
    let latest = await attempt(this.first);
    while (latest.kind === "conflict" && !isOverdue(call)) latest = await this.inTurn(call, latest, attempt);
    return latest.kind === "conflict" ? latest.otherwise : latest;
  }

  private async inTurn(call: Call, conflict: Conflict, attempt: Attempt): Promise<Answer | Conflict> {
    const queue = this.queueAt(conflict.key);
    const before = queue.lastTurn;
    let end!: (sent: Sent | undefined) => void;
    const mine = (queue.lastTurn = new Promise((resolve) => (end = resolve)));
    try {
      const sent = before && (await within(before, cutoffOf(call)));
      if (queue.hasLost) await sleep(Math.random() * YIELD_MS).then(() => (queue.hasLost = false));
      if (sent === "late" || isOverdue(call)) return conflict;
      const expected = queue.unanswered <= Math.min(queue.streak, MAX_UNANSWERED) ? sent?.session : undefined;
      const result = await attempt({
        expected,
        isBehind: () => false,
        sent: (committing, session) => end({ session, committed: track(queue, committing) }),
      });
      end(undefined);
      queue.hasLost ||=
        result.kind === "conflict" && (expected === undefined || (await sent?.committed) === true);
      // What rests on a session that never came to be is no answer. A commit has checked that for itself.
      if (expected === undefined || (await sent?.committed)) return result;
      return result.kind !== "conflict" && result.taken ? result : conflict;
    } finally {
      end(undefined);
      if (queue.lastTurn === mine) this.queues.delete(conflict.key);
    }
  }

  private queueAt(key: string): Queue {
    const queue = this.queues.get(key) ?? { lastTurn: undefined, unanswered: 0, streak: 0, hasLost: false };
    this.queues.set(key, queue);
    return queue;
  }
}

async function track(queue: Queue, committing: Promise<LedgerResult>): Promise<boolean> {
  queue.unanswered++;
  const committed = await committing.then(
    ({ status }) => status === "committed",
    () => false,
  );
  queue.unanswered--;
  queue.streak = committed ? queue.streak + 1 : -1;
  return committed;
}
