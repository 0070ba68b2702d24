import type { Edit } from "./build.js";
import type { Breach } from "./checker.js";

/** Builds that each lack one safeguard, and what the checker must then find. */
export const MUTANTS: { without: string; edits: Edit[]; breaches: Breach[] }[] = [
  {
    without: "the stamp",
    edits: [
      {
        file: "state/store/redis/lua/shared.lua",
        find: /return redis\.sha1hex\(infoField.*\)/,
        put: "return 'same'",
      },
    ],
    breaches: ["grant overused"],
  },
  {
    without: "the conditional commit",
    edits: [
      {
        file: "state/store/redis/lua/commit.lua",
        find: /if .* ~= step\.expected then/,
        put: "if false then",
      },
    ],
    breaches: ["key run twice"],
  },
  {
    without: "the client's deadline",
    edits: [
      {
        file: "client/channel.js",
        find: /const timer = setTimeout\(fail, .*\);/,
        put: "const timer = undefined;",
      },
      { file: "client/channel.js", find: /if \(sentAt >= deadline\)/, put: "if (false)" },
      { file: "client/transport.js", find: /const staleAt = .*;/, put: "const staleAt = Infinity;" },
    ],
    breaches: ["ran late"],
  },
];
