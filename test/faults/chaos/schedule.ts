import { until } from "../../support/redis.js";
import { diceFor } from "./dice.js";
import { type Fault, NETWORK_FAULTS, REDIS_FAULTS, REPLICA_FAULTS, type Stage } from "./faults.js";
import type { Loss } from "./losses.js";
import { PATIENCE_MS } from "./patience.js";
import type { Progress } from "./traffic.js";

/** Between two faults of a lane, so that each meets live grants and requests in flight. */
const CALM_COMMITS = 40;
const LEAST_STOPS = 10;

export interface Plan {
  seed: string;
  topology: "sentinel" | "cluster";
  /** At least this many. */
  calls: number;
  /** At least this many. Within a lane, every kind strikes equally often. */
  faults: number;
  /** The kinds of fault, if not all. */
  only?: string[];
}

export interface Struck {
  kind: string;
  startedAt: number;
  endedAt: number;
  loss: Loss | undefined;
}

/** The lanes run side by side, so their faults overlap. Each spreads its own over the calls. */
export async function runSchedule(
  { seed, calls, faults, only }: Plan,
  stage: Omit<Stage, "dice" | "more">,
  progress: Progress,
  record: (fault: Struck) => void,
) {
  const { redis } = stage;
  const failure = new AbortController();

  async function reach(counter: keyof Progress, count: number) {
    // The limit is on standing still, not on the whole wait.
    for (let seen; (seen = progress[counter]) < count; failure.signal.throwIfAborted()) {
      await until(`there are more ${counter}`, () => progress[counter] > seen, PATIENCE_MS);
    }
  }
  const more: Stage["more"] = (counter, count) => reach(counter, progress[counter] + count);

  /** A lane has at least its `share` of the faults. */
  async function lane(name: string, share: number, all: Record<string, Fault>, settle?: () => Promise<void>) {
    const dice = diceFor(seed, name);
    const kinds = Object.entries(all).filter(([kind]) => only?.includes(kind) ?? true);
    const laps = kinds.length && Math.ceil((faults * share) / kinds.length);
    const order = Array.from({ length: laps }, () => dice.shuffle(kinds)).flat();
    for (const [index, [kind, strike]] of order.entries()) {
      const due = reach("calls", (calls * index) / order.length);
      await Promise.all([due, more("commits", CALM_COMMITS), settle?.()]);
      const startedAt = Date.now();
      const loss = (await strike({ ...stage, dice, more })) ?? undefined;
      record({ kind, startedAt, endedAt: Date.now(), loss });
    }
  }

  const lanes = [
    lane("network", 2 / 3, NETWORK_FAULTS),
    // A replica that is started again spends seconds on compiling, so these are the dearest.
    lane("replica", 1 / 8, REPLICA_FAULTS),
    lane("redis", 1 / 4, { ...REDIS_FAULTS, ...redis.faults }, () => redis.settle()),
  ];
  // A lane that was left running could start a process after the run has been cleared away.
  await Promise.all(lanes.map((running) => running.catch((error) => failure.abort(error))));
  failure.signal.throwIfAborted();
  await Promise.all([reach("calls", calls), reach("stops", LEAST_STOPS), more("commits", 3 * CALM_COMMITS)]);
}
