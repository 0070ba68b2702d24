import { type Static, Type } from "@sinclair/typebox";
import { REPORTED_STATUSES, type ReportedStatus } from "../protocol/constants.js";
import { fingerprint } from "../protocol/digest.js";
import { Refusal } from "../protocol/refusal.js";
import { OneOf } from "../protocol/schema.js";
import { APPROVAL, slotOf } from "./approvals/record.js";
import { returnUse } from "./approvals/standing.js";
import { ofReport } from "./notices/causes.js";
import { NOTICE } from "./notices/record.js";
import { type Held, RecordKind } from "./record-kind.js";
import type { Retention } from "./retention.js";
import { revise, type Revision } from "./revise.js";
import {
  disputeRun,
  eraseRun,
  KEEP_UNKNOWN_MS,
  LOCK,
  lockIdOf,
  RUN,
  type RunRecord,
  settleRun,
} from "./runs/record.js";
import { Labelled, SESSION, undoInSession } from "./sessions.js";
import type { Moment, Operation, Store, StoredRecord } from "./store/store.js";

/** What one allow took from the store, so that it can be given back. */
const Receipt = Type.Object({
  /** Absent if a `not_started` got here before any commit. */
  decision: Type.Optional(Type.String()),
  report: Type.Optional(OneOf(REPORTED_STATUSES)),
  run: Type.Optional(Type.Object({ id: Type.String(), deed: Type.Optional(Type.String()) })),
  grant: Type.Optional(Type.Object({ approval: Type.String(), id: Type.String() })),
  counted: Type.Optional(Type.Object({ session: Type.String(), action: Type.String() })),
  labelled: Type.Optional(Labelled),
  permitted: Type.Optional(Type.Boolean()),
  charges: Type.Array(Type.Object({ key: Type.String(), amount: Type.Integer(), windowMs: Type.Integer() })),
});
export type Receipt = Static<typeof Receipt>;

export const RECEIPT = new RecordKind("receipt", Receipt, 50_000_000);

/** Names one attempt to get an allow. */
export interface Attempt {
  readonly caller: string;
  readonly requestId: string | undefined;
  readonly decision: string;
  /** Its allow carries a permit, which the caller can use whatever it reports. */
  readonly permitted?: true | undefined;
}

export interface Reported {
  /** False if the same had been reported before, or if the report is refused. */
  readonly changed: boolean;
  /** What had been settled already, if that makes the report too late to count. */
  readonly settledAs?: ReportedStatus;
  readonly decision: string | undefined;
  readonly run: string | undefined;
}

export function issueReceipt(
  attempt: Attempt,
  receipt: Receipt,
  runTimeoutMs: number | undefined,
  { keepReceipts }: Retention,
): Operation {
  const keepMs = runTimeoutMs === undefined ? keepReceipts : runTimeoutMs + KEEP_UNKNOWN_MS;
  return RECEIPT.put(receiptId(attempt), receipt, { previous: undefined, keepMs });
}

export function receiptId({
  caller,
  requestId,
  decision,
}: Omit<Attempt, "decision"> & { decision?: string }): string {
  return fingerprint(requestId === undefined ? decision : [caller, requestId]);
}

/** Takes in what became of an allow. */
export class Receipts {
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  /** The caller's word. Saying the same again changes nothing. */
  report(caller: string, requestId: string, status: ReportedStatus, deadline: number): Promise<Reported> {
    return this.apply(receiptId({ caller, requestId }), status, undefined, deadline);
  }

  /** The service's own `not_started`. A receipt that an earlier use of the same `requestId` left is not touched. */
  release(attempt: Attempt, deadline: number): Promise<Reported> {
    return this.apply(receiptId(attempt), "not_started", attempt.decision, deadline);
  }

  private apply(
    id: string,
    status: ReportedStatus,
    only: string | undefined,
    deadline: number,
  ): Promise<Reported> {
    return revise(this.store, deadline, async (): Promise<Revision<Reported>> => {
      const held = RECEIPT.open((await this.store.read([RECEIPT.key(id)], deadline)).records[0]);
      const { retention } = this.store;
      if (held === undefined) return overtake(id, status, retention);
      const { decision, report, run: opened } = held.value;
      const answer = { changed: false, decision, run: opened?.id };
      // The caller's `not_started` gave nothing back for a permit. The service's own shows that it was never sent.
      const isUnsentPermit = only !== undefined && held.value.permitted === true;
      if ((report === status && !isUnsentPermit) || (only !== undefined && only !== decision))
        return { answer };

      const { moment, recordAt } = await this.readTaken(held.value, status, deadline);
      const found = opened && RUN.open(recordAt(RUN.key(opened.id)));
      // After the store has lost writes, the key may belong to a later run.
      const run = found?.value.decision === decision ? found : undefined;
      const resolved = run?.value.report?.resolvedBy === undefined ? undefined : run.value.report.status;
      const settlesLate = report === "outcome_unknown" && status !== "not_started";
      const settledAs = resolved ?? (settlesLate ? undefined : report);
      if (settledAs !== undefined && settledAs !== status) {
        const operations = run && only === undefined ? disputeRun(run, status, moment.now, retention) : [];
        return {
          answer: { ...answer, settledAs },
          commit: operations.length > 0 ? { operations } : undefined,
        };
      }

      const keepMs = status === "outcome_unknown" && opened ? KEEP_UNKNOWN_MS : retention.keepReceipts;
      // A permit that was sent can be used whatever its caller reports, so one approval could yield any number.
      const givesBack = status === "not_started" && (only !== undefined || held.value.permitted !== true);
      const operations = [
        RECEIPT.put(
          id,
          { ...held.value, report: status, permitted: givesBack ? undefined : held.value.permitted },
          { previous: held, keepMs },
        ),
        ...(run && resolved === undefined ? reportToRun(run, status, recordAt, moment.now, retention) : []),
        ...(givesBack ? giveBack(held, recordAt, moment, retention) : []),
      ];
      // Only what is given back rests on the stamp.
      const stamp = status === "not_started" ? moment.stamp : undefined;
      return { answer: { ...answer, changed: true }, commit: { operations, stamp } };
    });
  }

  private async readTaken(
    { decision, run, grant, counted, labelled }: Receipt,
    status: ReportedStatus,
    deadline: number,
  ): Promise<{ moment: Moment; recordAt: Lookup }> {
    const session = (counted ?? labelled)?.session;
    const lockId = run && lockIdOf(run);
    const keys = [
      run && RUN.key(run.id),
      lockId && LOCK.key(lockId),
      run && decision && NOTICE.key(decision),
      ...(status === "not_started"
        ? [grant && APPROVAL.key(slotOf(grant.approval)), session && SESSION.key(session)]
        : []),
    ].filter((key) => typeof key === "string");
    const snapshot = await this.store.read(keys, deadline);
    return { moment: snapshot, recordAt: (key) => snapshot.records[keys.indexOf(key)] };
  }
}

type Lookup = (key: string) => StoredRecord | undefined;

/** A `not_started` that arrives before its commit takes the receipt's place, so that the commit fails. */
function overtake(id: string, status: ReportedStatus, { keepReceipts }: Retention): Revision<Reported> {
  if (status !== "not_started")
    throw new Refusal("not_found", "No allow with this `requestId` awaits a report.");
  const put = RECEIPT.put(id, { report: status, charges: [] }, { previous: undefined, keepMs: keepReceipts });
  return { answer: { changed: true, decision: undefined, run: undefined }, commit: { operations: [put] } };
}

function reportToRun(
  run: Held<RunRecord>,
  status: ReportedStatus,
  recordAt: Lookup,
  now: number,
  retention: Retention,
): Operation[] {
  const lockId = lockIdOf(run.value);
  const lock = lockId === undefined ? undefined : LOCK.open(recordAt(LOCK.key(lockId)));
  return [
    ...(status === "not_started"
      ? eraseRun(run, lock)
      : settleRun(run, lock, { status, at: now }, retention)),
    ...ofReport(recordAt(NOTICE.key(run.value.decision)), run, status, now),
  ];
}

function giveBack(
  { value, stored }: Held<Receipt>,
  recordAt: Lookup,
  moment: Moment,
  retention: Retention,
): Operation[] {
  const { charges, grant, counted, labelled } = value;
  const session = (counted ?? labelled)?.session;
  return [
    ...charges.map((charge): Operation => ({ op: "refund", ...charge, chargedAt: stored.writtenAt })),
    ...(grant
      ? returnUse(APPROVAL.open(recordAt(APPROVAL.key(slotOf(grant.approval)))), grant.id, moment, retention)
      : []),
    ...(session
      ? undoInSession(
          session,
          SESSION.open(recordAt(SESSION.key(session))),
          counted?.action,
          labelled,
          retention,
        )
      : []),
  ];
}
