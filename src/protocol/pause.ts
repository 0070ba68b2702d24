import { setImmediate } from "node:timers/promises";

let paused = 0;

/** How many pieces of long work are waiting to go on. */
export function pausedWork(): number {
  return paused;
}

/** Lets other work in. */
export async function pause(): Promise<void> {
  paused++;
  await setImmediate();
  paused--;
}

/** For long work to call often. It pauses each time that `sliceMs` has been used up. */
export function pauseEvery(sliceMs: number): () => Promise<void> | undefined {
  let sliceEnds = performance.now() + sliceMs;
  return () => {
    if (performance.now() < sliceEnds) return undefined;
    return pause().then(() => void (sliceEnds = performance.now() + sliceMs));
  };
}

/** The share of a wait for which this process must have been at work, to be to blame for it. */
const BUSY = 0.9;

/** Gives a function that tells whether this process has been too busy since now to blame a delay on anything else. */
export function watchLoad(): () => boolean {
  const since = performance.now();
  const idleBefore = performance.nodeTiming.idleTime;
  return () => performance.nodeTiming.idleTime - idleBefore < (performance.now() - since) * (1 - BUSY);
}
