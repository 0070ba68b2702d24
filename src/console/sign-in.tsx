import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { causeOf } from "./api.js";
import { Brand } from "./parts/brand.js";
import { useFocusOnMount } from "./parts/keys.js";
import { Notice } from "./parts/notice.js";
import { goToProvider, providerOf } from "./redirect.js";

interface Props {
  readonly problem: string | undefined;
  readonly onSubmit: (token: string, stay: boolean) => Promise<void>;
}

export function SignIn({ problem, onSubmit }: Props): VNode {
  const [token, setToken] = useState("");
  const [stay, setStay] = useState(false);
  const [provider, setProvider] = useState<string>();
  const [redirectProblem, setRedirectProblem] = useState<string>();
  const field = useFocusOnMount<HTMLInputElement>();
  useEffect(() => void (document.title = "Sign in · failshut"), []);
  useEffect(() => {
    providerOf().then(setProvider, (error: unknown) => setRedirectProblem(causeOf(error)));
  }, []);

  function redirect(): void {
    goToProvider(stay).catch((error: unknown) => setRedirectProblem(causeOf(error)));
  }

  function submit(event: Event): void {
    event.preventDefault();
    setRedirectProblem(undefined);
    void onSubmit(token.trim(), stay);
  }

  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={submit}>
        <Brand />
        <h1>Sign in to review</h1>
        {provider !== undefined && (
          <button type="button" class="primary" onClick={redirect}>
            Sign in with {provider}
          </button>
        )}
        <label class="field">
          Token
          {/* It has no name, so no submission of the form could put it in a URL. */}
          <input
            ref={field}
            type="password"
            autocomplete="current-password"
            required
            pattern="\s*[!-~]+\s*"
            title="Only the token: no spaces, accents or invisible characters."
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
        </label>
        <label class="choice">
          <input type="checkbox" checked={stay} onChange={(event) => setStay(event.currentTarget.checked)} />
          Stay signed in on this device
        </label>
        {(redirectProblem ?? problem) && <Notice tone="bad">{redirectProblem ?? problem}</Notice>}
        <button class={provider === undefined ? "primary" : undefined}>Sign in</button>
        <p class="fine">
          Use your own token, or the admin token that <code>failshut serve</code> printed when it started.
        </p>
      </form>
    </main>
  );
}
