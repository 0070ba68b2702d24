import type {
  Approval,
  ApprovalFilter,
  ApprovalPage,
  ApprovalState,
  Rejection,
} from "../protocol/approval.js";
import { MAX_TIMEOUT_MS } from "../protocol/constants.js";
import type { EmergencyEnd, EmergencyList, EmergencyStart, EmergencyState } from "../protocol/emergency.js";
import type { ExplainRequest, Explanation } from "../protocol/explanation.js";
import { isJsonObject, type Json } from "../protocol/json.js";
import type { Resolution, Run, RunFilter, RunPage } from "../protocol/run.js";
import type {
  ResumedStore,
  SessionRecovery,
  StoreHold,
  StoreResumption,
  StoreState,
} from "../protocol/store.js";
import { JsonError, parseStrictJson } from "../protocol/strict-json.js";
import type {
  Activation,
  Publication,
  Release,
  Unshadowing,
  Version,
  VersionDetail,
  VersionDiff,
  VersionList,
} from "../protocol/version.js";
import { Channel } from "./channel.js";
import { type ClientOptions, readOptions } from "./options.js";

const REPLY_LIMITS = { maxBytes: Infinity, maxDepth: 128 };

export type AdminOptions = Pick<ClientOptions, "url" | "token" | "timeoutMs" | "ca">;

export interface PageOptions {
  limit?: number;
  /** The `next` of the page before. */
  after?: string;
}

/** The service refused an operation, or did not answer. */
export class AdminError extends Error {
  override readonly name = "AdminError";
  /** The HTTP status, if there was an answer. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

/** What reviewers and admins do. Each function rejects with an `AdminError`. */
export interface AdminClient {
  approvals: {
    list(options?: PageOptions & ApprovalFilter): Promise<ApprovalPage>;
    /** A caller gets only the state of its own. */
    get(id: string): Promise<Approval | ApprovalState>;
    approve(id: string, comment?: string): Promise<Approval>;
    /** The caller gets `message`, and never `comment`. */
    reject(id: string, comment?: string, options?: Pick<Rejection, "message">): Promise<Approval>;
    revoke(id: string, comment?: string): Promise<Approval>;
    cancel(id: string, comment?: string): Promise<Approval | ApprovalState>;
  };
  runs: {
    list(options?: PageOptions & RunFilter): Promise<RunPage>;
    get(id: string): Promise<Run>;
    resolve(id: string, resolution: Resolution): Promise<Run>;
  };
  /** A version is named by its hash, a prefix of that, `active` or `shadow`. */
  policies: {
    list(): Promise<VersionList>;
    get(version: string): Promise<VersionDetail>;
    diff(version: string, from?: string): Promise<VersionDiff>;
    publish(publication: Publication): Promise<Version>;
    /** Resolves once the version is the active one. Its `replicas` tell which have taken it. */
    activate(version: string, options?: Activation): Promise<Release>;
    rollback(options?: Activation): Promise<Release>;
    shadow(version: string): Promise<Release>;
    unshadow(options?: Unshadowing): Promise<Release>;
    delete(version: string): Promise<Version>;
  };
  emergencies: {
    list(): Promise<EmergencyList>;
    start(name: string, start: EmergencyStart): Promise<EmergencyState>;
    end(name: string, comment?: string, options?: Pick<EmergencyEnd, "expect">): Promise<EmergencyState>;
  };
  /** Keeps grants and sessions over a restart of Redis. */
  store: {
    get(): Promise<StoreState>;
    hold(hold: StoreHold): Promise<StoreState>;
    resume(options?: StoreResumption): Promise<ResumedStore>;
    recover(recovery: SessionRecovery): Promise<StoreState>;
  };
  /** What every rule makes of a request. It commits nothing, so its `allow` is no leave to act. */
  explain(request: ExplainRequest): Promise<Explanation>;
  close(): void;
}

/** Throws for a bad option. `timeoutMs` defaults to a minute, because publishing compiles the bundle. */
export function createAdminClient(options: AdminOptions = {}): AdminClient {
  const settings = readOptions({ timeoutMs: MAX_TIMEOUT_MS, ...options }, process.env);
  const channel = new Channel(settings, null);

  async function call<T>(path: string, body?: object): Promise<T> {
    const deadline = performance.now() + settings.timeoutMs;
    const exchange = await channel.send({ path, body: body && Buffer.from(JSON.stringify(body)), deadline });
    if (exchange.kind === "reply") return read(exchange.status, exchange.body) as T;
    const doubt = body && exchange.sent ? " The change may or may not have been made." : "";
    throw new AdminError(`There was no answer from ${settings.url.origin} (${exchange.code}).${doubt}`);
  }
  const get = <T>(path: string, query: object = {}): Promise<T> => call(path + searchOf(query));
  const post = <T>(path: string, body: object = {}): Promise<T> => call(path, body);
  const part = encodeURIComponent;

  return {
    approvals: {
      list: (query) => get("/approvals", query),
      get: (id) => get(`/approvals/${part(id)}`),
      approve: (id, comment) => post(`/approvals/${part(id)}/approve`, { comment }),
      reject: (id, comment, given) => post(`/approvals/${part(id)}/reject`, { comment, ...given }),
      revoke: (id, comment) => post(`/approvals/${part(id)}/revoke`, { comment }),
      cancel: (id, comment) => post(`/approvals/${part(id)}/cancel`, { comment }),
    },
    runs: {
      list: (query) => get("/runs", query),
      get: (id) => get(`/runs/${part(id)}`),
      resolve: (id, resolution) => post(`/runs/${part(id)}/resolve`, resolution),
    },
    policies: {
      list: () => get("/policies"),
      get: (version) => get(`/policies/${part(version)}`),
      diff: (version, from) => get(`/policies/${part(version)}/diff`, { from }),
      publish: (publication) => post("/policies", publication),
      activate: (version, given) => post(`/policies/${part(version)}/activate`, given),
      rollback: (given) => post("/policies/rollback", given),
      shadow: (version) => post(`/policies/${part(version)}/shadow`),
      unshadow: (given) => post("/policies/unshadow", given),
      delete: (version) => post(`/policies/${part(version)}/delete`),
    },
    emergencies: {
      list: () => get("/emergencies"),
      start: (name, start) => post(`/emergencies/${part(name)}/start`, start),
      end: (name, comment, given) => post(`/emergencies/${part(name)}/end`, { comment, ...given }),
    },
    store: {
      get: () => get("/store"),
      hold: (hold) => post("/store/hold", hold),
      resume: (given) => post("/store/resume", given),
      recover: (recovery) => post("/store/recover", recovery),
    },
    explain: (request) => post("/explain", request),
    close: () => channel.close(),
  };
}

function searchOf(query: object): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return given.length === 0 ? "" : `?${new URLSearchParams(given).toString()}`;
}

function read(status: number, body: Buffer): Json {
  let json: Json;
  try {
    json = parseStrictJson(body, REPLY_LIMITS);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw new AdminError(`The answer, with status ${status}, did not come from failshut.`, status);
  }
  if (status === 200) return json;
  const detail = isJsonObject(json) ? json.detail : undefined;
  throw new AdminError(
    typeof detail === "string" ? detail : `The service answered with status ${status}.`,
    status,
  );
}
