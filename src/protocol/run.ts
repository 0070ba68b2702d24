import { type Static, Type } from "@sinclair/typebox";
import { REPORTED_STATUSES, RUN_STATUSES } from "./constants.js";
import type { JsonObject } from "./json.js";
import { AnyObject, Closed, Comment, Name, OneOf, PageFields, SearchFields, Timestamp } from "./schema.js";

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
  fields: Type.Optional(
    Type.Unsafe<JsonObject>({
      ...AnyObject,
      description:
        "The arguments that the action's `runFields` name, as reviewers would see them. A long one is cut.",
    }),
  ),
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

export const RunFilter = Type.Object({
  status: Type.Optional(OneOf(RUN_STATUSES)),
  session: Type.Optional(Name),
  disputed: Type.Optional(Type.Boolean({ description: "Whether a report contradicts how it was settled." })),
  ...SearchFields,
});
export type RunFilter = Static<typeof RunFilter>;

export const RunPage = Type.Object({ runs: Type.Array(Run), ...PageFields });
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
