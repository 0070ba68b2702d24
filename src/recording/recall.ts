// From a record to what the rules are given. What it does not hold is unknown, under a name of its own.
import { TypeCompiler } from "@sinclair/typebox/compiler";
import { Unknown } from "../cel/index.js";
import { type Checker, type CheckResult, isRemote } from "../checks/index.js";
import type { Stop } from "../decide/index.js";
import { contentOf } from "../decide/facts/gather.js";
import { checkAction, type SentRequest } from "../decide/validate.js";
import { holdsMask, isMask } from "../policy/args/masks.js";
import { actionIn, type Check, type CheckedArguments, type Lookup, type Policy } from "../policy/index.js";
import { fingerprint } from "../protocol/digest.js";
import { isJsonObject } from "../protocol/json.js";
import { DecisionRequest, ResultRequest } from "../protocol/request.js";
import {
  type Facts,
  type LookedUp,
  MISSING,
  phaseOf,
  urlsOf,
  type User,
  type ValidRequest,
} from "../rules/index.js";
import { checkDefinition, type RequestRecord, sessionDefinition } from "./format.js";

export const MASKED = "a masked value";

const UNKNOWN = Unknown.missing(MASKED);
const SHAPES = [TypeCompiler.Compile(DecisionRequest), TypeCompiler.Compile(ResultRequest)];
const NONE: ReadonlyMap<never, never> = new Map<never, never>();

/** Undefined if its masks leave open whether the request is valid. */
export function recallRequest(policy: Policy, record: RequestRecord): ValidRequest | Stop | undefined {
  const { caller, masked, now } = record;
  if (!SHAPES.some((shape) => shape.Check(record.request))) return undefined;
  const sent = record.request as SentRequest;
  const checked = checkAction(policy, caller, sent, () => now);
  if (masked === undefined) return checked;

  if (isMask(sent.action)) return undefined;
  const action = actionIn(policy, sent.action, () => now);
  if (action === undefined) return checked;
  const { subject, resource, context, session, result, args: given = {} } = sent;
  const isVouchedFor = masked.passed === action.args.definition;
  if (!isVouchedFor && action.args.dependsOnMasks(given)) return undefined;
  if (!isVouchedFor && checked.kind === "stop") return checked;
  const args = action.args.assumeValid(given);
  if (!args.valid) return undefined;
  const seen = { ...sent, ...withUnknowns({ subject, resource, context, session, result }) };
  return { kind: "valid", caller, sent: seen, action, args: seenByRules(args), result: seen.result };
}

/** The facts that hold for this policy too. Checks come later, as some of them run. */
export function recallFacts(policy: Policy, request: ValidRequest, record: RequestRecord): Facts {
  const { now, user, lookups } = record;
  const facts: Facts = {
    now,
    checks: NONE,
    lookups: NONE,
    user: typeof user === "object" ? ((record.masked ? withUnknowns(user) : user) as User) : undefined,
    servicePaths: record.servicePaths,
    session: sessionOf(policy, request, record),
    emergencies: emergenciesOf(request, record),
  };
  const urls = urlsOf(request, facts);
  if (urls.length === 0) return facts;
  const results = urls.flatMap(([lookup, url]): [string, LookedUp][] => {
    const result =
      typeof url === "string" ? lookedUp(lookup, url, lookups) : { status: "unasked" as const, why: url };
    return result ? [[lookup.name, result]] : [];
  });
  return { ...facts, lookups: new Map(results) };
}

/** A recorded result stands if the check is the same. A built-in check is otherwise run, on text with no mask in it. */
export async function recallChecks(
  checks: readonly Check[],
  request: ValidRequest,
  record: RequestRecord,
  checker: Checker,
): Promise<Facts["checks"]> {
  const canRun = !isContentMasked(record);
  const results = new Map<string, CheckResult>();
  const toRun: Check[] = [];
  for (const check of checks) {
    const definition = checkDefinition(check);
    const { result } =
      record.checks?.find((each) => each.id === check.id && each.definition === definition) ?? {};
    if (result) results.set(check.id, result as CheckResult);
    // A record does not say where something was found, which a redaction needs to know.
    if (canRun && !isRemote(check) && (!result || (result.status === "done" && result.found)))
      toRun.push(check);
  }
  if (toRun.length === 0) return results;
  for (const [id, result] of await checker.run(toRun, contentOf(request), Infinity))
    if (result.status === "done") results.set(id, result);
  return results;
}

/** Whether the text that checks read has a mask in it. */
export function isContentMasked({ masked, request }: RequestRecord): boolean {
  if (masked === undefined) return false;
  const { args, result = args } = request as SentRequest;
  return holdsMask(result);
}

/** Of the facts that rules missed, the first that the service may have had: the record is what lacks it. */
export function firstLacking(
  missing: readonly string[],
  facts: Facts,
  record: RequestRecord,
): string | undefined {
  if (missing.length === 0) return undefined;
  const missedThen: string[] = [
    MISSING.absent,
    MISSING.failed_over,
    MISSING.unscored,
    MISSING.result,
    ...(record.user === "unverified" ? [] : [MISSING.user]),
    ...[...facts.checks].flatMap(([id, { status }]) => (status === "unavailable" ? MISSING.check(id) : [])),
    ...[...facts.lookups].flatMap(([name, { status }]) =>
      status === "unavailable" ? MISSING.lookup(name) : [],
    ),
  ];
  const lacking = missing.find((fact) => !missedThen.includes(fact));
  if (lacking === MISSING.store) return "the session or an emergency, as this policy reads it";
  return lacking === MISSING.user ? "the user" : lacking;
}

function sessionOf(policy: Policy, request: ValidRequest, { session }: RequestRecord): Facts["session"] {
  if (request.sent.session === undefined) return "absent";
  if (typeof session !== "object") return session ?? "unread";
  const counts = new Map(session.counts);
  const holds =
    session.definition === sessionDefinition(policy) &&
    phaseOf(request).session?.counts.every((action) => counts.has(action));
  return holds ? { labels: session.labels, counts, scores: new Map(session.scores) } : "unread";
}

function emergenciesOf(request: ValidRequest, record: RequestRecord): Facts["emergencies"] {
  if (record.emergencies === undefined) return "unread";
  const inForce = new Map(record.emergencies);
  const { emergencies } = phaseOf(request);
  return emergencies.every((name) => inForce.has(name))
    ? emergencies.filter((name) => inForce.get(name))
    : "unread";
}

/** What was fetched holds only where the same would be asked. */
function lookedUp(
  lookup: Lookup,
  url: string,
  recorded: RequestRecord["lookups"] = [],
): LookedUp | undefined {
  const hash = fingerprint(url);
  const same = recorded.find((each) => each.url === hash && each.definition === lookup.definition);
  if (same === undefined) return undefined;
  const asked = { lookup, url, elapsedMs: 0 };
  if (same.fact === undefined)
    return { ...asked, status: "unavailable", failure: "unavailable", cause: "it failed" };
  const fact = isJsonObject(same.fact) ? lookup.schema.assumeValid(same.fact) : undefined;
  return fact?.valid ? { ...asked, status: "fetched", fact: seenByRules(fact) } : undefined;
}

function seenByRules(checked: CheckedArguments): CheckedArguments {
  return { ...checked, value: withUnknowns(checked.value) };
}

/** Only a map can hold an unknown, so a list with one in it is unknown as a whole. */
function withUnknowns<T>(value: T): T {
  if (isMask(value)) return UNKNOWN as T;
  if (typeof value !== "object" || value === null) return value;
  if (!Array.isArray(value))
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withUnknowns(member)])) as T;
  const items: unknown[] = value.map(withUnknowns);
  return (items.includes(UNKNOWN) ? UNKNOWN : items) as T;
}
