import type { Journal } from "../audit/journal.js";
import { Catalog, type CatalogOptions, type Policy } from "../catalog/index.js";
import type { Checker } from "../checks/index.js";
import { forbiddenUses, missingVariables } from "../remote/allowlist.js";
import { prepareLookups } from "../remote/lookups.js";
import type { Store } from "../state/index.js";
import type { Log } from "./resources.js";

export interface CatalogSettings {
  /** A folder, or `store`. */
  readonly policies: string;
  readonly floor?: string;
  readonly redis?: string;
  readonly checkHosts: readonly string[];
  readonly checkEnv: readonly string[];
}

interface CatalogParts {
  readonly store: Store;
  readonly journal: Journal;
  readonly checker: Pick<Checker, "prepare">;
  readonly log: Log;
  readonly mustLoad?: CatalogOptions["mustLoad"];
  readonly onFailure: () => void;
}

/** Rejects if a folder does not load. */
export function openCatalog(
  settings: CatalogSettings,
  { store, journal, checker, log, mustLoad = { floor: true, bundle: true }, onFailure }: CatalogParts,
): Promise<Catalog> {
  return Catalog.open({
    policies: settings.policies,
    floor: settings.floor,
    store,
    shared: settings.redis !== undefined,
    journal,
    mustLoad,
    objections: (policy, source) => objectionsTo(policy, source, settings),
    async prepare({ checks, lookups }) {
      await Promise.all([checker.prepare(checks), prepareLookups(lookups)]);
    },
    onWarnings: (warnings) => log.warn({ warnings }, "The policy has warnings."),
    onFailure(cause) {
      onFailure();
      log.error({ cause }, "The policy did not reload. The last good bundle stays in force.");
    },
    onDropped: (emergency) =>
      log.error({ emergency }, "The policy has dropped an emergency that is in force."),
  });
}

/** Files are the operator's own. A published bundle may be anyone's, so it reaches only what the operator lists. */
function objectionsTo(
  { checks, lookups }: Policy,
  source: Catalog["source"],
  { checkHosts: hosts, checkEnv: variables }: CatalogSettings,
): string[] {
  const published = source === "store" ? [...checks.filter(({ id, name }) => id === name), ...lookups] : [];
  const forbidden = forbiddenUses(published, { hosts, variables });
  // In this order, so that publishing cannot be used to find out which variables are set.
  return forbidden.length > 0 ? forbidden : missingVariables([...checks, ...lookups], process.env);
}
