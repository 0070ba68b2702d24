import { type Static, Type } from "@sinclair/typebox";
import { HOUR, SECOND } from "./duration.js";
import { Closed, Timestamp } from "./schema.js";

const Reason = Type.String({ minLength: 1, maxLength: 2000 });

export const StoreState = Type.Object({
  stamp: Type.String({ description: "Grants, votes and sessions count only under this." }),
  hold: Type.Optional(Type.Object({ by: Type.String(), endsAt: Timestamp })),
  unknownSessions: Type.Array(
    Type.Object({ stamp: Type.String(), count: Type.Integer(), lastChangedAt: Timestamp }),
    {
      description: "Those among the 1,000 latest sessions that began under an earlier stamp, by that stamp.",
    },
  ),
});
export type StoreState = Static<typeof StoreState>;

export const ResumedStore = Type.Object({
  ...StoreState.properties,
  kept: Type.Boolean({ description: "Whether grants and sessions outlasted the hold." }),
});
export type ResumedStore = Static<typeof ResumedStore>;

export const StoreHold = Closed({
  reason: Reason,
  durationMs: Type.Optional(
    Type.Integer({ minimum: SECOND, maximum: HOUR, description: "Defaults to 5 minutes." }),
  ),
});
export type StoreHold = Static<typeof StoreHold>;

export const StoreResumption = Closed({
  force: Type.Optional(
    Type.Boolean({ description: "Ends a hold whose replica is gone, which voids the stamp." }),
  ),
});
export type StoreResumption = Static<typeof StoreResumption>;

export const SessionRecovery = Closed({
  stamp: Type.String({ pattern: "^[0-9a-f]{40}$", description: "One of `unknownSessions`." }),
  reason: Reason,
});
export type SessionRecovery = Static<typeof SessionRecovery>;
