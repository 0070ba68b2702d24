import { emailDomain, ipInRange, urlHost, urlPath } from "./addresses.js";
import { globMatch, pathCovers, pathWithin } from "./paths.js";
import type { PolicyFunction } from "./policy-function.js";
import { linksIn, mentions } from "./prose.js";
import { shellEffects, shellWithoutText } from "./shell/index.js";
import { shellCommands } from "./shell-commands.js";

export { AmbiguousInput } from "./policy-function.js";
export type { PolicyFunction };

/** The helpers over strings, by the name that policies call them. */
export const FUNCTIONS: ReadonlyMap<string, PolicyFunction> = new Map(
  Object.entries({
    pathWithin,
    urlHost,
    urlPath,
    emailDomain,
    ipInRange,
    pathCovers,
    shellCommands,
    shellEffects,
    shellWithoutText,
    globMatch,
    mentions,
    linksIn,
  }),
);
