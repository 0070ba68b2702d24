import type { Check } from "../check-model.js";
import { certain } from "./certain.js";

/** What must be gathered before some rules can be evaluated. */
export class Reads {
  session = false;
  /** Whether an expression can read the count of any action. */
  allCounts = false;
  readonly counts = new Set<string>();
  readonly checks = new Set<Check>();
  readonly emergencies = new Set<string>();

  /** A path that stops short of a name was used whole or indexed by a computed key, and may read every name. */
  read([root, name, member]: readonly string[], checks: ReadonlyMap<string, Check>): void {
    if (root === "emergency" && name !== undefined) this.emergencies.add(name);
    if (root === "checks") for (const check of named(checks, name)) this.checks.add(check);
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
      all.allCounts ||= part.allCounts;
      for (const action of part.counts) all.counts.add(action);
      for (const check of part.checks) all.checks.add(check);
      for (const emergency of part.emergencies) all.emergencies.add(emergency);
    }
    return all;
  }
}

function named(checks: ReadonlyMap<string, Check>, name: string | undefined): Iterable<Check> {
  return name === undefined ? checks.values() : [certain(checks.get(name))];
}
