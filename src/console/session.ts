import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Identity } from "../protocol/service.js";
import type { Api } from "./api.js";

export interface Session {
  readonly api: Api;
  readonly me: Identity;
  /** Those in which the person has a role. */
  readonly teams: readonly string[];
  readonly signOut: () => void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (session === undefined) throw new Error("No one is signed in.");
  return session;
}

/** Decides only what is offered. The service checks every request for itself. */
export function holds(me: Identity, role: string): boolean {
  return me.everyRole === true || me.roles.includes(role);
}

const KEY = "failshut-token";

export function savedToken(): string | undefined {
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? undefined;
}

export function saveToken(token: string, beyondThisTab: boolean): void {
  forgetToken();
  (beyondThisTab ? localStorage : sessionStorage).setItem(KEY, token);
}

export function forgetToken(): void {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

/** Calls back when another tab forgets the token that tabs share. */
export function onTokenForgotten(listener: () => void): () => void {
  const hear = ({ key, newValue }: StorageEvent): void => {
    if (key === KEY && newValue === null && savedToken() === undefined) listener();
  };
  addEventListener("storage", hear);
  return () => removeEventListener("storage", hear);
}
