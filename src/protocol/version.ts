import { type Static, Type } from "@sinclair/typebox";
import { Closed, Comment, Expect, OneOf, Timestamp } from "./schema.js";

export const PolicyFile = Closed({
  path: Type.String({ minLength: 1, maxLength: 1024 }),
  text: Type.String(),
});
export type PolicyFile = Static<typeof PolicyFile>;

export const Publication = Closed({
  files: Type.Array(PolicyFile, { minItems: 1, maxItems: 10_000 }),
  comment: Type.Optional(Comment),
});
export type Publication = Static<typeof Publication>;

export const Version = Type.Object({
  version: Type.String({ description: "A hash of the bundle's parsed content." }),
  publishedAt: Timestamp,
  publishedBy: Type.String(),
  comment: Type.Optional(Comment),
  actions: Type.Integer(),
  rules: Type.Integer(),
});
export type Version = Static<typeof Version>;

export const VersionDetail = Type.Object({
  ...Version.properties,
  files: Type.Array(PolicyFile),
  policyVersion: Type.Optional(Type.String({ description: "Given if that is what named it." })),
  floor: Type.Optional(Type.Array(PolicyFile, { description: "The floor of that `policyVersion`." })),
});
export type VersionDetail = Static<typeof VersionDetail>;

export const Activation = Closed({
  expect: Expect("The active version"),
  force: Type.Optional(
    Type.Boolean({ description: "Makes the change even if it drops an emergency in force." }),
  ),
});
export type Activation = Static<typeof Activation>;

export const Unshadowing = Closed({ expect: Expect("The shadow version") });
export type Unshadowing = Static<typeof Unshadowing>;

const Source = Type.Union([Type.Literal("files"), Type.Literal("store")]);

export const Replica = Type.Object({
  id: Type.String({ description: "Its host's name, and a suffix that is new at each start." }),
  source: Source,
  status: OneOf(["current", "behind", "failed", "silent"]),
  version: Type.Optional(Type.String({ description: "The bundle that it enforces." })),
  policyVersion: Type.Optional(Type.String({ description: "The same, with its floor." })),
  problem: Type.Optional(Type.String({ description: "Why a change did not load there." })),
  seenAt: Timestamp,
});
export type Replica = Static<typeof Replica>;

export const Release = Type.Object({
  active: Type.Optional(Type.String()),
  shadow: Type.Optional(Type.String()),
  previous: Type.Optional(Type.String({ description: "What a rollback would activate." })),
  replicas: Type.Optional(
    Type.Array(Replica, { description: "What each enforces. The one that answers is first." }),
  ),
});
export type Release = Static<typeof Release>;

export const ShadowDifference = Type.Object({
  action: Type.String(),
  active: Type.String({ description: "What the active bundle's rules said." }),
  shadow: Type.String(),
  count: Type.Integer(),
  lastDecision: Type.String(),
});
export type ShadowDifference = Static<typeof ShadowDifference>;

export const VersionList = Type.Object({
  ...Release.properties,
  source: Source,
  policyVersion: Type.Optional(Type.String({ description: "What this replica enforces, floor included." })),
  versions: Type.Array(Version),
  shadowDifferences: Type.Array(ShadowDifference, {
    description: "Between this shadow and this active version, on all replicas, up to a second ago.",
  }),
});
export type VersionList = Static<typeof VersionList>;

export const VersionDiff = Type.Object({
  from: Type.String(),
  to: Type.String(),
  changes: Type.Array(Type.String(), { description: "Each is one line, and is never cut." }),
});
export type VersionDiff = Static<typeof VersionDiff>;
