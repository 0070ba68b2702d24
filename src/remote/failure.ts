export type FailureCause =
  | "throws"
  | "late"
  | "malformed"
  | "unavailable"
  // The service is up, and gave no usable answer to this request.
  | "refused"
  | "too_large"
  | "misconfigured"
  | "deadline";

interface Particulars {
  /** The reply's, if it was not 200. */
  readonly status?: number;
  /** How long the service asked to be left alone. */
  readonly retryAfterMs?: number;
  /** This process was too busy to notice that the time was up, so the service may have been on time. */
  readonly stalled?: boolean;
}

/** Why a remote check or a lookup has no answer. */
export class RemoteFailure extends Error {
  override readonly name = "RemoteFailure";

  constructor(
    override readonly cause: FailureCause,
    readonly particulars: Particulars = {},
  ) {
    super(`The service gave no answer: ${cause}.`);
  }
}
