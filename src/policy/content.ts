import { fingerprint, sha256 } from "../protocol/digest.js";
import type { JsonObject } from "../protocol/json.js";
import type { Declarations, Section } from "./declarations.js";
import type {
  ActionDefinition,
  CheckDefinition,
  EmergencyDefinition,
  LimitDefinition,
  LookupDefinition,
  RuleDefinition,
  UndeclaredActionsDefinition,
  Written,
} from "./format.js";
import type { Located } from "./source/site.js";

/** The floor's ids get this in front, to keep them apart from the bundle's. */
export const FLOOR_PREFIX = "floor:";

/** What the files of a bundle say, merged, as written and without defaults. Rules and limits are sorted by id. */
export interface BundleContent {
  readonly data: JsonObject;
  readonly vars: Readonly<Record<string, Written>>;
  readonly actions: Readonly<Record<string, ActionDefinition>>;
  readonly rules: readonly RuleDefinition[];
  readonly limits: readonly LimitDefinition[];
  readonly checks: Readonly<Record<string, CheckDefinition>>;
  /** Left out when there are none, or the hash of every bundle without them would change. */
  readonly facts?: Readonly<Record<string, LookupDefinition>>;
  readonly emergencies: Readonly<Record<string, EmergencyDefinition>>;
  readonly undeclaredActions?: UndeclaredActionsDefinition;
}

/** Only for declarations that were read without an error, whose drafts are therefore whole. */
export function contentOf(declared: Declarations): BundleContent {
  const undeclaredActions = declared.undeclaredActions?.value as UndeclaredActionsDefinition | undefined;
  return {
    data: byName(declared.data),
    vars: byName(declared.vars),
    actions: byName(declared.actions),
    rules: byId(declared.rules),
    limits: byId(declared.limits),
    checks: byName(declared.checks),
    ...(declared.facts.size > 0 && { facts: byName<LookupDefinition>(declared.facts) }),
    emergencies: byName(declared.emergencies),
    ...(undeclaredActions && { undeclaredActions }),
  };
}

/** Whether a folder was written as a floor: it declares nothing and allows nothing. */
export function isFloor({ actions, rules }: BundleContent): boolean {
  return Object.keys(actions).length === 0 && !rules.some(({ effect }) => effect === "allow");
}

function byName<T>(section: Section<unknown>): Record<string, T> {
  return Object.fromEntries([...section.keys()].sort().map((name) => [name, section.get(name)?.value as T]));
}

function byId<T extends { id: string }>(entries: readonly Located<unknown>[]): T[] {
  return entries.map(({ value }) => value as T).sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** Published versions are stored under this hash, so how it is computed must never change. */
export function versionOf(content: BundleContent): string {
  return fingerprint(digest(content));
}

const LONGEST_UNHASHED = 1024;

/** Canonical JSON in which each long collection is replaced by its hash. */
function digest(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const member = (key: string): string => `${JSON.stringify(key)}:${digest(Reflect.get(value, key))}`;
  const text = Array.isArray(value)
    ? `[${value.map(digest).join(",")}]`
    : `{${Object.keys(value).sort().map(member).join(",")}}`;
  return text.length > LONGEST_UNHASHED ? `#${sha256(text)}` : text;
}
