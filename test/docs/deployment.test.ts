import { execFile } from "node:child_process";
import { appendFileSync, cpSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseArgs, parseEnv } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { conflictIn, type Settings } from "../../src/server/settings.js";
import { hasApiServer, startApiServer } from "../deploy/api-server.js";
import { IMAGE_VARIABLES, startAsContainer, startAsPod, throughMounts } from "../deploy/container.js";
import { deployed } from "../deploy/prometheus.js";
import { ROOT } from "../support/command.js";
import { freePort } from "../support/ports.js";
import { hasProgram } from "../support/programs.js";
import { hasRedis, startRedis } from "../support/redis.js";
import { ask } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { type Block, blocksOf, commandsOf, expectAsShown, proseOf } from "./blocks.js";
import { inertProgram } from "./parser.js";
import { openReader } from "./reader.js";

const PAGE = "docs/deployment.md";
const [image, compose, kubernetes, composePermits, kubernetesPermits, ...others] = blocksOf(PAGE);

const hasServers = hasRedis && hasProgram("openssl");
const bearing = (token: string | undefined) => ({ headers: { authorization: `Bearer ${token}` } });
const tokensIn = (output: string) => output.match(/^\S{32,}$/gm) ?? [];
const refund = (amount: number) => ({
  ...ask("refund", { amount }),
  subject: { id: "bot", properties: { roles: ["support"] } },
});

/** A reader in a copy of the checkout, without the secrets of a stack that the developer runs. */
async function openCheckout(variables = {}) {
  // The clients must not find a real engine.
  const reader = await openReader({}, { DOCKER_HOST: `unix://${scratchFolder()}/none`, ...variables });
  const filter = (path: string) => !/(\.env|credentials|secrets)$/.test(path);
  for (const name of ["Dockerfile", "deploy", "policies"])
    cpSync(join(ROOT, name), join(reader.cwd, name), { recursive: true, filter });

  /** Types each command, but gives the arguments of `docker`, as the shell expands them, to a stand-in. */
  async function follow(block: Block, docker?: (args: string[]) => Promise<string>) {
    let output = "";
    for (const command of commandsOf(block)) {
      if (!command.startsWith("docker ")) output += await reader.type(command);
      else output += await docker!((await reader.type(`printf '%s\\0' ${command}`)).split("\0").slice(1, -1));
    }
    expectAsShown(block, output);
    return output;
  }
  const run = (...words: string[]) => reader.type(words.map((word) => `'${word}'`).join(" "));
  return { cwd: reader.cwd, follow, run };
}

function healthCheck(port: string | number) {
  return new Promise((resolve) => {
    const env = { FAILSHUT_PORT: String(port) };
    execFile(process.execPath, ["deploy/healthcheck.js"], { cwd: ROOT, env }).on("exit", resolve);
  });
}

test("the page has no example besides those that are followed here", () => {
  expect(others).toEqual([]);
});

test("the commands given to the image make a credential and a service that knows it", async () => {
  const { cwd, follow, run } = await openCheckout();
  let tag: string | undefined;
  let service!: Awaited<ReturnType<typeof startAsContainer>>;

  const output = await follow(image!, async ([verb, ...args]) => {
    if (verb === "build") {
      const options = { tag: { type: "string", short: "t" } } as const;
      const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
      statSync(join(cwd, ...positionals, "Dockerfile"));
      tag = values.tag;
      return "";
    }
    expect([verb, args]).toEqual(["run", expect.arrayContaining([tag])]);
    const command = args.slice(args.indexOf(tag!) + 1);
    const { volume = [], publish } = parseArgs({
      args: args.slice(0, args.indexOf(tag!)),
      options: {
        rm: { type: "boolean" },
        "read-only": { type: "boolean" },
        user: { type: "string" },
        publish: { type: "string", short: "p" },
        volume: { type: "string", short: "v", multiple: true },
      },
    }).values;
    const mounts = Object.fromEntries(volume.map((each) => each.split(":", 2).reverse()));
    if (command[0] !== "serve") return run("failshut", ...command.map(throughMounts(mounts)));

    // The service is started on loopback, where it asks for less than at the image's address.
    const program = await inertProgram();
    program.parse([...command, "--host", IMAGE_VARIABLES.FAILSHUT_HOST!], { from: "user" });
    const settings = program.commands.find((one) => one.name() === "serve")!.opts<Settings>();
    expect(conflictIn(settings)).toBeUndefined();
    expect(publish).toBe("127.0.0.1:7480:7480");
    service = await startAsContainer({}, mounts, command.slice(1));
    return "";
  });

  expect(statSync(join(cwd, "credentials/credentials.yaml")).mode & 0o777).toBe(0o644);
  expect((await service.decide(refund(25), bearing(tokensIn(output)[0]))).outcome).toBe("allow");
  expect((await service.post("/decide", refund(25))).status).toBe(401);
  expect(await healthCheck(new URL(service.url).port)).toBe(0);
  expect(await healthCheck(await freePort())).toBe(1);
});

test.skipIf(!hasServers || !hasProgram("docker-compose"))(
  "the Compose steps give settings that start a real Redis, and a replica that knows its tokens",
  async () => {
    const { cwd, follow, run } = await openCheckout();
    let services!: Record<string, any>;
    async function configure([plugin, ...args]: string[]) {
      expect([plugin, args]).toEqual(["compose", expect.arrayContaining(["up"])]);
      // Even `--dry-run` needs an engine, but a wrong flag is refused before `--help` is heeded.
      await run("docker-compose", ...args, "--help");
      ({ services } = parse(await run("docker-compose", ...args.slice(0, args.indexOf("up")), "config")));
      const all = Object.values(services);
      expect(new Set(all.flatMap(({ ports = [] }) => ports.map((port: any) => port.host_ip)))).toEqual(
        new Set(["127.0.0.1"]),
      );
      for (const { type, source } of all.flatMap(({ volumes }) => volumes))
        if (type === "bind") statSync(source);
      return "";
    }
    await follow(compose!, configure);
    await follow(composePermits!, configure);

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
    const tokens = parseEnv(readFileSync(join(cwd, "deploy/compose/.env"), "utf8")) as Record<string, string>;
    const by = (name: string) => bearing(tokens[`${name}_TOKEN`]);
    const { approval } = await replica.decide(refund(250), by("CALLER"));
    await replica.post(`/approvals/${approval.id}/approve`, {}, by("OPERATOR"));
    expect((await replica.decide(refund(250), by("CALLER"))).reason.code).toBe("approved");
    expect((await replica.get("/metrics", by("MONITOR"))).status).toBe(200);
    expect((await replica.get("/metrics")).status).toBe(401);
    expect((await replica.get("/.well-known/jwks.json")).json.keys).toHaveLength(1);
  },
);

test.skipIf(!hasServers || !hasProgram("kubectl", "kubernetes-client") || !hasApiServer())(
  "a real API server accepts the Kubernetes steps, and what it then holds starts a replica",
  async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const { kubeconfig, kubectl } = await startApiServer();
    await kubectl("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted");
    const { cwd, follow } = await openCheckout({ KUBECONFIG: kubeconfig, REDIS_URL: redis.url });

    const output = await follow(kubernetes!);
    const [, component] = /add `(components: .*?)`/.exec(proseOf(PAGE))!;
    appendFileSync(join(cwd, "deploy/kubernetes/kustomization.yaml"), `${component}\n`);
    expect(output + (await follow(kubernetesPermits!))).not.toContain("Warning");

    const { items } = JSON.parse(await kubectl("get", "deployments,secrets,configmaps", "-o", "json"));
    const dataOf = (kind: string, encoding: BufferEncoding) =>
      Object.fromEntries(
        items
          .filter((item: any) => item.kind === kind)
          .map(({ metadata, data }: any) => [
            metadata.name,
            Object.fromEntries(
              Object.keys(data).map((key) => [key, Buffer.from(data[key], encoding).toString()]),
            ),
          ]),
      );
    const pod = items[0].spec.template.spec;
    const replica = await startAsPod(pod, dataOf("Secret", "base64"), dataOf("ConfigMap", "utf8"));

    const [app, prometheus] = tokensIn(output);
    expect(await replica.decide(ask("ping", {}, { audience: "tool" }), bearing(app))).toMatchObject({
      outcome: "allow",
      permit: expect.any(String),
    });
    expect((await replica.get("/metrics", bearing(prometheus))).status).toBe(200);
    expect((await replica.get(pod.containers[0].readinessProbe.httpGet.path)).status).toBe(200);
  },
  240_000,
);
