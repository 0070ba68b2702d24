import type { RunStatus } from "../../protocol/constants.js";
import type { Resolution, Run } from "../../protocol/run.js";
import type { SearchFlags, ServerFlags } from "../options.js";
import { fromNow, jsonText, printFields, printLine, printTable } from "../output.js";
import { collect, operate } from "./connect.js";

export interface ListFlags extends SearchFlags {
  readonly status?: RunStatus;
  readonly session?: string;
  readonly disputed?: boolean;
}

export function list(flags: ListFlags): Promise<void> {
  const { status, session, disputed, action, subject, search: q, limit } = flags;
  return operate(
    flags,
    ({ runs }) =>
      collect(limit, (paging) =>
        runs
          .list({ status, session, disputed, action, subject, q, ...paging })
          .then((page) => [page.runs, page]),
      ),
    (runs) => {
      if (runs.length === 0) return printLine("There are no such runs.");
      const rows = runs.map((run) => [
        run.id,
        run.dispute ? `${run.status} (disputed)` : run.status,
        fromNow(run.startedAt),
        run.subject,
        run.action,
        run.runKey,
        run.fields ? jsonText(run.fields) : "",
      ]);
      const last = runs.some(({ fields }) => fields) ? "FIELDS" : "";
      printTable([["ID", "STATUS", "STARTED", "SUBJECT", "ACTION", "KEY", last], ...rows]);
    },
  );
}

export function show(id: string, flags: ServerFlags): Promise<void> {
  return operate(flags, ({ runs }) => runs.get(id), printRun);
}

export function resolve(id: string, flags: ServerFlags & Resolution): Promise<void> {
  return operate(
    flags,
    ({ runs }) => runs.resolve(id, { status: flags.status, comment: flags.comment }),
    printRun,
  );
}

function printRun(run: Run): void {
  printFields([
    ["run", run.id],
    ["status", run.status],
    ["subject", run.subject],
    ["caller", run.caller],
    ["action", run.action],
    ["resource", run.resource && jsonText(run.resource)],
    ["session", run.session],
    ["key", run.runKey],
    ["fields", run.fields && jsonText(run.fields)],
    ["decision", run.decision],
    ["started", run.startedAt],
    ["settled", run.settledAt],
    ["resolved by", run.resolvedBy],
    ["comment", run.comment],
    ["disputed", run.dispute && `the caller reported ${run.dispute.status} at ${run.dispute.at}`],
  ]);
}
