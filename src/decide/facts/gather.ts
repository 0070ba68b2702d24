import { type Finding, redact, type Redaction } from "../../checks/index.js";
import type { Check } from "../../policy/index.js";
import type { Json } from "../../protocol/json.js";
import { evaluateFloor, type Facts, type ValidRequest } from "../../rules/index.js";
import type { StoredRecord } from "../../state/index.js";
import { expectSession } from "../../state/sessions.js";
import { orStop, type Stop, thrown } from "../answer.js";
import type { Parts } from "../parts.js";
import { firstChecks, remoteChecks } from "./checks.js";
import { emergencies } from "./emergencies.js";
import { lookups } from "./lookups.js";
import { service } from "./service.js";
import { sessions } from "./sessions.js";
import type { FactSource, ReadInput, Reading } from "./source.js";
import { user } from "./user.js";

/** Where a rule lacks facts from several, the first of them is blamed. */
const SOURCES: readonly FactSource[] = [
  user,
  service,
  emergencies,
  sessions,
  firstChecks,
  remoteChecks,
  lookups,
];

/** The facts for one evaluation, and the readings that they came from. */
export interface Gathered {
  readonly kind: "gathered";
  readonly facts: Facts;
  readonly readings: ReadonlyMap<FactSource, Reading>;
  /** When the reading began, on the `performance.now()` clock. */
  readonly readAt: number;
}

const NONE: ReadonlyMap<never, never> = new Map<never, never>();

/** Before any source is read, every fact is unknown. */
export function noFacts({ sent, givenUser }: ValidRequest, now: number): Facts {
  return {
    now,
    checks: NONE,
    lookups: NONE,
    user: givenUser,
    session: sent.session === undefined ? "absent" : "unread",
    emergencies: "unread",
  };
}

/**
 * Reads the sources that a request needs. `earlier` is what was gathered for it before a conflict, and `expected`
 * its session as the commit before its own will leave it.
 */
export async function gatherFacts(
  parts: Parts,
  request: ValidRequest,
  deadline: number,
  earlier?: Gathered,
  expected?: StoredRecord,
): Promise<Gathered | Stop> {
  const mayForesee = earlier && expected && !parts.releases.isUnderWayIn(request.sent.session);
  const foreseen = mayForesee && withSession(earlier, expected, parts.clock());
  if (foreseen) return foreseen;
  const known = noFacts(request, parts.clock());
  const nothing: Gathered = { kind: "gathered", facts: known, readings: NONE, readAt: performance.now() };
  const needed = SOURCES.filter((source) => source.isNeeded(request));
  if (needed.length === 0) return nothing;

  const input = { request, content: contentOf(request), known, deadline, fresh: earlier !== undefined };
  const first = await readAll(
    parts,
    needed.filter(({ afterFloor }) => !afterFloor),
    input,
    nothing,
    earlier,
  );
  const rest = needed.filter(({ afterFloor }) => afterFloor);
  if (first.kind === "stop" || rest.length === 0) return first;

  const floor = orStop("rules", () => evaluateFloor(request, first.facts));
  if (floor.kind !== "pass") return floor.kind === "stop" ? floor : first;
  const passed = withoutFindings(input.content, floor.redact, first.facts);
  if (passed.kind === "stop") return passed;
  return readAll(parts, rest, { ...input, content: passed.value, known: first.facts }, first, earlier);
}

/** Nothing is read: the commit checks that the session is as expected, and that the rest still holds. */
function withSession(earlier: Gathered, expected: StoredRecord, now: number): Gathered | undefined {
  const before = earlier.readings.get(sessions)?.conditions;
  const session = before?.records.has(expected.key) ? expectSession(expected, before.stamp) : undefined;
  if (session === undefined || restsOnCache(earlier)) return undefined;
  const reading = { facts: { session: session.facts }, conditions: session.conditions };
  const readings = new Map(earlier.readings).set(sessions, reading);
  return { ...earlier, facts: { ...earlier.facts, ...reading.facts, now }, readings };
}

/** Reads the sources side by side, and adds their facts to what has been gathered. */
async function readAll(
  parts: Parts,
  sources: readonly FactSource[],
  input: ReadInput,
  gathered: Gathered,
  earlier: Gathered | undefined,
): Promise<Gathered | Stop> {
  const results = await Promise.allSettled(
    sources.map(async (source) => {
      const kept = source.keptOnConflict ? earlier?.readings.get(source) : undefined;
      return kept && !kept.cached ? kept : source.read(parts, input);
    }),
  );
  const facts = { ...gathered.facts, now: parts.clock() };
  const readings = new Map(gathered.readings);
  for (const [index, result] of results.entries()) {
    const source = sources[index] as FactSource;
    if (result.status === "rejected") return thrown(source.layer, result.reason);
    if (result.value.stop) return result.value.stop;
    Object.assign(facts, result.value.facts);
    readings.set(source, result.value);
  }
  return { kind: "gathered", facts, readings, readAt: gathered.readAt };
}

/** Why a source could not give one of the facts with these names, if that is known. */
export function failureBehind({ readings }: Gathered, missing: readonly string[]): Stop | undefined {
  const failures = [...readings.values()].flatMap((reading) => [...(reading.failures ?? [])]);
  return failures.find(([name]) => missing.includes(name))?.[1];
}

export function restsOnCache({ readings }: Gathered): boolean {
  return [...readings.values()].some(({ cached }) => cached);
}

export function contentOf({ args, result }: ValidRequest): Json {
  return result === undefined ? args.json : result;
}

/** `content` without what `checks` found in it. */
export function withoutFindings(
  content: Json,
  checks: readonly Check[],
  facts: Facts,
): { kind: "redacted"; value: Json; redactions: Redaction[] } | Stop {
  if (checks.length === 0) return { kind: "redacted", value: content, redactions: [] };
  return orStop("redaction", () => {
    const findings = checks.map(({ id }): [string, Finding] => {
      const result = facts.checks.get(id);
      if (result?.status !== "done") throw new Error("A check has no finding to redact with.");
      return [id, result];
    });
    return { kind: "redacted", ...redact(content, new Map(findings)) };
  });
}
