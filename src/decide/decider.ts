import type { Journal } from "../audit/journal.js";
import type { Policies } from "../catalog/index.js";
import type { Question } from "../rules/index.js";
import type { Policy } from "../policy/index.js";
import type { Decision } from "../protocol/decision.js";
import { describeFault } from "../protocol/fault.js";
import type { Json } from "../protocol/json.js";
import { pauseEvery } from "../protocol/pause.js";
import { type Receipts, RecordError, StoreError } from "../state/index.js";
import { assess } from "./assess.js";
import { type AcceptedCall, type Call, Case } from "./case.js";
import { conclude, concludeOverloaded } from "./conclude.js";
import { Inquiry, type Sources } from "./inquiry.js";
import { type PhaseName, pose } from "./pose.js";
import { Releases } from "./releases.js";
import { failed, type Ruling } from "./ruling.js";
import { type Conflict, scoreDenied, settle } from "./settle.js";
import { Shadow } from "./shadow.js";
import { Turns } from "./turns.js";

const BATCH_SLICE_MS = 5;

export interface DeciderParts extends Sources {
  readonly catalog: { readonly policies: Policies };
  readonly receipts: Receipts;
  readonly journal: Journal;
}

/** The one pipeline, for single requests, batches and results. Nothing here rejects. */
export class Decider {
  readonly shadow: Shadow;
  private readonly parts: DeciderParts;
  private readonly releases: Releases;
  private readonly turns = new Turns();

  constructor(parts: DeciderParts) {
    this.parts = parts;
    this.releases = new Releases(parts.receipts, parts.journal);
    this.shadow = new Shadow(parts.journal, parts.clock);
  }

  async decide(call: AcceptedCall, body: Json, phase: PhaseName = "request"): Promise<Decision> {
    const { active, shadow } = this.parts.catalog.policies;
    const current = new Case(call, active);
    return await this.conclude(current, await this.rule(current, body, phase), shadow);
  }

  /** As if sent one by one, in order, under one policy. It ends after the first ruling that `isLast` picks. */
  async decideAll(
    call: AcceptedCall,
    bodies: readonly Json[],
    isLast?: (ruling: Ruling) => boolean,
  ): Promise<Decision[]> {
    const { active, shadow } = this.parts.catalog.policies;
    const each = { ...call, bytes: call.bytes / bodies.length };
    const pause = pauseEvery(BATCH_SLICE_MS);
    const ruled: [Case, Ruling][] = [];
    for (const body of bodies) {
      const current = new Case(each, active);
      const ruling = await this.rule(current, body, "request");
      ruled.push([current, ruling]);
      if (isLast?.(ruling)) break;
      await pause();
    }
    return Promise.all(ruled.map(([current, ruling]) => this.conclude(current, ruling, shadow)));
  }

  /** Records and answers a call that failed before it reached the pipeline. */
  turnAway(call: Call, ruling: Ruling): Promise<Decision> {
    return conclude(
      this.parts.journal,
      this.releases,
      new Case(call, this.parts.catalog.policies.active),
      ruling,
    );
  }

  shed(call: Call): Decision {
    return concludeOverloaded(this.parts.journal, new Case(call, this.parts.catalog.policies.active));
  }

  close(): Promise<void> {
    return this.releases.close();
  }

  private async rule(current: Case, body: Json, phase: PhaseName): Promise<Ruling> {
    try {
      const question = pose(current, body, phase);
      if ("answer" in question) return question;
      const inquiry = new Inquiry(this.parts, current, question);
      const first = await this.attempt(current, question, inquiry);
      if ("answer" in first) return first;
      return await this.turns.take(first.key, current.cutoff, async () => {
        while (!current.overdue) {
          const next = await this.attempt(current, question, inquiry);
          if ("answer" in next) return next;
        }
        return first.denial ?? failed("commit", "late", { cause: "the state kept changing" });
      });
    } catch (error) {
      return rulingOnThrow(current, error);
    }
  }

  /** Gather facts, evaluate, redact, commit. */
  private async attempt(current: Case, question: Question, inquiry: Inquiry): Promise<Ruling | Retry> {
    const { ledger, journal } = this.parts;
    // Each `await` costs about as much as a rule, so only what is really pending gets one.
    const gathering = inquiry.gather();
    const gathered = gathering instanceof Promise ? await gathering : gathering;
    const assessing = assess(this.parts, current, question, gathered);
    const assessed = assessing instanceof Promise ? await assessing : assessing;
    if (!("answer" in assessed)) return await settle(ledger, current, assessed, gathered, journal.healthy);
    if (assessed.answer.outcome !== "deny" || gathered.reading === undefined) return assessed;
    const conflict = await scoreDenied(ledger, current, question, gathered);
    return conflict ? { ...conflict, denial: assessed } : assessed;
  }

  private conclude(current: Case, ruling: Ruling, shadow: Policy | undefined): Promise<Decision> {
    const decision = conclude(this.parts.journal, this.releases, current, ruling);
    return shadow ? decision.finally(() => this.shadow.offer(current, shadow)) : decision;
  }
}

/** `denial` is the answer if there is no time to evaluate again. */
type Retry = Conflict & { readonly denial?: Ruling };

export function rulingOnThrow({ layer }: Case, error: unknown): Ruling {
  if (error instanceof StoreError) return failed("commit", "unavailable", { cause: error.message });
  if (error instanceof RecordError) return failed("commit", "malformed", { cause: error.message });
  return failed(layer, "throws", { cause: describeFault(error) });
}
