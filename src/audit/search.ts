import { DEFAULT_TEAM } from "../protocol/constants.js";
import { isJsonObject, type Json, type JsonObject } from "../protocol/json.js";
import { escapeHidden } from "../protocol/printable.js";
import { wildcard } from "../protocol/wildcard.js";
import { openSources, parseHousekeeping, parseLine, readLines } from "./reader.js";

/** An event must meet all that are given. In `subject` and `action`, `*` stands for any text. */
export interface Filter {
  /** In epoch milliseconds. An event at `since` is found, and one at `until` is not. */
  readonly since?: number;
  readonly until?: number;
  readonly team?: string;
  readonly subject?: string;
  readonly action?: string;
  readonly outcome?: string;
  /** It decided, was charged or was noted. */
  readonly rule?: string;
  readonly undeclared?: boolean;
}

export interface Found {
  /** The latest, oldest first. */
  readonly events: JsonObject[];
  readonly total: number;
  /** Lines that are neither whole events nor the torn end of a file. */
  readonly damaged: number;
}

/** Keeps no more than twice `limit` events in memory, whatever the size of the trail. It checks no hashes. */
export async function searchTrail(target: string, filter: Filter, limit: number): Promise<Found> {
  const matches = matcherOf(filter);
  // Looking for these in a line is many times quicker than parsing it.
  const needles = [filter.subject, filter.action, filter.outcome, filter.rule].flatMap(
    (text) => text?.split("*").map((part) => escapeHidden(JSON.stringify(part)).slice(1, -1)) ?? [],
  );
  const latest = (all: JsonObject[]): JsonObject[] => all.sort((a, b) => timeOf(a) - timeOf(b)).slice(-limit);
  let events: JsonObject[] = [];
  let [total, damaged] = [0, 0];
  for await (const source of openSources(target)) {
    for await (const { text, torn } of readLines(source)) {
      if (torn || text === "" || !needles.every((needle) => text.includes(needle)) || parseHousekeeping(text))
        continue;
      const event = parseLine(text);
      if (event === undefined) damaged++;
      if (event === undefined || !matches(event)) continue;
      total++;
      if (events.push(event) >= 2 * limit) events = latest(events);
    }
  }
  return { events: latest(events), total, damaged };
}

function matcherOf(filter: Filter): (event: JsonObject) => boolean {
  const { since = -Infinity, until = Infinity, team, outcome, rule, undeclared } = filter;
  const [isSubject, isAction] = [like(filter.subject), like(filter.action)];
  return (event) =>
    timeOf(event) >= since &&
    timeOf(event) < until &&
    (team === undefined || team === (event.team ?? DEFAULT_TEAM)) &&
    isSubject(event.subject) &&
    isAction(event.action) &&
    (outcome === undefined || outcome === event.outcome) &&
    (rule === undefined || rulesIn(event).includes(rule)) &&
    (!undeclared || event.undeclared === true);
}

function like(pattern: string | undefined): (value: Json | undefined) => boolean {
  if (pattern === undefined) return () => true;
  const matches = wildcard(pattern);
  return (value) => typeof value === "string" && matches(value);
}

function timeOf({ time }: JsonObject): number {
  return Date.parse(time as string);
}

function rulesIn({ rules = [], charged = [], noted = [] }: JsonObject): unknown[] {
  return [rules, charged, noted].flat().map((entry) => (isJsonObject(entry) ? entry.rule : entry));
}
