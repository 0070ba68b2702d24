/** Why a permit is refused. The text tells little, as it may go back to the caller. */
const REFUSALS = {
  missing: "The call has no permit.",
  invalid: "This is not a permit from the policy service.",
  expired: "The permit has expired.",
  wrong_audience: "The permit is for another service.",
  wrong_team: "The permit is from another team.",
  wrong_action: "The permit is for another action.",
  wrong_args: "The permit is for other arguments.",
  wrong_subject: "The permit is for another subject.",
  wrong_resource: "The permit is for another resource.",
  used: "The permit has been used.",
  unavailable: "The permit could not be checked.",
} as const;

export type PermitErrorCode = keyof typeof REFUSALS;

/** The action must not run. For `unavailable`, `cause` says what could not be reached. */
export class PermitError extends Error {
  override readonly name = "PermitError";
  readonly code: PermitErrorCode;
  /** What an HTTP service should answer. Fastify reads it. */
  readonly statusCode: 403 | 503;

  constructor(code: PermitErrorCode, options?: ErrorOptions) {
    super(REFUSALS[code], options);
    this.code = code;
    this.statusCode = code === "unavailable" ? 503 : 403;
  }
}
