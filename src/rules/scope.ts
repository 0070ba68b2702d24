import { type Budget, Scope, Unknown, type Value } from "../cel/index.js";
import type { CheckResult } from "../checks/index.js";
import type { Check } from "../policy/index.js";
import type { Action, CheckedArguments, Layer, Lookup, Phase } from "../policy/model.js";
import type { Json, JsonObject } from "../protocol/json.js";
import type { DecisionRequest } from "../protocol/request.js";
import type { LookupResult } from "../remote/lookups.js";

/** A request for a declared action, with arguments that have passed its schema. */
export interface ValidRequest {
  readonly kind: "valid";
  readonly caller: { readonly id: string; readonly roles: readonly string[] };
  readonly sent: DecisionRequest & { readonly result?: Json };
  readonly action: Action;
  readonly args: CheckedArguments;
  /** Present when the action has run, and the caller asks whether this may be released. */
  readonly result: Json | undefined;
  /** Made up for an explanation or a policy test. */
  readonly givenUser?: User;
}

/** The person behind the agent. */
export interface User {
  readonly id: string;
  readonly claims: JsonObject;
}

/** What is known besides the request. Facts inform the rules; none of them can allow anything. */
export interface Facts {
  readonly now: number;
  /** By check id. */
  readonly checks: ReadonlyMap<string, CheckResult>;
  /** By name. */
  readonly lookups: ReadonlyMap<string, LookedUp>;
  readonly user: User | undefined;
  /** Absent until they have been read. */
  readonly servicePaths?: readonly string[] | undefined;
  readonly session: SessionFacts | "absent" | "failed_over" | "unread";
  /** Those in force, of the ones that cover the action. */
  readonly emergencies: readonly string[] | "unread";
}

/** What came of a lookup. It goes unasked if one of its params has no value. */
export type LookedUp =
  | (LookupResult & { readonly lookup: Lookup; readonly url: string; readonly elapsedMs: number })
  | { readonly status: "unasked"; readonly why: Unknown };

export interface SessionFacts {
  readonly labels: readonly string[];
  readonly counts: ReadonlyMap<string, number>;
  /** By check id. Null once a turn has gone unscored. */
  readonly scores: ReadonlyMap<string, number | null>;
}

const NO_RULES: Phase = { layers: [], session: undefined, readsService: false, emergencies: [], dated: [] };

export function phaseOf({ action, result }: ValidRequest): Phase {
  if (result === undefined) return action.request;
  return action.result ?? NO_RULES;
}

/** The names under which facts go missing. */
export const MISSING = {
  store: "the store",
  absent: "a session in the request",
  failed_over: "the session's history, lost in a failover",
  unscored: "a score from an earlier turn",
  result: "the result",
  service: "the service's paths",
  user: "a user token in the request",
  lookup: (name: string): string => `lookup ${name}`,
  check: (id: string): string => `check ${id}`,
} as const;

const EMPTY: JsonObject = Object.freeze({});
const NO_RESOURCE = withProperties({});
const NO_RESULT = Unknown.missing(MISSING.result);
const NO_SERVICE = Unknown.missing(MISSING.service);
const NO_USER = Unknown.missing(MISSING.user);
const NO_STORE = Unknown.missing(MISSING.store);
const NO_SESSION = {
  absent: Unknown.missing(MISSING.absent),
  failed_over: Unknown.missing(MISSING.failed_over),
  unread: NO_STORE,
};

/** What one layer's expressions see. */
export function scopeOf(layer: Layer, request: ValidRequest, facts: Facts, budget: Budget): Scope {
  const { sent, caller, result } = request;
  const { session, emergencies, user } = facts;
  return new Scope(
    {
      subject: withProperties(sent.subject),
      action: sent.action,
      resource: sent.resource ? withProperties(sent.resource) : NO_RESOURCE,
      args: request.args.value,
      context: sent.context ?? EMPTY,
      caller: { id: caller.id, roles: caller.roles as string[] },
      service: facts.servicePaths ? { paths: facts.servicePaths as string[] } : NO_SERVICE,
      user: user ? { id: user.id, claims: user.claims } : NO_USER,
      facts: layer.lookups.length === 0 ? EMPTY : byName(layer.lookups, (lookup) => factValue(lookup, facts)),
      now: facts.now,
      data: layer.data,
      session:
        typeof session === "string" ? NO_SESSION[session] : sessionValue(layer, request, facts, session),
      checks: layer.checks.length === 0 ? EMPTY : byName(layer.checks, (check) => checkValue(check, facts)),
      result: result === undefined ? NO_RESULT : result,
      emergency: (name) => {
        if (!phaseOf(request).emergencies.includes(name)) return false;
        return emergencies === "unread" ? NO_STORE : emergencies.includes(name);
      },
    },
    budget,
  );
}

export function withProperties(entity: Record<string, Json>): JsonObject {
  return entity.properties ? entity : { ...entity, properties: EMPTY };
}

function byName<T extends Check | Lookup>(
  sources: readonly T[],
  valueOf: (source: T) => Value | Unknown,
): Value {
  return Object.fromEntries(sources.map((source) => [source.name, valueOf(source)]));
}

function factValue({ name }: Lookup, facts: Facts): Value | Unknown {
  const result = facts.lookups.get(name);
  if (result === undefined || result.status === "unavailable") return Unknown.missing(MISSING.lookup(name));
  return result.status === "unasked" ? result.why : result.fact.value;
}

function checkValue(check: Check, facts: Facts): Value | Unknown {
  const fact = facts.checks.get(check.id);
  if (fact?.status !== "done") return Unknown.missing(MISSING.check(check.id));
  return { found: fact.found, score: fact.score, kinds: [...fact.kinds] };
}

function sessionValue(layer: Layer, request: ValidRequest, facts: Facts, session: SessionFacts): Value {
  const counted = phaseOf(request).session?.counts ?? [];
  const accumulating = layer.checks.filter((check) => check.accumulate);
  return {
    id: request.sent.session ?? null,
    labels: [...session.labels],
    counts: Object.fromEntries(counted.map((action) => [action, BigInt(session.counts.get(action) ?? 0)])),
    scores: byName(accumulating, (check) => scoreSoFar(check, facts, session)),
  };
}

/** Includes this turn, so that the turn that crosses a threshold is the one that is stopped. */
function scoreSoFar(check: Check, facts: Facts, session: SessionFacts): number | Unknown {
  const fact = facts.checks.get(check.id);
  if (fact?.status !== "done") return Unknown.missing(MISSING.check(check.id));
  const earlier = session.scores.get(check.id);
  return earlier === null ? Unknown.missing(MISSING.unscored) : (earlier ?? 0) + fact.score;
}
