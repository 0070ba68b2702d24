import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../support/redis.js";

/** Enough for a starved machine. */
export const PATIENCE_MS = 120_000;

/** Tries until there is an answer, seldom enough to leave the processor to the run. A rejection is no answer. */
export async function eventually<T>(what: string, attempt: () => Promise<T | false | undefined>) {
  let answer: T | false | undefined;
  let cause: unknown;
  async function answered() {
    answer = await attempt().catch((error) => void (cause = error));
    return answer || sleep(80, false);
  }
  await until(what, answered, PATIENCE_MS).catch(({ message }) => {
    throw new Error(message, { cause });
  });
  return answer as T;
}
