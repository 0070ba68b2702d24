import type { ActionIndex } from "../action-index.js";
import type { Check } from "../check-model.js";
import { indexLists } from "../../cel/index.js";
import type { SoundLayer } from "../validate.js";
import type { Expressions } from "../expressions.js";
import { FLOOR_PREFIX } from "../content.js";
import type { Layer } from "../model.js";
import { remember } from "../remember.js";
import { buildCheck } from "./checks.js";
import { Reads } from "./facts.js";
import { RuleSet } from "./rule-set.js";

export type PhaseName = "request" | "result";

/** Returns a promise when other work should get a turn. */
export type Pause = () => Promise<void> | undefined;

export interface CompiledLayer {
  readonly checks: readonly Check[];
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
export async function compileLayer(
  { source, content }: SoundLayer,
  expressions: Expressions,
  actions: ActionIndex,
  pause: Pause | undefined,
): Promise<CompiledLayer> {
  indexLists(content.data);
  for (const [name, written] of Object.entries(content.vars)) {
    expressions.define(name, expressions.expression(written));
    await pause?.();
  }

  const prefix = source === "floor" ? FLOOR_PREFIX : "";
  const checks = new Map<string, Check>();
  for (const [name, check] of Object.entries(content.checks))
    checks.set(name, buildCheck(prefix + name, name, check, actions));

  const byCoverage = {
    request: new Map<readonly string[], RuleSet>(),
    result: new Map<readonly string[], RuleSet>(),
  };
  const byAction = { request: new Map<string, RuleSet[]>(), result: new Map<string, RuleSet[]>() };
  function setFor(patterns: readonly string[], phase: PhaseName): RuleSet {
    const covered = actions.covered(patterns);
    return remember(byCoverage[phase], covered, () => {
      const set = new RuleSet({ prefix, expressions, checks });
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
