import { DEFAULT_TEAM } from "../protocol/constants.js";
import type { SignedIn, SignInChecks, SignInOptions, SignInRedirect } from "../protocol/sign-in.js";
import { createApi, Refused } from "./api.js";
import { saveToken } from "./session.js";
import { consoleOf } from "./teams.js";

const PENDING = "failshut-sign-in";
const SIGNED_OUT = "failshut-signed-out";

/** Every team's console comes back through this one, so the provider needs to know only one address. */
const HOME = consoleOf(DEFAULT_TEAM);
const ROUTES = new URL("sign-in", HOME).href;
const api = createApi(undefined, () => {});

/** What a tab remembers while it is at the provider. */
interface Pending {
  readonly checks: SignInChecks;
  readonly from: string;
  readonly stay: boolean;
}

export async function providerOf(): Promise<string | undefined> {
  return (await api.get<SignInOptions>(ROUTES)).provider;
}

export async function goToProvider(stay: boolean): Promise<void> {
  const reauthenticate = localStorage.getItem(SIGNED_OUT) !== null;
  const { url, checks } = await api.post<SignInRedirect>(`${ROUTES}/start`, {
    redirectUri: HOME,
    reauthenticate,
  });
  sessionStorage.setItem(PENDING, JSON.stringify({ checks, from: location.href, stay } satisfies Pending));
  location.assign(url);
}

/** The provider still knows the person, and would let the next one at this browser in as them. */
export function askProviderAgain(): void {
  localStorage.setItem(SIGNED_OUT, "yes");
}

export function isBackFromProvider(): boolean {
  const query = new URLSearchParams(location.search);
  return query.has("state") && (query.has("code") || query.has("error"));
}

/** Saves the token, and loads the page that the person had asked for. */
export async function finishAtProvider(): Promise<void> {
  const url = location.href;
  const pending = JSON.parse(sessionStorage.getItem(PENDING) ?? "null") as Pending | null;
  sessionStorage.removeItem(PENDING);
  // This takes the code out of the address and the history, and leaves the link for another try.
  history.replaceState(null, "", pending?.from ?? HOME);
  if (pending === null) throw new Refused(401, "This sign-in was not started in this tab. Try again.");
  const { token } = await api.post<SignedIn>(`${ROUTES}/finish`, { url, checks: pending.checks });
  saveToken(token, pending.stay);
  localStorage.removeItem(SIGNED_OUT);
  location.reload();
}
