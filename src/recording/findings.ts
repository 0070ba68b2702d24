import { remember } from "../policy/remember.js";
import { isJsonObject } from "../protocol/json.js";
import type { Outcome } from "../protocol/reasons.js";
import type { RequestRecord } from "./format.js";
import type { Noted, Replayed } from "./replay.js";

const EXAMPLES = 3;
/** Callers choose the names of undeclared actions, and a replay's memory must not grow with them. */
const MOST_GROUPS = 1000;
const OTHERS = "(other)";

/** How far a request gets. */
const REACH: Record<Outcome, number> = { deny: 0, indeterminate: 0, pending_approval: 1, allow: 2 };

/** Records of which the same is true. */
export interface Group<About> {
  readonly about: About;
  count: number;
  readonly examples: RequestRecord[];
}

export interface Change {
  readonly id: string;
  readonly before: Outcome;
  readonly after: Outcome;
  readonly action: string;
  /** The reason code under the new policy. */
  readonly code: string;
  /** The rules that decide now, and those that decided then. */
  readonly rules: readonly string[];
  readonly rulesBefore: readonly string[];
}

class Groups<About> {
  count = 0;
  readonly #groups = new Map<string, Group<About>>();

  get isFull(): boolean {
    return this.#groups.size >= MOST_GROUPS;
  }

  has(about: About): boolean {
    return this.#groups.has(JSON.stringify(about));
  }

  add(about: About, record: RequestRecord): void {
    const group = remember(this.#groups, JSON.stringify(about), () => ({ about, count: 0, examples: [] }));
    this.count++;
    if (++group.count <= EXAMPLES) group.examples.push(record);
  }

  largestFirst(): Group<About>[] {
    return [...this.#groups.values()].sort((a, b) => b.count - a.count);
  }
}

/** What a replay has found so far: counts and a few examples, so that its memory stays flat. */
export class Findings {
  total = 0;
  /** How many of the changed records get further than they did. */
  further = 0;
  readonly changed = new Groups<Omit<Change, "id" | "action">>();
  readonly undecidable = new Groups<{ lacks: string; rules: readonly string[] }>();
  readonly noted = new Groups<Noted>();
  readonly undeclared = new Groups<{ action: string }>();

  /** Gives the change, if there is one. */
  add(record: RequestRecord, replayed: Replayed): Change | undefined {
    this.total++;
    if (replayed.kind === "undecidable") {
      this.undecidable.add({ lacks: replayed.lacks, rules: replayed.rules }, record);
      return undefined;
    }
    const { before, after, code, rules, noted = [], isUndeclared } = replayed;
    const action = actionOf(record);
    for (const note of noted) this.noted.add(note, record);
    if (isUndeclared && after !== "deny") {
      const hasRoom = !this.undeclared.isFull || this.undeclared.has({ action });
      this.undeclared.add({ action: hasRoom ? action : OTHERS }, record);
    }
    if (before === after) return undefined;
    if (getsFurther({ before, after })) this.further++;
    const about = { before, after, code, rules, rulesBefore: record.rules ?? [] };
    this.changed.add(about, record);
    return { id: record.id, ...about, action };
  }
}

export function getsFurther({ before, after }: Pick<Change, "before" | "after">): boolean {
  return REACH[after] > REACH[before];
}

function actionOf({ request }: RequestRecord): string {
  return isJsonObject(request) && typeof request.action === "string" ? request.action : "";
}
