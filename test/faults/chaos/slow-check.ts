import { setTimeout as sleep } from "node:timers/promises";
import { answers, checkService } from "../../support/check-service.js";
import { diceFor } from "./dice.js";

/** Within the check's timeout, so that its circuit stays closed. */
const LONGEST_MS = 700;

export type SlowCheck = Awaited<ReturnType<typeof startSlowCheck>>;

/** The remote check that `send` waits for. It never finds anything. */
export async function startSlowCheck(seed: string) {
  const dice = diceFor(seed, "check");
  let onAsked: (() => Promise<unknown>) | undefined;
  const { url } = await checkService(async (...exchange) => {
    // Some answers come within the time that a reading of the emergencies lasts, and others long after.
    await (onAsked ? Promise.race([onAsked(), sleep(LONGEST_MS)]) : sleep(dice.pick([5, 20, 100])));
    answers({ score: 0 })(...exchange);
  });
  return {
    url,
    /** Does `work` while a decision waits for the check, unless none asks for a second. */
    async whileAsked<T>(work: () => Promise<T>) {
      const asked = new Promise<void>((begin) => (onAsked = () => (begin(), done.catch(() => {}))));
      const done: Promise<T> = Promise.race([asked, sleep(1000)]).then(work);
      return done.finally(() => (onAsked = undefined));
    },
  };
}
