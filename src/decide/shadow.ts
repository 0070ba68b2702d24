import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { Journal } from "../audit/journal.js";
import { evaluate, type Facts, type Verdict } from "../rules/index.js";
import type { Policy } from "../policy/index.js";
import { pauseEvery } from "../protocol/pause.js";
import type { Outcome } from "../protocol/reasons.js";
import { outcomeOf } from "./assess.js";
import type { Case } from "./case.js";
import { ask } from "./pose.js";

const MAX_QUEUED = 2000;
const MAX_QUEUED_BYTES = 16 * 1024 * 1024;
const SLICE_MS = 2;

export type Comparison = "same" | "different" | "dropped";

/** Asks the shadow bundle what it would have said, after the reply and on the facts already gathered. */
export class Shadow {
  private readonly journal: Journal;
  private readonly clock: () => number;
  private readonly queue: { current: Case; policy: Policy }[] = [];
  private queuedBytes = 0;
  /** How the comparisons have gone since the start. */
  readonly tally: Record<Comparison, number> = { same: 0, different: 0, dropped: 0 };

  constructor(journal: Journal, clock: () => number) {
    this.journal = journal;
    this.clock = clock;
  }

  offer(current: Case, policy: Policy): void {
    if (current.ruled === undefined) return;
    const { bytes } = current.call;
    if (this.queue.length >= MAX_QUEUED || this.queuedBytes + bytes > MAX_QUEUED_BYTES) {
      this.tally.dropped++;
      return;
    }
    this.queuedBytes += bytes;
    if (this.queue.push({ current, policy }) === 1) void this.drain();
  }

  private async drain(): Promise<void> {
    await setImmediate();
    const pause = pauseEvery(SLICE_MS);
    for (let next = this.queue[0]; next; next = this.queue[0]) {
      await pause();
      try {
        this.tally[this.compare(next.current, next.policy)]++;
      } catch {
        this.tally.dropped++;
      }
      this.queuedBytes -= next.current.call.bytes;
      this.queue.shift();
    }
  }

  private compare(current: Case, policy: Policy): Comparison {
    const { id: decision, request, ruled: active } = current;
    if (request === undefined || active === undefined) return "dropped";
    const question = ask(policy, current, request);
    const verdict = "answer" in question ? undefined : evaluate(question, current.facts ?? this.noFacts());
    const shadow: Outcome = verdict ? outcomeOf(verdict) : "deny";
    if (shadow === active) return "same";
    const { action } = request;
    const version = policy.bundleVersion;
    this.journal.note({
      event: "shadow",
      id: randomUUID(),
      decision,
      action,
      version,
      active,
      shadow,
      rules: rulesOf(verdict),
    });
    return "different";
  }

  private noFacts(): Facts {
    return { now: this.clock(), checks: new Map(), session: "unread", emergencies: "unread" };
  }
}

function rulesOf(verdict: Verdict | undefined): readonly string[] {
  if (verdict === undefined) return [];
  return verdict.kind === "undecided" ? verdict.doubts.map(({ rule }) => rule) : verdict.rules;
}
