import { MAX_WAIT_MS } from "../protocol/constants.js";
import type { Transport } from "./transport.js";
import { waitUntil } from "./waiting.js";

/** `changed`: the answer may differ now. `over`: waiting has ended, whatever the next answer is. */
export type WaitEnd = "changed" | "over";

const POLL_SPACING_MS = 250;

/** One guard's wait for reviewers. It only says when to ask again; it never lets anything run. */
export class ApprovalWait {
  readonly #transport: Transport;
  readonly #timeoutMs: number;
  readonly #endsAt: number;
  readonly #signal: AbortSignal | undefined;
  #nextPollAt = 0;

  constructor(transport: Transport, timeoutMs: number, waitMs: number, signal: AbortSignal | undefined) {
    this.#transport = transport;
    this.#timeoutMs = timeoutMs;
    this.#endsAt = performance.now() + waitMs;
    this.#signal = signal;
  }

  async next(approvalId: string): Promise<WaitEnd> {
    const signal = this.#signal;
    for (;;) {
      await waitUntil(Math.min(this.#nextPollAt, this.#endsAt), signal);
      const now = performance.now();
      const waitMs = Math.min(Math.floor(this.#endsAt - now), MAX_WAIT_MS);
      if (waitMs < 1 || this.#nextPollAt >= this.#endsAt) return "over";
      this.#nextPollAt = now + POLL_SPACING_MS;
      const deadline = Math.min(now + waitMs + this.#timeoutMs, this.#endsAt);
      const end = await this.#transport.watch(approvalId, waitMs, deadline, signal);
      if (end !== undefined) return end;
    }
  }
}

/** Undefined while an approval with this status is worth waiting for. */
export function waitEndOf(status: unknown): WaitEnd | undefined {
  switch (status) {
    case "approved":
    case "rejected":
    case "used":
      return "changed";
    // Asking again opens a new proposal, so waiting on would bring it back as often as it is ended.
    case "revoked":
    case "cancelled":
    case "expired":
      return "over";
    default:
      return undefined;
  }
}
