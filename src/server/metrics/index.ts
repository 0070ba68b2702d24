import { Registry } from "prom-client";
import type { AuditEvent } from "../../audit/events.js";
import type { Catalog } from "../../catalog/index.js";
import type { Services } from "../../http/services.js";
import { countEvents } from "./events.js";
import { type Watched, watchReplica, watchStore } from "./gauges.js";
import { counter, each, gauge, type Sample } from "./instruments.js";

const SOURCES = ["policy", "credentials", "certificate", "permit_key"] as const;
type Source = (typeof SOURCES)[number];

/** Labels hold only fixed words and names that the policy declares, so callers cannot add series. */
export class Metrics {
  /** When the listener's certificate expires, in epoch milliseconds, if it has one. */
  certificateExpiresAt: number | undefined;
  private readonly registry = new Registry();
  private readonly events = countEvents(this.registry);
  private readonly reloadFailures = counter(
    this.registry,
    "reload_failures_total",
    "Changes that did not load.",
    each("source", SOURCES),
  );
  private readonly notices = counter(
    this.registry,
    "webhook_notices_total",
    "Approval notices, by whether they were delivered.",
    each("result", ["delivered", "failed"]),
  );
  private readonly stale = new Map<Source, boolean>();
  private catalog: Catalog | undefined;

  /** Adds what is read at each scrape, once the parts exist. */
  expose(parts: Watched): Services["metrics"] {
    const { registry } = this;
    this.catalog = parts.catalog;
    this.followPolicy();
    // Undoing a broken edit of the policy loads nothing new, so only the catalog knows that it is over.
    const stale = (): Sample[] =>
      SOURCES.map((source) => [
        source === "policy" ? parts.catalog.stale : this.stale.get(source) === true,
        { source },
      ]);
    gauge(registry, "source_stale", "Whether this source holds a change that did not load.", stale, [
      "source",
    ]);
    gauge(
      registry,
      "certificate_expiry_timestamp_seconds",
      "When the listener's certificate expires.",
      () => [[this.certificateExpiresAt && this.certificateExpiresAt / 1000]],
    );
    watchReplica(registry, parts);
    const readStore = watchStore(registry, parts);
    return { contentType: registry.contentType, metrics: () => readStore().then(() => registry.metrics()) };
  }

  observe(event: AuditEvent): void {
    if (event.event === "policy" && event.change === "loaded") this.followPolicy();
    this.events.observe(event);
  }

  reloaded(source: Source, ok: boolean): void {
    this.stale.set(source, !ok);
    if (!ok) this.reloadFailures.inc({ source });
  }

  noticeSent(delivered: boolean): void {
    this.notices.inc({ result: delivered ? "delivered" : "failed" });
  }

  private followPolicy(): void {
    const policy = this.catalog?.policies.active;
    if (policy) this.events.follow(policy);
  }
}
