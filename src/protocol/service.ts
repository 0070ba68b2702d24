import { type Static, Type } from "@sinclair/typebox";

export const Liveness = Type.Object({ status: Type.Literal("ok") });

export const Readiness = Type.Object({
  ready: Type.Boolean({ description: "False while the service drains, or cannot write its trail." }),
  trail: Type.Boolean(),
  store: Type.Boolean({ description: "Without the store, decisions that need no state go on." }),
  policy: Type.Boolean({ description: "False until a published version is activated." }),
});
export type Readiness = Static<typeof Readiness>;

export const Identity = Type.Object({
  id: Type.String(),
  team: Type.Optional(Type.String()),
  roles: Type.Array(Type.String(), { description: "Those that it holds in the team." }),
  everyRole: Type.Optional(
    Type.Boolean({ description: "True for the admin token, which also holds any role that a policy names." }),
  ),
});
export type Identity = Static<typeof Identity>;

export const KeySet = Type.Object(
  {
    keys: Type.Array(
      Type.Object({
        kty: Type.String(),
        crv: Type.String(),
        x: Type.String(),
        kid: Type.String({ description: "The key's RFC 7638 thumbprint." }),
        alg: Type.String(),
        use: Type.String(),
      }),
    ),
  },
  { description: "An RFC 7517 key set. The first key is the one that signs." },
);
export type KeySet = Static<typeof KeySet>;

export const TeamList = Type.Object({ teams: Type.Array(Type.String()) });
export type TeamList = Static<typeof TeamList>;
