import { Registry } from "prom-client";
import type { Services } from "../../http/services.js";
import { NOTICE_RESULTS, type NoticeResult } from "../webhook.js";
import { countEvents } from "./events.js";
import { type Watched, watchReplica, watchStore } from "./gauges.js";
import { counter, each, gauge, ofTeam, type Sample } from "./instruments.js";

const SOURCES = ["policy", "credentials", "role_map", "certificate", "permit_key", "teams"] as const;
type Source = (typeof SOURCES)[number];

/** Labels hold only fixed words and names that the policy declares, so callers cannot add series. */
export class Metrics {
  /** When the listener's certificate expires, in epoch milliseconds, if it has one. */
  certificateExpiresAt: number | undefined;
  private readonly registry = new Registry();
  readonly countFor = countEvents(this.registry);
  private readonly reloadFailures = counter(
    this.registry,
    "reload_failures_total",
    "Changes that did not load.",
    each("source", SOURCES),
  );
  private readonly notices = counter(
    this.registry,
    "webhook_notices_total",
    "Tries to send a notice, by how they went.",
    each("result", NOTICE_RESULTS),
  );
  private readonly signIns = counter(
    this.registry,
    "sign_ins_total",
    "Sign-ins by redirect, by how they ended.",
    each("result", ["succeeded", "failed"]),
  );
  private readonly stale = new Map<Source, boolean>();

  /** Adds what is read at each scrape. */
  expose(parts: Watched): Services["metrics"] {
    const { registry } = this;
    // Undoing a broken edit of the policy loads nothing new, so only the catalog knows that it is over.
    const stale = (): Sample[] =>
      SOURCES.flatMap((source): Sample[] =>
        source === "policy"
          ? parts.teams().map(({ label, catalog }) => [catalog.stale, ofTeam(label, { source })])
          : [[this.stale.get(source) === true, { source }]],
      );
    gauge(registry, "source_stale", "Whether this source holds a change that did not load.", stale, [
      "team",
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

  reloaded(source: Source, ok: boolean): void {
    this.stale.set(source, !ok);
    if (!ok) this.reloadFailures.inc({ source });
  }

  signInEnded(ok: boolean): void {
    this.signIns.inc({ result: ok ? "succeeded" : "failed" });
  }

  noticesTried(result: NoticeResult, count: number): void {
    this.notices.inc({ result }, count);
  }
}
