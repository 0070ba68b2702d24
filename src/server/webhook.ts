import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";
import type { Agent } from "undici";
import type { AuditEvent } from "../audit/events.js";
import type { NoticeType } from "../protocol/constants.js";
import { DAY, MINUTE, SECOND } from "../protocol/duration.js";
import { timestamp } from "../protocol/timestamp.js";
import { type DueNotice, NoticeQueue, Notices, type Store, StoreError } from "../state/index.js";

const TIMEOUT_MS = 5 * SECOND;
const STORE_TIMEOUT_MS = 2 * SECOND;
/** After this, another replica takes over the notices of one that died while it sent them. */
const CLAIM_MS = TIMEOUT_MS + 2 * STORE_TIMEOUT_MS + SECOND;
const AT_ONCE = 100;
const POLL_MS = SECOND;
const GIVE_UP_AFTER_MS = DAY;
const GONE = "status 410";

export function newWebhookSecret(): string {
  return `whsec_${randomBytes(32).toString("base64")}`;
}

export interface WebhookSettings {
  /** Without one, no notice is written or sent. */
  readonly approvalWebhook?: string | undefined;
  readonly approvalWebhookEvents?: readonly NoticeType[] | undefined;
}

export const NOTICE_RESULTS = ["delivered", "failed", "given_up"] as const;
export type NoticeResult = (typeof NOTICE_RESULTS)[number];

export interface WebhookOptions {
  readonly store: Store;
  readonly secret: string | undefined;
  readonly team: string | undefined;
  readonly consoleUrl: () => string;
  /** Hears how tries went, those that went alike together. */
  readonly onTried: (result: NoticeResult, count: number, cause: string | undefined) => void;
  readonly onFault: (error: unknown) => void;
}

/** Posts the notices in the store, as Standard Webhooks, each at least once. Nothing waits for it. */
export class ApprovalWebhook {
  readonly notices = new Notices();
  private readonly options: WebhookOptions;
  private readonly queue: NoticeQueue;
  private readonly signer: Webhook;
  private url: string | undefined;
  private agent: Agent | undefined;
  private timer: NodeJS.Timeout | undefined;
  private sending: Promise<void> | undefined;
  private mayBeDue = false;

  constructor(options: WebhookOptions) {
    this.options = options;
    this.queue = new NoticeQueue(options.store);
    try {
      this.signer = new Webhook(options.secret || newWebhookSecret());
    } catch {
      throw new Error("The webhook's secret must be base64, with or without `whsec_` before it.");
    }
  }

  follow({ approvalWebhook: url, approvalWebhookEvents: events = [] }: WebhookSettings): void {
    this.url = url;
    this.notices.wanted = url === undefined ? [] : ["approval.requested", ...events];
    clearInterval(this.timer);
    if (url !== undefined) this.timer = setInterval(() => this.wake(), POLL_MS).unref();
  }

  /** Only spares the notices of this replica's own changes the wait for the next poll. */
  observe(event: AuditEvent): void {
    if (event.event === "decision" ? event.proposed : event.event === "vote" || event.event === "emergency")
      this.wake();
  }

  /** Finishes the posts that have begun. The rest are left to the other replicas, or to the next start. */
  async close(): Promise<void> {
    this.follow({});
    await this.sending;
    await this.agent?.close();
  }

  private wake(): void {
    this.mayBeDue = true;
    if (this.url === undefined) return;
    this.sending ??= this.sendDue()
      .catch((error: unknown) => {
        // The store's outages are reported where they are found, and the notices wait for their end.
        if (!(error instanceof StoreError)) this.options.onFault(error);
      })
      .finally(() => (this.sending = undefined));
  }

  private async sendDue(): Promise<void> {
    while (this.url !== undefined && this.mayBeDue) {
      const { url } = this;
      this.mayBeDue = false;
      const claim = await this.queue.claim(AT_ONCE, CLAIM_MS, performance.now() + STORE_TIMEOUT_MS);
      if (claim.hasMore) this.mayBeDue = true;
      if (claim.damaged > 0) this.options.onTried("given_up", claim.damaged, "its record is damaged");
      if (claim.notices.length === 0) continue;
      const retries = await this.postAll(url, claim.notices);
      await this.queue.settle(claim, retries, performance.now() + STORE_TIMEOUT_MS);
    }
  }

  /** Gives the delay for each notice that is to be tried again. */
  private async postAll(url: string, notices: readonly DueNotice[]): Promise<Map<string, number>> {
    const retries = new Map<string, number>();
    const tries = await Promise.all(
      notices.map(async (notice): Promise<{ result: NoticeResult; cause: string | undefined }> => {
        const cause = await this.post(url, notice).catch(causeOf);
        if (cause === undefined) return { result: "delivered", cause };
        if (cause === GONE || notice.ageMs >= GIVE_UP_AFTER_MS) return { result: "given_up", cause };
        // Half its age, so the gaps grow by half each time, and a short outage is soon made up for.
        retries.set(notice.id, Math.min(Math.max(notice.ageMs / 2, SECOND), 10 * MINUTE));
        return { result: "failed", cause };
      }),
    );
    for (const result of NOTICE_RESULTS) {
      const alike = tries.filter((each) => each.result === result);
      if (alike[0]) this.options.onTried(result, alike.length, alike[0].cause);
    }
    return retries;
  }

  /** Gives the cause of a failure. */
  private async post(url: string, notice: DueNotice): Promise<string | undefined> {
    // Loaded only by a server that sends notices.
    const { Agent, request } = await import("undici");
    const { team, consoleUrl } = this.options;
    const data = { ...notice.data, team, url: `${consoleUrl()}#/${placeOf(notice)}` };
    const body = JSON.stringify({ type: notice.type, timestamp: timestamp(notice.at), data });
    const id = `msg_${notice.id}`;
    const now = new Date();
    const reply = await request(url, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
        "webhook-signature": this.signer.sign(id, now, body),
      },
      body,
      signal: AbortSignal.timeout(TIMEOUT_MS),
      // An abort does not end the wait for a connection.
      dispatcher: (this.agent ??= new Agent({ connectTimeout: TIMEOUT_MS })),
    });
    await reply.body.dump();
    return reply.statusCode < 300 ? undefined : `status ${reply.statusCode}`;
  }
}

/** Where the console shows what a notice tells of. */
function placeOf({ type, data }: DueNotice): string {
  if (type === "emergency.started") return "emergencies";
  return `${type === "run.unknown" ? "runs" : "approvals"}/${data.id}`;
}

/** Never the message, which may hold the URL. */
function causeOf(error: NodeJS.ErrnoException): string {
  return typeof error.code === "string" ? error.code : error.name;
}
