import { Journal } from "../audit/journal.js";
import type { Catalog } from "../catalog/index.js";
import { type Client, clientOver } from "../client/client.js";
import { type ClientOptions, readSharedOptions } from "../client/options.js";
import { localCall, phaseIn } from "../decide/index.js";
import { actingAs, LOCAL_ADMIN, LOCAL_CALLER, membersOf, newToken, rosterOf } from "../identity/index.js";
import type {
  Approval,
  ApprovalFilter,
  ApprovalPage,
  ApprovalState,
  Rejection,
} from "../protocol/approval.js";
import { conformTo } from "../protocol/conform.js";
import { isTeamName, TEAM_NAME_RULE } from "../protocol/constants.js";
import { EmergencyStart, type EmergencyState } from "../protocol/emergency.js";
import { ExplainRequest, type Explanation } from "../protocol/explanation.js";
import { describeFault } from "../protocol/fault.js";
import { Refusal } from "../protocol/refusal.js";
import { Resolution, type Run, type RunFilter, type RunPage } from "../protocol/run.js";
import type { KeySet } from "../protocol/service.js";
import type { Paging, Store } from "../state/index.js";
import { EmbeddedTransport } from "./embedded.js";
import { Engine } from "./engine.js";
import { type CatalogSettings, openCatalog } from "./open-catalog.js";
import { closeResources, type Log, openResources, pathsIn, type ResourceSettings } from "./resources.js";

export type * from "../client/index.js";

/** The options that `failshut serve` also has bear the names of its flags, and mean the same. */
export interface EngineOptions
  extends
    Partial<Omit<CatalogSettings & ResourceSettings, "policies" | "adminToken">>,
    Pick<ClientOptions, "timeoutMs" | "onDecision" | "metrics"> {
  /** A folder, which is followed as it changes, or `store` for the active version in `redis`. */
  policies: string;
  /** The team of a server on the same `redis`, whose state and reviewers to share. With --teams, name `default` too. */
  team?: string;
  /** Who asks, as conditions and the trail see it. Defaults to `local`. */
  caller?: { id: string; roles?: string[] };
  /** Hears of failed reloads and outages. By default they become process warnings. */
  log?: Log;
}

/** A client whose service is in this process. The functions that it adds act as the admin, and reject with the cause. */
export interface EmbeddedEngine extends Client {
  approvals: {
    list(options?: ApprovalFilter & Partial<Paging>): Promise<ApprovalPage>;
    approve(id: string, comment?: string): Promise<Approval | ApprovalState>;
    reject(
      id: string,
      comment?: string,
      options?: Pick<Rejection, "message">,
    ): Promise<Approval | ApprovalState>;
  };
  runs: {
    list(options?: RunFilter & Partial<Paging>): Promise<RunPage>;
    resolve(id: string, resolution: Resolution): Promise<Run>;
  };
  emergencies: {
    start(name: string, start: EmergencyStart): Promise<EmergencyState>;
    end(name: string, comment?: string): Promise<EmergencyState>;
  };
  /** What every rule makes of a request. It commits nothing, so its `allow` is no leave to act. */
  explain(request: ExplainRequest): Promise<Explanation>;
  /** The public keys of `permitKey`, for a verifier's `keys`. */
  permitKeys(): KeySet;
}

/** Every option, so that one which is misspelt is refused rather than a floor or a trail left out. */
const DEFAULTS = {
  policies: undefined,
  floor: undefined,
  checkHosts: [],
  checkEnv: [],
  credentials: undefined,
  oidcIssuer: undefined,
  oidcAudience: undefined,
  oidcRolesClaim: "roles",
  oidcSubjectsClaim: undefined,
  oidcJwksUrl: undefined,
  oidcClientId: undefined,
  oidcIdClaim: undefined,
  oidcRoleMap: undefined,
  oidcVoteLifetime: undefined,
  permitKey: undefined,
  publicUrl: undefined,
  userIssuer: undefined,
  userAudience: undefined,
  userJwksUrl: undefined,
  userIdClaim: undefined,
  redis: undefined,
  namespace: "default",
  redisEpoch: undefined,
  redisUsername: undefined,
  redisPassword: undefined,
  redisTls: undefined,
  redisCa: undefined,
  redisSentinelMaster: undefined,
  redisSentinelPassword: undefined,
  redisCluster: undefined,
  keepApprovals: undefined,
  keepRuns: undefined,
  keepReceipts: undefined,
  keepSessions: undefined,
  audit: undefined,
  auditKey: undefined,
  auditFileMb: 64,
  auditKeepFiles: undefined,
  record: undefined,
  recordMb: undefined,
  keepRecords: undefined,
  team: undefined,
  caller: undefined,
  log: { info() {}, warn: emitWarning, error: emitWarning },
  timeoutMs: undefined,
  onDecision: undefined,
  metrics: undefined,
} satisfies Record<keyof EngineOptions, unknown>;

const asResolution = conformTo(Resolution);
const asStart = conformTo(EmergencyStart);
const asExplainRequest = conformTo(ExplainRequest);

/** Opens the service's own core, with no HTTP. Rejects with the cause, and leaves nothing open, if it cannot. */
export async function createEngine(options: EngineOptions): Promise<EmbeddedEngine> {
  const shared = readSharedOptions(options, Object.keys(DEFAULTS));
  const { policies, team } = options;
  if (typeof policies !== "string" || policies === "") throw new TypeError("`policies` must name a folder.");
  if (team !== undefined && !isTeamName(team)) throw new TypeError(`\`team\` must be ${TEAM_NAME_RULE}.`);
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const settings = {
    ...DEFAULTS,
    ...(Object.fromEntries(given) as object),
    policies,
    adminToken: newToken(),
  };
  const log: Log = settings.log;
  const caller = options.caller ? actingAs(options.caller) : LOCAL_CALLER;

  const resources = await openResources(settings, log);
  const { directory, signer, trail, checker } = resources;
  const onFault = (error: unknown): void => log.error({ cause: describeFault(error) }, "The engine failed.");
  const journal = new Journal(trail, [], onFault, team);
  let store: Store = resources.store;
  let catalog: Catalog;
  try {
    if (team !== undefined) store = await resources.store.forTeam(team);
    catalog = await openCatalog(settings, { store, journal, checker, log, onFailure() {} });
  } catch (error) {
    await closeResources(resources);
    throw error;
  }
  const roster =
    team === undefined
      ? directory
      : rosterOf(
          directory,
          membersOf(team, () => false),
        );
  const paths = pathsIn(settings);
  const engine = new Engine({
    ...resources,
    ownPaths: () => paths,
    team,
    store,
    catalog,
    journal,
    roster,
    clock: Date.now,
  });
  const transport = new EmbeddedTransport(engine, caller);
  const client = clientOver(transport, shared);

  async function vote(
    kind: "approve" | "reject",
    id: string,
    remark: Rejection,
  ): Promise<Approval | ApprovalState> {
    if (!directory.open) throw new Refusal("forbidden", "With credentials, reviewers vote through a server.");
    return engine.approvals.vote(id, { ...remark, vote: kind, by: LOCAL_ADMIN });
  }

  async function close(): Promise<void> {
    await client.close();
    await transport.idle(performance.now() + shared.timeoutMs);
    await Promise.all([catalog.close(), engine.close()]);
    await closeResources(resources);
  }

  let closing: Promise<void> | undefined;
  return {
    ...client,
    approvals: {
      list: ({ limit = 50, after, ...filter } = {}) =>
        engine.approvals.list(filter, LOCAL_ADMIN, { limit, after }),
      approve: (id, comment) => vote("approve", id, { comment }),
      reject: (id, comment, given) => vote("reject", id, { comment, ...given }),
    },
    runs: {
      list: ({ limit = 50, after, ...filter } = {}) => engine.runs.list(filter, { limit, after }),
      resolve: async (id, resolution) => engine.runs.resolve(id, LOCAL_ADMIN, asResolution(resolution)),
    },
    emergencies: {
      start: async (name, start) => engine.emergencies.start(name, LOCAL_ADMIN, asStart(start)),
      end: (name, comment) => engine.emergencies.end(name, LOCAL_ADMIN, { comment }),
    },
    async explain(request) {
      const { caller: named, user, ...body } = asExplainRequest(JSON.parse(JSON.stringify(request)));
      return engine.explain(localCall(named ? actingAs(named) : caller, body, user), body, phaseIn(body));
    },
    permitKeys: () => signer?.keySet ?? { keys: [] },
    close: () => (closing ??= close()),
  };
}

function emitWarning(details: Record<string, unknown>, message: string): void {
  process.emitWarning(message, { type: "FailshutWarning", detail: Object.values(details).join("\n") });
}
