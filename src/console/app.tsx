import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { DEFAULT_TEAM } from "../protocol/constants.js";
import type { Identity } from "../protocol/service.js";
import { causeOf, createApi, isRefused } from "./api.js";
import { askProviderAgain, finishAtProvider, isBackFromProvider } from "./redirect.js";
import {
  forgetToken,
  onTokenForgotten,
  savedToken,
  saveToken,
  type Session,
  SessionContext,
} from "./session.js";
import { Shell } from "./shell.js";
import { SignIn } from "./sign-in.js";
import { consoleOf, teamsOf } from "./teams.js";

type State =
  | { readonly is: "resuming" }
  | { readonly is: "out"; readonly problem?: string }
  | { readonly is: "in"; readonly session: Session };

export function App(): VNode | null {
  const [state, setState] = useState<State>({
    is: savedToken() === undefined && !isBackFromProvider() ? "out" : "resuming",
  });

  function signOut(problem?: string): void {
    forgetToken();
    setState({ is: "out", problem });
  }

  function leave(): void {
    askProviderAgain();
    signOut();
  }

  async function signIn(token: string, onAccepted?: () => void): Promise<void> {
    const api = createApi(token, () => signOut("The credential is missing, unknown or expired."));
    try {
      const teams = await teamsOf(api);
      // Someone who opens the plain console, and has no role there, is looking for their own team's.
      if (
        teams[0] &&
        !teams.includes(DEFAULT_TEAM) &&
        location.href.replace(/#\/?$/, "") === consoleOf(DEFAULT_TEAM)
      ) {
        onAccepted?.();
        return location.replace(consoleOf(teams[0]));
      }
      const me = await api.get<Identity>("whoami");
      onAccepted?.();
      setState({ is: "in", session: { api, me, teams, signOut: leave } });
    } catch (error) {
      if (isRefused(error, 403)) askProviderAgain();
      setState({ is: "out", problem: causeOf(error) });
    }
  }

  useEffect(() => {
    const token = savedToken();
    if (isBackFromProvider())
      finishAtProvider().catch((error: unknown) => setState({ is: "out", problem: causeOf(error) }));
    else if (token !== undefined) void signIn(token);
    return onTokenForgotten(() => setState({ is: "out" }));
  }, []);

  switch (state.is) {
    case "resuming":
      return null;
    case "out":
      return (
        <SignIn
          problem={state.problem}
          onSubmit={(token, stay) => signIn(token, () => saveToken(token, stay))}
        />
      );
    case "in":
      return (
        <SessionContext value={state.session}>
          <Shell />
        </SessionContext>
      );
  }
}
