import type { Decision } from "../protocol/decision.js";
import { sha256 } from "../protocol/digest.js";
import { SECOND } from "../protocol/duration.js";
import type { Json } from "../protocol/json.js";
import { REQUEST_LIMITS } from "../protocol/strict-json.js";
import { type WaitEnd, waitEndOf } from "./approval-wait.js";
import { Channel } from "./channel.js";
import { type Client, clientOver } from "./client.js";
import { type ClientOptions, readOptions, type Settings } from "./options.js";
import { undecided } from "./own-decision.js";
import { TOO_LARGE } from "./plain-json.js";
import { parseReply, readDecision } from "./reply.js";
import type { Delivery, Report } from "./reports.js";
import { type Ask, type Reply, type Transport, unanswered } from "./transport.js";

const MAX_CONNECTIONS = 128;
const PATHS = { request: "/decide", result: "/decide/result", batch: "/decide/batch" };
const PROXY_STATUSES = [502, 503, 504];
const WORTH_RETRYING = [401, 408, 429];

/** Throws for a bad option. It connects on first use, and does not keep an idle process alive. */
export function createClient(options: ClientOptions = {}): Client {
  const settings = readOptions(options, process.env);
  return clientOver(new HttpTransport(settings), settings);
}

class HttpTransport implements Transport {
  // Apart, so that long waits and piled-up reports never take the connections that decisions need.
  readonly #decisions: Channel;
  readonly #followUps: Channel;
  readonly #waits: Channel;
  readonly #restraint = new Restraint();

  constructor(settings: Settings) {
    this.#decisions = new Channel(settings, MAX_CONNECTIONS);
    this.#followUps = new Channel(settings, MAX_CONNECTIONS);
    this.#waits = new Channel(settings, null);
  }

  get stopped(): boolean {
    return this.#decisions.closed;
  }

  async ask(ask: Ask): Promise<Reply> {
    // A result's action has already run, so its check is always worth a try.
    if (ask.followsUp) return this.#post(this.#followUps, ask);
    if (this.#restraint.holdsBack && !this.stopped) return unanswered(undecided("overloaded"));
    const reply = await this.#post(this.#decisions, ask);
    if (reply.kind === "decided") this.#restraint.count(1);
    else if (reply.decision.reason.code === "overloaded") this.#restraint.count(-1);
    return reply;
  }

  async #post(channel: Channel, ask: Ask): Promise<Reply> {
    const { deadline, signal, traceparent } = ask;
    const bytes = Buffer.from(JSON.stringify(ask.body));
    if (bytes.length > REQUEST_LIMITS.maxBytes) return unanswered(undecided("invalid_request", TOO_LARGE));
    const exchange = await channel.send({
      path: PATHS[ask.kind],
      body: bytes,
      deadline,
      signal,
      traceparent,
    });
    if (exchange.kind === "failure") return unanswered(undecided(exchange.code), exchange.sent);

    const { status, sentAt } = exchange;
    const body = parseReply(exchange.body);
    if (body === undefined)
      return unanswered(
        undecided(PROXY_STATUSES.includes(status) ? "unreachable" : "malformed_response"),
        true,
      );
    const digest = sha256(bytes);
    const read = (value: Json): Decision => readDecision(value, digest) ?? undecided("malformed_response");
    if (status === 200) {
      if (ask.kind !== "batch") return { kind: "decided", decisions: [read(body)], sentAt };
      const { requestDigest, decisions } = body;
      if (
        requestDigest === digest &&
        Array.isArray(decisions) &&
        decisions.length === ask.body.requests.length
      )
        return { kind: "decided", decisions: decisions.map(read), sentAt };
    }
    const refusal = read(body);
    return unanswered(refusal.outcome === "indeterminate" ? refusal : undecided("malformed_response"));
  }

  async report(report: Report, deadline: number): Promise<Delivery> {
    const body = Buffer.from(JSON.stringify(report));
    const exchange = await this.#followUps.send({ path: "/runs/report", body, deadline });
    if (exchange.kind === "failure") return this.#followUps.closed ? "dropped" : "retrying";
    if (exchange.status === 200) return "recorded";
    return exchange.status >= 500 || WORTH_RETRYING.includes(exchange.status) ? "retrying" : "refused";
  }

  async watch(
    id: string,
    waitMs: number,
    deadline: number,
    signal?: AbortSignal,
  ): Promise<WaitEnd | undefined> {
    const path = `/approvals/${encodeURIComponent(id)}?waitMs=${waitMs}`;
    const exchange = await this.#waits.send({ path, deadline, signal });
    if (exchange.kind === "failure") return exchange.code === "aborted" ? "over" : undefined;
    if (exchange.status >= 500 || exchange.status === 429) return undefined;
    // The service has forgotten the approval or refuses the credential; a decision will say which.
    return exchange.status === 200 ? waitEndOf(parseReply(exchange.body)?.status) : "changed";
  }

  stop(): void {
    this.#decisions.close();
    this.#waits.close();
  }

  close(): void {
    this.#followUps.close();
  }
}

const CREDIT = { most: 20, least: -10, perSecond: 10 };

/**
 * Keeps a client from adding to a flood. A refusal costs a credit, and a decision or the passing of time earns one.
 * So it sends about twice what the service takes, and goes back to normal as soon as the service does.
 */
class Restraint {
  #credit = CREDIT.most;
  #countedAt = 0;

  get holdsBack(): boolean {
    return this.#credit <= 0 && this.count(0) <= 0;
  }

  count(change: number): number {
    const now = performance.now();
    const earned = ((now - this.#countedAt) / SECOND) * CREDIT.perSecond;
    this.#countedAt = now;
    return (this.#credit = Math.max(CREDIT.least, Math.min(CREDIT.most, this.#credit + earned) + change));
  }
}
