import { phaseOf } from "../../rules/index.js";
import type { FactSource } from "./source.js";

/** Where the service keeps its own files, so that a policy can keep an agent away from them. */
export const service: FactSource = {
  layer: "policy",
  afterFloor: false,
  keptOnConflict: true,
  isNeeded: (request) => phaseOf(request).readsService,
  read: async ({ ownPaths }) => ({ facts: { servicePaths: await ownPaths() } }),
};
