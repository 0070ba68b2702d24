import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { inspect } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../../support/command.js";
import { freePort } from "../../../support/ports.js";
import { hasProgram } from "../../../support/programs.js";
import { hasRedis, until } from "../../../support/redis.js";
import { scratchFolder } from "../../../support/scratch.js";
import {
  allPages,
  behindProxy,
  charge,
  committed,
  get,
  ownRedis,
  put,
  removal,
  statusOf,
  storeAt,
} from "../fixtures.js";

describe.skipIf(!hasRedis)("opening a store", () => {
  test.each([
    ["maxmemory-policy volatile-lru", "Set `maxmemory-policy noeviction`"],
    ["requirepass other", "--redis-password"],
    ['rename-command INFO ""', "lacks INFO"],
    ['rename-command ZREM ""', "scripts use ZREM"],
    ["user default on nopass ~* +@all -info", "docs/redis.md"],
    ["databases 1", "no database of that number"],
  ])("is refused with advice when Redis has `%s`", async (config, advice) => {
    const { url } = await ownRedis({ config });
    await expect(storeAt(`${url}/1`)).rejects.toThrow(advice);
  });

  test("is refused on a replica, and on a lone server taken for a cluster", async () => {
    const primary = await ownRedis();
    const replica = await ownRedis({ config: `replicaof 127.0.0.1 ${primary.port}` });
    await expect(storeAt(replica.url)).rejects.toThrow("read-only replica");
    await expect(storeAt(primary.url, { cluster: true })).rejects.toThrow("not in a cluster");
  });

  test("is refused by a server that says it is Redis 6", async () => {
    const server = createServer((socket) => {
      socket.on("error", () => {}).on("data", () => socket.write("$20\r\nredis_version:6.2.14\r\n"));
    });
    onTestFinished(() => void server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address() as AddressInfo;
    await expect(storeAt(`redis://127.0.0.1:${port}`)).rejects.toThrow("`6.2.14`. Use Redis 7");
  });

  test("takes a password, and shows no wrong one", async () => {
    const { url } = await ownRedis({ password: "p@ss/wörd%" });
    expect((await storeAt(url)).available).toBe(true);
    const failure = await storeAt(url, { password: "hunter2" }).catch((error) => error);
    expect(failure.message).toContain("refused the login");
    expect(inspect(failure, { showHidden: true, depth: 9 })).not.toContain("hunter2");
  });

  test("needs the manual's ACL, and every part of it", async () => {
    const redis = await ownRedis({ password: "admin" });
    const manual = readFileSync(join(ROOT, "docs/redis.md"), "utf8");
    const rules = /^ACL SETUSER failshut (.*)$/m.exec(manual)![1]!.split(" ");
    const grant = (granted: string[]) => redis.command("ACL", "SETUSER", "failshut", "reset", ...granted);
    const login = { username: "failshut", password: "PASSWORD", namespace: "prod" };
    const open = async () => (await storeAt(redis.url, login)).forTeam("payments");
    for (const missing of rules) {
      await grant(rules.filter((rule) => rule !== missing));
      await expect(open(), missing).rejects.toThrow(/docs\/redis.md|refused the login/);
    }
    await grant(rules);
    const store = await open();
    await committed(store, put("lasting"), put("deleted"), put("brief", { keepMs: 1 }), charge(1));
    await until("it expires", async () => !(await get(store, "brief")));
    await committed(store, await removal(store, "deleted"));
    expect(await allPages(store, { list: "records", limit: 1 })).toEqual([["lasting"]]);
  });

  test("is not the last check: a setting that changes later makes it unavailable", async () => {
    const redis = await ownRedis();
    const causes: string[] = [];
    const store = await storeAt(redis.url, { onEvent: ({ cause }) => causes.push(cause) });
    await redis.command("CONFIG", "SET", "maxmemory-policy", "allkeys-lru");
    await until("it is unavailable", () => !store.available);
    expect(causes.at(-1)).toContain("noeviction");
    await redis.command("CONFIG", "SET", "maxmemory-policy", "noeviction");
    await until("it is back", () => store.available);
  });

  test("is not the last check: an unfit server behind the same address is never used", async () => {
    const unfit = await ownRedis({ config: "maxmemory-policy allkeys-lru" });
    let cause = "";
    const { proxy, store } = await behindProxy((await ownRedis()).port, {
      onEvent: (event) => (cause = event.cause),
    });
    proxy.retarget(unfit.port);
    proxy.drop();
    await until("it is refused", async () => {
      await statusOf(store, put("a")).catch(() => {});
      return cause.includes("noeviction");
    });
    expect(await unfit.command("DBSIZE")).toBe(0);
  });

  describe.skipIf(!hasProgram("openssl"))("over TLS", () => {
    async function tlsRedis(clientCertificates: "yes" | "no") {
      const folder = scratchFolder();
      const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
      const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test";
      const output = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert];
      execFileSync("openssl", [...request.split(" "), ...output], { stdio: "ignore" });
      const port = await freePort();
      const files = `tls-key-file ${key}\ntls-cert-file ${cert}\ntls-ca-cert-file ${cert}`;
      const plain = await ownRedis({
        config: `tls-port ${port}\ntls-auth-clients ${clientCertificates}\n${files}`,
      });
      return { address: `127.0.0.1:${port}`, plainUrl: plain.url, tlsCa: readFileSync(cert, "utf8") };
    }

    test("verifies the certificate", async () => {
      const { address, tlsCa } = await tlsRedis("no");
      expect(await statusOf(await storeAt(`rediss://${address}`, { tlsCa }), put("a"))).toBe("committed");
      await expect(storeAt(`rediss://${address}`)).rejects.toThrow("--redis-ca");
    });

    test("says so if Redis wants a client certificate", async () => {
      const { address, tlsCa } = await tlsRedis("yes");
      await expect(storeAt(`rediss://${address}`, { tlsCa })).rejects.toThrow("tls-auth-clients no");
    });

    test("names TLS as a likely cause when only one side uses it", async () => {
      const { address, plainUrl } = await tlsRedis("no");
      for (const [url, tls] of [
        [`redis://${address}`, false],
        [plainUrl, true],
      ] as const) {
        let said = "";
        await storeAt(url, { tls, onEvent: ({ cause }) => (said = cause) }).catch(
          (error) => (said = error.message),
        );
        expect(said).toContain("TLS");
      }
    });
  });
});
