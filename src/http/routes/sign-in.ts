import type { SignIn } from "../../identity/index.js";
import { conformTo } from "../../protocol/conform.js";
import { Refusal } from "../../protocol/refusal.js";
import {
  SignedIn,
  SignInOptions,
  SignInRedirect,
  SignInReturn,
  SignInStart,
} from "../../protocol/sign-in.js";
import { jsonOf } from "../body.js";
import { sendJson } from "../reply.js";
import type { Route } from "../route.js";
import type { Services } from "../services.js";

/** Strangers may send these, so they must not be able to take up the room that callers need. */
const OPEN_TO_ALL = { method: "POST", access: "public", shared: true, maxBytes: 16 * 1024 } as const;

const asStart = conformTo(SignInStart);
const asReturn = conformTo(SignInReturn);

export const SIGN_IN_ROUTES: Route[] = [
  {
    name: "getSignInOptions",
    summary: "Tell whether people can sign in by redirect",
    method: "GET",
    path: "/sign-in",
    access: "public",
    shared: true,
    reply: SignInOptions,
    serve: ({ signIn }, _request, reply) => sendJson(reply, 200, { provider: signIn?.provider }),
  },
  {
    ...OPEN_TO_ALL,
    name: "startSignIn",
    summary: "Give the provider's address to send a browser to",
    path: "/sign-in/start",
    body: SignInStart,
    reply: SignInRedirect,
    async serve(services, request, reply) {
      const redirect = await signInOf(services).start(asStart(jsonOf(request)));
      void sendJson(reply.header("cache-control", "no-store"), 200, redirect);
    },
  },
  {
    ...OPEN_TO_ALL,
    name: "finishSignIn",
    summary: "Exchange the provider's answer for a credential",
    path: "/sign-in/finish",
    body: SignInReturn,
    reply: SignedIn,
    async serve(services, request, reply) {
      const signedIn = await signInOf(services).finish(asReturn(jsonOf(request)));
      void sendJson(reply.header("cache-control", "no-store"), 200, signedIn);
    },
  },
];

function signInOf({ signIn }: Services): SignIn {
  if (signIn) return signIn;
  throw new Refusal("not_found", "Signing in by redirect needs --oidc-client-id.");
}
