import { randomUUID } from "node:crypto";
import type { DecisionDetail } from "../../audit/events.js";
import { Journal } from "../../audit/journal.js";
import { type AcceptedCall, localCall, phaseIn } from "../../decide/index.js";
import { Engine } from "../../engine/engine.js";
import { actingAs, LOCAL_CALLER, type Principal } from "../../identity/index.js";
import { THROWAWAY_SIGNER } from "../../identity/permit-keys.js";
import { LOCAL_ADMIN } from "../../identity/principal.js";
import { refusalFor } from "../../operations/index.js";
import type { Lookup, Policy } from "../../policy/index.js";
import type { Explanation } from "../../protocol/explanation.js";
import type { JsonObject } from "../../protocol/json.js";
import { Refusal } from "../../protocol/refusal.js";
import { type LookupResult, resultOf } from "../../remote/lookups.js";
import { type Answer, compare } from "./compare.js";
import type { Coverage } from "./coverage.js";
import { GivenChecker } from "./given-checker.js";
import type { Ask, Circumstances, Move, PolicyTest, Step } from "./model.js";
import { TestStore } from "./test-store.js";

export interface StepFailure {
  readonly problems: readonly string[];
  /** What the rules made of the request, if the step asked one. */
  readonly explanation?: Explanation;
}

const REASON = "A policy test.";

/** One test's store, clock and people, on which its steps are played in turn. */
export class TestRun {
  private now: number;
  private readonly store = new TestStore({ now: () => this.now });
  private readonly checker: GivenChecker;
  private readonly engine: Engine;
  /** What the trail would have been told of the latest decision. */
  private detail: DecisionDetail = {};
  private given: Circumstances = {};
  private readonly voters = new Map<string, Principal>();
  private readonly latest: {
    proposal?: string;
    run?: string;
    allow?: { caller: Principal; requestId: string };
  } = {};

  constructor(
    policy: Policy,
    private readonly test: Pick<PolicyTest, "startsAt" | "session" | "emergencies" | "env">,
    private readonly coverage: Coverage,
  ) {
    this.now = test.startsAt;
    this.checker = new GivenChecker(test.env);
    this.engine = new Engine({
      catalog: { policies: { active: policy, shadow: undefined } },
      journal: new Journal(undefined, [
        (event) => {
          if (event.event === "decision") this.detail = event;
        },
      ]),
      store: this.store,
      checker: this.checker,
      signer: THROWAWAY_SIGNER,
      lookups: { get: async (lookup) => this.lookUp(lookup) },
      userIssuer: undefined,
      roster: { recall: ({ id }) => this.voters.get(id) },
      clock: () => this.now,
    });
  }

  async begin(): Promise<void> {
    const { session, emergencies } = this.test;
    if (session) await this.store.remember(session);
    for (const emergency of emergencies) await this.act({ kind: "start", emergency });
  }

  /** Undefined if the step went as the test says. */
  async play({ given, move }: Step): Promise<StepFailure | undefined> {
    if (move.kind === "expect") return this.ask(move, given);

    this.suppose(given);
    const mustBeRefused = "refused" in move && move.refused === true;
    try {
      await this.act(move);
      return mustBeRefused ? { problems: ["expected the vote to be refused, but it was taken"] } : undefined;
    } catch (error) {
      const refusal = refusalFor(error);
      if (refusal === undefined) throw error;
      if (mustBeRefused && (refusal.kind === "forbidden" || refusal.kind === "conflict")) return undefined;
      return { problems: [`could not ${move.kind}: ${refusal.message}`] };
    }
  }

  close(): Promise<void> {
    return this.store.close();
  }

  /** What the engine makes of one request, which leaves its marks in the store. */
  async answer(request: JsonObject, given: Circumstances, requestId = randomUUID()): Promise<Answer> {
    this.suppose(given);
    const user = given.user === "absent" ? undefined : given.user;
    const body = { ...request, requestId };
    const call = (): AcceptedCall => localCall(callerIn(given), body, user);
    // First, while the store still holds what the decision will see.
    const explanation = await this.engine.explain(call(), body, phaseIn(request));
    const decision = await this.engine.decide(call(), body, phaseIn(request));
    return { decision, explanation, detail: this.detail };
  }

  private suppose(given: Circumstances): void {
    this.given = given;
    this.store.away = given.store === "unavailable";
    this.checker.given = new Map(Object.entries(given.checks ?? {}));
  }

  private async ask(ask: Ask, given: Circumstances): Promise<StepFailure | undefined> {
    for (let time = 1; time <= ask.times; time++) {
      const requestId = randomUUID();
      const { decision, detail, explanation } = await this.answer(ask.body, given, requestId);
      this.coverage.see(explanation);

      if (decision.outcome === "pending_approval") this.latest.proposal = decision.approval.id;
      if (decision.outcome === "allow" && explanation.phase === "request") {
        this.latest.allow = { caller: callerIn(given), requestId };
        if (decision.run) this.latest.run = decision.run.id;
      }
      const problems = compare(ask, { decision, detail, explanation });
      if (problems.length === 0) continue;
      if (ask.times > 1) problems.push(`this was request ${time} of ${ask.times}`);
      // What stands in the store, such as a full window, is known only to the decision.
      const decidedBy = [...(detail.rules ?? [])];
      return { problems, explanation: { ...explanation, decidedBy, cause: detail.cause } };
    }
    return undefined;
  }

  private lookUp(lookup: Lookup): LookupResult {
    const reply = new Map(Object.entries(this.given.facts ?? {})).get(lookup.name) ?? "unavailable";
    if (reply !== "unavailable") return resultOf(lookup, reply);
    return { status: "unavailable", failure: "unavailable", cause: "the test gives no reply" };
  }

  private async act(move: Exclude<Move, Ask>): Promise<unknown> {
    const { approvals, runs, emergencies } = this.engine;
    switch (move.kind) {
      case "approve":
      case "reject":
      case "revoke": {
        const by = actingAs({ id: move.by, roles: ["reviewer", ...(move.roles ?? [])] });
        this.voters.set(by.id, by);
        const proposal = this.latest.proposal ?? noneYet("was pending");
        return approvals.vote(proposal, { vote: move.kind, by, comment: undefined });
      }
      case "wait":
        return (this.now += move.ms);
      case "report": {
        const { caller, requestId } = this.latest.allow ?? noneYet("was allowed");
        return runs.report(caller, { requestId, status: move.status });
      }
      case "resolve": {
        const run = this.latest.run ?? noneYet("opened a run, which takes a `runKey`");
        return runs.resolve(run, LOCAL_ADMIN, { status: move.status });
      }
      case "start":
        return emergencies.start(move.emergency, LOCAL_ADMIN, { reason: REASON });
      case "end":
        return emergencies.end(move.emergency, LOCAL_ADMIN, { comment: REASON });
    }
  }
}

function callerIn({ caller }: Circumstances): Principal {
  return caller ? actingAs(caller) : LOCAL_CALLER;
}

function noneYet(what: string): never {
  throw new Refusal("not_found", `No earlier request ${what}.`);
}
