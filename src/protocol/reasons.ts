/** Every reason code by outcome, with its fixed text. A reply may reach a model, so the text tells little. */
export const REASONS = {
  allow: {
    allowed: "This action is allowed.",
    approved: "A reviewer approved this action.",
  },
  deny: {
    no_matching_rule: "This action is not permitted.",
    denied_by_rule: "This action is forbidden by policy.",
    unknown_action: "The policy does not know this action.",
    invalid_arguments: "The arguments are not valid for this action.",
    approval_rejected: "A reviewer rejected this action.",
    limit_exceeded: "This action would exceed a limit.",
    duplicate: "This action was requested before and may have run. Do not repeat it.",
  },
  pending_approval: {
    approval_required: "A reviewer must approve this action.",
  },
  indeterminate: {
    evaluation_error: "The policy could not be evaluated for this request.",
    check_unavailable: "A required check is unavailable.",
    fact_unavailable: "A fact needed for this decision could not be fetched.",
    invalid_user_token: "The user's token is not valid, or could not be verified.",
    store_unavailable: "The state needed for this decision is unavailable.",
    audit_unavailable: "The decision could not be recorded.",
    policy_unavailable: "No policy is in force.",
    redaction_failed: "Sensitive content could not be removed.",
    permit_unavailable: "A permit could not be signed.",
    obligation_unsupported: "The caller does not accept an obligation that this action carries.",
    deadline_exceeded: "No decision was reached in time.",
    overloaded: "The policy service is overloaded.",
    invalid_request: "The request is not valid.",
    unauthenticated: "The credential is missing, unknown or expired.",
    forbidden: "The credential may not make this request.",
    internal_error: "The policy service failed.",
    unreachable: "The policy service could not be reached.",
    timeout: "The policy service did not answer in time.",
    malformed_response: "The policy service's answer could not be trusted.",
    aborted: "The request was cancelled.",
  },
} as const;

export type Outcome = keyof typeof REASONS;
export type ReasonCode<O extends Outcome = Outcome> = O extends Outcome ? keyof (typeof REASONS)[O] : never;
