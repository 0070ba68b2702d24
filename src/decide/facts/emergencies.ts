import { phaseOf } from "../../rules/index.js";
import { emergencyKey, inForce } from "../../state/emergencies.js";
import type { Store } from "../../state/index.js";
import { type FactSource, type Reading, unread } from "./source.js";

/** The emergencies in force. At the commit, none may have started, ended or run out since. */
export const emergencies: FactSource = {
  layer: "facts",
  afterFloor: false,
  keptOnConflict: false,
  isNeeded: (request) => phaseOf(request).emergencies.length > 0,
  read: ({ store }, { request, deadline }) => readEmergencies(store, phaseOf(request).emergencies, deadline),
};

export async function readEmergencies(
  store: Store,
  names: readonly string[],
  deadline: number,
): Promise<Reading> {
  try {
    const keys = names.map(emergencyKey);
    const { records, now, stamp } = await store.read(keys, deadline);
    const ends = records.map((stored) => inForce(stored, now)?.value.endsAt);
    return {
      facts: { emergencies: names.filter((_name, index) => ends[index] !== undefined) },
      conditions: {
        records: new Map(keys.map((key, index) => [key, records[index]])),
        stamp,
        before: Math.min(...ends.filter((end) => end !== undefined)),
      },
    };
  } catch (error) {
    return unread(error, deadline);
  }
}
