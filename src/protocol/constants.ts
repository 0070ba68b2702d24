// Apart from the schemas, so that the client can use these without loading TypeBox.

export const DEFAULT_PORT = 7480;
export const DEFAULT_TEAM = "default";

export const TIMEOUT_HEADER = "failshut-timeout-ms";
export const DEFAULT_TIMEOUT_MS = 1000;
export const MAX_TIMEOUT_MS = 60_000;

export const DEFAULT_VALID_FOR_MS = 5000;
export const MAX_BATCH_SIZE = 1000;

/** The longest that `GET /approvals/{id}?waitMs=` holds a request. */
export const MAX_WAIT_MS = 30_000;

/** How long the service keeps an idle connection. Clients must let go of theirs sooner. */
export const KEEP_ALIVE_MS = 72_000;

export const APPROVAL_STATUSES = [
  "pending",
  "approved",
  "rejected",
  "revoked",
  "cancelled",
  "expired",
  "used",
] as const;
export type ApprovalStatus = (typeof APPROVAL_STATUSES)[number];

export const RUN_STATUSES = ["running", "completed", "failed", "outcome_unknown"] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export const REPORTED_STATUSES = ["completed", "failed", "outcome_unknown", "not_started"] as const;
export type ReportedStatus = (typeof REPORTED_STATUSES)[number];

/** When to try again after a failure that passes. */
export const RETRY_AFTER_MS = 1000;

export const TEAM_NAME_RULE = "up to 64 ASCII letters, digits, `-` and `_`, starting with a letter or digit";

/** Such a name is safe in a path, a role and a key. */
export function isTeamName(name: string): boolean {
  return /^[a-z\d][\w-]{0,63}$/i.test(name);
}

/** In `accepts`: the tool has defaults of its own, so `replace_args` need hold only those that the policy reads. */
export const OMIT_UNREAD_DEFAULTS = "omit_unread_defaults";

/** A webhook always gets the first. */
export const NOTICE_TYPES = [
  "approval.requested",
  "approval.approved",
  "approval.rejected",
  "approval.expired",
  "run.unknown",
  "emergency.started",
] as const;
export type NoticeType = (typeof NOTICE_TYPES)[number];
