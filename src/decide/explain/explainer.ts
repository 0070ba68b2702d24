import type { Policies } from "../../catalog/index.js";
import { phaseOf, planOf } from "../../rules/index.js";
import { survey } from "../../rules/survey.js";
import type { Explanation } from "../../protocol/explanation.js";
import type { Json } from "../../protocol/json.js";
import { REASONS } from "../../protocol/reasons.js";
import { assess, type Permitted } from "../assess.js";
import { type AcceptedCall, Case } from "../case.js";
import { rulingOnThrow } from "../decider.js";
import { Inquiry, type Sources } from "../inquiry.js";
import { obligationsOf } from "../obligations.js";
import { type PhaseName, pose } from "../pose.js";
import { indeterminate, type Ruling } from "../ruling.js";
import { merged, pendingReason } from "../settle.js";
import { describeFacts } from "./facts.js";

export interface ExplainerParts extends Sources {
  readonly catalog: { readonly policies: Policies };
}

type Conclusion = Pick<Explanation, "outcome" | "reason"> & Partial<Explanation>;

/** The pipeline up to the commit, and no further. It has no journal, and only ever reads the store. */
export class Explainer {
  private readonly parts: ExplainerParts;

  constructor(parts: ExplainerParts) {
    this.parts = parts;
  }

  async explain(call: AcceptedCall, body: Json, phase: PhaseName): Promise<Explanation> {
    const current = new Case(call, this.parts.catalog.policies.active);
    const { outcome, reason, ...found } = await this.examine(current, body, phase);
    return {
      outcome,
      reason,
      policyVersion: current.policy?.version,
      phase,
      decidedBy: [],
      rules: [],
      checks: [],
      degraded: [],
      emergencies: [],
      approvals: [],
      charges: [],
      redactedBy: [],
      obligations: [],
      ...found,
    };
  }

  private async examine(current: Case, body: Json, phase: PhaseName): Promise<Conclusion> {
    let seen: Partial<Explanation> = {};
    try {
      const question = pose(current, body, phase);
      if ("answer" in question) return stoppedBy(question);
      const gathered = await new Inquiry(this.parts, current, question).gather();
      seen = { rules: survey(question, gathered.facts), ...describeFacts(phaseOf(question), gathered.facts) };
      const assessed = await assess(this.parts, current, question, gathered);
      const { redacted } = current;
      return {
        ...seen,
        rulesAfterRedaction: redacted && survey(redacted.question, redacted.facts),
        ...("answer" in assessed ? stoppedBy(assessed) : permittedOn(assessed)),
      };
    } catch (error) {
      return { ...seen, ...stoppedBy(rulingOnThrow(current, error)) };
    }
  }
}

function stoppedBy({ answer: { outcome, reason }, detail }: Ruling): Conclusion {
  return { outcome, reason, decidedBy: [...(detail.rules ?? [])], cause: detail.cause };
}

function permittedOn(permitted: Permitted): Conclusion {
  const { sent, final } = permitted;
  const needs = new Map(
    [...sent.permit.approvals, ...final.permit.approvals].map((need) => [need.rule, need]),
  );
  const obligations = obligationsOf(permitted);
  const terms = {
    decidedBy: merged(permitted, "rules") ?? [],
    degraded: merged(permitted, "degraded") ?? [],
    approvals: [...needs].map(([{ id, roles, quorum }, { unsure }]) => ({
      rule: id,
      roles: [...roles],
      quorum,
      unsure,
    })),
    charges: planOf(sent, final).charges.map(({ limit, amount, max, windowMs }) => ({
      limit,
      amount: amount / 1e6,
      max: max / 1e6,
      windowMs,
    })),
    redactedBy: sent.permit.redact.map(({ id }) => id),
    obligations: Array.isArray(obligations) ? obligations : [],
  };
  if (needs.size > 0) return { outcome: "pending_approval", reason: pendingReason(permitted), ...terms };
  if (Array.isArray(obligations))
    return { outcome: "allow", reason: { code: "allowed", message: REASONS.allow.allowed }, ...terms };
  const cause = `\`accepts\` does not list \`${obligations.unsupported}\``;
  return { ...terms, ...stoppedBy(indeterminate("obligation_unsupported", { cause })) };
}
