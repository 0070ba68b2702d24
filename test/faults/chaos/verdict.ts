import { expect } from "vitest";
import { mayBeLost } from "./losses.js";
import { STOPPABLE } from "./policy.js";
import type { Run } from "./run.js";

function countOf(names: string[]) {
  const counts: Record<string, number> = {};
  for (const name of names.toSorted()) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

export function figuresOf({ plan, seconds, progress, faults, losses, evidence, findings }: Run) {
  const { executions, stops, trail } = evidence;
  const decisions = trail.filter(({ event }) => event === "decision");
  const executed = new Set(executions.map(({ decision }) => decision));
  const allows = decisions.filter(({ outcome }) => outcome === "allow");
  const capped = executions.filter(({ action }) => ["pay", "spend", "note"].includes(action));
  const stoppable = executions.filter(({ action }) => STOPPABLE.includes(action));
  return {
    seed: plan.seed,
    topology: plan.topology,
    seconds,
    calls: progress.calls,
    floodCalls: progress.floodCalls,
    faults: countOf(faults.map(({ kind }) => kind)),
    executions: countOf(executions.map(({ action }) => action)),
    decisions: countOf(decisions.map(({ code }) => code)),
    grantsUsed: new Set(allows.flatMap(({ id, grant }) => (grant && executed.has(id) ? grant : []))).size,
    versionChanges: trail.filter(({ change }) => change === "activated" || change === "rolled_back").length,
    versionsEnforced: new Set(allows.map(({ policyVersion }) => policyVersion)).size,
    allowsNotExecuted: allows.filter(({ id }) => !executed.has(id)).length,
    commitsGivenBack: trail.filter(({ status, decision }) => status === "not_started" && decision).length,
    capped: capped.length,
    cappedNearLoss: capped.filter((execution) => losses.some((loss) => mayBeLost(execution, loss))).length,
    stops: stops.length,
    stopsNearLoss: stops.filter((stop) => losses.some((loss) => mayBeLost(stop, loss))).length,
    deniedByStop: decisions.filter(({ rules }) => rules?.includes("halted")).length,
    dropsRefused: stops.filter(({ drop }) => drop?.isRefused).length,
    underWayAtStop: stoppable.filter(({ calledAt, doneAt }) =>
      stops.some((stop) => calledAt <= stop.doneAt && stop.doneAt < doneAt && doneAt < stop.liftedAt),
    ).length,
    excused: countOf(findings.flatMap(({ breach, excuse }) => (excuse ? `${breach}, by ${excuse}` : []))),
    breaches: countOf(findings.flatMap(({ breach, excuse }) => (excuse ? [] : breach))),
  };
}

/** No breach, in a run that gave every safeguard plenty to do. */
export function expectPromiseKept(run: Run) {
  expect(run.findings.filter(({ excuse }) => !excuse).slice(0, 10)).toEqual([]);
  expect(run.verification.problems).toEqual([]);

  const { plan } = run;
  const { calls, executions, decisions, ...figures } = figuresOf(run);
  expect(calls).toBeGreaterThanOrEqual(plan.calls);
  expect(run.faults.length).toBeGreaterThanOrEqual(plan.faults);

  // A short run shares the machine with other tests, and spends most of its calls in outages.
  const plenty = plan.calls / (plan.calls < 10_000 ? 1000 : 100);
  for (const action of ["search", "send", "pay", "spend", "note", "deploy"]) {
    expect(executions[action] ?? 0, `executions of ${action}`).toBeGreaterThan(plenty / 2);
  }
  for (const code of ["duplicate", "limit_exceeded", "approval_required", "denied_by_rule"]) {
    expect(decisions[code] ?? 0, `decisions with ${code}`).toBeGreaterThan(plenty);
  }
  expect(figures.deniedByStop, "denials by the kill switch").toBeGreaterThan(plenty);
  expect(figures.grantsUsed, "grants used").toBeGreaterThan(plenty / 4);
  expect(figures.versionsEnforced, "versions enforced").toBeGreaterThan(1);

  // The faults must have met requests in flight, and left many executions and stops with no excuse.
  const rounds = Math.ceil(plan.faults / 48);
  expect(decisions.store_unavailable ?? 0, "decisions without Redis").toBeGreaterThan(10 * rounds);
  expect(figures.allowsNotExecuted, "allows that did not reach their caller").toBeGreaterThanOrEqual(rounds);
  expect(figures.commitsGivenBack, "commits given back").toBeGreaterThanOrEqual(rounds);
  expect(figures.capped - figures.cappedNearLoss, "executions far from a loss").toBeGreaterThan(5 * plenty);
  expect(figures.stops - figures.stopsNearLoss, "stops far from a loss").toBeGreaterThan(4 * rounds);
}
