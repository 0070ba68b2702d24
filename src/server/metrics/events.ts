import { Histogram, type Registry } from "prom-client";
import type { AuditEvent, DecisionEvent } from "../../audit/events.js";
import type { Exception, Policy } from "../../catalog/index.js";
import { FAILURES } from "../../decide/failures.js";
import { REPORTED_STATUSES } from "../../protocol/constants.js";
import { REASONS } from "../../protocol/reasons.js";
import { LOOKUP_FAILURES } from "../../remote/lookups.js";
import { counter, each, namedCounter } from "./instruments.js";

/** The action of a request that names none, or one that the policy does not declare. */
const UNDECLARED = "(undeclared)";

/** The service never sees these, so a zero for them would mislead. */
const CLIENT_CODES = ["unreachable", "timeout", "malformed_response", "aborted"];

const OUTCOMES = Object.keys(REASONS);
const OUTCOME_OF = new Map(
  Object.entries(REASONS).flatMap(([outcome, codes]) => Object.keys(codes).map((code) => [code, outcome])),
);
const OUTCOME_PAIRS = OUTCOMES.flatMap((active) =>
  OUTCOMES.filter((shadow) => shadow !== active).map((shadow) => ({ active, shadow })),
);
const STOPPING_CELLS = Object.entries(FAILURES).flatMap(([layer, row]) =>
  Object.entries(row).flatMap(([mode, cell]) => ("code" in cell ? [{ layer, mode }] : [])),
);

const DECISION_SECONDS = [
  0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5,
];
const LOOKUP_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5];
const REVIEW_SECONDS = [5, 15, 30, 60, 120, 300, 600, 1800, 3600, 14_400, 86_400];

type Declared = Pick<Policy, "actions" | "emergencies" | "lookups" | "exceptions">;
const NO_POLICY: Declared = { actions: new Map(), emergencies: new Map(), lookups: [], exceptions: [] };

export interface EventMetrics {
  /** Series follow the policy in force, so that reloads do not pile them up. */
  follow(policy: Declared | undefined): void;
  readonly observe: (event: AuditEvent) => void;
}

/** Counts what the trail is told: decisions, votes, reports of runs, emergencies and the shadow's differences. What a policy names is counted for each team. */
export function countEvents(registry: Registry): (team: string | undefined) => EventMetrics {
  const byName = (label: string, name: string, help: string): ReturnType<typeof namedCounter> =>
    namedCounter(registry, name, help, label);
  const histogram = (name: string, help: string, buckets: number[]): Histogram =>
    new Histogram({ name: `failshut_${name}`, help, buckets, registers: [registry] });

  const outcomes = namedCounter(
    registry,
    "outcomes_total",
    "Decisions of all actions, counted from zero.",
    "reason",
    (outcome) => ({ outcome }),
  )();
  for (const [code, outcome] of OUTCOME_OF) if (!CLIENT_CODES.includes(code)) outcomes.inc(code, outcome, 0);
  const decisionsOf = namedCounter(
    registry,
    "decisions_total",
    "Decisions, by outcome, reason and declared action.",
    "action",
    outcomeAndReason,
  );
  const failures = counter(
    registry,
    "failures_total",
    "Decisions that a failure stopped, by its cell in the failure table.",
    STOPPING_CELLS,
  );
  const degraded = counter(
    registry,
    "degraded_decisions_total",
    "Decisions that were made without one or more checks.",
  );
  const skipsOf = byName("check", "check_skips_total", "Decisions that skipped this unavailable check.");
  const undeclaredOf = byName(
    "outcome",
    "undeclared_decisions_total",
    "Decisions on actions that were judged only because of undeclaredActions.",
  );
  const notedOf = namedCounter(
    registry,
    "noted_decisions_total",
    "Decisions that this rule would have changed but for its enforceFrom, by what it would have made of them.",
    "rule",
    (outcome) => ({ outcome }),
  );
  const underEmergencyOf = byName(
    "emergency",
    "emergency_decisions_total",
    "Decisions whose rules read this emergency while it was in force.",
  );
  const chargesOf = byName("limit", "limit_charges_total", "Allows that were charged to this limit.");
  const overLimitOf = byName("limit", "limit_denials_total", "Requests that this limit denied.");
  const duration = histogram(
    "decision_duration_seconds",
    "Time from a request's arrival to its decision, before its line is written to the trail.",
    DECISION_SECONDS,
  );
  const lookupsOf = namedCounter(
    registry,
    "lookups_total",
    "Lookups, by how they went.",
    "lookup",
    (result) => ({ result }),
  );
  const lookupDuration = histogram(
    "lookup_duration_seconds",
    "Time that a lookup took, unless it was cached.",
    LOOKUP_SECONDS,
  );

  const permits = counter(registry, "permits_total", "Allows that carried a permit.");
  const proposals = counter(registry, "approval_proposals_total", "Proposals that were opened.");
  const votes = counter(
    registry,
    "approval_votes_total",
    "Votes on approvals.",
    each("vote", ["approve", "reject", "revoke", "cancel"]),
  );
  const timeToSettle = histogram(
    "approval_settle_duration_seconds",
    "Time from a proposal to the vote that granted or rejected it.",
    REVIEW_SECONDS,
  );
  const reports = counter(
    registry,
    "run_reports_total",
    "Reports of runs from callers.",
    each("status", REPORTED_STATUSES),
  );
  const refusedReports = counter(
    registry,
    "run_reports_refused_total",
    "Reports that contradicted an earlier report, a release or an admin.",
    each("status", REPORTED_STATUSES),
  );
  const startsOf = byName("emergency", "emergency_starts_total", "Times that this emergency was started.");
  const drops = counter(
    registry,
    "emergency_drops_total",
    "Emergencies in force that a policy dropped as it loaded.",
  );
  const differences = counter(
    registry,
    "shadow_differences_total",
    "Requests on which the shadow bundle differed, by the two outcomes.",
    OUTCOME_PAIRS,
  );

  return (team) => {
    const decisions = decisionsOf(team);
    const skips = skipsOf(team);
    const undeclared = undeclaredOf(team);
    const noted = notedOf(team);
    const underEmergency = underEmergencyOf(team);
    const charges = chargesOf(team);
    const overLimit = overLimitOf(team);
    const lookups = lookupsOf(team);
    const starts = startsOf(team);
    let declared: Policy["actions"] = new Map();

    function observeDecision(event: DecisionEvent): void {
      const { action, outcome, code, layer, failure } = event;
      outcomes.inc(code, outcome);
      decisions.inc(action !== undefined && declared.has(action) ? action : UNDECLARED, code);
      // A call that was shed took no time, and would make a flood look quick.
      if (event.requestDigest !== undefined || code !== "overloaded")
        duration.observe(event.elapsedMs / 1000);
      if (layer && failure) failures.inc({ layer, mode: failure });
      if (event.audience !== undefined && outcome === "allow") permits.inc();
      if (event.proposed) proposals.inc();
      if (event.degraded) degraded.inc();
      event.degraded?.forEach((check) => skips.inc(check));
      if (event.undeclared) undeclared.inc(outcome);
      event.noted?.forEach((note) => noted.inc(note.rule, note.outcome));
      event.emergencies?.forEach((emergency) => underEmergency.inc(emergency));
      event.charged?.forEach((limit) => charges.inc(limit));
      event.lookups?.forEach(({ name, result, elapsedMs }) => {
        lookups.inc(name, result);
        if (result !== "cached") lookupDuration.observe(elapsedMs / 1000);
      });
      if (code === "limit_exceeded") event.rules?.forEach((limit) => overLimit.inc(limit));
    }

    return {
      follow(policy = NO_POLICY) {
        const { actions, emergencies, exceptions } = policy;
        const idsWith = (key: Exception["key"]): string[] =>
          exceptions.filter((exception) => exception.key === key).map(({ id = "" }) => id);
        declared = actions;
        decisions.keepOnly((action) => action === UNDECLARED || actions.has(action));
        skips.declare(idsWith("skipWhenUnavailable"));
        noted.declare(idsWith("enforceFrom"), OUTCOMES);
        undeclared.declare(idsWith("undeclaredActions").length > 0 ? OUTCOMES : []);
        lookups.declare(
          policy.lookups.map(({ name }) => name),
          ["fetched", "cached", ...LOOKUP_FAILURES],
        );
        underEmergency.declare(emergencies.keys());
        starts.declare(emergencies.keys());
        const layers = [...actions.values()].flatMap(({ request }) => request.layers);
        const limits = layers.flatMap((layer) => layer.limits.map(({ id }) => id));
        charges.declare(limits);
        overLimit.declare(limits);
      },
      observe(event) {
        switch (event.event) {
          case "decision":
            return observeDecision(event);
          case "vote":
            votes.inc({ vote: event.vote });
            // A store's clock can step back.
            if (event.grant !== undefined || event.vote === "reject")
              timeToSettle.observe(Math.max(0, event.ageMs) / 1000);
            return;
          case "run":
            if (event.change === "reported") reports.inc({ status: event.status });
            if (event.change === "refused") refusedReports.inc({ status: event.status });
            return;
          case "emergency":
            if (event.change === "started") starts.inc(event.name);
            if (event.change === "dropped") drops.inc();
            return;
          case "shadow":
            return differences.inc({ active: event.active, shadow: event.shadow });
          case "policy":
          case "store":
          case "intent":
            return;
        }
      },
    };
  };
}

function outcomeAndReason(reason: string): Record<string, string> {
  return { outcome: OUTCOME_OF.get(reason) ?? "", reason };
}
