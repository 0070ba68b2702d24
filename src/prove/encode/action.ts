// The rules that a policy has for one action, or for every action that no policy declares.
import type { Node } from "../../cel/syntax/tree.js";
import type { Action, BundleContent, Layer, Phase, Policy, Rule } from "../../policy/index.js";
import { FLOOR_PREFIX } from "../../policy/index.js";
import { wildcard } from "../../protocol/wildcard.js";
import { all, any, FALSE, lt, not, number, type Term, TRUE, truth } from "../terms.js";
import { opaque } from "./opaque.js";
import type { Problem } from "./problem.js";
import { type AnyRequest, isText } from "./request.js";
import { constant, fits, isScalar, isTrue, type Symbolic } from "./symbolic.js";
import { hasAffix } from "./texts.js";

/** A policy with what its files say, since a compiled one keeps neither its vars nor its patterns. */
export interface Provable {
  readonly policy: Policy;
  readonly content: Readonly<Record<Layer["source"], BundleContent | undefined>>;
  /** Its expressions, as far as they have been parsed. */
  readonly trees: Map<string, Node>;
}

/** A name, or every name but the declared ones. */
export type Target = string | { readonly declared: readonly string[] };

export interface AnyAction {
  readonly of: Provable;
  readonly name: Symbolic;
  /** Whether the policy puts it to the rules at all. */
  readonly isKnown: Term;
  /** For the undeclared ones, one of them, which differs from the others only in its rules. */
  readonly action: Action;
  readonly phase: Pick<Phase, "layers" | "session" | "emergencies">;
  covers(rule: Rule): Term;
  isCoveredBy(emergency: string): Term;
}

/** Stands for the `*` of a pattern. No declared name can hold it. */
const ANY_TEXT = "\0";

export function actionsOf(
  problem: Problem,
  request: AnyRequest,
  of: Provable,
  target: Target,
  phaseName: "request" | "result",
): AnyAction | undefined {
  const { actions, undeclaredActions: exception } = of.policy;
  const declared = typeof target === "string" ? actions.get(target) : undefined;
  const action = declared ?? exception?.named(typeof target === "string" ? target : ANY_TEXT);
  if (action === undefined) return undefined;
  const until = declared || !exception ? Infinity : exception.until;
  const isKnown = until === Infinity ? TRUE : lt(request.now, number(until));
  if (typeof target === "string" || !exception) {
    const phase = merged([action[phaseName]]);
    const isCoveredBy = (emergency: string): Term => truth(phase.emergencies.includes(emergency));
    return { of, name: constant(action.name), isKnown, action, phase, covers: () => TRUE, isCoveredBy };
  }

  const name = request.action;
  problem.assume(all(target.declared.map((taken) => not(isText(name, taken)))));
  const matches = (patterns: readonly string[] | undefined): Term =>
    any((patterns ?? []).map((pattern) => matchesPattern(problem, name, pattern)));
  const patterns = patternsById(of);
  const samples = exception.patterns
    .map((pattern) => pattern.replaceAll("*", ANY_TEXT))
    .filter((sample) => !actions.has(sample));
  return {
    of,
    name,
    isKnown,
    action,
    phase: merged(
      [action, ...samples.map((sample) => exception.named(sample))].map((each) => each[phaseName]),
    ),
    covers: ({ id }) => matches(patterns.get(id)),
    isCoveredBy: (emergency) => matches(of.content.bundle?.emergencies[emergency]?.actions),
  };
}

function patternsById({ content }: Provable): Map<string, readonly string[]> {
  const entries = (prefix: string, layer: BundleContent | undefined): [string, readonly string[]][] =>
    [...(layer?.rules ?? []), ...(layer?.limits ?? [])].map(({ id, actions }) => [prefix + id, actions]);
  return new Map([...entries("", content.bundle), ...entries(FLOOR_PREFIX, content.floor)]);
}

export function matchesPattern(problem: Problem, name: Symbolic, pattern: string): Term {
  const [prefix = "", ...rest] = pattern.split("*");
  if (rest.length === 0) return isText(name, pattern);
  if (pattern === "*") return TRUE;
  if (rest.join("") === "")
    return fits(name, (form) =>
      isScalar(form) ? hasAffix(problem, "startsWith", name, form.term, prefix) : FALSE,
    );
  const result = opaque(problem, {
    name: "matches the pattern",
    operands: [name, constant(pattern)],
    range: { kinds: ["bool"] },
    gap: "the pattern of an action",
    hints: [pattern.replaceAll("*", "a")],
    run: ([value]) => wildcard(pattern)(value as string),
  });
  return isTrue(result);
}

/** One phase with every rule of these. */
function merged(phases: readonly (Phase | undefined)[]): AnyAction["phase"] {
  const present = phases.filter((phase) => phase !== undefined);
  const union = <T, Item>(parts: readonly T[], pick: (part: T) => readonly Item[]): Item[] => [
    ...new Set(parts.flatMap(pick)),
  ];
  const layers = (["floor", "bundle"] as const).flatMap((source): Layer[] => {
    const same = present.flatMap((phase) => phase.layers.filter((layer) => layer.source === source));
    return same.slice(0, 1).map((first) => ({
      ...first,
      allow: union(same, ({ allow }) => allow),
      deny: union(same, ({ deny }) => deny),
      approval: union(same, ({ approval }) => approval),
      redact: union(same, ({ redact }) => redact),
      limits: union(same, ({ limits }) => limits),
      checks: union(same, ({ checks }) => checks),
      lookups: union(same, ({ lookups }) => lookups),
    }));
  });
  return {
    layers,
    session: { counts: union(present, ({ session }) => session?.counts ?? []) },
    emergencies: union(present, ({ emergencies }) => emergencies),
  };
}
