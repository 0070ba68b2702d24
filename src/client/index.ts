export type { Approval, ApprovalState } from "../protocol/approval.js";
export type { ReportedStatus, RunStatus } from "../protocol/constants.js";
export type {
  Allow,
  Decision,
  Deny,
  Indeterminate,
  Obligation,
  PendingApproval,
} from "../protocol/decision.js";
export type { Json, JsonObject } from "../protocol/json.js";
export type { Outcome, ReasonCode } from "../protocol/reasons.js";
export type { Run } from "../protocol/run.js";
export { type AdminClient, AdminError, type AdminOptions, createAdminClient } from "./admin.js";
export type { Client } from "./client.js";
export type { Fallback } from "./fallback.js";
export type { Action, ActionContext, GuardOptions, StreamAction, StreamOptions } from "./guard-options.js";
export type { GuardResult, GuardStatus, StreamStep } from "./guard-result.js";
export { createClient } from "./http.js";
export type { ClientOptions } from "./options.js";
export type { Delivery, Report } from "./reports.js";
export type { CallOptions, DecisionRequest } from "./request.js";
