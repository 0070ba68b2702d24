import type { Server as TlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import type { FastifyInstance } from "fastify";
import type { Catalog } from "../catalog/index.js";
import { closeResources, openResources, type Resources } from "../engine/resources.js";
import { createApp } from "../http/app.js";
import { type Assembly, assemble } from "./assemble.js";
import { followCertificate, readCertificate } from "./certificate.js";
import { drain } from "./drain.js";
import { createLog, type Log } from "./log.js";
import { Metrics } from "./metrics/index.js";
import { conflictIn, type Settings } from "./settings.js";
import type { ApprovalWebhook } from "./webhook.js";

export interface Server {
  readonly url: string;
  readonly catalog: Catalog;
  /** Finishes what has been accepted, then seals the trail. */
  close(): Promise<void>;
}

/** Starts the service. `adapt` lets a host stand between it and its resources. Leaves nothing open if it rejects. */
export async function startServer(
  settings: Settings,
  adapt = (resources: Resources): Resources => resources,
): Promise<Server> {
  const conflict = conflictIn(settings);
  if (conflict) throw new Error(conflict);
  const log = createLog(settings.logLevel);
  const metrics = new Metrics();
  const certificate = await readCertificate(settings);
  metrics.certificateExpiresAt = certificate?.expiresAt;
  let url = "";
  const webhook = await openWebhook(settings, log, metrics, () => settings.publicUrl ?? url);
  const resources = adapt(await openResources(settings, log, (source, ok) => metrics.reloaded(source, ok)));
  let assembly: Assembly | undefined;

  async function closeParts(): Promise<void> {
    await Promise.all([assembly?.catalog.close(), assembly?.services.engine.close(), webhook?.close()]);
    await closeResources(resources);
  }

  try {
    assembly = await assemble(settings, resources, {
      log,
      metrics,
      observers: [(event) => webhook?.observe(event)],
    });
    const { services, catalog } = assembly;
    const app = createApp(services, certificate?.pem);
    url = `${certificate ? "https" : "http"}://${await listen(app, settings)}`;
    const renewals = certificate && followCertificate(certificate, app.server as TlsServer, log, metrics);
    let closing: Promise<void> | undefined;
    const close = async (): Promise<void> => {
      services.health.draining = true;
      clearInterval(renewals);
      await drain(app.server, services.admission, settings.drainDelay);
      await closeParts();
    };
    return { url, catalog, close: () => (closing ??= close()) };
  } catch (error) {
    await closeParts();
    throw error;
  }
}

async function listen(app: FastifyInstance, { host, port }: Settings): Promise<string> {
  try {
    await app.listen({ host, port });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") throw error;
    throw new Error(`Port ${port} is in use. Choose another with --port or FAILSHUT_PORT.`, { cause: error });
  }
  const { address, family, port: bound } = app.server.address() as AddressInfo;
  return `${family === "IPv6" ? `[${address}]` : address}:${bound}`;
}

async function openWebhook(
  settings: Settings,
  log: Log,
  metrics: Metrics,
  baseUrl: () => string,
): Promise<ApprovalWebhook | undefined> {
  const { approvalWebhook: url, approvalWebhookSecret: secret = "" } = settings;
  if (url === undefined) return undefined;
  const { ApprovalWebhook } = await import("./webhook.js");
  return new ApprovalWebhook({
    url,
    secret,
    link: (approval) => `${baseUrl().replace(/\/+$/, "")}/console#/approvals/${approval}`,
    onSent(cause) {
      metrics.noticeSent(cause === undefined);
      if (cause !== undefined) log.warn({ cause }, "An approval notice was not delivered.");
    },
  });
}
