import type { LookupFailure } from "../../remote/lookups.js";
import { type LookedUp, MISSING, phaseOf, urlsOf } from "../../rules/index.js";
import { failed, type Stop } from "../answer.js";
import type { StoppingMode } from "../failures.js";
import { withContent } from "../validate.js";
import type { FactSource } from "./source.js";

const MODES: Record<LookupFailure, StoppingMode<"lookups">> = {
  throws: "throws",
  late: "late",
  deadline: "late",
  malformed: "malformed",
  refused: "malformed",
  unavailable: "unavailable",
  stalled: "full",
};

/** What the bundle fetches from other services. They have no part in the commit, so a fact is as old as its reply. */
export const lookups: FactSource = {
  layer: "lookups",
  afterFloor: true,
  keptOnConflict: true,
  isNeeded: (request) => phaseOf(request).layers.some((layer) => layer.lookups.length > 0),
  async read(parts, { request, content, known, deadline, fresh }) {
    const passed = withContent(request, content);
    if (passed === undefined)
      return { facts: {}, stop: failed("redaction", "malformed", { cause: "it breaks the schema" }) };

    const askedAt = performance.now();
    const results = await Promise.all(
      urlsOf(passed, known).map(async ([lookup, url]): Promise<[string, LookedUp]> => {
        if (typeof url !== "string") return [lookup.name, { status: "unasked", why: url }];
        const result = await parts.lookups.get(lookup, url, { deadline, fresh });
        return [lookup.name, { ...result, lookup, url, elapsedMs: performance.now() - askedAt }];
      }),
    );
    const failures = new Map<string, Stop>();
    for (const [name, result] of results) {
      if (result.status !== "unavailable") continue;
      const cause = `lookup ${name}: ${result.cause}`;
      failures.set(MISSING.lookup(name), failed("lookups", MODES[result.failure], { cause }));
    }
    const cached = results.some(([, { status }]) => status === "cached");
    return { facts: { lookups: new Map(results) }, failures, cached };
  },
};
