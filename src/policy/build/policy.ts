import { indexLists } from "../../cel/index.js";
import { fingerprint } from "../../protocol/digest.js";
import { ActionIndex } from "../action-index.js";
import type { Check } from "../check-model.js";
import { FLOOR_PREFIX } from "../content.js";
import type { Compilations } from "../expressions.js";
import type { Action, Emergency, Layer, Lookup, Phase, Policy } from "../model.js";
import { remember } from "../remember.js";
import type { SoundLayer, SoundPolicy } from "../validate.js";
import { buildCheck, buildLookup, certain, milliseconds, Reads, RuleSet } from "./rule-set.js";

/** Joins a bundle and the floor into what decisions look up. */
export async function buildPolicy(
  { bundle, floor }: SoundPolicy,
  compilations: Record<Layer["source"], Compilations>,
  pause: Pause | undefined,
): Promise<Policy> {
  const index = new ActionIndex(Object.keys(bundle.content.actions));
  const layers: CompiledLayer[] = [];
  for (const layer of floor ? [floor, bundle] : [bundle])
    layers.push(await compileLayer(layer, compilations[layer.source], index, pause));
  const allReads = Reads.union(layers.map(({ reads }) => reads));
  // The floor may read the count of an action that the bundle lacks, which is always 0.
  const everyCount = [...new Set([...index.names, ...allReads.counts])];

  const emergencies = new Map<string, Emergency>();
  const reach = new Map<string, ReadonlySet<string>>();
  for (const [name, { description, roles, actions, maxDuration }] of Object.entries(
    bundle.content.emergencies,
  )) {
    const covered = index.covered(actions);
    emergencies.set(name, {
      name,
      description,
      roles,
      actions: covered,
      maxDurationMs: milliseconds(maxDuration),
    });
    reach.set(name, new Set(covered));
    await pause?.();
  }

  function phaseOf(action: string, parts: readonly LayerPart[]): Phase {
    const reads = Reads.union(parts.map((part) => part.reads));
    return {
      layers: parts
        .filter(({ layer, isEmpty }) => layer.source === "bundle" || !isEmpty)
        .map(({ layer }) => layer),
      session: reads.session ? { counts: reads.allCounts ? everyCount : [...reads.counts] } : undefined,
      emergencies: [...reads.emergencies].filter((name) => certain(reach.get(name)).has(action)),
    };
  }

  const actions = new Map<string, Action>();
  for (const [name, action] of Object.entries(bundle.content.actions)) {
    const args = compilations.bundle.arguments(action.args);
    const resultParts = layers.map((layer) => layer.partFor(name, "result"));
    actions.set(name, {
      name,
      description: action.description,
      consequence: action.consequence ?? "irreversible",
      runTimeoutMs: milliseconds(action.runTimeout ?? "5m"),
      runFields: action.runFields ?? NONE,
      args: certain("problems" in args ? undefined : args.schema),
      request: phaseOf(
        name,
        layers.map((layer) => layer.partFor(name, "request")),
      ),
      result: resultParts.every(({ isEmpty }) => isEmpty) ? undefined : phaseOf(name, resultParts),
      labels: [...new Set(action.labels)],
      counted: allReads.allCounts || allReads.counts.has(name),
    });
    await pause?.();
  }

  const bundleVersion = bundle.version;
  const version = floor ? fingerprint([bundleVersion, floor.version]) : bundleVersion;
  const checks = layers.flatMap((layer) => layer.checks);
  const lookups = layers.flatMap((layer) => layer.lookups);
  return { version, bundleVersion, actions, emergencies, checks, lookups };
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
  readonly isEmpty: boolean;
}

/** `actions` are the bundle's, for the floor too. */
async function compileLayer(
  { source, content }: SoundLayer,
  compilations: Compilations,
  actions: ActionIndex,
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

  const byCoverage = {
    request: new Map<readonly string[], RuleSet>(),
    result: new Map<readonly string[], RuleSet>(),
  };
  const byAction = { request: new Map<string, RuleSet[]>(), result: new Map<string, RuleSet[]>() };
  function setFor(patterns: readonly string[], phase: PhaseName): RuleSet {
    const covered = actions.covered(patterns);
    return remember(byCoverage[phase], covered, () => {
      const set = new RuleSet({ prefix, expressions, checks, lookups });
      for (const action of covered) remember(byAction[phase], action, (): RuleSet[] => []).push(set);
      return set;
    });
  }
  for (const rule of content.rules) {
    setFor(rule.actions, rule.phase ?? "request").addRule(rule);
    await pause?.();
  }
  for (const limit of content.limits) {
    setFor(limit.actions, "request").addLimit(limit);
    await pause?.();
  }

  return {
    checks: [...checks.values()],
    lookups: [...lookups.values()],
    reads: Reads.union(
      [...byCoverage.request.values(), ...byCoverage.result.values()].map(({ reads }) => reads),
    ),
    partFor(action, phase) {
      const sets = byAction[phase].get(action) ?? [];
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
      return { layer, reads, isEmpty: sets.length === 0 };
    },
  };
}

const NONE: readonly never[] = [];

/** Where one list will do, it is shared: many rules over `*` then cost each action nothing. */
function joined<T>(lists: readonly (readonly T[])[]): readonly T[] {
  const filled = lists.filter((list) => list.length > 0);
  return filled.length > 1 ? (NONE as readonly T[]).concat(...filled) : (filled[0] ?? NONE);
}
