import { within } from "../protocol/deadline.js";
import type { Obligation } from "../protocol/decision.js";
import { SECOND } from "../protocol/duration.js";
import { digestOfArgs } from "../protocol/permit.js";
import type { ValidRequest } from "../rules/index.js";
import { failed, type Stop, thrown } from "./answer.js";
import { type Call, cutoffOf } from "./call.js";
import type { Parts } from "./parts.js";

type Sent = ValidRequest["sent"];

export const NO_KEY = failed("permit", "unavailable", { cause: "the service has no --permit-key" });

/** Whom a request wants a permit for. Leave to release a result is no leave to act, so that gets none. */
export function audienceOf({ audience, result }: Sent): string | undefined {
  return result === undefined ? audience : undefined;
}

/** Of the args that will run: a caller fills in defaults and redactions only if it is handed them. */
export function argsDigestOf({ args = {} }: Sent, obligations: readonly Obligation[]): string {
  return digestOfArgs(obligations.find((obligation) => obligation.type === "replace_args")?.args ?? args);
}

interface Terms {
  readonly id: string;
  readonly audience: string;
  readonly sent: Sent;
  readonly obligations: readonly Obligation[];
  readonly validForMs: number;
}

/** The permit for an allow that is about to be made. Never rejects. */
export async function signPermit(
  { signer, team, clock }: Parts,
  call: Call,
  { id, audience, sent, obligations, validForMs }: Terms,
): Promise<string | Stop> {
  if (signer === undefined) return NO_KEY;
  try {
    // Counted from the call's arrival and rounded down, so that it does not outlast its allow.
    const arrivedAt = clock() - (performance.now() - call.arrivedAt);
    const signing = signer.sign({
      aud: audience,
      sub: sent.subject.id,
      jti: id,
      iat: Math.floor(arrivedAt / SECOND),
      exp: Math.floor((arrivedAt + validForMs) / SECOND),
      team,
      action: sent.action,
      resource: sent.resource && { type: sent.resource.type, id: sent.resource.id },
      argsDigest: argsDigestOf(sent, obligations),
    });
    const permit = await within(signing, cutoffOf(call));
    return permit === "late" ? failed("permit", "late") : permit;
  } catch (error) {
    return thrown("permit", error);
  }
}
