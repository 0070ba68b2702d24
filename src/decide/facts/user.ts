import { failed } from "../answer.js";
import type { FactSource } from "./source.js";

const NO_ISSUER = failed("user", "unavailable", { cause: "no user issuer is set" });

/** The person behind the agent. A token is verified even if no rule reads it, as approvals and the trail name them. */
export const user: FactSource = {
  layer: "user",
  afterFloor: false,
  keptOnConflict: true,
  isNeeded: ({ sent }) => sent.userToken !== undefined,
  async read({ userIssuer }, { request: { sent }, deadline }) {
    if (sent.userToken === undefined) return { facts: {} };
    if (userIssuer === undefined) return { facts: {}, stop: NO_ISSUER };
    const token = await userIssuer.verify(sent.userToken, deadline);
    if (token.kind === "verified") return { facts: { user: { id: token.id, claims: token.claims } } };
    return { facts: {}, stop: failed("user", token.failure, { cause: token.cause }) };
  },
};
