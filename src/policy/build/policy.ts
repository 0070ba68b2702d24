import { fingerprint } from "../../protocol/digest.js";
import { ActionIndex } from "../action-index.js";
import type { Compilations } from "../expressions.js";
import type { SoundPolicy } from "../validate.js";
import type { Action, Emergency, Layer, Phase, Policy } from "../model.js";
import { certain, milliseconds } from "./certain.js";
import { Reads } from "./facts.js";
import { compileLayer, type LayerPart, type CompiledLayer, type Pause } from "./layer.js";

/** Joins a bundle and the floor into what decisions look up. */
export async function buildPolicy(
  { bundle, floor }: SoundPolicy,
  compilations: Record<Layer["source"], Compilations>,
  pause: Pause | undefined,
): Promise<Policy> {
  const index = new ActionIndex(Object.keys(bundle.content.actions));
  const layers: CompiledLayer[] = [];
  for (const layer of floor ? [floor, bundle] : [bundle])
    layers.push(await compileLayer(layer, compilations[layer.source].expressions, index, pause));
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
  return { version, bundleVersion, actions, emergencies, checks: layers.flatMap(({ checks }) => checks) };
}
