import { type Static, Type } from "@sinclair/typebox";
import { REPORTED_STATUSES, RUN_STATUSES } from "./constants.js";
import { Closed, Comment, Cursor, Name, OneOf, Timestamp } from "./schema.js";

export const Run = Type.Object({
  id: Type.String(),
  status: OneOf(RUN_STATUSES),
  decision: Type.String({ description: "The id of the allow that opened it." }),
  caller: Type.String(),
  subject: Type.String(),
  action: Type.String(),
  resource: Type.Optional(
    Type.Object({ type: Type.Optional(Type.String()), id: Type.Optional(Type.String()) }),
  ),
  session: Type.Optional(Type.String()),
  runKey: Type.String(),
  startedAt: Timestamp,
  settledAt: Type.Optional(Timestamp),
  resolvedBy: Type.Optional(Type.String()),
  comment: Type.Optional(Comment),
  dispute: Type.Optional(
    Type.Object(
      { status: OneOf(REPORTED_STATUSES), at: Timestamp },
      { description: "The caller's later report, which contradicts `status`. Resolving the run clears it." },
    ),
  ),
});
export type Run = Static<typeof Run>;

export const RunPage = Type.Object({ runs: Type.Array(Run), next: Type.Optional(Cursor) });
export type RunPage = Static<typeof RunPage>;

export const RunReport = Closed({ requestId: Name, status: OneOf(REPORTED_STATUSES) });
export type RunReport = Static<typeof RunReport>;

export const RunReportReply = Type.Object({
  requestId: Type.String(),
  status: OneOf(REPORTED_STATUSES),
  run: Type.Optional(Type.Object({ id: Type.String(), status: OneOf(RUN_STATUSES) })),
});
export type RunReportReply = Static<typeof RunReportReply>;

export const Resolution = Closed({ status: OneOf(["completed", "failed"]), comment: Type.Optional(Comment) });
export type Resolution = Static<typeof Resolution>;
