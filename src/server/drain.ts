import type { Server } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Admission } from "../http/admission.js";
import { within } from "../protocol/deadline.js";

const CUT_OFF_MS = 10_000;
const SWEEP_MS = 100;

/**
 * Ends the listener without losing a call. During the delay the service is unready but serves, so that load
 * balancers and busy clients can move away. What is still going on at the cut-off is dropped.
 */
export async function drain(server: Server, admission: Admission, delayMs: number): Promise<void> {
  await sleep(delayMs);
  const cutOffAt = performance.now() + CUT_OFF_MS;
  // A connection whose reply began before the drain stays open after it, and would hold the close up.
  const sweep = setInterval(() => server.closeIdleConnections(), SWEEP_MS);
  await within(new Promise((resolve) => server.close(resolve)), cutOffAt);
  clearInterval(sweep);
  server.closeAllConnections();
  // A call whose sender has hung up has no connection, but it still owes the trail a line.
  while (admission.inFlight > 0 && performance.now() < cutOffAt) await sleep(SWEEP_MS);
}
