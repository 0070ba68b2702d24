import { randomUUID } from "node:crypto";
import type { Journal } from "../audit/journal.js";
import type { Principal } from "../identity/index.js";
import { Refusal } from "../protocol/refusal.js";
import type { Resolution, Run, RunFilter, RunPage, RunReport, RunReportReply } from "../protocol/run.js";
import type { Paging, Receipts, RunRecords } from "../state/index.js";
import { operationDeadline, recordAfter, recordFirst } from "./record.js";

/** Takes callers' reports of what ran, and admins' word on what no one reported. */
export class Runs {
  private readonly records: RunRecords;
  private readonly receipts: Receipts;
  private readonly journal: Journal;

  constructor(records: RunRecords, receipts: Receipts, journal: Journal) {
    this.records = records;
    this.receipts = receipts;
    this.journal = journal;
  }

  async report({ id: by }: Principal, { requestId, status }: RunReport): Promise<RunReportReply> {
    const { changed, settledAs, decision, run } = await this.receipts.report(
      by,
      requestId,
      status,
      operationDeadline(),
    );
    if (changed || settledAs) {
      await recordAfter(this.journal, {
        event: "run",
        id: randomUUID(),
        change: changed ? "reported" : "refused",
        status,
        settledAs,
        by,
        decision,
        requestId,
        run,
      });
    }
    if (settledAs) throw new Refusal("conflict", `This request is already settled as ${settledAs}.`);
    return {
      requestId,
      status,
      run: run === undefined || status === "not_started" ? undefined : { id: run, status },
    };
  }

  get(id: string): Promise<Run> {
    return this.records.get(id, operationDeadline());
  }

  async list(filter: RunFilter, paging: Paging): Promise<RunPage> {
    const { items, ...page } = await this.records.list(filter, paging, operationDeadline());
    return { runs: items, ...page };
  }

  resolve(run: string, { id: by }: Principal, resolution: Resolution): Promise<Run> {
    const { status, comment } = resolution;
    return recordFirst(this.journal, (record, deadline) =>
      this.records.resolve(run, { ...resolution, by }, deadline, ({ decision }) =>
        record({
          event: "run",
          id: randomUUID(),
          change: "resolved",
          status,
          by,
          decision,
          requestId: undefined,
          run,
          comment,
        }),
      ),
    );
  }
}
