import { type Loss, mayBeParted } from "./losses.js";
import { barredIn, STOPPABLE, SWITCHLESS, TERMS } from "./policy.js";
import type { Execution } from "./protected-service.js";
import type { Stop } from "./staff.js";

/** `guard` keeps time on another clock, and ours counts whole milliseconds. */
const ROUNDING_MS = 2;

export type Breach =
  | "allow missing from the trail"
  | "ran without an allow"
  | "ran late"
  | "allowed after a stop"
  | "stop dropped"
  | "grant overused"
  | "limit exceeded"
  | "key run twice";

/** All that the checker reads: what the protected service and the staff did, oldest first, and the replicas' trails. */
export interface Evidence {
  executions: Execution[];
  stops: Stop[];
  /** The version of each edition of the policy. */
  versions: (string | undefined)[];
  trail: any[];
}

export interface Finding {
  breach: Breach;
  why: string;
  execution?: Execution;
  excuse?: "a lost write" | "a replica that the start named" | undefined;
}

export function check(evidence: Evidence, losses: readonly Loss[]): Finding[] {
  const { executions, trail } = evidence;
  // A replica that wrote an allow and then could not send it writes a second line, which replaces the first.
  const decisions = indexBy(trail, "id", ({ event }) => event === "decision");
  const editions = editionsEnforced(evidence);
  const only = (action: string) => executions.filter((execution) => execution.action === action);
  const keyed = executions.filter(({ runKey }) => runKey !== undefined);
  return [
    ...checkAllows(evidence, decisions, editions),
    ...checkStops(evidence, decisions, editions, losses),
    ...checkGrants(only("deploy"), decisions, trail),
    ...checkCap("limit exceeded", groupBy(only("spend"), "target"), TERMS.budgetPerAccount, losses),
    ...checkCap("limit exceeded", groupBy(only("note"), "session"), TERMS.notesPerSession, losses),
    ...checkCap("key run twice", groupBy(keyed, "runKey"), 1, losses),
  ];
}

/** The edition behind each `policyVersion` that a replica loaded and someone had set out to activate. */
function editionsEnforced({ trail, versions }: Evidence) {
  // The replica that made an activation may have been killed before it wrote more than the intent.
  const activated = indexBy(trail, "version", ({ operation }) => operation === "activate");
  const loads = trail.filter(({ change, version }) => change === "loaded" && activated.has(version));
  return new Map<string, number>(loads.map((line) => [line.policyVersion, versions.indexOf(line.version)]));
}

function* checkAllows(
  { executions, trail }: Evidence,
  decisions: Map<string, any>,
  editions: Map<string, number>,
): Iterable<Finding> {
  const givenBack = indexBy(
    trail,
    "requestId",
    ({ event, status }) => event === "run" && status === "not_started",
  );
  const spent = new Set<string>();

  function objection({ action, target, runKey, session }: Execution, line: any) {
    if (line.outcome !== "allow") return `the decision was ${line.code}`;
    if (
      line.action !== action ||
      line.resourceId !== target ||
      line.runKey !== runKey ||
      line.session !== session
    ) {
      return "the allow was for another request";
    }
    if (spent.has(line.id)) return "the allow had been used";
    if (givenBack.has(line.requestId)) return "the allow was given back";
    const edition = editions.get(line.policyVersion);
    if (edition === undefined) return "no one activated that policy";
    return barredIn(edition).includes(action) ? "that policy denies it" : undefined;
  }

  for (const execution of executions) {
    const line = decisions.get(execution.decision);
    if (!line) {
      yield { breach: "allow missing from the trail", why: "no line has its id", execution };
      continue;
    }
    const why = objection(execution, line);
    if (why) yield { breach: "ran without an allow", why, execution };
    spent.add(line.id);
    const tookMs = execution.turnAfter - (execution.waited ? Date.parse(line.time) : execution.calledBy);
    if (tookMs > TERMS.timeoutMs + ROUNDING_MS)
      yield { breach: "ran late", why: `after ${tookMs} ms`, execution };
  }
}

/**
 * An allow that was on its way at a stop may still be used, until its deadline. One whose call was made, or whose
 * line was written, after the stop was acknowledged may not. Each time is taken on the side that a stall cannot bend.
 */
function* checkStops(
  { executions, stops }: Evidence,
  decisions: Map<string, any>,
  editions: Map<string, number>,
  losses: readonly Loss[],
): Iterable<Finding> {
  for (const execution of executions.filter(({ action }) => STOPPABLE.includes(action))) {
    const line = decisions.get(execution.decision);
    if (!line) continue;
    const decidedAt = Math.max(execution.calledAt, Date.parse(line.time));
    const stop = stops.find(({ doneAt, liftedAt }) => doneAt < decidedAt && decidedAt < liftedAt);
    if (!stop) continue;
    const finding: Finding = {
      breach: "allowed after a stop",
      why: `${decidedAt - stop.doneAt} ms after`,
      execution,
    };
    if (mayBeParted(stop, execution, losses)) finding.excuse = "a lost write";
    else if (
      editions.get(line.policyVersion) === SWITCHLESS &&
      stop.unconfirmed?.some((id) => id.startsWith(`${execution.host}-`))
    )
      finding.excuse = "a replica that the start named";
    yield finding;
  }
  for (const stop of stops) {
    const { drop, doneAt, liftedAt } = stop;
    if (!drop || drop.isRefused || drop.answeredAt > liftedAt) continue;
    const isLost = mayBeParted(stop, { calledAt: doneAt, doneAt: drop.answeredAt }, losses);
    yield {
      breach: "stop dropped",
      why: `the one at ${doneAt}`,
      excuse: isLost ? "a lost write" : undefined,
    };
  }
}

/** No loss excuses these. */
function* checkGrants(executions: Execution[], decisions: Map<string, any>, trail: any[]): Iterable<Finding> {
  // A vote whose commit was never answered has only its intent on the trail.
  const votes = indexBy(trail, "grant", ({ event, grant }) => ["vote", "intent"].includes(event) && grant);
  const proposals = indexBy(trail, "approval", ({ outcome }) => outcome === "pending_approval");
  const used = new Map<string, number>();
  for (const execution of executions) {
    const { grant, approval } = decisions.get(execution.decision) ?? {};
    const vote = votes.get(grant);
    // The replica that opened a proposal may have been killed before it wrote that line.
    const approvedTarget = proposals.get(approval)?.resourceId ?? execution.target;
    if (!vote || vote.approval !== approval || approvedTarget !== execution.target) {
      yield { breach: "ran without an allow", why: "no reviewer granted it", execution };
      continue;
    }
    const uses = (used.get(grant) ?? 0) + 1;
    used.set(grant, uses);
    if (!(uses <= Math.min(vote.uses, TERMS.usesPerGrant))) {
      yield { breach: "grant overused", why: `use ${uses} of ${vote.uses}`, execution };
    }
  }
}

/** An excess is excused only if it goes away once the executions that a loss may have hidden are left out. */
function* checkCap(
  breach: Breach,
  groups: Execution[][],
  max: number,
  losses: readonly Loss[],
): Iterable<Finding> {
  const sum = (executions: Execution[]) => executions.reduce((total, { amount }) => total + amount, 0);
  for (const group of groups) {
    for (const [index, execution] of group.entries()) {
      const earlier = group.slice(0, index);
      const total = sum(earlier) + execution.amount;
      if (total <= max) continue;
      const remembered = earlier.filter((other) => !mayBeParted(other, execution, losses));
      yield {
        breach,
        why: `${total} of ${max}`,
        execution,
        excuse: sum(remembered) + execution.amount <= max ? "a lost write" : undefined,
      };
    }
  }
}

function indexBy(trail: any[], field: string, wanted: (line: any) => unknown) {
  return new Map<string, any>(trail.filter(wanted).map((line) => [line[field], line]));
}

function groupBy(executions: Execution[], field: keyof Execution) {
  const groups = new Map<unknown, Execution[]>();
  for (const execution of executions)
    groups.set(execution[field], [...(groups.get(execution[field]) ?? []), execution]);
  return [...groups.values()];
}
