import { Resolution, Run, RunFilter, RunPage, RunReport, RunReportReply } from "../../protocol/run.js";
import { Closed } from "../../protocol/schema.js";
import { operation, PageQuery, pagingOf, type Route } from "../route.js";

export const RUN_ROUTES: Route[] = [
  operation(
    {
      name: "reportRun",
      summary: "Report what became of an allow",
      method: "POST",
      path: "/runs/report",
      access: ["caller"],
      body: RunReport,
      reply: RunReportReply,
    },
    ({ runs }, { principal, body }) => runs.report(principal, body),
  ),
  operation(
    {
      name: "listRuns",
      summary: "List or search runs",
      method: "GET",
      path: "/runs",
      access: ["admin"],
      query: Closed({ ...RunFilter.properties, ...PageQuery }),
      reply: RunPage,
    },
    ({ runs }, { query }) => runs.list(query, pagingOf(query)),
  ),
  operation(
    {
      name: "getRun",
      summary: "Show a run",
      method: "GET",
      path: "/runs/:id",
      access: ["admin"],
      reply: Run,
    },
    ({ runs }, { id }) => runs.get(id),
  ),
  operation(
    {
      name: "resolveRun",
      summary:
        "Settle a run that is unreported or disputed, which lets the same action be asked for under a new key",
      method: "POST",
      path: "/runs/:id/resolve",
      access: ["admin"],
      body: Resolution,
      reply: Run,
    },
    ({ runs }, { id, principal, body }) => runs.resolve(id, principal, body),
  ),
];
