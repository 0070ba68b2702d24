import { hash } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Redis } from "ioredis";
import { folderWith, freePort, launch, LOAD_CORE } from "./processes.js";
import * as workload from "./workload.js";

export const TOKEN = "a-token-for-the-benchmark-0123456789abcdef";
export const HEADERS = { "content-type": "application/json", authorization: `Bearer ${TOKEN}` };

const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const answers = (url) => async () => (await fetch(url)).ok;

async function address() {
  const port = await freePort();
  return { port, origin: `http://127.0.0.1:${port}` };
}

/** As in production: credentials, schemas, metrics and the trail in files. */
export async function startFailshut({
  actions = 200,
  policy = workload.failshutPolicy(actions),
  flags = [],
  files = {},
  env,
  core,
} = {}) {
  const { port, origin } = await address();
  const credentials = [
    { id: "bench", sha256: hash("sha256", TOKEN), roles: ["caller", "monitor", "reviewer", "*:caller"] },
  ];
  const folder = folderWith({
    "policies/policy.yaml": policy,
    "credentials.json": JSON.stringify({ credentials }),
    ...files,
  });
  const serve = [
    "serve",
    "--port",
    port,
    "--credentials",
    "credentials.json",
    "--audit-keep-files",
    2,
    ...flags,
  ];
  const server = await launch([process.execPath, near("../../../dist/cli/main.js"), ...serve], {
    cwd: folder,
    env,
    core,
    isReady: answers(`${origin}/readyz`),
  });
  const requests = workload.requestMix(actions).map(workload.failshutRequest);
  return {
    ...server,
    folder,
    origin,
    path: "/decide",
    requests,
    allows: ({ outcome }) => outcome === "allow",
  };
}

const GENEROUS_LIMIT = 'limits: [{id: hourly, actions: ["*"], per: subject.id, max: 1000000000, window: 1h}]';

/** Each request charges a limit and opens a run. Only allowed ones are sent, because only those reach the store. */
export async function startStateful(redis) {
  const policy = workload.failshutPolicy(200) + GENEROUS_LIMIT;
  const server = await startFailshut({ policy, flags: ["--redis", redis.url] });
  const requests = [];
  for (const request of server.requests) {
    if (server.allows(await post(server, request)))
      requests.push({ ...request, runKey: "UNIQUE", requestId: "UNIQUE" });
  }
  return { ...server, requests };
}

export async function startOpa() {
  const { port, origin } = await address();
  const flags = ["--addr", `127.0.0.1:${port}`, "--skip-version-check", "--log-level", "error"];
  const server = await launch(["opa", "run", "--server", ...flags, "gate.rego"], {
    cwd: folderWith({ "gate.rego": workload.opaPolicy(200) }),
    isReady: answers(`${origin}/health`),
  });
  const requests = workload.requestMix(200).map(workload.opaRequest);
  return {
    ...server,
    origin,
    path: "/v1/data/gate/allow",
    requests,
    allows: ({ result }) => result === true,
  };
}

export async function startCerbos() {
  const { port, origin } = await address();
  const config = {
    server: { httpListenAddr: `127.0.0.1:${port}`, grpcListenAddr: "unix:grpc.sock" },
    engine: { strictEvaluation: true },
    storage: { driver: "disk", disk: { directory: "policies" } },
    telemetry: { disabled: true },
  };
  const policies = workload
    .cerbosPolicies(200)
    .map((policy, n) => [`policies/${n}.json`, JSON.stringify(policy)]);
  const server = await launch(["cerbos", "server", "--config=config.yaml", "--log-level=error"], {
    cwd: folderWith({ "config.yaml": JSON.stringify(config), ...Object.fromEntries(policies) }),
    env: { CERBOS_NO_TELEMETRY: "1" },
    isReady: answers(`${origin}/_cerbos/health`),
  });
  const requests = workload.requestMix(200).map(workload.cerbosRequest);
  const allows = ({ results }) => results[0].actions.run === "EFFECT_ALLOW";
  return { ...server, origin, path: "/api/check/resources", requests, allows };
}

export async function startEmptyRoute() {
  const { port, origin } = await address();
  const server = await launch([process.execPath, near("empty-route.js"), port], {
    isReady: answers(`${origin}/healthz`),
  });
  return {
    ...server,
    origin,
    path: "/decide",
    requests: workload.requestMix(200).map(workload.failshutRequest),
  };
}

/** It shares the load generator's core, so that the service has one to itself, as its peers do. */
export async function startRedis() {
  const port = await freePort();
  const client = new Redis({ host: "127.0.0.1", port, retryStrategy: () => 20 }).on("error", () => {});
  const server = await launch(["redis-server", "--port", port, "--bind", "127.0.0.1", "--save", ""], {
    core: LOAD_CORE,
    cwd: folderWith({}),
    isReady: () => client.ping(),
  });
  return { url: `redis://127.0.0.1:${port}`, client, stop: () => (client.disconnect(), server.stop()) };
}

export async function post({ origin, path }, body) {
  const reply = await fetch(origin + path, { method: "POST", headers: HEADERS, body: JSON.stringify(body) });
  return reply.json();
}

/** failshut's own count of its decisions, by reason. */
export async function decisionCounts({ origin }) {
  const text = await (await fetch(`${origin}/metrics`, { headers: HEADERS })).text();
  const counts = {};
  for (const [, reason, count] of text.matchAll(/^failshut_decisions_total\{.*reason="(\w+)".*\} (\S+)$/gm))
    if (count !== "0") counts[reason] = (counts[reason] ?? 0) + Number(count);
  return counts;
}
