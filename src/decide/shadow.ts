import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { Journal } from "../audit/journal.js";
import type { Policy } from "../policy/index.js";
import { pauseEvery } from "../protocol/pause.js";
import type { Outcome } from "../protocol/reasons.js";
import { evaluate, type Facts, factsFor, outcomeOf, type ValidRequest } from "../rules/index.js";
import type { Stop } from "./answer.js";
import type { AcceptedCall } from "./call.js";
import { noFacts } from "./facts/gather.js";
import type { Draft } from "./trail.js";
import { checkAction } from "./validate.js";

const MAX_QUEUED = 2000;
const MAX_QUEUED_BYTES = 16 * 1024 * 1024;
const SLICE_MS = 2;

export type Comparison = "same" | "different" | "dropped";

interface Offer {
  readonly draft: Draft;
  readonly caller: AcceptedCall["caller"];
  readonly bytes: number;
  readonly policy: Policy;
}

/** Asks the shadow bundle what it would have said, after the reply and on the facts already gathered. */
export class Shadow {
  private readonly journal: Journal;
  private readonly clock: () => number;
  private readonly queue: Offer[] = [];
  private queuedBytes = 0;
  /** How the comparisons have gone since the start. */
  readonly tally: Record<Comparison, number> = { same: 0, different: 0, dropped: 0 };

  constructor(journal: Journal, clock: () => number) {
    this.journal = journal;
    this.clock = clock;
  }

  offer(call: AcceptedCall, drafts: readonly Draft[], policy: Policy): void {
    const bytes = Math.ceil(call.bytes / drafts.length);
    for (const draft of drafts) {
      // The active bundle had no say in this one.
      if (draft.gathered === undefined && draft.answer.reply.outcome !== "deny") continue;
      if (this.queue.length >= MAX_QUEUED || this.queuedBytes + bytes > MAX_QUEUED_BYTES) {
        this.tally.dropped++;
        continue;
      }
      this.queuedBytes += bytes;
      if (this.queue.push({ draft, caller: call.caller, bytes, policy }) === 1) void this.drain();
    }
  }

  private async drain(): Promise<void> {
    await setImmediate();
    const pause = pauseEvery(SLICE_MS);
    for (let next = this.queue[0]; next; next = this.queue[0]) {
      await pause();
      try {
        this.tally[this.compare(next)]++;
      } catch {
        this.tally.dropped++;
      }
      this.queuedBytes -= next.bytes;
      this.queue.shift();
    }
  }

  private compare({ draft, caller, policy }: Offer): Comparison {
    const { id: decision, request } = draft;
    if (request.sent === undefined) return "dropped";
    const facts = draft.gathered?.facts;
    const active = this.ask(request.kind === "valid" ? request : request.stop, facts).outcome;
    const other = checkAction(policy, caller, request.sent, this.clock);
    const { outcome: shadow, rules } = this.ask(
      other,
      other.kind === "valid" ? facts && factsFor(other, facts) : facts,
    );
    if (shadow === active) return "same";
    const { action } = request.sent;
    const version = policy.bundleVersion;
    this.journal.note({
      event: "shadow",
      id: randomUUID(),
      decision,
      action,
      version,
      active,
      shadow,
      rules,
    });
    return "different";
  }

  /** What the rules alone say. */
  private ask(
    request: ValidRequest | Stop,
    facts: Facts | undefined,
  ): { outcome: Outcome; rules: readonly string[] } {
    if (request.kind === "stop") {
      if (request.reply.outcome !== "deny") throw new Error("The request could not be checked.");
      return { outcome: "deny", rules: [] };
    }
    const verdict = evaluate(request, facts ?? noFacts(request, this.clock()));
    const rules = verdict.kind === "unknown" ? verdict.unknown.map(({ rule }) => rule) : verdict.rules;
    return { outcome: outcomeOf(verdict), rules };
  }
}
