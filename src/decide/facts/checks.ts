import { isRemote, type Unavailable } from "../../checks/index.js";
import type { Check } from "../../policy/index.js";
import { MISSING, phaseOf, type ValidRequest } from "../../rules/index.js";
import { failed, type Stop } from "../answer.js";
import type { StoppingMode } from "../failures.js";
import type { FactSource } from "./source.js";

const MODES: Record<Unavailable["cause"], StoppingMode<"checks">> = {
  throws: "throws",
  late: "late",
  deadline: "late",
  malformed: "malformed",
  refused: "malformed",
  unavailable: "unavailable",
  misconfigured: "unavailable",
  too_large: "full",
};

/** The built-in checks, and all of the floor's. */
export const firstChecks = checksSource(false);

/** The bundle's remote checks. */
export const remoteChecks = checksSource(true);

/** A check judges the request's own text, so nothing about it has to hold at the commit. */
function checksSource(afterFloor: boolean): FactSource {
  const isOurs = (source: string, check: Check): boolean =>
    (source === "bundle" && isRemote(check)) === afterFloor;
  const checksOf = (request: ValidRequest): Check[] =>
    phaseOf(request).layers.flatMap(({ source, checks }) => checks.filter((check) => isOurs(source, check)));
  return {
    layer: "checks",
    afterFloor,
    keptOnConflict: true,
    isNeeded: (request) =>
      phaseOf(request).layers.some(({ source, checks }) => checks.some((check) => isOurs(source, check))),
    async read({ checker }, { request, content, known, deadline }) {
      const results = await checker.run(checksOf(request), content, deadline);
      const failures = new Map<string, Stop>();
      for (const [id, result] of results) {
        if (result.status === "done") continue;
        const cause = `check ${id}: ${result.cause}`;
        failures.set(MISSING.check(id), failed("checks", MODES[result.cause], { cause }));
      }
      return { facts: { checks: new Map([...known.checks, ...results]) }, failures };
    },
  };
}
