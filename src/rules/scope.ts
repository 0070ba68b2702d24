import { type Budget, Scope, Unknown, type Value } from "../cel/index.js";
import type { CheckResult } from "../checks/index.js";
import type { Check } from "../policy/index.js";
import type { Action, CheckedArguments, Layer, Phase } from "../policy/model.js";
import type { Json, JsonObject } from "../protocol/json.js";
import type { DecisionRequest } from "../protocol/request.js";

/** A request for a declared action, with arguments that have passed its schema. */
export interface ValidRequest {
  readonly kind: "valid";
  readonly caller: { readonly id: string; readonly roles: readonly string[] };
  readonly sent: DecisionRequest & { readonly result?: Json };
  readonly action: Action;
  readonly args: CheckedArguments;
  /** Present when the action has run, and the caller asks whether this may be released. */
  readonly result: Json | undefined;
}

/** What is known besides the request. Facts inform the rules; none of them can allow anything. */
export interface Facts {
  readonly now: number;
  /** By check id. */
  readonly checks: ReadonlyMap<string, CheckResult>;
  readonly session: SessionFacts | "absent" | "failed_over" | "unread";
  /** Those in force, of the ones that cover the action. */
  readonly emergencies: readonly string[] | "unread";
}

export interface SessionFacts {
  readonly labels: readonly string[];
  readonly counts: ReadonlyMap<string, number>;
  /** By check id. Null once a turn has gone unscored. */
  readonly scores: ReadonlyMap<string, number | null>;
}

const NO_RULES: Phase = { layers: [], session: undefined, emergencies: [] };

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
  check: (id: string): string => `check ${id}`,
} as const;

const EMPTY: JsonObject = Object.freeze({});
const NO_RESOURCE = withProperties({});
const NO_RESULT = Unknown.missing(MISSING.result);
const NO_STORE = Unknown.missing(MISSING.store);
const NO_SESSION = {
  absent: Unknown.missing(MISSING.absent),
  failed_over: Unknown.missing(MISSING.failed_over),
  unread: NO_STORE,
};

/** What one layer's expressions see. */
export function scopeOf(layer: Layer, request: ValidRequest, facts: Facts, budget: Budget): Scope {
  const { sent, caller, result } = request;
  const { session, emergencies } = facts;
  return new Scope(
    {
      subject: withProperties(sent.subject),
      action: sent.action,
      resource: sent.resource ? withProperties(sent.resource) : NO_RESOURCE,
      args: request.args.value,
      context: sent.context ?? EMPTY,
      caller: { id: caller.id, roles: caller.roles as string[] },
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

function byName(checks: readonly Check[], valueOf: (check: Check) => Value | Unknown): Value {
  return Object.fromEntries(checks.map((check) => [check.name, valueOf(check)]));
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
