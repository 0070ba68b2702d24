import type { Located, Site } from "../../policy/index.js";
import { parseInstant } from "../../policy/instant.js";
import { quoted } from "../../protocol/printable.js";
import type { Given, TestDocument, WrittenStep, WrittenTest } from "./format.js";
import type { PolicyTest } from "./model.js";
import type { Names } from "./names.js";
import { readMove } from "./read-move.js";

/** A Monday at noon, so that rules about office hours are met unless a test says otherwise. */
const DEFAULT_NOW = Date.parse("2026-01-05T12:00:00Z");
const DEFAULT_SESSION = "test-session";

type GivenFacts = Omit<Given, "now"> & { now?: number };

/** The tests of one file. Whatever is wrong with them is reported at its site. */
export function readTests(
  file: string,
  documents: readonly Located<TestDocument>[],
  names: Names,
): PolicyTest[] {
  const taken = new Map<string, Site>();
  return documents.flatMap(({ value: { defaults, tests = [], claims }, site }) => {
    if (tests.length === 0 && !claims) site.error("the document holds no test", "add `tests` or `claims`");
    const shared = readGiven(defaults?.given, site.at("defaults", "given"), names);
    return tests.map((test, index) => {
      const at = site.at("tests", index);
      const first = taken.get(test.name);
      if (first)
        at.at("name").error(`duplicate test ${quoted(test.name)}`, `the first is at ${String(first)}`);
      else taken.set(test.name, at);
      const given = layOver(shared, readGiven(test.given, at.at("given"), names));
      const value = { ...test, request: { ...defaults?.request, ...test.request } };
      return { file, ...readTest({ value, site: at }, given, names) };
    });
  });
}

function readTest(test: Located<WrittenTest>, given: GivenFacts, names: Names): Omit<PolicyTest, "file"> {
  const { name, request } = test.value;
  const steps = stepsOf(test);
  const session = given.session && {
    id:
      request?.session ??
      steps.find(({ value }) => value.request?.session)?.value.request?.session ??
      DEFAULT_SESSION,
    labels: [],
    counts: {},
    scores: {},
    ...given.session,
  };
  const around = { ...(session && { session: session.id }), ...request };
  return {
    name,
    startsAt: given.now ?? DEFAULT_NOW,
    session,
    emergencies: given.emergencies ?? [],
    env: given.env ?? {},
    steps: steps.flatMap((step) => {
      const move = readMove(step, around, names);
      const own = readGiven(step.value.given, step.site.at("given"), names);
      return move ? [{ place: String(step.site), given: layOver(given, own), move }] : [];
    }),
  };
}

/** A test without `steps` is a sequence of one. */
function stepsOf({ value: test, site }: Located<WrittenTest>): Located<WrittenStep>[] {
  const { steps, expect, result } = test;
  if (!(steps ?? [test]).some((step) => step.expect !== undefined)) {
    site.at("name").error("this test expects nothing", "add `expect`, to the test or to one of its steps");
    return [];
  }
  if (steps === undefined) return [{ value: { expect, ...(result !== undefined && { result }) }, site }];
  for (const key of ["expect", "result"] as const) {
    if (key in test)
      site.at(key).key.error(`${quoted(key)} does not go with \`steps\``, "move it into a step");
  }
  return steps.map((value, index) => ({ value, site: site.at("steps", index) }));
}

function readGiven({ now, ...given }: Given = {}, site: Site, names: Names): GivenFacts {
  const { session, emergencies, checks } = given;
  const facts: GivenFacts = {
    ...given,
    checks: names.resolveKeys("check", checks, site.at("checks")),
    facts: names.resolveKeys("lookup", given.facts, site.at("facts")),
  };
  if (emergencies) facts.emergencies = names.resolveItems("emergency", emergencies, site.at("emergencies"));
  if (session) {
    facts.session = {
      ...session,
      counts: names.resolveKeys("action", session.counts, site.at("session", "counts")),
      scores: names.resolveKeys("check with `accumulate`", session.scores, site.at("session", "scores")),
    };
  }
  if (now !== undefined) {
    facts.now = parseInstant(now);
    if (facts.now === undefined)
      site.at("now").error(`${quoted(now)} is not a time`, "write `2026-03-07` or `2026-03-07T22:00:00Z`");
  }
  return facts;
}

function layOver(under: GivenFacts, over: GivenFacts): GivenFacts {
  return {
    ...under,
    ...over,
    checks: { ...under.checks, ...over.checks },
    facts: { ...under.facts, ...over.facts },
  };
}
