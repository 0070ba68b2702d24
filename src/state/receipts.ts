import { type Static, Type } from "@sinclair/typebox";
import { REPORTED_STATUSES, type ReportedStatus } from "../protocol/constants.js";
import { fingerprint } from "../protocol/digest.js";
import { MINUTE } from "../protocol/duration.js";
import { Refusal } from "../protocol/refusal.js";
import { OneOf } from "../protocol/schema.js";
import { APPROVAL, slotOf } from "./approvals/record.js";
import { returnUse } from "./approvals/standing.js";
import { type Held, RecordKind } from "./record-kind.js";
import { revise, type Revision } from "./revise.js";
import { LOCK, eraseRun, KEEP_UNKNOWN_MS, RUN, settleRun } from "./runs/record.js";
import { Labelled, SESSION, undoInSession } from "./sessions.js";
import type { Moment, Operation, Store, StoredRecord } from "./store/store.js";

/** Unless its run is unsettled: then it is kept as long as the run. */
const KEEP_MS = 15 * MINUTE;

/** What one allow took from the store, so that it can be given back. */
const Receipt = Type.Object({
  /** Absent if a `not_started` got here before any commit. */
  decision: Type.Optional(Type.String()),
  report: Type.Optional(OneOf(REPORTED_STATUSES)),
  run: Type.Optional(Type.Object({ id: Type.String(), deed: Type.Optional(Type.String()) })),
  grant: Type.Optional(Type.Object({ approval: Type.String(), id: Type.String() })),
  counted: Type.Optional(Type.Object({ session: Type.String(), action: Type.String() })),
  labelled: Type.Optional(Labelled),
  charges: Type.Array(Type.Object({ key: Type.String(), amount: Type.Integer(), windowMs: Type.Integer() })),
});
export type Receipt = Static<typeof Receipt>;

export const RECEIPT = new RecordKind("receipt", Receipt, 50_000_000);

/** Names one attempt to get an allow. */
export interface Attempt {
  readonly caller: string;
  readonly requestId: string | undefined;
  readonly decision: string;
}

export interface Reported {
  /** False if the same had been reported before. */
  readonly changed: boolean;
  readonly decision: string | undefined;
  readonly run: string | undefined;
}

export function issueReceipt(
  attempt: Attempt,
  receipt: Receipt,
  runTimeoutMs: number | undefined,
): Operation {
  const keepMs = runTimeoutMs === undefined ? KEEP_MS : runTimeoutMs + KEEP_UNKNOWN_MS;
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
      if (held === undefined) return overtake(id, status);
      const { decision, report, run } = held.value;
      const answer = { changed: false, decision, run: run?.id };
      if (report === status || (only !== undefined && only !== decision)) return { answer };
      const settlesLate = report === "outcome_unknown" && status !== "not_started";
      if (report !== undefined && !settlesLate) throw contradiction(report);

      const { moment, recordAt } = await this.readTaken(held.value, status, deadline);
      const keepMs = status === "outcome_unknown" && run ? KEEP_UNKNOWN_MS : KEEP_MS;
      const operations = [
        RECEIPT.put(id, { ...held.value, report: status }, { previous: held, keepMs }),
        ...reportToRun(held.value, status, recordAt, moment.now),
        ...(status === "not_started" ? giveBack(held, recordAt, moment) : []),
      ];
      return { answer: { ...answer, changed: true }, commit: { operations, stamp: moment.stamp } };
    });
  }

  private async readTaken(
    { run, grant, counted, labelled }: Receipt,
    status: ReportedStatus,
    deadline: number,
  ): Promise<{ moment: Moment; recordAt: Lookup }> {
    const session = (counted ?? labelled)?.session;
    const keys = [
      run && RUN.key(run.id),
      run?.deed && LOCK.key(run.deed),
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
function overtake(id: string, status: ReportedStatus): Revision<Reported> {
  if (status !== "not_started")
    throw new Refusal("not_found", "No allow with this `requestId` awaits a report.");
  const put = RECEIPT.put(id, { report: status, charges: [] }, { previous: undefined, keepMs: KEEP_MS });
  return { answer: { changed: true, decision: undefined, run: undefined }, commit: { operations: [put] } };
}

function reportToRun(receipt: Receipt, status: ReportedStatus, recordAt: Lookup, now: number): Operation[] {
  const run = receipt.run && RUN.open(recordAt(RUN.key(receipt.run.id)));
  // After the store has lost writes, the key may belong to a later run.
  if (!run || run.value.decision !== receipt.decision) return [];
  const { report, deed: lockId } = run.value;
  if (report?.resolvedBy !== undefined) {
    if (report.status !== status) throw contradiction(report.status);
    return [];
  }
  const lock = lockId === undefined ? undefined : LOCK.open(recordAt(LOCK.key(lockId)));
  return status === "not_started" ? eraseRun(run, lock) : settleRun(run, lock, { status, at: now });
}

function giveBack({ value, stored }: Held<Receipt>, recordAt: Lookup, moment: Moment): Operation[] {
  const { charges, grant, counted, labelled } = value;
  const session = (counted ?? labelled)?.session;
  return [
    ...charges.map((charge): Operation => ({ op: "refund", ...charge, chargedAt: stored.writtenAt })),
    ...(grant
      ? returnUse(APPROVAL.open(recordAt(APPROVAL.key(slotOf(grant.approval)))), grant.id, moment)
      : []),
    ...(session
      ? undoInSession(session, SESSION.open(recordAt(SESSION.key(session))), counted?.action, labelled)
      : []),
  ];
}

function contradiction(earlier: ReportedStatus): Refusal {
  return new Refusal("conflict", `This request is already settled as ${earlier}.`);
}
