import { once } from "node:events";
import { Worker } from "node:worker_threads";

/** Less YAML than this is read in place: that takes tens of milliseconds, and starting a worker hundreds. */
export const WORTH_A_WORKER = 32 * 1024;

/** A worker runs the built files, also when a test runner has loaded this one from `src`. */
const BUILT = new URL("../../dist/", import.meta.url);

export interface Job {
  readonly module: string;
  readonly name: string;
  readonly args: unknown[];
}

/** The last job of each module. Jobs take turns, since each worker has a heap of its own. */
const lastJobs = new Map<string, Promise<unknown>>();

/** Calls a function off the event loop. `module`, a path in `dist`, exports it. Values are copied both ways. */
export function callInWorker<Args extends unknown[], Result>(
  module: string,
  { name }: (...args: Args) => Result,
  ...args: Args
): Promise<Result> {
  const start = async (): Promise<Result> => {
    const job: Job = { module, name, args };
    const worker = new Worker(new URL("protocol/worker-main.js", BUILT), { workerData: job, execArgv: [] });
    const [result] = (await once(worker, "message")) as [Result];
    return result;
  };
  const result = (lastJobs.get(module) ?? Promise.resolve()).then(start);
  lastJobs.set(
    module,
    result.then(
      () => {},
      () => {},
    ),
  );
  return result;
}
