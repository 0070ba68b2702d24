import { execFile, spawnSync } from "node:child_process";
import { appendFileSync, cpSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { ROOT } from "../support/command.js";
import { newKey } from "../support/permits.js";
import { freePort } from "../support/ports.js";
import { hasProgram } from "../support/programs.js";
import { hasRedis, startRedis } from "../support/redis.js";
import { ask } from "../support/requests.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { credentialsFile, spawnService } from "../support/service.js";
import { deployed } from "./prometheus.js";

const run = (cwd: string, program: string, ...args: string[]) =>
  spawnSync(program, args, { cwd, encoding: "utf8" });

const IMAGE_VARIABLES = Object.fromEntries(
  [...readFileSync(join(ROOT, "Dockerfile"), "utf8").matchAll(/(FAILSHUT_\w+)=(\S+)/g)].map((match) =>
    match.slice(1),
  ),
);

/** The service as a container would start it, but on loopback, with its mounts' paths turned into local ones. */
function startAsContainer(variables: Record<string, string>, mounts: Record<string, string>) {
  function local(value: string) {
    const target = Object.keys(mounts).find((path) => value.startsWith(path));
    return target ? mounts[target] + value.slice(target.length) : value;
  }
  const entries = Object.entries<string>({ ...IMAGE_VARIABLES, ...variables, FAILSHUT_HOST: "127.0.0.1" });
  return spawnService([], Object.fromEntries(entries.map(([name, value]) => [name, local(value)])));
}

function healthCheck(port: string | number) {
  return new Promise((resolve) => {
    const env = { FAILSHUT_PORT: String(port) };
    execFile(process.execPath, ["deploy/healthcheck.js"], { cwd: ROOT, env }).on("exit", resolve);
  });
}

describe.skipIf(!hasRedis || !hasProgram("openssl") || !hasProgram("docker-compose"))(
  "the compose stack",
  () => {
    function checkout() {
      const root = scratchFolder();
      // Without the secrets of a stack that the developer runs.
      cpSync(join(ROOT, "deploy"), join(root, "deploy"), {
        recursive: true,
        filter: (path) => !/(\.env|credentials|secrets)$/.test(path),
      });
      symlinkSync(join(ROOT, "policies"), join(root, "policies"));
      return join(root, "deploy/compose");
    }

    test("has no default secrets, and setup.sh never replaces the ones it made", () => {
      const folder = checkout();
      expect(run(folder, "docker-compose", "config").stderr).toContain("run ./setup.sh first");
      expect(run(folder, "./setup.sh").status).toBe(0);
      const secrets = readFileSync(join(folder, ".env"), "utf8");
      expect(new Set(secrets.match(/=[0-9a-f]{64}$/gm)).size).toBe(6);
      expect(statSync(join(folder, ".env")).mode & 0o777).toBe(0o600);
      expect(run(folder, "./setup.sh").status).toBe(1);
      expect(readFileSync(join(folder, ".env"), "utf8")).toBe(secrets);
    });

    test("its settings start a real Redis and a replica that knows its tokens", async () => {
      const folder = checkout();
      run(folder, "./setup.sh");
      const tokens = parseEnv(readFileSync(join(folder, ".env"), "utf8")) as Record<string, string>;
      writeFiles(folder, { "secrets/permits/keys.pem": newKey() });
      const files = ["-f", "compose.yaml", "-f", "permits.yaml"];
      const services: Record<string, any> = parse(
        run(folder, "docker-compose", ...files, "config").stdout,
      ).services;
      const all = Object.values(services);
      expect(new Set(all.flatMap(({ ports = [] }) => ports.map((port: any) => port.host_ip)))).toEqual(
        new Set(["127.0.0.1"]),
      );
      for (const { type, source } of all.flatMap(({ volumes }) => volumes))
        if (type === "bind") statSync(source);
      const [{ static_configs: scraped }] = parse(deployed("prometheus/prometheus.yml")).scrape_configs;
      expect(scraped[0].targets).toEqual(
        Object.keys(services).flatMap((name) => (services[name].build ? `${name}:7480` : [])),
      );

      const redis = await startRedis({ args: services.redis.command.slice(1) });
      onTestFinished(() => redis.stop());
      const { environment, volumes } = services["failshut-1"];
      const mounts = volumes.map(({ type, source, target }: any) => [
        target,
        type === "bind" ? source : scratchFolder(),
      ]);
      const replica = await startAsContainer(
        { ...environment, FAILSHUT_REDIS: redis.url },
        Object.fromEntries(mounts),
      );
      const by = (name: string) => ({ headers: { authorization: `Bearer ${tokens[`${name}_TOKEN`]}` } });
      const refund = {
        ...ask("refund", { amount: 250 }),
        subject: { id: "bot", properties: { roles: ["support"] } },
      };
      const { approval } = await replica.decide(refund, by("CALLER"));
      await replica.post(`/approvals/${approval.id}/approve`, {}, by("OPERATOR"));
      expect((await replica.decide(refund, by("CALLER"))).reason.code).toBe("approved");
      expect((await replica.get("/metrics", by("MONITOR"))).status).toBe(200);
      expect((await replica.get("/metrics")).status).toBe(401);
      expect((await replica.get("/.well-known/jwks.json")).json.keys).toHaveLength(1);
      expect([await healthCheck(new URL(replica.url).port), await healthCheck(await freePort())]).toEqual([
        0, 1,
      ]);
    });
  },
);

describe.skipIf(!hasRedis || !hasProgram("kubectl", "kubernetes-client"))("the Kubernetes manifests", () => {
  test("build, select their own pods, and start a replica from a mounted ConfigMap", async () => {
    const folder = scratchFolder();
    cpSync(join(ROOT, "deploy/kubernetes"), folder, { recursive: true });
    appendFileSync(join(folder, "kustomization.yaml"), "components: [permits]\n");
    const built = parseAllDocuments(run(folder, "kubectl", "kustomize", ".").stdout).map((each) =>
      each.toJS(),
    );
    const byKind = Object.fromEntries(built.map((each) => [each.kind, each]));
    expect(Object.keys(byKind).sort()).toEqual([
      "ConfigMap",
      "Deployment",
      "NetworkPolicy",
      "PodDisruptionBudget",
      "Service",
    ]);
    const { metadata, spec: pod } = byKind.Deployment.spec.template;
    expect([
      byKind.Deployment.spec.selector.matchLabels,
      byKind.Service.spec.selector,
      byKind.PodDisruptionBudget.spec.selector.matchLabels,
      byKind.NetworkPolicy.spec.podSelector.matchLabels,
    ]).toEqual(Array(4).fill(metadata.labels));
    expect(pod.enableServiceLinks).toBe(false);

    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const secrets: Record<string, Record<string, string>> = {
      failshut: { "redis-url": redis.url, "audit-key": "k".repeat(64) },
      "failshut-permits": { "keys.pem": newKey() },
      "failshut-credentials": { "credentials.yaml": credentialsFile({ app: ["caller"] }) },
    };
    const configMaps = { [byKind.ConfigMap.metadata.name]: byKind.ConfigMap.data };
    const [container] = pod.containers;
    const variables = container.env.map(({ name, value, valueFrom }: any) => [
      name,
      value ?? secrets[valueFrom.secretKeyRef.name]![valueFrom.secretKeyRef.key],
    ]);
    const mounts = container.volumeMounts.map(({ name, mountPath }: any) => {
      const { configMap, secret } = pod.volumes.find((volume: any) => volume.name === name);
      return [mountPath, projected(configMap ? configMaps[configMap.name] : secrets[secret.secretName])];
    });
    const replica = await startAsContainer(Object.fromEntries(variables), {
      ...Object.fromEntries(mounts),
      "/app": ROOT,
    });
    const request = ask("ping", {}, { audience: "tool" });
    expect(await replica.decide(request, { as: "app" })).toMatchObject({
      outcome: "allow",
      permit: expect.any(String),
    });
    for (const probe of [container.startupProbe, container.readinessProbe, container.livenessProbe]) {
      expect((await replica.get(probe.httpGet.path)).status).toBe(200);
    }
  });
});

/** A folder laid out as the kubelet mounts a ConfigMap or a Secret. */
function projected(files: Record<string, string>) {
  const folder = scratchFolder();
  symlinkSync(scratchFolder(files), join(folder, "..data"));
  for (const name of Object.keys(files)) symlinkSync(join("..data", name), join(folder, name));
  return folder;
}
