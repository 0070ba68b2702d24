import { spawn, spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { nginxCommand } from "../support/nginx.js";
import { freePort } from "../support/ports.js";
import { available, hasProgram } from "../support/programs.js";
import { until } from "../support/redis.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { startService, tokenOf } from "../support/service.js";
import { blockOf, send } from "./manual.js";

/** Writes a proxy's files around the manual's configuration, and gives its command. */
type Setup = (folder: string, configuration: string, address: string) => [string, ...string[]];

const traefik: Setup = (folder, dynamic, address) => {
  writeFiles(folder, {
    "dynamic.yaml": dynamic,
    "static.yaml": JSON.stringify({
      global: { checkNewVersion: false, sendAnonymousUsage: false },
      entryPoints: { web: { address } },
      providers: { file: { filename: join(folder, "dynamic.yaml") } },
    }),
  });
  return ["traefik", `--configFile=${folder}/static.yaml`];
};

const hasTraefik = available(
  spawnSync("traefik", ["version"]).error === undefined,
  "`traefik` is not installed. conda-forge has it.",
);

const PROXIES = [
  { name: "nginx", setup: nginxCommand, start: "server {", whenAway: 503, present: hasProgram("nginx") },
  { name: "Traefik", setup: traefik, start: "http:", whenAway: 500, present: hasTraefik },
];

async function startBackend() {
  const seen: string[] = [];
  const headers: unknown[] = [];
  const server = createServer((request, response) => {
    seen.push(`${request.method} ${request.url}`);
    headers.push(request.headers);
    response.end("done");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { seen, headers, port: (server.address() as AddressInfo).port };
}

for (const { name, setup, start, whenAway, present } of PROXIES) {
  test.skipIf(!present)(
    `behind ${name}, as the manual sets it up, only allowed requests arrive`,
    async () => {
      const [port, address] = [await freePort(), `127.0.0.1:${await freePort()}`];
      const settings = {
        policy: blockOf("failshut: 1"),
        credentials: { proxy: ["caller"], boss: ["reviewer"] },
        port,
      };
      const service = await startService(settings);
      const backend = await startBackend();
      const password = `{SHA}${hash("sha1", "secret", "base64")}`;
      const folder = scratchFolder({ users: `kim:${password}\nlee:${password}\n` });
      const configuration = blockOf(start)
        .replace("127.0.0.1:8080", address)
        .replace("127.0.0.1:3000", `127.0.0.1:${backend.port}`)
        .replace("127.0.0.1:7480", `127.0.0.1:${port}`)
        .replace("/etc/proxy", folder)
        .replace("PROXY_TOKEN", tokenOf("proxy"));
      const [program, ...args] = setup(folder, configuration, address);
      const proxy = spawn(program, args, { stdio: "ignore" });
      const exited = once(proxy, "close");
      onTestFinished(async () => {
        proxy.kill("SIGKILL");
        await exited;
      });

      async function status(user: string, line: string, headers = {}, body?: string) {
        const [method, path] = line.split(" ") as [string, string];
        const authorization = `Basic ${btoa(`${user}:secret`)}`;
        return (
          await send(`http://${address}`, path, { method, headers: { authorization, ...headers }, body })
        ).status;
      }
      await until(
        `${name} asks for a password`,
        async () => (await status("stranger", "GET /").catch(() => 0)) === 401,
      );

      expect(await status("lee", "GET /orders/a%20b?full=1")).toBe(200);
      const claims = {
        "x-forwarded-method": "GET",
        "x-forwarded-uri": "/orders/1",
        "failshut-subject": "kim",
      };
      for (const line of ["GET /admin", "DELETE /orders/1", "POST /orders/1"]) {
        const body = line.startsWith("POST") ? "some text" : undefined;
        expect([line, await status("lee", line, {}, body), await status("lee", line, claims, body)]).toEqual([
          line,
          403,
          403,
        ]);
      }
      expect(await status("lee", "GET /orders/1", { "x-http-method-override": "DELETE" })).toBe(403);
      for (const path of ["../admin", "%2e%2e/admin", "..%2fadmin", "..;/admin", "%252e%252e/admin"])
        expect([400, 403], path).toContain(await status("lee", `GET /orders/${path}`));
      const pending = async () =>
        (await service.get("/approvals?status=pending", { as: "boss" })).json.approvals;
      expect(await pending()).toEqual([]);

      expect(await status("kim", "DELETE /orders/1")).toBe(403);
      await service.vote("approve", (await pending())[0].id, "boss");
      for (const [order, expected] of [
        [2, 403],
        [1, 200],
        [1, 403],
      ])
        expect(await status("kim", `DELETE /orders/${order}`)).toBe(expected);

      await service.close();
      expect(await status("lee", "GET /orders/while-stopped")).toBe(whenAway);
      const undecided = await startService({ ...settings, policies: "store" });
      expect(await status("lee", "GET /orders/without-a-policy")).toBe(503);
      await undecided.close();
      await startService(settings);
      expect(await status("lee", "GET /orders/afterwards")).toBe(200);

      expect(backend.seen).toEqual([
        "GET /orders/a%20b?full=1",
        "DELETE /orders/1",
        "GET /orders/afterwards",
      ]);
      expect(JSON.stringify(backend.headers)).not.toContain(tokenOf("proxy"));
    },
  );
}
