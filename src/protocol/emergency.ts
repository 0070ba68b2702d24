import { type Static, Type } from "@sinclair/typebox";
import { Closed, Comment, Expect, Timestamp } from "./schema.js";

const Start = Type.Object({
  by: Type.String(),
  reason: Type.String(),
  startedAt: Timestamp,
  endsAt: Timestamp,
});
export type Start = Static<typeof Start>;

export const EmergencyState = Type.Object({
  name: Type.String(),
  description: Type.Optional(Type.String()),
  roles: Type.Array(Type.String()),
  actions: Type.Array(Type.String()),
  maxDurationMs: Type.Integer(),
  active: Type.Optional(
    Type.Object(
      {
        ...Start.properties,
        starts: Type.Optional(Type.Array(Start, { description: "Each start in force, the earliest first." })),
        unconfirmed: Type.Optional(
          Type.Array(Type.String(), {
            description:
              "Replicas that may enforce another version, in which the emergency may stop nothing.",
          }),
        ),
      },
      { description: "`startedAt` is that of the latest start. The rest is of the one that lasts longest." },
    ),
  ),
});
export type EmergencyState = Static<typeof EmergencyState>;

export const EmergencyList = Type.Object({ emergencies: Type.Array(EmergencyState) });
export type EmergencyList = Static<typeof EmergencyList>;

export const EmergencyStart = Closed({
  reason: Type.String({ minLength: 1, maxLength: 2000 }),
  durationMs: Type.Optional(Type.Integer({ minimum: 1, description: "Defaults to the declared maximum." })),
});
export type EmergencyStart = Static<typeof EmergencyStart>;

export const EmergencyEnd = Closed({
  comment: Type.Optional(Comment),
  expect: Expect("The emergency's `active.startedAt`"),
});
export type EmergencyEnd = Static<typeof EmergencyEnd>;
