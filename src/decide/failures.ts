import type { ReasonCode } from "../protocol/reasons.js";

export type Mode = "throws" | "late" | "malformed" | "unavailable";

/** The decision is `indeterminate`, with this code. */
export interface Stops {
  readonly code: ReasonCode<"indeterminate">;
  readonly when: string;
}

/** The decision is what it would have been. */
export interface Unaffected {
  readonly unaffected: string;
}

/** The layer cannot fail in this way. */
export interface Impossible {
  readonly impossible: string;
}

type Row = Record<Mode, Stops | Unaffected | Impossible> & { readonly full?: Stops };

/** The layers that a request passes through, in order, and then those that only hear of its decision. */
export type FailureLayer =
  | "request"
  | "credentials"
  | "policy"
  | "arguments"
  | "user"
  | "checks"
  | "facts"
  | "lookups"
  | "rules"
  | "redaction"
  | "permit"
  | "commit"
  | "trail"
  | "observers"
  | "shadow";

const IN_PROCESS = { impossible: "It runs in the process and needs nothing else." };

/** What every failure does. No cell can hold an allow, and every failing path gets its code from here. */
export const FAILURES = {
  request: {
    throws: { code: "internal_error", when: "Reading the request fails inside the service." },
    late: { code: "deadline_exceeded", when: "The caller's time runs out, or the caller hangs up." },
    malformed: { code: "invalid_request", when: "The body is ambiguous JSON, too large, or not a request." },
    unavailable: IN_PROCESS,
    full: {
      code: "overloaded",
      when: "Calls have waited too long or hold too many bytes, or the service was too busy to finish.",
    },
  },
  credentials: {
    throws: { code: "internal_error", when: "Looking up the credential fails inside the service." },
    late: { code: "unauthenticated", when: "The OIDC issuer's keys do not arrive within a second." },
    malformed: {
      code: "unauthenticated",
      when: "The credential is missing, unknown or expired, or cannot be verified.",
    },
    unavailable: {
      code: "forbidden",
      when: "The credential lacks the role, or may not speak for the subject.",
    },
  },
  policy: {
    throws: { code: "internal_error", when: "Looking up the action fails inside the service." },
    late: { unaffected: "The last good bundle stays in force until the next has loaded." },
    malformed: {
      unaffected: "The last good bundle stays in force. The failed reload is logged and counted.",
    },
    unavailable: {
      code: "policy_unavailable",
      when: "No version has been activated, or this replica has not yet read one.",
    },
  },
  arguments: {
    throws: { code: "internal_error", when: "Checking the arguments fails inside the service." },
    late: { code: "deadline_exceeded", when: "The caller's time runs out while the arguments are checked." },
    malformed: { impossible: "Arguments that break the schema are a known no: `deny`, `invalid_arguments`." },
    unavailable: IN_PROCESS,
  },
  user: {
    throws: { code: "internal_error", when: "Verifying the user's token fails inside the service." },
    late: { code: "invalid_user_token", when: "The user issuer's keys do not arrive within a second." },
    malformed: {
      code: "invalid_user_token",
      when: "The user's token has expired, is for another audience, or is not signed by the issuer.",
    },
    unavailable: {
      code: "invalid_user_token",
      when: "There is a user's token, and no issuer is set or its keys cannot be fetched.",
    },
  },
  checks: {
    throws: { code: "check_unavailable", when: "A check fails, and a rule needs it." },
    late: { code: "check_unavailable", when: "A check runs out of time, and a rule needs it." },
    malformed: {
      code: "check_unavailable",
      when: "A check's answer is not understood, and a rule needs it.",
    },
    unavailable: {
      code: "check_unavailable",
      when: "A check is unreachable, misconfigured or cut off by its breaker, and a rule needs it.",
    },
    full: { code: "check_unavailable", when: "A check cannot read all of the text, and a rule needs it." },
  },
  facts: {
    throws: { code: "store_unavailable", when: "Reading a session or an emergency fails, and it is needed." },
    late: {
      code: "store_unavailable",
      when: "The store does not answer in time, and what it holds is needed.",
    },
    malformed: {
      code: "store_unavailable",
      when: "A session or emergency is damaged or in a later format, and it is needed.",
    },
    unavailable: { code: "store_unavailable", when: "The store is away, and what it holds is needed." },
  },
  lookups: {
    throws: { code: "fact_unavailable", when: "A lookup fails inside the service, and a rule needs it." },
    late: { code: "fact_unavailable", when: "A lookup runs out of time, and a rule needs it." },
    malformed: {
      code: "fact_unavailable",
      when: "A lookup's reply is a refusal such as 404, a redirect, too large, or outside its schema, and a rule needs it.",
    },
    unavailable: {
      code: "fact_unavailable",
      when: "A lookup's service is unreachable, fails or refuses the key, and a rule needs it.",
    },
    full: {
      code: "fact_unavailable",
      when: "This process is too busy to hear a lookup's reply in time, and a rule needs it.",
    },
  },
  rules: {
    throws: { code: "internal_error", when: "The evaluator fails." },
    late: { code: "evaluation_error", when: "A condition that matters uses up its step budget." },
    malformed: {
      code: "evaluation_error",
      when: "A condition that matters errors, reads a missing value or is no Boolean.",
    },
    unavailable: {
      code: "evaluation_error",
      when: "A condition that matters reads a user or a session that was not given, or a session that has lost history.",
    },
  },
  redaction: {
    throws: { code: "redaction_failed", when: "What was found cannot be located or removed." },
    late: { code: "redaction_failed", when: "The redacted text cannot be searched again in time." },
    malformed: {
      code: "redaction_failed",
      when: "The redacted form breaks the schema, still holds something, or changes a lookup's URL.",
    },
    unavailable: { code: "redaction_failed", when: "The redacted text cannot be searched again." },
  },
  permit: {
    throws: { code: "permit_unavailable", when: "Signing fails." },
    late: { code: "deadline_exceeded", when: "The caller's time runs out while the permit is signed." },
    malformed: {
      unaffected: "The last good keys stay in force. The failed reload is logged and counted.",
    },
    unavailable: {
      code: "permit_unavailable",
      when: "The request names an `audience`, and the service has no key.",
    },
  },
  commit: {
    throws: {
      code: "internal_error",
      when: "The commit fails inside the service. Whatever it took is released.",
    },
    late: {
      code: "deadline_exceeded",
      when: "The caller's time runs out before the commit, or while the service is too busy to hear of it. Whatever it took is released.",
    },
    malformed: { code: "store_unavailable", when: "An approval or run is damaged or in a later format." },
    unavailable: {
      code: "store_unavailable",
      when: "The store is away or silent. Whatever the commit took is released.",
    },
    full: { code: "overloaded", when: "The store is full." },
  },
  trail: {
    throws: { code: "audit_unavailable", when: "An allow's line cannot be made. What it took is released." },
    late: {
      code: "audit_unavailable",
      when: "An allow's line is not written in time. What it took is released.",
    },
    malformed: { impossible: "The trail is only written to." },
    unavailable: {
      code: "audit_unavailable",
      when: "An allow's line cannot be written. What it took is released.",
    },
  },
  observers: {
    throws: {
      unaffected:
        "Metrics, logs and the recorder hear of a decision once it is made, and notices are sent after that.",
    },
    late: { unaffected: "Nothing waits for the webhook." },
    malformed: { unaffected: "Only the status of the webhook's answer is read." },
    unavailable: { unaffected: "A notice that cannot be sent is logged, counted and tried again." },
  },
  shadow: {
    throws: { unaffected: "The comparison is dropped and counted." },
    late: { unaffected: "It runs after the reply. What does not fit its queue is dropped and counted." },
    malformed: { unaffected: "A shadow bundle that does not load is logged and counted, and not compared." },
    unavailable: {
      unaffected:
        "If the store cannot give a fact that only the shadow reads, the comparison is dropped and counted.",
    },
  },
} as const satisfies Record<FailureLayer, Row>;

/** The layers that can stop a decision. */
export type StoppingLayer = Exclude<FailureLayer, "observers" | "shadow">;

/** The ways in which a layer stops one. */
export type StoppingMode<L extends StoppingLayer> = {
  [M in keyof (typeof FAILURES)[L]]: (typeof FAILURES)[L][M] extends Stops ? M : never;
}[keyof (typeof FAILURES)[L]] &
  string;
