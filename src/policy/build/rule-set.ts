import type { Program } from "../../cel/index.js";
import { fingerprint } from "../../protocol/digest.js";
import { parseDuration } from "../../protocol/duration.js";
import type { ActionIndex } from "../action-index.js";
import { AZURE_CATEGORIES, type Check, PII_KINDS, type SkipException } from "../check-model.js";
import type { Compilations, Expressions } from "../expressions.js";
import type {
  CheckDefinition,
  LimitDefinition,
  LookupDefinition,
  RuleDefinition,
  Written,
} from "../format.js";
import { parseInstant } from "../instant.js";
import type { ApprovalRule, ArgumentRead, Limit, Lookup, RedactRule, Rule } from "../model.js";

/** What the rules of one layer are compiled with. */
export interface Vocabulary {
  /** Goes in front of every id. */
  readonly prefix: string;
  readonly expressions: Expressions;
  readonly checks: ReadonlyMap<string, Check>;
  readonly lookups: ReadonlyMap<string, Lookup>;
}

/** The compiled rules and limits that share a phase and a list of actions, with the facts that they read. */
export class RuleSet {
  readonly allow: Rule[] = [];
  readonly deny: Rule[] = [];
  readonly approval: ApprovalRule[] = [];
  readonly redact: RedactRule[] = [];
  readonly limits: Limit[] = [];
  readonly reads = new Reads();
  hasDates = false;
  readonly #vocabulary: Vocabulary;

  constructor(vocabulary: Vocabulary) {
    this.#vocabulary = vocabulary;
  }

  addRule(rule: RuleDefinition): void {
    switch (rule.effect) {
      case "allow":
      case "deny":
        this[rule.effect].push(this.#rule(rule));
        return;
      case "require_approval":
        this.approval.push(this.#approvalRule(rule));
        return;
      case "redact": {
        const checks = [...new Set(rule.redact)].map((name) => certain(this.#vocabulary.checks.get(name)));
        for (const check of checks) this.reads.checks.add(check);
        this.redact.push({ ...this.#rule(rule), checks });
        return;
      }
    }
  }

  addLimit(limit: LimitDefinition): void {
    this.limits.push({
      ...this.#rule(limit),
      per: this.#programs(limit.per),
      amount: this.#programs(limit.amount)[0],
      max: limit.max,
      windowMs: milliseconds(limit.window),
    });
  }

  #rule(rule: Pick<RuleDefinition, "id" | "when" | "enforceFrom" | "message" | "description">): Rule {
    const { id, when, enforceFrom, message, description } = rule;
    this.hasDates ||= enforceFrom !== undefined;
    return {
      id: this.#vocabulary.prefix + id,
      when: this.#programs(when)[0],
      enforceFrom: enforceFrom === undefined ? undefined : instant(enforceFrom),
      message,
      description,
    };
  }

  #approvalRule(rule: Extract<RuleDefinition, { effect: "require_approval" }>): ApprovalRule {
    const {
      roles = [],
      quorum = 1,
      pendingFor = "1h",
      grantFor = "10m",
      uses = 1,
      scope,
      exclude,
      by,
    } = rule.approval ?? {};
    const { prefix, expressions } = this.#vocabulary;
    // A changed var changes what the rule means, though the rule's own text stays the same.
    const vars = [rule.when, scope, exclude, by]
      .flatMap((written) => written ?? [])
      .flatMap((written) => [...expressions.varsBehind(expressions.expression(written))])
      .map(([name, { source }]) => [name, source]);
    return {
      ...this.#rule(rule),
      definition: fingerprint({ prefix, rule, vars }),
      onUnknown: rule.onUnknown ?? "indeterminate",
      roles,
      quorum,
      pendingForMs: milliseconds(pendingFor),
      grantForMs: milliseconds(grantFor),
      uses,
      scope: scope === undefined ? undefined : this.#programs(scope),
      exclude: this.#programs(exclude),
      by: by === undefined ? undefined : this.#programs(by),
    };
  }

  /** The only way to a program, so that no fact that one reads goes unlisted. */
  #programs(written: Written | readonly Written[] | undefined): Program[] {
    const { expressions } = this.#vocabulary;
    return [written ?? []].flat().map((each) => {
      const expression = expressions.expression(each);
      for (const path of expressions.paths(expression)) this.reads.read(path, this.#vocabulary);
      for (const read of expressions.argsRead(expression)) this.reads.args.add(read);
      return expressions.program(expression);
    });
  }
}

/** What must be gathered before some rules can be evaluated. */
export class Reads {
  session = false;
  service = false;
  /** Whether an expression can read the count of any action. */
  allCounts = false;
  readonly args = new Set<ArgumentRead>();
  readonly counts = new Set<string>();
  readonly checks = new Set<Check>();
  readonly lookups = new Set<Lookup>();
  readonly emergencies = new Set<string>();

  /** A path that stops short of a name was used whole or indexed by a computed key, and may read every name. */
  read([root, name, member]: readonly string[], { checks, lookups }: Vocabulary): void {
    if (root === "emergency" && name !== undefined) this.emergencies.add(name);
    if (root === "checks") for (const check of named(checks, name)) this.checks.add(check);
    if (root === "facts") for (const lookup of named(lookups, name)) this.lookups.add(lookup);
    if (root === "service") this.service = true;
    if (root !== "session") return;
    this.session = true;
    if (name === undefined || name === "counts") {
      if (member === undefined) this.allCounts = true;
      else this.counts.add(member);
    }
    if (name === undefined || name === "scores") {
      for (const check of named(checks, member)) if (check.accumulate) this.checks.add(check);
    }
  }

  static union(parts: readonly Reads[]): Reads {
    const all = new Reads();
    for (const part of parts) {
      all.session ||= part.session;
      all.service ||= part.service;
      all.allCounts ||= part.allCounts;
      for (const read of part.args) all.args.add(read);
      for (const action of part.counts) all.counts.add(action);
      for (const check of part.checks) all.checks.add(check);
      for (const lookup of part.lookups) all.lookups.add(lookup);
      for (const emergency of part.emergencies) all.emergencies.add(emergency);
    }
    return all;
  }
}

function named<T>(declared: ReadonlyMap<string, T>, name: string | undefined): Iterable<T> {
  return name === undefined ? declared.values() : [certain(declared.get(name))];
}

const DEFAULT_TIMEOUT = "500ms";

export function buildLookup(name: string, lookup: LookupDefinition, compilations: Compilations): Lookup {
  const { url, params = {}, schema, timeout = DEFAULT_TIMEOUT, keyEnv, cacheFor } = lookup;
  const { expressions } = compilations;
  const compiled = compilations.arguments(schema);
  return {
    kind: "lookup",
    name,
    definition: fingerprint({ schema, keyEnv }),
    url,
    params: new Map(
      Object.entries(params).map(([param, text]) => [
        param,
        expressions.program(expressions.expression(text)),
      ]),
    ),
    argsRead: Object.values(params).flatMap((text) => expressions.argsRead(expressions.expression(text))),
    schema: certain("problems" in compiled ? undefined : compiled.schema),
    timeoutMs: milliseconds(timeout),
    keyEnv,
    cacheForMs: cacheFor === undefined ? 0 : milliseconds(cacheFor),
  };
}

const DEFAULT_THRESHOLD = 0.5;

export function buildCheck(id: string, name: string, check: CheckDefinition, actions: ActionIndex): Check {
  const base = {
    id,
    name,
    accumulate: check.accumulate ?? false,
    skipWhenUnavailable: exceptionOf(check, actions),
  };
  switch (check.kind) {
    case "secrets":
      return { ...base, kind: check.kind };
    case "pii":
      return { ...base, kind: check.kind, kinds: [...new Set(check.kinds ?? PII_KINDS)] };
    case "canary":
      return {
        ...base,
        kind: check.kind,
        sha256: (check.sha256 ?? []).map((hex) => hex.toLowerCase()),
        env: check.env ?? [],
      };
    case "injection":
      return { ...base, kind: check.kind, threshold: check.threshold ?? DEFAULT_THRESHOLD };
    case "http":
      return { ...base, ...remoteOf(check), kind: check.kind, keyEnv: check.keyEnv };
    case "azure_content_safety":
      return {
        ...base,
        ...remoteOf(check),
        kind: check.kind,
        keyEnv: check.keyEnv,
        categories: [...new Set(check.categories ?? AZURE_CATEGORIES)],
      };
  }
}

function remoteOf({
  url,
  timeout = DEFAULT_TIMEOUT,
  threshold = DEFAULT_THRESHOLD,
}: Extract<CheckDefinition, { url: string }>): { url: string; timeoutMs: number; threshold: number } {
  return { url, timeoutMs: milliseconds(timeout), threshold };
}

function exceptionOf(
  { skipWhenUnavailable: exception }: CheckDefinition,
  actions: ActionIndex,
): SkipException | undefined {
  return (
    exception && {
      ...exception,
      actions: new Set(actions.covered(exception.actions)),
      until: instant(exception.until),
    }
  );
}

/** A value that the lint vouches for. Should the lint ever miss a case, the load fails. */
export function certain<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("A fault in the policy reached the build.");
  return value;
}

export function instant(date: string): number {
  return certain(parseInstant(date));
}

export function milliseconds(duration: string): number {
  return certain(parseDuration(duration));
}
