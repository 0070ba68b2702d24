"""Written by `npm run generate`, from src/protocol."""

# fmt: off
DEFAULT_PORT = 7480
DEFAULT_TIMEOUT_MS = 1000
DEFAULT_VALID_FOR_MS = 5000
KEEP_ALIVE_MS = 72000
MAX_TIMEOUT_MS = 60000
MAX_WAIT_MS = 30000
OMIT_UNREAD_DEFAULTS = "omit_unread_defaults"
REPORTED_STATUSES = [
    "completed",
    "failed",
    "outcome_unknown",
    "not_started"
]
RETRY_AFTER_MS = 1000
RUN_STATUSES = [
    "running",
    "completed",
    "failed",
    "outcome_unknown"
]
TIMEOUT_HEADER = "failshut-timeout-ms"
REQUEST_MAX_BYTES = 4194304
REQUEST_MAX_DEPTH = 64
REPLY_MAX_BYTES = 16777216
REPLY_MAX_DEPTH = 72
REASONS = {
    "allow": {
        "allowed": "This action is allowed.",
        "approved": "A reviewer approved this action."
    },
    "deny": {
        "no_matching_rule": "This action is not permitted.",
        "denied_by_rule": "This action is forbidden by policy.",
        "unknown_action": "The policy does not know this action.",
        "invalid_arguments": "The arguments are not valid for this action.",
        "approval_rejected": "A reviewer rejected this action.",
        "limit_exceeded": "This action would exceed a limit.",
        "duplicate": "This action was requested before and may have run. Do not repeat it."
    },
    "pending_approval": {
        "approval_required": "A reviewer must approve this action."
    },
    "indeterminate": {
        "evaluation_error": "The policy could not be evaluated for this request.",
        "check_unavailable": "A required check is unavailable.",
        "fact_unavailable": "A fact needed for this decision could not be fetched.",
        "invalid_user_token": "The user's token is not valid, or could not be verified.",
        "store_unavailable": "The state needed for this decision is unavailable.",
        "audit_unavailable": "The decision could not be recorded.",
        "policy_unavailable": "No policy is in force.",
        "redaction_failed": "Sensitive content could not be removed.",
        "permit_unavailable": "A permit could not be signed.",
        "obligation_unsupported": "The caller does not accept an obligation that this action carries.",
        "deadline_exceeded": "No decision was reached in time.",
        "overloaded": "The policy service is overloaded.",
        "invalid_request": "The request is not valid.",
        "unauthenticated": "The credential is missing, unknown or expired.",
        "forbidden": "The credential may not make this request.",
        "internal_error": "The policy service failed.",
        "unreachable": "The policy service could not be reached.",
        "timeout": "The policy service did not answer in time.",
        "malformed_response": "The policy service's answer could not be trusted.",
        "aborted": "The request was cancelled."
    }
}
