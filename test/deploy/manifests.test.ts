import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { ROOT } from "../support/command.js";
import { newKey } from "../support/permits.js";
import { hasProgram } from "../support/programs.js";
import { hasRedis, startRedis } from "../support/redis.js";
import { ask } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { credentialsFile } from "../support/service.js";
import { startAsPod } from "./container.js";

const run = (cwd: string, program: string, ...args: string[]) =>
  spawnSync(program, args, { cwd, encoding: "utf8" });

describe.skipIf(!hasProgram("openssl") || !hasProgram("docker-compose"))("the compose stack", () => {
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
});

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
    const replica = await startAsPod(pod, secrets, configMaps);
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
