import ipaddr from "ipaddr.js";
import type { CatalogSettings } from "../engine/open-catalog.js";
import type { ResourceSettings } from "../engine/resources.js";
import type { WebhookSettings } from "./webhook.js";

/** What `failshut serve` is told, by flag or by variable. */
export interface Settings extends CatalogSettings, ResourceSettings, WebhookSettings {
  readonly teams?: string;
  readonly host: string;
  readonly port: number;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly maxInFlight?: number;
  readonly drainDelay: number;
  readonly logLevel: string;

  readonly oidcClientSecret?: string;
  readonly oidcScopes?: readonly string[];

  readonly ephemeral?: boolean;
  readonly audit: string;
  readonly approvalWebhookSecret?: string;
}

/** Why these settings cannot go together, if they cannot. */
export function conflictIn(settings: Settings): string | undefined {
  const { host, credentials, oidcIssuer, oidcAudience, redis, ephemeral, tlsCert, tlsKey } = settings;
  const { oidcClientId, oidcIdClaim, oidcRoleMap, oidcVoteLifetime, oidcScopes } = settings;
  if (!isLoopback(host)) {
    if (credentials === undefined && oidcIssuer === undefined) {
      return "Without --credentials anyone could ask, so the service binds only to loopback. `failshut credential create` makes one.";
    }
    if (redis === undefined && ephemeral !== true) {
      return "Without --redis a restart forgets approvals, runs and limits. Beyond loopback, give --redis, or accept that with --ephemeral.";
    }
  }
  if ((tlsCert === undefined) !== (tlsKey === undefined))
    return "Give both --tls-cert and --tls-key, or neither.";
  if ((oidcIssuer === undefined) !== ((oidcAudience ?? oidcClientId) === undefined)) {
    return "Give both --oidc-issuer and --oidc-audience, or neither. --oidc-client-id can stand in for the audience.";
  }
  if (oidcIssuer === undefined && (oidcIdClaim ?? oidcRoleMap ?? oidcVoteLifetime) !== undefined)
    return "--oidc-id-claim, --oidc-role-map and --oidc-vote-lifetime need --oidc-issuer.";
  if (oidcClientId === undefined && oidcScopes !== undefined) return "--oidc-scopes needs --oidc-client-id.";
  if (settings.approvalWebhookEvents !== undefined && settings.approvalWebhook === undefined)
    return "--approval-webhook-events needs --approval-webhook. A team has its own, in the teams file.";
  return undefined;
}

function isLoopback(host: string): boolean {
  return (
    host.toLowerCase() === "localhost" ||
    (ipaddr.isValid(host) && ipaddr.process(host).range() === "loopback")
  );
}
