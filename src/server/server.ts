import type { Server as TlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import type { FastifyInstance } from "fastify";
import type { Catalog } from "../catalog/index.js";
import { closeResources, type Log, openResources, type Resources } from "../engine/resources.js";
import { createApp } from "../http/app.js";
import type { SignIn } from "../identity/index.js";
import { followCertificate, readCertificate } from "./certificate.js";
import { drain } from "./drain.js";
import { createLog } from "./log.js";
import { Metrics } from "./metrics/index.js";
import { conflictIn, type Settings } from "./settings.js";
import { Teams } from "./teams.js";

export interface Server {
  readonly url: string;
  /** That of the team `default`. */
  readonly catalog: Catalog;
  readonly teams: () => string[];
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
  const signIn = await openSignIn(settings, log, metrics);
  let url = "";
  const resources = adapt(await openResources(settings, log, (source, ok) => metrics.reloaded(source, ok)));
  const baseUrl = (): string => (settings.publicUrl ?? url).replace(/\/+$/, "");
  const teams = new Teams(settings, resources, { log, metrics, signIn, baseUrl });

  async function closeParts(): Promise<void> {
    await teams.close();
    await closeResources(resources);
  }

  try {
    const { services, catalog } = await teams.open();
    const app = createApp(services, certificate?.pem);
    url = `${certificate ? "https" : "http"}://${await listen(app, settings)}`;
    const renewals = certificate && followCertificate(certificate, app.server as TlsServer, log, metrics);
    let closing: Promise<void> | undefined;
    const close = async (): Promise<void> => {
      teams.draining = true;
      clearInterval(renewals);
      await drain(app.server, teams.admission, settings.drainDelay);
      await closeParts();
    };
    return { url, catalog, teams: services.teams.names, close: () => (closing ??= close()) };
  } catch (error) {
    await closeParts();
    throw error;
  }
}

async function openSignIn(settings: Settings, log: Log, metrics: Metrics): Promise<SignIn | undefined> {
  const { oidcIssuer: issuer, oidcClientId: clientId } = settings;
  if (issuer === undefined || clientId === undefined) return undefined;
  const { SignIn } = await import("../identity/sign-in.js");
  let quietUntil = 0;
  return new SignIn({
    issuer,
    clientId,
    clientSecret: settings.oidcClientSecret,
    scopes: settings.oidcScopes,
    likelyScopes: ["profile", "email", settings.oidcRolesClaim],
    onEnd(cause) {
      metrics.signInEnded(cause === undefined);
      // Anyone can make one fail, and that must not fill the log.
      if (cause === undefined || performance.now() < quietUntil) return;
      quietUntil = performance.now() + 1000;
      log.warn({ cause }, "A sign-in failed.");
    },
  });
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
