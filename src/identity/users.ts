import type { Issuer } from "./issuer.js";

/** Whose word is taken for the person behind an agent. */
export interface UserSettings {
  readonly userIssuer?: string;
  readonly userAudience?: string;
  readonly userJwksUrl?: string;
  readonly userIdClaim?: string;
}

/** Undefined if none is set. Rejects if a setting is wrong, but not if the issuer is down. */
export async function openUserIssuer(
  { userIssuer: issuer, userAudience: audience, userJwksUrl: jwksUrl, userIdClaim: idClaim }: UserSettings,
  onFailure: (cause: string) => void,
): Promise<Issuer | undefined> {
  if ((issuer ?? audience ?? jwksUrl ?? idClaim) === undefined) return undefined;
  if (issuer === undefined || audience === undefined)
    throw new Error("To verify users' tokens, give both --user-issuer and --user-audience.");
  const { Issuer } = await import("./issuer.js");
  return new Issuer("user", { issuer, audience, jwksUrl, idClaim }, onFailure);
}
