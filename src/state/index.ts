export { ApprovalRecords, noSuchApproval, type Voted } from "./approvals/approvals.js";
export type { Grant, Pending, Rejected } from "./approvals/standing.js";
export type { Ballot } from "./approvals/votes.js";
export { type ActiveEmergency, EmergencyRecords, type StartRecord } from "./emergencies.js";
export { Ledger, type LedgerResult } from "./ledger.js";
export type { Paging } from "./listing.js";
export { type Attempt, Receipts } from "./receipts.js";
export { type Conditions, RecordError } from "./record-kind.js";
export { type ReplicaRecord, ReplicaRecords, type SeenReplica } from "./replicas.js";
export { RunRecords } from "./runs/runs.js";
export {
  type Commit,
  CursorError,
  OutOfTime,
  type RootStore,
  type Store,
  type StoredRecord,
  StoreError,
} from "./store/store.js";
export { noSuchVersion, type ReleaseRecord, VersionRecords } from "./versions.js";
export type { Roster } from "./approvals/status.js";
export { Holds } from "./holds.js";
export { recoverSessions, unknownSessions } from "./sessions.js";
export { ShadowCounts } from "./shadow-counts.js";
export { type DueNotice, NoticeQueue } from "./notices/queue.js";
export { Notices } from "./notices/record.js";
