import type { Edit } from "./build.js";
import type { Breach } from "./checker.js";

/** Builds that each lack one safeguard, the faults that show it, and what the checker must then find. */
export const MUTANTS: { without: string; edits: Edit[]; only: string[]; breach: Breach }[] = [
  {
    without: "the stamp",
    edits: [
      {
        file: "state/store/redis/lua/shared.lua",
        find: /return redis\.sha1hex\(infoField.*\)/,
        put: "return 'same'",
      },
    ],
    only: ["restart from an old snapshot"],
    breach: "grant overused",
  },
  {
    without: "the rule that only its holder carries a stamp over",
    edits: [
      {
        file: "state/store/redis/lua/shared.lua",
        find: /if record\.server ~= server then .* end/,
        put: "if record.server ~= server and record.hold then return record.stamp, server, false end\n$&",
      },
    ],
    only: ["restart from a snapshot made during a hold"],
    breach: "grant overused",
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
    only: [],
    breach: "key run twice",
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
    only: ["callers' traffic held up"],
    breach: "ran late",
  },
  {
    without: "a second look at the emergencies",
    edits: [{ file: "decide/commit.js", find: /return .* >= READING_LASTS_MS;/, put: "return false;" }],
    only: [],
    breach: "allowed after a stop",
  },
  {
    without: "the refusal to drop an emergency",
    edits: [{ file: "operations/versions.js", find: /inForce\.length > 0 && !force/, put: "false" }],
    only: [],
    breach: "stop dropped",
  },
];
