import { Journal, type Observer } from "../audit/journal.js";
import type { Catalog } from "../catalog/index.js";
import { Engine } from "../engine/engine.js";
import { openCatalog } from "../engine/open-catalog.js";
import type { Resources } from "../engine/resources.js";
import { Admission, Share } from "../http/admission.js";
import type { Services } from "../http/services.js";
import { createOperations, ShadowReport } from "../operations/index.js";
import { describeFault } from "../protocol/fault.js";
import type { Log } from "./log.js";
import type { Metrics } from "./metrics/index.js";
import type { Settings } from "./settings.js";

export interface Surroundings {
  readonly log: Log;
  readonly metrics: Metrics;
  readonly observers: readonly Observer[];
}

export interface Assembly {
  readonly services: Services & { readonly health: { draining: boolean } };
  readonly catalog: Catalog;
}

/** Wires the parts together over the resources. Rejects if the policies do not load. */
export async function assemble(
  settings: Settings,
  resources: Resources,
  { log, metrics, observers }: Surroundings,
): Promise<Assembly> {
  const { directory, signer, store, trail, checker } = resources;
  const onFault = (error: unknown): void => log.error({ cause: describeFault(error) }, "The service failed.");
  const shadowReport = new ShadowReport();
  const listeners: Observer[] = [
    (event) => metrics.observe(event),
    (event) => shadowReport.observe(event),
    (event) => {
      if (event.event !== "policy" || event.change !== "loaded") return;
      log.info({ policyVersion: event.policyVersion }, "A policy is in force.");
    },
  ];
  const journal = new Journal(trail, [...listeners, ...observers], onFault);

  const catalog = await openCatalog(settings, {
    store,
    journal,
    checker,
    log,
    onFailure: () => metrics.reloaded("policy", false),
  });

  const admission = new Admission(settings.maxInFlight);
  const engine = new Engine({ ...resources, catalog, journal, roster: directory, clock: Date.now });
  const services = {
    directory,
    signer,
    admission,
    share: new Share(),
    engine,
    ...createOperations({ store, roster: directory, catalog, journal, shadowReport }),
    metrics: metrics.expose({
      catalog,
      store,
      signer,
      trail: journal,
      admission,
      engine,
      roster: directory,
    }),
    health: {
      draining: false,
      report: () => ({
        trail: journal.healthy,
        store: store.available,
        policy: catalog.policies.active !== undefined,
      }),
    },
    publicUrl: settings.publicUrl,
    onFault,
  };
  return { services, catalog };
}
