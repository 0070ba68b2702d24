import { readFile, realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { openTrail, type Trail } from "../audit/index.js";
import { Checker } from "../checks/index.js";
import {
  type Directory,
  type Issuer,
  openDirectory,
  openUserIssuer,
  type UserSettings,
} from "../identity/index.js";
import type { PermitKeys } from "../identity/permit-keys.js";
import type { Recorder } from "../recording/recorder.js";
import { Lookups } from "../remote/lookups.js";
import type { RootStore } from "../state/index.js";
import { type Retention, retentionOf } from "../state/retention.js";
import { MemoryStore } from "../state/store/memory-store.js";

/** A pino logger fits. */
export type Log = Record<
  "info" | "warn" | "error",
  (details: Record<string, unknown>, message: string) => void
>;

export interface ResourceSettings extends UserSettings, Partial<Retention> {
  readonly credentials?: string;
  readonly adminToken?: string;
  readonly oidcIssuer?: string;
  readonly oidcAudience?: string;
  readonly oidcRolesClaim: string;
  readonly oidcSubjectsClaim?: string;
  readonly oidcJwksUrl?: string;
  /** The console's client at the issuer. Its ID tokens are credentials. */
  readonly oidcClientId?: string;
  readonly oidcIdClaim?: string;
  readonly oidcRoleMap?: string;
  /** In milliseconds. */
  readonly oidcVoteLifetime?: number;

  /** Files of Ed25519 keys. The first key signs permits. */
  readonly permitKey?: string | readonly string[];
  /** Where others reach the service. It is a permit's `iss`. */
  readonly publicUrl?: string;

  readonly redis?: string;
  readonly namespace: string;
  readonly redisEpoch?: string;
  readonly redisUsername?: string;
  readonly redisPassword?: string;
  readonly redisTls?: boolean;
  readonly redisCa?: string;
  readonly redisSentinelMaster?: string;
  readonly redisSentinelPassword?: string;
  readonly redisCluster?: boolean;

  /** A folder, or `-`. Without one, no trail is written. */
  readonly audit?: string;
  readonly auditKey?: string;
  readonly auditFileMb: number;
  readonly auditKeepFiles?: number;

  /** A folder. Without one, no request is recorded. */
  readonly record?: string;
  readonly recordMb?: number;
  /** In milliseconds. */
  readonly keepRecords?: number;
}

/** What an engine needs from outside itself. */
export interface Resources {
  readonly directory: Directory;
  readonly signer: PermitKeys | undefined;
  readonly store: RootStore;
  readonly trail: Trail | undefined;
  readonly recorder: Recorder | undefined;
  readonly checker: Pick<Checker, "prepare" | "run" | "close">;
  readonly lookups: Pick<Lookups, "get" | "close">;
  readonly userIssuer: Pick<Issuer, "verify" | "close"> | undefined;
}

/** Leaves nothing open if it rejects. */
export async function openResources(
  settings: ResourceSettings,
  log: Log,
  onReload: (source: "credentials" | "role_map" | "permit_key", ok: boolean) => void = () => {},
): Promise<Resources> {
  const directory = await openCredentials(settings, log, onReload);
  let signer: PermitKeys | undefined;
  let store: RootStore | undefined;
  let recorder: Recorder | undefined;
  let userIssuer: Issuer | undefined;
  try {
    signer = await openPermitKeys(settings, log, (ok) => onReload("permit_key", ok));
    userIssuer = await openUsers(settings, log);
    store = await openStore(settings, log);
    recorder = await openRecorder(settings, log);
    const trail = await openAudit(settings, log);
    return {
      directory,
      signer,
      store,
      trail,
      recorder,
      userIssuer,
      checker: new Checker(process.env),
      lookups: new Lookups(process.env),
    };
  } catch (error) {
    directory.close();
    signer?.close();
    userIssuer?.close();
    await Promise.all([store?.close(), recorder?.close()]);
    throw error;
  }
}

export async function closeResources(resources: Resources): Promise<void> {
  const { directory, signer, store, trail, recorder, checker, lookups, userIssuer } = resources;
  directory.close();
  signer?.close();
  userIssuer?.close();
  await Promise.all([trail?.close(), recorder?.close(), store.close(), checker.close(), lookups.close()]);
}

function openCredentials(
  settings: ResourceSettings,
  log: Log,
  onReload: (source: "credentials" | "role_map", ok: boolean) => void,
): Promise<Directory> {
  const { oidcIssuer: issuer } = settings;
  const audience = audiencesOf(settings);
  return openDirectory({
    credentialsFile: settings.credentials,
    adminToken: settings.adminToken,
    oidc:
      issuer !== undefined && audience.length > 0
        ? {
            issuer,
            audience,
            jwksUrl: settings.oidcJwksUrl,
            idClaim: settings.oidcIdClaim,
            rolesClaim: settings.oidcRolesClaim,
            subjectsClaim: settings.oidcSubjectsClaim,
            roleMapFile: settings.oidcRoleMap,
            voteLifetimeMs: settings.oidcVoteLifetime,
          }
        : undefined,
    onReload(result) {
      onReload("credentials", result.ok);
      if (result.ok) return log.info({}, "The credentials were reloaded.");
      log.error(
        { cause: result.message },
        "The credentials did not load. The last good file stays in force.",
      );
    },
    onIssuerFailure: (cause) => log.error({ cause }, "The OIDC issuer's keys could not be fetched."),
    onRefused: (cause) => log.warn({ cause }, "An OIDC token was refused."),
    onRoleMapReload(cause) {
      onReload("role_map", cause === undefined);
      if (cause === undefined) log.info({}, "The role map was reloaded.");
      else log.error({ cause }, "The role map did not load. The last good file stays in force.");
    },
  });
}

function audiencesOf({ oidcAudience, oidcClientId }: ResourceSettings): string[] {
  return [oidcAudience, oidcClientId].filter((audience) => audience !== undefined);
}

async function openPermitKeys(
  { permitKey, publicUrl }: ResourceSettings,
  log: Log,
  onReload: (ok: boolean) => void,
): Promise<PermitKeys | undefined> {
  if (permitKey === undefined) return undefined;
  const { PermitKeys } = await import("../identity/permit-keys.js");
  return PermitKeys.open({
    files: [permitKey].flat(),
    issuer: publicUrl,
    onReload(cause) {
      onReload(cause === undefined);
      if (cause === undefined) log.info({}, "The permit keys were reloaded.");
      else log.error({ cause }, "The permit keys did not load. The last good ones stay in force.");
    },
  });
}

function openUsers(settings: ResourceSettings, log: Log): Promise<Issuer | undefined> {
  const { userIssuer, userAudience, oidcIssuer } = settings;
  if (userIssuer === oidcIssuer && audiencesOf(settings).some((audience) => audience === userAudience))
    log.warn(
      {},
      "Users' tokens are also credentials, so an agent can vote as its user. Give them another audience.",
    );
  return openUserIssuer(settings, (cause) =>
    log.error({ cause }, "The user issuer's keys could not be fetched."),
  );
}

async function openStore(settings: ResourceSettings, log: Log): Promise<RootStore> {
  const retention = retentionOf(settings);
  if (settings.redis === undefined) return new MemoryStore({ retention });
  const { openRedisStore } = await import("../state/store/redis-store.js");
  return openRedisStore({
    url: settings.redis,
    namespace: settings.namespace,
    retention,
    epoch: settings.redisEpoch,
    username: settings.redisUsername,
    password: settings.redisPassword,
    tls: settings.redisTls,
    tlsCa: settings.redisCa === undefined ? undefined : await readFile(settings.redisCa, "utf8"),
    sentinelMaster: settings.redisSentinelMaster,
    sentinelPassword: settings.redisSentinelPassword,
    cluster: settings.redisCluster,
    onEvent({ available, cause, node }) {
      if (available) log.info({ node }, "Redis is available.");
      else
        log.error({ cause, node }, "Redis is unavailable. Decisions that need it are `store_unavailable`.");
    },
  });
}

async function openRecorder(settings: ResourceSettings, log: Log): Promise<Recorder | undefined> {
  const { record: folder, recordMb, keepRecords, audit } = settings;
  if (folder === undefined) return undefined;
  if (audit !== undefined && resolve(audit) === resolve(folder))
    throw new Error("Records hold arguments, so they need a folder apart from the trail's.");
  const { Recorder } = await import("../recording/recorder.js");
  return Recorder.open({
    folder,
    maxMb: recordMb,
    keepMs: keepRecords,
    onFailure: (cause) =>
      log.error({ cause }, "Records cannot be written, and are dropped. Decisions go on."),
  });
}

async function openAudit(settings: ResourceSettings, log: Log): Promise<Trail | undefined> {
  if (settings.audit === undefined) return undefined;
  return openTrail({
    target: settings.audit,
    key: settings.auditKey,
    maxFileBytes: settings.auditFileMb * 2 ** 20,
    keepFiles: settings.auditKeepFiles,
    onFailure: (cause) => log.error({ cause }, "The audit trail cannot be written, so nothing is allowed."),
  });
}

/** The files and folders that these settings name, each as it was given and with its links followed. */
export async function pathsIn(
  settings: ResourceSettings & { policies: string; floor?: string; teams?: string },
): Promise<string[]> {
  const { policies, floor, teams, credentials, oidcRoleMap, permitKey, audit, record } = settings;
  const named = [
    policies !== "store" && policies,
    floor,
    teams,
    credentials,
    oidcRoleMap,
    permitKey,
    audit !== "-" && audit,
    record,
  ];
  const paths = named.flat().flatMap((path) => (path ? resolve(path) : []));
  return [
    ...new Set([...paths, ...(await Promise.all(paths.map((path) => realpath(path).catch(() => path))))]),
  ];
}
