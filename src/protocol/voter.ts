import type { Lapse } from "./approval.js";

/** Who cast a vote, as plain JSON, with enough to ask later whether they still hold their roles. */
export type Voter = {
  readonly id: string;
  /** Only for an OIDC token, whose roles cannot be looked up again. The vote lapses at `expiresAt`, in epoch milliseconds. */
  readonly token?: { readonly roles: string[]; readonly expiresAt: number };
};

/** Whether a requirement asks this person, if they have its roles. A name in `by` holds even for the subject. */
export function isAsked(
  id: string,
  { by }: { by?: readonly string[] },
  excluded: readonly string[],
): boolean {
  return by ? by.includes(id) : !excluded.includes(id);
}

/** Words such as "finance or legal", or "alice, with the role finance". `write` sets off each name. */
export function whoIsAsked(
  { roles, by }: { roles: readonly string[]; by?: readonly string[] },
  write = (name: string): string => name,
): string {
  const either = (names: readonly string[]): string => names.map(write).join(" or ");
  if (by === undefined) return either(roles) || "any reviewer";
  return `${either(by) || "no one"}${roles.length > 0 ? `, with the role ${either(roles)}` : ""}`;
}

/** Why a vote no longer counts, in words. */
export const LAPSES: Readonly<Record<Lapse, string>> = {
  store_restarted: "the store restarted or failed over",
  token_expired: "the reviewer's sign-in ran out",
  role_lost: "the reviewer was removed, or lost the role",
};
