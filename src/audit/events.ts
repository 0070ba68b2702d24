import type { ReportedStatus } from "../protocol/constants.js";
import type { NotedRule } from "../protocol/explanation.js";
import type { Outcome, ReasonCode } from "../protocol/reasons.js";

/** What the trail holds. No event has a place for args, results, properties, tokens or what a lookup fetched. */
export type AuditEvent =
  | DecisionEvent
  | VoteEvent
  | RunEvent
  | PolicyEvent
  | ShadowEvent
  | EmergencyEvent
  | StoreEvent
  | IntentEvent;

/** What the trail, but not the caller, is told about a decision. */
export interface DecisionDetail {
  /** The rules or limit that decided. */
  readonly rules?: readonly string[] | undefined;
  /** The layer that failed, how, and why. */
  readonly layer?: string | undefined;
  readonly failure?: string | undefined;
  readonly cause?: string | undefined;
  readonly approval?: string | undefined;
  /** This decision opened the proposal. */
  readonly proposed?: true | undefined;
  readonly grant?: string | undefined;
  readonly run?: string | undefined;
  readonly charged?: readonly string[] | undefined;
  readonly redactions?: readonly { check: string; kind: string; count: number }[] | undefined;
  readonly degraded?: readonly string[] | undefined;
  /** The emergencies in force that the rules read. */
  readonly emergencies?: readonly string[] | undefined;
}

export interface DecisionEvent extends DecisionDetail {
  readonly event: "decision";
  readonly id: string;
  readonly phase: "result" | undefined;
  readonly caller: string | undefined;
  readonly subject: string | undefined;
  /** The id in the user's token, once that has been verified. */
  readonly user?: string | undefined;
  readonly action: string | undefined;
  readonly resourceType: string | undefined;
  readonly resourceId: string | undefined;
  readonly session: string | undefined;
  readonly runKey: string | undefined;
  readonly requestId: string | undefined;
  /** Whom a permit was asked for. The permit itself is never on the trail. */
  readonly audience: string | undefined;
  readonly outcome: Outcome;
  readonly code: ReasonCode;
  readonly policyVersion: string | undefined;
  readonly requestDigest: string | undefined;
  readonly traceId: string | undefined;
  readonly elapsedMs: number;
  /** The action was put to the rules only because of `undeclaredActions`. */
  readonly undeclared?: true | undefined;
  /** The rules that would have changed the decision, but for their `enforceFrom`. */
  readonly noted?: readonly NotedRule[] | undefined;
  /** How each lookup went. */
  readonly lookups?: readonly { name: string; result: string; elapsedMs: number }[] | undefined;
  /** How many calls the line stands for, where refusals under load were summed up. */
  readonly count?: number | undefined;
}

export interface VoteEvent {
  readonly event: "vote";
  readonly id: string;
  readonly vote: "approve" | "reject" | "revoke" | "cancel";
  readonly by: string;
  readonly approval: string;
  readonly action: string;
  readonly subject: string;
  /** The approval's status after this vote. */
  readonly status: string;
  readonly grant: string | undefined;
  readonly uses: number | undefined;
  readonly ageMs: number;
  readonly comment?: string | undefined;
  /** What a rejection tells the caller. */
  readonly message?: string | undefined;
}

export interface RunEvent {
  readonly event: "run";
  readonly id: string;
  /** `released` is the service's own `not_started`, for an allow that it did not send. `refused` is a report that came too late. */
  readonly change: "reported" | "refused" | "released" | "resolved";
  readonly status: ReportedStatus;
  /** What a refused report contradicts. */
  readonly settledAs?: ReportedStatus | undefined;
  readonly by: string;
  readonly decision: string | undefined;
  readonly requestId: string | undefined;
  readonly run: string | undefined;
  readonly comment?: string | undefined;
}

export interface PolicyEvent {
  readonly event: "policy";
  readonly id: string;
  /** `loaded` is one replica starting to enforce a version. The others are people's changes to the store. */
  readonly change: "loaded" | "published" | "activated" | "rolled_back" | "shadowed" | "deleted";
  readonly version: string | undefined;
  readonly policyVersion?: string | undefined;
  readonly by?: string | undefined;
  /** The emergencies in force that a forced change dropped. */
  readonly dropped?: readonly string[] | undefined;
}

export interface ShadowEvent {
  readonly event: "shadow";
  readonly id: string;
  readonly decision: string;
  readonly action: string;
  readonly version: string;
  readonly activeVersion?: string | undefined;
  readonly active: Outcome;
  readonly shadow: Outcome;
  readonly rules: readonly string[];
}

export interface EmergencyEvent {
  readonly event: "emergency";
  readonly id: string;
  /** `dropped` is one replica loading a policy that lacks an emergency in force. The others are people's changes. */
  readonly change: "started" | "ended" | "dropped";
  readonly name: string;
  readonly by?: string | undefined;
  readonly reason?: string | undefined;
  readonly endsAt?: string | undefined;
}

export interface StoreEvent {
  readonly event: "store";
  readonly id: string;
  /** The replica that began a hold says at its end what became of the stamp. The others are people's changes. */
  readonly change: "held" | "resumed" | "recovered" | "stamp_kept" | "stamp_lost";
  readonly by?: string | undefined;
  readonly reason?: string | undefined;
  /** The stamp whose sessions were recovered. */
  readonly stamp?: string | undefined;
}

/** Someone is about to try a change. It was made if a later line has the same `id`. */
export interface IntentEvent {
  readonly event: "intent";
  readonly id: string;
  readonly operation: string;
  readonly by: string | undefined;
  /** What is to be changed, under the field that the later line has for it. */
  readonly approval?: string | undefined;
  readonly grant?: string | undefined;
  readonly uses?: number | undefined;
  readonly run?: string | undefined;
  readonly version?: string | undefined;
  readonly name?: string | undefined;
}
