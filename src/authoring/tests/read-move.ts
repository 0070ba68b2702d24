import type { Located, Site } from "../../policy/index.js";
import { series } from "../../policy/wording.js";
import { parseDuration } from "../../protocol/duration.js";
import { quoted } from "../../protocol/printable.js";
import { type Outcome, REASONS, type ReasonCode } from "../../protocol/reasons.js";
import type { Expectation, WrittenStep } from "./format.js";
import type { Ask, Move } from "./model.js";
import type { Names } from "./names.js";

const KINDS = ["expect", "approve", "reject", "revoke", "wait", "report", "resolve", "start", "end"] as const;
const ONLY_FOR_ASKING = ["request", "result", "given", "times"] as const;
export const EVERY_OBLIGATION = ["replace_args", "check_result", "replace_result"];

type Request = WrittenStep["request"];

/** The one thing that a step does; undefined, and reported, if it does none or several. */
export function readMove(
  { value, site }: Located<WrittenStep>,
  around: Request,
  names: Names,
): Move | undefined {
  const [kind, second] = KINDS.filter((key) => key in value);
  if (kind === undefined) {
    site.error("this step does nothing", `give it ${series(KINDS.map(quoted), "or")}`);
    return undefined;
  }
  if (second !== undefined) {
    site
      .at(second)
      .key.error(`a step cannot both ${quoted(kind)} and ${quoted(second)}`, "start each step with `- `");
    return undefined;
  }
  if (kind !== "expect") {
    for (const key of ONLY_FOR_ASKING.filter((each) => each in value))
      site.at(key).key.error(`${quoted(key)} only goes with \`expect\``);
  }

  const step = value as Required<WrittenStep>;
  switch (kind) {
    case "expect":
      return readAsk({ value, site }, around, readExpectation(step.expect, site.at(kind), names));
    case "approve":
    case "reject":
    case "revoke":
      return { kind, ...step[kind] };
    case "wait": {
      const ms = parseDuration(step.wait);
      if (ms === undefined) site.at(kind).error("`wait` is out of range", "give it a duration from `1ms` up");
      return ms === undefined ? undefined : { kind, ms };
    }
    case "report":
      return { kind, status: step.report };
    case "resolve":
      return { kind, status: step.resolve };
    case "start":
    case "end":
      return { kind, emergency: names.resolve("emergency", step[kind], site.at(kind)) };
  }
}

function readAsk({ value, site }: Located<WrittenStep>, around: Request, expected: Expectation): Ask {
  const { result, times = 1 } = value;
  const request = { accepts: EVERY_OBLIGATION, ...around, ...value.request };
  for (const key of ["subject", "action"].filter((each) => !(each in request)))
    site.error(`the request has no ${quoted(key)}`, "add it to `request`, here or in `defaults`");
  if (result === undefined && expected.result !== undefined)
    site
      .at("expect", "result")
      .key.error("a `result` is expected, but none is given", "add `result` beside `expect`");
  if (result !== undefined && expected.args !== undefined)
    site.at("expect", "args").key.error("`args` cannot be expected of a `result`, as the action has run");
  return { kind: "expect", body: result === undefined ? request : { ...request, result }, expected, times };
}

function readExpectation(written: Expectation | Outcome | ReasonCode, site: Site, names: Names): Expectation {
  if (typeof written === "string") return isOutcome(written) ? { outcome: written } : { code: written };
  const { outcome, code, rules, degraded, noted } = written;
  if (outcome === undefined && code === undefined) site.key.error("`expect` needs `outcome` or `code`");
  return {
    ...written,
    rules: rules && names.resolveItems("rule or limit", rules, site.at("rules")),
    noted: noted && names.resolveItems("rule or limit", noted, site.at("noted")),
    degraded: degraded && names.resolveItems("check", degraded, site.at("degraded")),
  };
}

function isOutcome(word: string): word is Outcome {
  return Object.hasOwn(REASONS, word);
}
