import { type Form, type Plan, planOf, type Question, scoresOf } from "../rules/index.js";
import { DEFAULT_VALID_FOR_MS } from "../protocol/constants.js";
import type { Obligation, PendingApproval } from "../protocol/decision.js";
import { REASONS } from "../protocol/reasons.js";
import { timestamp } from "../protocol/timestamp.js";
import type { Attempt, Grant, Ledger, Obstacle, Pending, Rejected } from "../state/index.js";
import type { Permitted } from "./assess.js";
import { emergenciesIn } from "./blame.js";
import type { Case } from "./case.js";
import type { Gathered } from "./inquiry.js";
import { obligationsOf } from "./obligations.js";
import { denied, failed, indeterminate, type Ruling } from "./ruling.js";

/** What was read has changed since, so the request must be evaluated again. */
export type Conflict = Extract<Obstacle, { status: "conflict" }>;

/** Everything between a permit and an allow: the approval, the obligations, and the one commit. */
export async function settle(
  ledger: Ledger,
  current: Case,
  permitted: Permitted,
  gathered: Gathered,
  trailIsHealthy: boolean,
): Promise<Ruling | Conflict> {
  const { sent, final } = permitted;
  const plan = planOf(sent, final);
  current.layer = "commit";

  const standing = plan.proposal && (await ledger.standing(plan.proposal, current.cutoff));
  if (standing && standing.status !== "granted") return holdBack(ledger, current, permitted, plan, standing);

  const obligations = obligationsOf(permitted);
  if (!Array.isArray(obligations))
    return indeterminate("obligation_unsupported", { cause: obligations.unsupported });
  if (!trailIsHealthy) return failed("trail", "unavailable");

  if (standing || plan.run || plan.session || plan.charges.length > 0) {
    const obstacle = await commit(ledger, current, plan, gathered, standing);
    if (obstacle) return obstacle;
  }
  return allowed(permitted, plan, gathered, standing, obligations);
}

/** A denied turn still adds its scores to the session, if the store will take them. Nothing lifts the denial. */
export async function scoreDenied(
  ledger: Ledger,
  current: Case,
  question: Question,
  gathered: Gathered,
): Promise<Conflict | undefined> {
  const change = scoresOf(question, gathered.facts);
  const scores = change?.scores.filter(([, score]) => score !== null);
  if (!change || !scores?.length) return undefined;
  const obstacle = await ledger
    .score({ ...change, scores }, gathered.reading, current.cutoff)
    .catch(() => undefined);
  return obstacle?.status === "conflict" && !current.overdue ? obstacle : undefined;
}

async function commit(
  ledger: Ledger,
  current: Case,
  plan: Plan,
  { reading, unread }: Gathered,
  grant: Grant | undefined,
): Promise<Ruling | Conflict | undefined> {
  if (plan.session && unread) return failed("facts", unread.mode, { cause: unread.cause });
  if (!ledger.available) return failed("commit", "unavailable", { cause: "the store is away" });
  if (current.overdue) return failed("request", "late");
  let obstacle: Obstacle | undefined;
  if (current.result !== undefined && plan.session) {
    obstacle = await ledger.score(plan.session, reading, current.cutoff);
  } else {
    current.taken = attemptOf(current);
    obstacle = await ledger.take(plan, current.taken, reading, grant, current.cutoff);
    if (obstacle) current.taken = undefined;
  }
  return obstacle && rulingOn(obstacle);
}

async function holdBack(
  ledger: Ledger,
  current: Case,
  permitted: Permitted,
  plan: Plan,
  standing: Pending | Rejected,
): Promise<Ruling | Conflict> {
  const opening = standing.status === "pending" ? standing.opening : [];
  const obstacle = await ledger.propose(plan, attemptOf(current), opening, current.cutoff);
  if (obstacle) return rulingOn(obstacle);
  const rules = merged(permitted, "rules");
  const { approval } = standing;
  if (standing.status === "rejected") return denied("approval_rejected", { rules, approval });

  const degraded = merged(permitted, "degraded");
  return {
    answer: {
      outcome: "pending_approval",
      reason: pendingReason(permitted),
      approval: { id: approval, expiresAt: timestamp(standing.expiresAt) },
      degraded,
    },
    detail: { rules, approval, proposed: opening.length > 0 || undefined, degraded },
  };
}

export function pendingReason({ sent, final }: Permitted): PendingApproval["reason"] {
  const worded = [...sent.permit.approvals, ...final.permit.approvals].find(({ rule }) => rule.message);
  return {
    code: "approval_required",
    message: worded?.rule.message ?? REASONS.pending_approval.approval_required,
  };
}

/** The only place in the service that makes an allow. */
function allowed(
  permitted: Permitted,
  { run, charges }: Plan,
  gathered: Gathered,
  grant: Grant | undefined,
  obligations: Obligation[],
): Ruling {
  const code = grant ? "approved" : "allowed";
  const degraded = merged(permitted, "degraded");
  const grantLeftMs = grant ? Math.floor(grant.expiresAt - grant.moment.now) : Infinity;
  return {
    answer: {
      outcome: "allow",
      reason: { code, message: REASONS.allow[code] },
      validForMs: Math.min(DEFAULT_VALID_FOR_MS, grantLeftMs),
      obligations,
      consequence: permitted.sent.question.action.consequence,
      approval: grant && { id: grant.approval, expiresAt: timestamp(grant.expiresAt) },
      run: run && { id: run.id, status: "running" },
      degraded,
    },
    detail: {
      rules: merged(permitted, "rules"),
      approval: grant?.approval,
      grant: grant?.id,
      run: run?.id,
      charged: charges.length > 0 ? charges.map(({ limit }) => limit) : undefined,
      redactions: permitted.redactions,
      degraded,
      emergencies: emergenciesIn(gathered),
    },
  };
}

function rulingOn(obstacle: Obstacle): Ruling | Conflict {
  switch (obstacle.status) {
    case "conflict":
      return obstacle;
    case "duplicate": {
      const { run } = obstacle;
      return denied("duplicate", run ? { run: run.id } : { cause: "`requestId` was used before" }, { run });
    }
    case "over_limit": {
      const { charge, retryAfterMs } = obstacle;
      return denied("limit_exceeded", { rules: [charge.limit] }, { message: charge.message, retryAfterMs });
    }
    case "late":
    case "full":
      return failed("commit", obstacle.status);
  }
}

function attemptOf({ id, call, request }: Case): Attempt {
  return { caller: call.caller.id, requestId: request?.requestId, decision: id };
}

export function merged(
  { sent, final }: { sent: Form; final: Form },
  list: "rules" | "degraded",
): string[] | undefined {
  const items =
    sent === final ? [...sent.permit[list]] : [...new Set([...sent.permit[list], ...final.permit[list]])];
  return items.length > 0 ? items : undefined;
}
