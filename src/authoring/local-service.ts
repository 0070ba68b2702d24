import type { DecisionDetail } from "../audit/events.js";
import { Journal } from "../audit/journal.js";
import type { Checker } from "../checks/index.js";
import { type AcceptedCall, Decider, Explainer } from "../decide/index.js";
import type { Principal } from "../identity/index.js";
import { Approvals } from "../operations/approvals.js";
import { Emergencies } from "../operations/emergencies.js";
import { Runs } from "../operations/runs.js";
import type { Policy } from "../policy/index.js";
import { MAX_TIMEOUT_MS } from "../protocol/constants.js";
import type { Decision } from "../protocol/decision.js";
import { sha256 } from "../protocol/digest.js";
import type { Explanation } from "../protocol/explanation.js";
import type { JsonObject } from "../protocol/json.js";
import type { Roster } from "../state/approvals/status.js";
import {
  ApprovalRecords,
  EmergencyRecords,
  Ledger,
  Receipts,
  RunRecords,
  type Store,
} from "../state/index.js";

export interface LocalParts {
  readonly policy: Policy;
  readonly store: Store;
  readonly checker: Pick<Checker, "run">;
  readonly roster: Roster;
  readonly clock: () => number;
}

const NO_TRAIL = { write: async () => {}, healthy: true, close: async () => {} };

/** The service's own pipeline over one policy, with no listener and no trail. */
export class LocalService {
  readonly approvals: Approvals;
  readonly runs: Runs;
  readonly emergencies: Emergencies;
  private readonly decider: Decider;
  private readonly explainer: Explainer;
  private latest: DecisionDetail = {};

  constructor({ policy, store, checker, roster, clock }: LocalParts) {
    const journal = new Journal(NO_TRAIL, [
      (event) => {
        if (event.event === "decision") this.latest = event;
      },
    ]);
    const catalog = { policies: { active: policy, shadow: undefined } };
    const receipts = new Receipts(store);
    const sources = { catalog, checker, ledger: new Ledger(store, roster), clock };
    this.decider = new Decider({ ...sources, receipts, journal });
    this.explainer = new Explainer(sources);
    this.approvals = new Approvals(new ApprovalRecords(store, roster), journal);
    this.runs = new Runs(new RunRecords(store), receipts, journal);
    this.emergencies = new Emergencies(new EmergencyRecords(store), catalog, journal);
  }

  /** One at a time. `detail` is what the trail would have been told. */
  async decide(caller: Principal, body: JsonObject): Promise<{ decision: Decision; detail: DecisionDetail }> {
    const decision = await this.decider.decide(callOf(caller, body), body, phaseOf(body));
    return { decision, detail: this.latest };
  }

  explain(caller: Principal, body: JsonObject): Promise<Explanation> {
    return this.explainer.explain(callOf(caller, body), body, phaseOf(body));
  }
}

function phaseOf({ result }: JsonObject): "request" | "result" {
  return result === undefined ? "request" : "result";
}

/** With all the time that a caller can ask for, so that a busy machine does not change an answer. */
function callOf(caller: Principal, body: JsonObject): AcceptedCall {
  const text = JSON.stringify(body);
  const arrivedAt = performance.now();
  return {
    arrivedAt,
    deadline: arrivedAt + MAX_TIMEOUT_MS,
    traceId: undefined,
    caller,
    digest: sha256(text),
    bytes: Buffer.byteLength(text),
    abandoned: () => false,
  };
}
