import { execFile, spawn, spawnSync } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { freePort } from "../support/ports.js";
import { available } from "../support/programs.js";
import { until } from "../support/redis.js";
import { scratchFolder } from "../support/scratch.js";

export const hasApiServer = () =>
  available(
    ["etcd", "kube-apiserver"].every((program) => !spawnSync(program, ["--version"]).error),
    "`etcd` or `kube-apiserver` is not installed. conda-forge has them, as etcd and kubernetes-server.",
  );

/** A Kubernetes API server on loopback, for one test. It has no nodes, so it checks and keeps objects but runs no pod. */
export async function startApiServer() {
  const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
  const etcd = `http://127.0.0.1:${client}`;
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const folder = scratchFolder({
    "accounts.pem": privateKey.export({ type: "sec1", format: "pem" }),
    "tokens.csv": `${token},reader,reader,system:masters\n`,
    kubeconfig: JSON.stringify({
      "current-context": "test",
      contexts: [{ name: "test", context: { cluster: "test", user: "reader" } }],
      users: [{ name: "reader", user: { token } }],
      clusters: [
        {
          name: "test",
          cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority": "tls/apiserver.crt" },
        },
      ],
    }),
  });
  const env = { PATH: process.env.PATH, HOME: folder, KUBECONFIG: join(folder, "kubeconfig") };

  let failure: Error | undefined;
  function launch(program: string, flags: Record<string, string | number>) {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const child = spawn(program, args, { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] });
    let log = "";
    child.stderr.on("data", (text) => (log = (log + text).slice(-4000)));
    const closed = once(child, "close").then(() => void (failure = new Error(`${program} ended:\n${log}`)));
    onTestFinished(() => (child.kill("SIGKILL"), closed));
  }
  launch("etcd", {
    "data-dir": "etcd",
    "listen-client-urls": etcd,
    "advertise-client-urls": etcd,
    "listen-peer-urls": `http://127.0.0.1:${peer}`,
  });
  launch("kube-apiserver", {
    "etcd-servers": etcd,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "endpoint-reconciler-type": "none",
    "secure-port": port,
    "cert-dir": "tls",
    "token-auth-file": "tokens.csv",
    "authorization-mode": "RBAC",
    "service-cluster-ip-range": "10.0.0.0/24",
    "service-account-issuer": `https://127.0.0.1:${port}`,
    "service-account-key-file": "accounts.pem",
    "service-account-signing-key-file": "accounts.pem",
  });

  const kubectl = async (...args: string[]) => (await promisify(execFile)("kubectl", args, { env })).stdout;
  async function isReady() {
    await sleep(500);
    if (failure) throw failure;
    if (!existsSync(join(folder, "tls/apiserver.crt"))) return false;
    return kubectl("get", "--raw", "/readyz")
      .then(() => kubectl("get", "namespace", "default"))
      .catch(() => false);
  }
  await until("the API server is ready", isReady, 120_000);
  return { kubeconfig: env.KUBECONFIG, kubectl };
}
