import { type Static, Type } from "@sinclair/typebox";
import { Closed } from "./schema.js";

const Word = Type.String({ minLength: 1, maxLength: 128 });

export const SignInOptions = Type.Object({
  provider: Type.Optional(Type.String({ description: "The host that people sign in at, if there is one." })),
});
export type SignInOptions = Static<typeof SignInOptions>;

export const SignInStart = Closed({
  redirectUri: Type.String({
    maxLength: 2048,
    description: "The console's address, as the provider has it registered.",
  }),
  reauthenticate: Type.Optional(
    Type.Boolean({ description: "The provider must ask who it is, even if it knows." }),
  ),
});
export type SignInStart = Static<typeof SignInStart>;

export const SignInChecks = Closed(
  { state: Word, nonce: Word, verifier: Word },
  "The browser keeps these until it is back, so any replica can finish.",
);
export type SignInChecks = Static<typeof SignInChecks>;

export const SignInRedirect = Type.Object({ url: Type.String(), checks: SignInChecks });
export type SignInRedirect = Static<typeof SignInRedirect>;

export const SignInReturn = Closed({
  url: Type.String({ maxLength: 12_000, description: "Where the provider sent the browser back to." }),
  checks: SignInChecks,
});
export type SignInReturn = Static<typeof SignInReturn>;

export const SignedIn = Type.Object({
  token: Type.String({ description: "The ID token, which is the credential." }),
});
export type SignedIn = Static<typeof SignedIn>;
