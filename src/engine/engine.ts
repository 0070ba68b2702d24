import type { Journal } from "../audit/journal.js";
import {
  type AcceptedCall,
  type Call,
  decide,
  type DecideParts,
  explain,
  type Parts,
  type PhaseName,
  Queues,
  refuse,
  Releases,
  Shadow,
  Shedding,
  type Stop,
} from "../decide/index.js";
import { Approvals } from "../operations/approvals.js";
import { Emergencies } from "../operations/emergencies.js";
import { Runs } from "../operations/runs.js";
import { DEFAULT_TEAM } from "../protocol/constants.js";
import type { Decision } from "../protocol/decision.js";
import type { Explanation } from "../protocol/explanation.js";
import type { Json } from "../protocol/json.js";
import type { Outcome } from "../protocol/reasons.js";
import {
  ApprovalRecords,
  EmergencyRecords,
  Ledger,
  type Notices,
  Receipts,
  type Roster,
  RunRecords,
} from "../state/index.js";

export interface EngineParts extends Pick<
  Parts,
  "catalog" | "checker" | "lookups" | "userIssuer" | "store" | "clock"
> {
  readonly journal: Journal;
  readonly roster: Roster;
  readonly team?: string;
  readonly notices?: Notices;
  readonly signer?: Parts["signer"];
  readonly ownPaths?: Parts["ownPaths"];
  readonly recorder?: Parts["recorder"];
}

/** One policy with its store and trail. The server, an embedding program and policy tests all decide through one. */
export class Engine {
  readonly approvals: Approvals;
  readonly runs: Runs;
  readonly emergencies: Emergencies;
  readonly shadow: Shadow;
  private readonly shedding: Shedding;
  private readonly parts: DecideParts;

  constructor({
    catalog,
    checker,
    lookups,
    userIssuer,
    store,
    clock,
    journal,
    roster,
    team = DEFAULT_TEAM,
    signer,
    recorder,
    notices,
    ownPaths = async () => [],
  }: EngineParts) {
    const receipts = new Receipts(store);
    this.approvals = new Approvals(new ApprovalRecords(store, roster, notices), journal);
    this.runs = new Runs(new RunRecords(store), receipts, journal);
    this.emergencies = new Emergencies(new EmergencyRecords(store, notices), catalog, journal);
    this.shadow = new Shadow({ journal, clock, store, checker, ownPaths });
    this.shedding = new Shedding({ catalog, journal });
    this.parts = {
      team,
      signer,
      recorder,
      ownPaths,
      catalog,
      checker,
      lookups,
      userIssuer,
      store,
      clock,
      journal,
      ledger: new Ledger(store, roster, notices),
      releases: new Releases(receipts, journal),
      queues: new Queues(),
      shadow: this.shadow,
    };
  }

  /** Never rejects. */
  async decide(call: AcceptedCall, body: Json, phase: PhaseName = "request"): Promise<Decision> {
    return (await decide(this.parts, call, [body], { phase }))[0] as Decision;
  }

  /** In order, under one policy, up to the first outcome for which `isLast` holds. Never rejects. */
  decideBatch(
    call: AcceptedCall,
    bodies: readonly Json[],
    isLast?: (outcome: Outcome) => boolean,
  ): Promise<Decision[]> {
    return decide(this.parts, call, bodies, { isLast });
  }

  explain(call: AcceptedCall, body: Json, phase: PhaseName): Promise<Explanation> {
    return explain(this.parts, call, body, phase);
  }

  refuse(call: Call, stop: Stop): Promise<Decision> {
    return refuse(this.parts, call, stop);
  }

  shed(call: Call): Decision {
    return this.shedding.shed(call);
  }

  /** Gives back what unsent allows took. The store and the trail stay open, as engines may share them. */
  close(): Promise<void> {
    this.shedding.flush();
    return this.parts.releases.close();
  }
}
