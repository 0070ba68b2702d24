import type { Registry } from "prom-client";
import type { AuditEvent } from "../../audit/events.js";
import type { Policy } from "../../catalog/index.js";
import { REPORTED_STATUSES } from "../../protocol/constants.js";
import { REASONS } from "../../protocol/reasons.js";
import { byWord, Durations, Tally } from "./instruments.js";

const OUTCOMES = Object.keys(REASONS);
const OUTCOME_PAIRS = OUTCOMES.flatMap((active) =>
  OUTCOMES.filter((shadow) => shadow !== active).map((shadow) => [active, shadow] as const),
);

const SECONDS = [5, 15, 30, 60, 120, 300, 600, 1800, 3600, 14_400, 86_400];

/** What happens around decisions: proposals, votes, reports of runs, emergencies and the shadow's differences. */
export class ActivityMetrics {
  private readonly proposals: Tally;
  private readonly votes: Tally;
  private readonly reports: Tally;
  private readonly emergencies: Tally;
  private readonly drops: Tally;
  private readonly differences: Tally;
  private readonly timeToSettle: Durations;

  constructor(registry: Registry) {
    this.proposals = new Tally(registry, {
      name: "approval_proposals_total",
      help: "Proposals that were opened.",
      known: [[]],
    });
    this.votes = new Tally(registry, {
      name: "approval_votes_total",
      help: "Votes on approvals.",
      ...byWord("vote", ["approve", "reject", "revoke", "cancel"]),
    });
    this.reports = new Tally(registry, {
      name: "run_reports_total",
      help: "Reports of runs from callers.",
      ...byWord("status", REPORTED_STATUSES),
    });
    this.emergencies = new Tally(registry, {
      name: "emergency_starts_total",
      help: "Times that this emergency was started.",
      ...byWord("emergency"),
    });
    this.drops = new Tally(registry, {
      name: "emergency_drops_total",
      help: "Emergencies in force that a policy dropped as it loaded.",
      known: [[]],
    });
    this.differences = new Tally(registry, {
      name: "shadow_differences_total",
      help: "Requests on which the shadow bundle differed, by the two outcomes.",
      labels: (active, shadow) => ({ active, shadow }),
      known: OUTCOME_PAIRS,
    });
    this.timeToSettle = new Durations(
      registry,
      {
        name: "approval_settle_duration_seconds",
        help: "Time from a proposal to the vote that granted or rejected it.",
      },
      SECONDS,
    );
  }

  follow({ emergencies }: Policy): void {
    this.emergencies.declare(emergencies.keys());
  }

  observe(event: AuditEvent): void {
    switch (event.event) {
      case "decision":
        if (event.proposed) this.proposals.add();
        break;
      case "vote":
        this.votes.add(event.vote);
        if (event.grant !== undefined || event.vote === "reject") this.timeToSettle.add(event.ageMs);
        break;
      case "run":
        if (event.change === "reported") this.reports.add(event.status);
        break;
      case "emergency":
        if (event.change === "started") this.emergencies.add(event.name);
        if (event.change === "dropped") this.drops.add();
        break;
      case "shadow":
        this.differences.add(event.active, event.shadow);
        break;
      case "policy":
      case "intent":
        break;
    }
  }
}
