import { indexLists } from "../../cel/index.js";
import { fingerprint } from "../../protocol/digest.js";
import { ActionIndex } from "../action-index.js";
import type { Check } from "../check-model.js";
import { type BundleContent, FLOOR_PREFIX } from "../content.js";
import type { Compilations } from "../expressions.js";
import type { ActionDefinition } from "../format.js";
import type {
  Action,
  ArgumentSchema,
  Emergency,
  Exception,
  Layer,
  Lookup,
  Phase,
  Policy,
  UndeclaredActions,
} from "../model.js";
import { remember } from "../remember.js";
import type { SoundLayer, SoundPolicy } from "../validate.js";
import { buildCheck, buildLookup, certain, instant, milliseconds, Reads, RuleSet } from "./rule-set.js";

const MAX_UNDECLARED_KEPT = 1000;

/** Joins a bundle and the floor into what decisions look up. */
export async function buildPolicy(
  { bundle, floor }: SoundPolicy,
  compilations: Record<Layer["source"], Compilations>,
  pause: Pause | undefined,
): Promise<Policy> {
  const index = new ActionIndex(Object.keys(bundle.content.actions));
  const { undeclaredActions: exception } = bundle.content;
  const layers: CompiledLayer[] = [];
  for (const layer of floor ? [floor, bundle] : [bundle])
    layers.push(await compileLayer(layer, compilations[layer.source], index, exception !== undefined, pause));
  const allReads = Reads.union(layers.map(({ reads }) => reads));
  // The floor may read the count of an action that the bundle lacks, which is always 0.
  const everyCount = [...new Set([...index.names, ...allReads.counts])];

  const emergencies = new Map<string, Emergency>();
  const reach = new Map<string, (action: string) => boolean>();
  for (const [name, { description, roles, actions, maxDuration }] of Object.entries(
    bundle.content.emergencies,
  )) {
    const covered = index.covered(actions);
    emergencies.set(name, {
      name,
      description,
      roles,
      actions: exception ? [...new Set([...covered, ...actions])] : covered,
      maxDurationMs: milliseconds(maxDuration),
    });
    reach.set(name, index.matcher(actions));
    await pause?.();
  }

  function phaseOf(action: string, parts: readonly LayerPart[]): Phase {
    const reads = Reads.union(parts.map((part) => part.reads));
    return {
      layers: parts
        .filter(({ layer, isEmpty }) => layer.source === "bundle" || !isEmpty)
        .map(({ layer }) => layer),
      session: reads.session ? { counts: reads.allCounts ? everyCount : [...reads.counts] } : undefined,
      readsService: reads.service,
      emergencies: [...reads.emergencies].filter((name) => certain(reach.get(name))(action)),
      dated: joined(parts.map((part) => part.dated)),
    };
  }

  function actionOf(name: string, action: ActionDefinition, args: ArgumentSchema): Action {
    const isDeclared = index.has(name);
    const requestParts = layers.map((layer) => layer.partFor(name, "request"));
    const resultParts = layers.map((layer) => layer.partFor(name, "result"));
    const reads = Reads.union([...requestParts, ...resultParts].map((part) => part.reads));
    return {
      name,
      isDeclared,
      description: action.description,
      consequence: action.consequence ?? "irreversible",
      runTimeoutMs: milliseconds(action.runTimeout ?? "5m"),
      runFields: action.runFields ?? NONE,
      args,
      argsRead: [...reads.args, ...[...reads.lookups].flatMap(({ argsRead }) => argsRead)],
      request: phaseOf(name, requestParts),
      result: resultParts.every(({ isEmpty }) => isEmpty) ? undefined : phaseOf(name, resultParts),
      labels: [...new Set(action.labels)],
      counted: (isDeclared && allReads.allCounts) || allReads.counts.has(name),
    };
  }

  function schemaOf(args: ActionDefinition["args"]): ArgumentSchema {
    const compiled = compilations.bundle.arguments(args);
    return certain("problems" in compiled ? undefined : compiled.schema);
  }

  function undeclaredUntil(until: string): UndeclaredActions {
    const anyArguments = schemaOf({ type: "object" });
    const known = new Map<string, Action>();
    const covering = (floor ? [floor, bundle] : [bundle]).flatMap(({ content }) => [
      ...content.rules,
      ...content.limits,
      ...Object.values(content.emergencies),
    ]);
    return {
      until: instant(until),
      patterns: [...new Set(covering.flatMap(({ actions }) => actions))],
      named(name) {
        // Callers choose the names.
        if (known.size > MAX_UNDECLARED_KEPT) known.clear();
        return remember(known, name, () => actionOf(name, {}, anyArguments));
      },
    };
  }

  const actions = new Map<string, Action>();
  for (const [name, action] of Object.entries(bundle.content.actions)) {
    actions.set(name, actionOf(name, action, schemaOf(action.args)));
    await pause?.();
  }

  const bundleVersion = bundle.version;
  return {
    version: floor ? fingerprint([bundleVersion, floor.version]) : bundleVersion,
    bundleVersion,
    actions,
    undeclaredActions: exception && undeclaredUntil(exception.until),
    ruleIds: [...bundle.content.rules, ...bundle.content.limits].map(({ id }) => id),
    exceptions: exceptionsIn(bundle.content),
    emergencies,
    checks: layers.flatMap((layer) => layer.checks),
    lookups: layers.flatMap((layer) => layer.lookups),
  };
}

function exceptionsIn({ undeclaredActions, rules, checks }: BundleContent): Exception[] {
  const ending = (key: Exception["key"], id: string | undefined, date: string | undefined): Exception[] =>
    date === undefined ? [] : [{ key, id, until: instant(date) }];
  return [
    ...ending("undeclaredActions", undefined, undeclaredActions?.until),
    ...rules.flatMap(({ id, enforceFrom }) => ending("enforceFrom", id, enforceFrom)),
    ...Object.entries(checks).flatMap(([id, check]) =>
      ending("skipWhenUnavailable", id, check.skipWhenUnavailable?.until),
    ),
  ];
}

export type PhaseName = "request" | "result";

/** Returns a promise when other work should get a turn. */
export type Pause = () => Promise<void> | undefined;

export interface CompiledLayer {
  readonly checks: readonly Check[];
  readonly lookups: readonly Lookup[];
  /** All that any of its rules reads, for any action. */
  readonly reads: Reads;
  partFor(action: string, phase: PhaseName): LayerPart;
}

export interface LayerPart {
  readonly layer: Layer;
  readonly reads: Reads;
  readonly dated: Phase["dated"];
  readonly isEmpty: boolean;
}

/** `actions` are the bundle's, for the floor too. */
async function compileLayer(
  { source, content }: SoundLayer,
  compilations: Compilations,
  actions: ActionIndex,
  takesUndeclared: boolean,
  pause: Pause | undefined,
): Promise<CompiledLayer> {
  const { expressions } = compilations;
  indexLists(content.data);
  for (const [name, written] of Object.entries(content.vars)) {
    expressions.define(name, expressions.expression(written));
    await pause?.();
  }

  const prefix = source === "floor" ? FLOOR_PREFIX : "";
  const checks = new Map<string, Check>();
  for (const [name, check] of Object.entries(content.checks))
    checks.set(name, buildCheck(prefix + name, name, check, actions));
  const lookups = new Map<string, Lookup>();
  for (const [name, lookup] of Object.entries(content.facts ?? {}))
    lookups.set(name, buildLookup(name, lookup, compilations));

  const vocabulary = { prefix, expressions, checks, lookups };
  const groups = { request: new Map<string, Group>(), result: new Map<string, Group>() };
  const byAction = { request: new Map<string, RuleSet[]>(), result: new Map<string, RuleSet[]>() };
  function setFor(patterns: readonly string[], phase: PhaseName, grants: boolean): RuleSet {
    // A grant on `crm.*` was written for the actions that are declared, and no exception widens it.
    const isClosed = takesUndeclared && grants && !patterns.includes("*");
    return remember(groups[phase], JSON.stringify([patterns, isClosed]), () => {
      const set = new RuleSet(vocabulary);
      for (const action of actions.covered(patterns))
        remember(byAction[phase], action, (): RuleSet[] => []).push(set);
      return { set, covers: takesUndeclared && !isClosed ? actions.matcher(patterns) : undefined };
    }).set;
  }
  for (const rule of content.rules) {
    setFor(rule.actions, rule.phase ?? "request", rule.effect === "allow").addRule(rule);
    await pause?.();
  }
  for (const limit of content.limits) {
    setFor(limit.actions, "request", false).addLimit(limit);
    await pause?.();
  }

  function setsFor(action: string, phase: PhaseName): RuleSet[] {
    if (actions.has(action)) return byAction[phase].get(action) ?? [];
    return [...groups[phase].values()].filter(({ covers }) => covers?.(action)).map(({ set }) => set);
  }

  return {
    checks: [...checks.values()],
    lookups: [...lookups.values()],
    reads: Reads.union([...groups.request.values(), ...groups.result.values()].map(({ set }) => set.reads)),
    partFor(action, phase) {
      const sets = setsFor(action, phase);
      const reads = Reads.union(sets.map((set) => set.reads));
      const layer: Layer = {
        source,
        data: content.data,
        allow: joined(sets.map((set) => set.allow)),
        deny: joined(sets.map((set) => set.deny)),
        approval: joined(sets.map((set) => set.approval)),
        redact: joined(sets.map((set) => set.redact)),
        limits: joined(sets.map((set) => set.limits)),
        checks: [...reads.checks],
        lookups: reads.lookups.size === 0 ? NONE : [...reads.lookups],
      };
      const dated = sets.some((set) => set.hasDates) ? datedIn(layer) : NONE;
      return { layer, reads, dated, isEmpty: sets.length === 0 };
    },
  };
}

/** The rules that share a list of patterns, and which undeclared actions they are for. */
interface Group {
  readonly set: RuleSet;
  readonly covers: ((action: string) => boolean) | undefined;
}

function datedIn(layer: Layer): Phase["dated"] {
  const empty = { ...layer, allow: NONE, deny: NONE, approval: NONE, redact: NONE, limits: NONE };
  return (["deny", "approval", "redact"] as const).flatMap((list) =>
    layer[list]
      .filter(({ enforceFrom }) => enforceFrom !== undefined)
      .map((rule) => ({ rule, alone: { ...empty, [list]: [rule] } })),
  );
}

const NONE: readonly never[] = [];

/** Where one list will do, it is shared: many rules over `*` then cost each action nothing. */
function joined<T>(lists: readonly (readonly T[])[]): readonly T[] {
  const filled = lists.filter((list) => list.length > 0);
  return filled.length > 1 ? (NONE as readonly T[]).concat(...filled) : (filled[0] ?? NONE);
}
