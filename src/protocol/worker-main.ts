// What `callInWorker` starts.
import { parentPort, workerData } from "node:worker_threads";
import type { Job } from "./worker.js";

// The YAML library reads the environment for every token, and a plain object answers much faster.
process.env = { ...process.env };

const { module, name, args } = workerData as Job;
const exported = (await import(`../${module}`)) as object;
const run = Reflect.get(exported, name) as (...args: unknown[]) => unknown;
parentPort?.postMessage(run(...args));
