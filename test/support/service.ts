import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { readTrail } from "../../src/audit/index.js";
import { sha256 } from "../../src/protocol/digest.js";
import type { Resources } from "../../src/engine/resources.js";
import { startServer } from "../../src/server/server.js";
import type { Settings } from "../../src/server/settings.js";
import { cleanEnvironment, MAIN, ROOT } from "./command.js";
import { writeFiles } from "./scratch.js";

/** A credential's token follows from its id. */
export const tokenOf = (id: string) => `test-token-for-${id}-0123456789abcdef`;

export type Credentials = Record<
  string,
  string[] | { roles: string[]; subjects?: string[]; expires?: string }
>;

export function credentialsFile(credentials: Credentials) {
  const entries = Object.entries(credentials).map(([id, entry]) => ({
    id,
    sha256: sha256(tokenOf(id)),
    ...(Array.isArray(entry) ? { roles: entry } : entry),
  }));
  return JSON.stringify({ credentials: entries });
}

interface CallOptions {
  /** The id of the credential to present. */
  as?: string;
  headers?: Record<string, string>;
}

/** Plain HTTP calls to a service. Without credentials, `admin` holds the admin token. */
export function callsTo(url: string, caller?: string) {
  async function call(method: string, path: string, body: unknown, { as, headers }: CallOptions = {}) {
    const reply = await fetch(url + path, {
      method,
      headers: {
        // Generous, because tests share a small machine.
        "failshut-timeout-ms": "20000",
        ...(body !== undefined && { "content-type": "application/json" }),
        ...(as && { authorization: `Bearer ${tokenOf(as)}` }),
        ...headers,
      },
      ...(body !== undefined && {
        body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
      }),
    });
    const text = await reply.text();
    const json = reply.headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined;
    return { status: reply.status, headers: reply.headers, text, json };
  }
  const post = (path: string, body: unknown = {}, options?: CallOptions) => call("POST", path, body, options);
  return {
    url,
    post,
    get: (path: string, options?: CallOptions) => call("GET", path, undefined, options),
    decide: async (request: unknown, options?: CallOptions) =>
      (await post("/decide", request, { as: caller, ...options })).json,
    vote: (vote: string, id: string, as = "admin") => post(`/approvals/${id}/${vote}`, {}, { as }),
  };
}

export interface ServiceOptions extends Partial<Omit<Settings, "floor" | "credentials" | "teams">> {
  /** The text of a bundle's one file, or its files by name. `policies` names a folder instead. */
  policy?: string | Record<string, string | Uint8Array>;
  /** The text of the floor's one file. */
  floor?: string;
  /** For each team, the text of its bundle's one file, or `store`. */
  teams?: Record<string, string>;
  /** `decide` presents the first. */
  credentials?: Credentials;
  adapt?: (resources: Resources) => Resources;
}

/** The real service, in this process, on a free port. The caller must `close` it. */
export async function openService({ policy, floor, teams, credentials, adapt, ...settings }: ServiceOptions) {
  const folder = mkdtempSync(join(tmpdir(), "failshut-"));
  const at = (name: string) => join(folder, name);
  if (policy) writeFiles(at("policies"), typeof policy === "string" ? { "policy.yaml": policy } : policy);
  if (floor) writeFiles(at("floor"), { "floor.yaml": floor });
  if (credentials) writeFiles(folder, { "credentials.json": credentialsFile(credentials) });
  if (teams) {
    const listed = Object.entries(teams).map(([name, text]) => {
      if (text !== "store") writeFiles(at(name), { "policy.yaml": text });
      return [name, { policies: text === "store" ? text : name }];
    });
    writeFiles(folder, { "teams.yaml": JSON.stringify({ teams: Object.fromEntries(listed) }) });
  }
  const remove = () => rmSync(folder, { recursive: true, force: true });
  const audit = settings.audit ?? at("audit");
  const server = await startServer(
    {
      policies: at("policies"),
      floor: floor && at("floor"),
      teams: teams && at("teams.yaml"),
      credentials: credentials && at("credentials.json"),
      adminToken: tokenOf("admin"),
      host: "127.0.0.1",
      port: 0,
      drainDelay: 0,
      logLevel: "silent",
      oidcRolesClaim: "roles",
      namespace: "test",
      audit,
      auditFileMb: 64,
      checkHosts: [],
      checkEnv: [],
      ...settings,
    },
    adapt,
  ).catch((error) => {
    remove();
    throw error;
  });
  return {
    ...callsTo(server.url, credentials && Object.keys(credentials)[0]),
    server,
    team: (name: string) => callsTo(`${server.url}/teams/${name}`, `${name}-bot`),
    /** Holds `policies/`, `floor/`, `credentials.json` and `audit/`. */
    folder,
    trail: () => eventsIn(audit),
    close: () => server.close().then(remove),
  };
}
export type Service = Awaited<ReturnType<typeof openService>>;

/** `openService` for one test, closed when it ends. */
export async function startService(options: ServiceOptions) {
  const service = await openService(options);
  onTestFinished(service.close);
  return service;
}

export async function eventsIn(audit: string) {
  const events: any[] = [];
  for await (const event of readTrail(audit)) events.push(event);
  return events;
}

/** The built `failshut serve`, as a process of its own, for one test. It takes a free port unless told otherwise. */
export async function spawnService(
  args: string[],
  env: Record<string, string> = {},
  main = MAIN,
  cwd = ROOT,
) {
  const child = spawn(process.execPath, [main, "serve", ...args], {
    cwd,
    env: cleanEnvironment({ FAILSHUT_PORT: "0", FAILSHUT_ADMIN_TOKEN: tokenOf("admin"), ...env }),
  });
  const exited = once(child, "close").then(([code]) => code);
  const stop = (signal: NodeJS.Signals = "SIGTERM") => (child.kill(signal), exited);
  onTestFinished(() => stop("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  const url = await new Promise<string>((resolve, reject) => {
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        output[stream] += text;
        const listening = /listening on (\S+)\n/.exec(output[stream]);
        if (listening) resolve(listening[1]!);
      });
    }
    void exited.then((code) => reject(new Error(`The service exited with ${code}: ${output.stderr}`)));
  });
  return { ...callsTo(url), child, output, stop };
}
