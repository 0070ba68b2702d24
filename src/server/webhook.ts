import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";
import type { Agent } from "undici";
import type { AuditEvent } from "../audit/events.js";
import { timestamp } from "../protocol/timestamp.js";

const TIMEOUT_MS = 5000;
const MAX_IN_FLIGHT = 100;

export function newWebhookSecret(): string {
  return `whsec_${randomBytes(32).toString("base64")}`;
}

export interface WebhookOptions {
  readonly url: string | undefined;
  readonly secret: string | undefined;
  /** Where a reviewer settles the approval with this id. */
  readonly link: (approval: string) => string;
  /** Hears how each notice went. `cause` is absent if it was delivered. */
  readonly onSent: (cause: string | undefined) => void;
}

/** Posts one Standard Webhooks notice for each new proposal. Nothing waits for it, and it is not retried. */
export class ApprovalWebhook {
  private readonly options: WebhookOptions;
  /** Without one, nothing is sent. */
  url: string | undefined;
  private readonly signer: Webhook;
  private agent: Agent | undefined;
  private inFlight = 0;

  constructor(options: WebhookOptions) {
    this.options = options;
    this.url = options.url;
    try {
      this.signer = new Webhook(options.secret || newWebhookSecret());
    } catch {
      throw new Error("The webhook's secret must be base64, with or without `whsec_` before it.");
    }
  }

  observe(event: AuditEvent): void {
    if (
      event.event !== "decision" ||
      !event.proposed ||
      event.approval === undefined ||
      this.url === undefined
    )
      return;
    const { approval: id, action, subject } = event;
    const data = { id, action, subject, url: this.options.link(id) };
    const body = JSON.stringify({ type: "approval.requested", timestamp: timestamp(Date.now()), data });
    this.post(this.url, `msg_${id}`, body)
      .catch((error: NodeJS.ErrnoException) => (typeof error.code === "string" ? error.code : error.name))
      .then(this.options.onSent)
      .catch(() => {});
  }

  async close(): Promise<void> {
    await this.agent?.close();
  }

  /** Gives the cause of a failure. */
  private async post(url: string, id: string, body: string): Promise<string | undefined> {
    if (this.inFlight >= MAX_IN_FLIGHT) return "too many notices are waiting";
    this.inFlight++;
    try {
      // Loaded only by a server that sends notices.
      const { Agent, request } = await import("undici");
      const now = new Date();
      const headers = {
        "content-type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
        "webhook-signature": this.signer.sign(id, now, body),
      };
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const reply = await request(url, {
        method: "POST",
        headers,
        body,
        signal,
        dispatcher: (this.agent ??= new Agent()),
      });
      await reply.body.dump();
      return reply.statusCode < 300 ? undefined : `status ${reply.statusCode}`;
    } finally {
      this.inFlight--;
    }
  }
}
