import { execFileSync } from "node:child_process";
import { createPrivateKey } from "node:crypto";
import { writeFileSync } from "node:fs";
import { Redis } from "ioredis";
import { decodeJwt, decodeProtectedHeader, SignJWT, UnsecuredJWT } from "jose";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createPermitVerifier } from "../../src/permit/index.js";
import { ROOT } from "../support/command.js";
import { keyFile, newKey } from "../support/permits.js";
import { startProxy } from "../support/proxy.js";
import { hasRedis, startRedis, until } from "../support/redis.js";
import { atOnce } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { openVerifier, PAYMENT, startPayments, startSigning } from "./shop.js";

const kidOf = (permit: string) => decodeProtectedHeader(permit).kid;
const refusal = (verifying: Promise<unknown>) =>
  verifying.then(
    () => "accepted",
    ({ code }) => code,
  );

test("a payment service pays for one matching permit, once, and for nothing else", async () => {
  const { url, permit, decide } = await startSigning();
  const { pay, paid } = await startPayments({ url });
  const good = await permit();
  const look = { subject: { id: "bot" }, action: "look", audience: "payments", accepts: ["check_result"] };

  expect(await pay(undefined)).toBe("403 missing");
  expect(await pay(good, { amount: 6 })).toBe("403 wrong_args");
  expect(await pay(good, { amount: "5" })).toBe("403 wrong_args");
  expect(await pay(good, { amount: 5, to: "me" })).toBe("403 wrong_args");
  expect(await pay(good, { amount: 5 }, "?to=me")).toBe("403 wrong_args");
  expect(await pay(await permit(undefined, { audience: "mail" }))).toBe("403 wrong_audience");
  expect(await pay((await decide(look)).permit, {})).toBe("403 wrong_action");
  expect(await pay(await (await startSigning()).permit())).toBe("403 invalid");
  expect(paid).toEqual([]);

  const fresh = await permit();
  expect(await pay(fresh, { amount: 6 })).toBe("403 wrong_args");
  expect((await atOnce(5, () => pay(fresh))).sort()).toEqual([...Array(4).fill("403 used"), "paid"]);
  expect(paid).toEqual([{ amount: 5 }]);
});

test("an expired permit pays nothing", async () => {
  const { url, permit } = await startSigning();
  const { pay, paid } = await startPayments({ url });
  const old = await permit();
  vi.useFakeTimers({ toFake: ["Date"], now: decodeJwt(old).exp! * 1000 });
  onTestFinished(() => void vi.useRealTimers());
  expect([await pay(old), paid]).toEqual(["403 expired", []]);
});

describe("with permits that the service's key has signed by hand", () => {
  async function startForging() {
    const key = newKey();
    const { url, permit } = await startSigning({ permitKey: keyFile(key) });
    async function changed(claims: object, header: object = {}) {
      const real = await permit();
      return new SignJWT({ ...decodeJwt<object>(real), ...claims })
        .setProtectedHeader({ ...(decodeProtectedHeader(real) as any), ...header })
        .sign(createPrivateKey(key));
    }
    return { url, changed };
  }

  test("the team is the option's, or else the URL's, or else `default`", async () => {
    const { url, changed } = await startForging();
    const replicas = await Promise.all(
      [{ url }, { url: `${url}/teams/sales/` }, { url: `${url}/teams/sales`, team: "legal" }].map((options) =>
        startPayments(options),
      ),
    );
    const teams = ["default", "sales", "legal"];
    for (const [index, { pay, paid }] of replicas.entries()) {
      for (const team of teams)
        expect(await pay(await changed({ team }))).toBe(team === teams[index] ? "paid" : "403 wrong_team");
      expect(paid).toHaveLength(1);
    }
  });

  test("what is not a whole permit is invalid", async () => {
    const { url, changed } = await startForging();
    const { verify } = openVerifier({ url });
    const good = await changed({});
    const broken = [
      await changed({}, { typ: "JWT" }),
      await changed({ exp: undefined }),
      await changed({ jti: undefined }),
      new UnsecuredJWT(decodeJwt(good)).encode(),
      good.slice(0, -4),
      `Bearer ${good}`,
      [good],
      true,
    ];
    for (const permit of broken) expect(await refusal(verify(permit, PAYMENT))).toBe("invalid");
  });
});

test("a subject and a resource must match if they are given, and so must args that JSON would alter", async () => {
  const { url, permit } = await startSigning();
  const { verify } = openVerifier({ url });
  const resource = { type: "order", id: "o-1" };
  const check = async (call: object) =>
    refusal(verify(await permit(undefined, { resource }), { ...PAYMENT, ...call }));
  expect(await check({ subject: { id: "other" } })).toBe("wrong_subject");
  expect(await check({ resource: { ...resource, id: "o-2" } })).toBe("wrong_resource");
  expect(await check({ args: { amount: 5, when: new Date() } })).toBe("wrong_args");
  expect(await check({ args: undefined })).toBe("wrong_args");
  expect(await check({ subject: { id: "bot" }, resource })).toBe("accepted");
});

describe("a key is rotated with no refused call", () => {
  test("by restarting with other flags", async () => {
    const [old, next] = [keyFile(), keyFile()];
    let service = await startSigning({ permitKey: [old] });
    const port = Number(new URL(service.url).port);
    const { pay, paid } = await startPayments({ url: service.url });
    const kids = new Set();
    for (const permitKey of [[old, next], [next, old], [next]]) {
      expect(await pay(await service.permit())).toBe("paid");
      const onItsWay = await service.permit();
      await service.close();
      service = await startSigning({ permitKey, port });
      const permit = await vi.waitFor(() => service.permit());
      expect([await pay(permit), await pay(onItsWay)]).toEqual(["paid", "paid"]);
      kids.add(kidOf(permit));
    }
    expect([paid.length, kids.size]).toEqual([9, 2]);
  });

  test("by writing another key to the file, after which the old one is soon unlisted", async () => {
    const permitKey = keyFile();
    const { url, permit, get } = await startSigning({ permitKey });
    const { pay } = await startPayments({ url });
    let onItsWay = await permit();
    const first = kidOf(onItsWay);
    writeFileSync(permitKey, newKey());
    await until("the new key signs", async () => {
      const latest = await permit();
      expect([await pay(await permit()), await pay(onItsWay)]).toEqual(["paid", "paid"]);
      return kidOf((onItsWay = latest)) !== first;
    });
    const listed = async () => (await get("/.well-known/jwks.json")).json.keys.map(({ kid }: any) => kid);
    expect(await listed()).toEqual([kidOf(onItsWay), first]);
    await expect.poll(listed, { timeout: 15_000, interval: 500 }).toEqual([kidOf(onItsWay)]);
  });
});

test("while the keys cannot be fetched nothing is paid, and the permit is not spoilt", async () => {
  const { url, permit } = await startSigning();
  const proxy = await startProxy(Number(new URL(url).port));
  onTestFinished(() => proxy.stop());
  const { pay, paid } = await startPayments({ url: `http://127.0.0.1:${proxy.port}`, timeoutMs: 1000 });
  const good = await permit();
  proxy.refuse();
  expect([await pay(good), paid]).toEqual(["503 unavailable", []]);
  proxy.resume();
  expect(await pay(good)).toBe("paid");
});

describe.skipIf(!hasRedis)("with Redis", () => {
  async function openRedis() {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    return redis;
  }

  test("two replicas accept a permit once between them, by URL or by client", async () => {
    const [{ url, permit }, redis] = [await startSigning(), await openRedis()];
    const client = new Redis(redis.url);
    onTestFinished(() => client.disconnect());
    const paid: unknown[] = [];
    const replicas = [
      await startPayments({ url, redis: redis.url }, paid),
      await startPayments({ url, redis: client }, paid),
    ];
    const good = await permit();
    const answers = await atOnce(6, (index) => replicas[index % 2]!.pay(good));
    expect([answers.sort(), paid.length]).toEqual([[...Array(5).fill("403 used"), "paid"], 1]);
    expect(await client.pttl(`failshut:permit:${decodeJwt(good).jti}`)).toBeGreaterThan(30_000);
  });

  test("nothing is paid while it is away, and paying goes on when it is back", async () => {
    const [{ url, permit }, redis] = [await startSigning(), await openRedis()];
    const { pay, paid } = await startPayments({ url, redis: redis.url, timeoutMs: 1000 });
    await redis.kill();
    expect([await pay(await permit()), paid]).toEqual(["503 unavailable", []]);
    await redis.restart();
    await expect.poll(async () => pay(await permit()), { timeout: 10_000 }).toBe("paid");
  });
});

test("a permit that expires while Redis answers is refused", async () => {
  const { url, permit } = await startSigning();
  onTestFinished(() => void vi.useRealTimers());
  const set = async () => (vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 5000 }), "OK");
  expect(await refusal(openVerifier({ url, redis: { set } }).verify(await permit(), PAYMENT))).toBe(
    "expired",
  );
});

test.each([
  [{ audience: undefined }, "`audience` must name"],
  [{ team: "" }, "`team` must be"],
  [{ url: "gate" }, "`url`"],
  [{ redis: "" }, "`redis` must be"],
  [{ redis: null }, "`redis` must be"],
  [{ keys: [] }, "`keys` must be"],
  [{ redisUrl: "redis://127.0.0.1" }, "There is no option `redisUrl`"],
])("the option %j is refused", (options, message) => {
  expect(() => createPermitVerifier({ audience: "payments", ...(options as object) })).toThrow(message);
});

test("a program that verifies loads no engine, Fastify or Redis, and ends without close", () => {
  const cwd = scratchFolder({
    "hooks.mjs": `import { writeSync } from "node:fs";
      export const load = (url, context, next) => (writeSync(1, url + "\\n"), next(url, context));`,
  });
  const program = `
    (await import("node:module")).register("file://${cwd}/hooks.mjs");
    (await import("${ROOT}/dist/permit/index.js")).createPermitVerifier({ audience: "payments" });`;
  const loaded = String(execFileSync(process.execPath, ["--input-type=module", "-e", program], { cwd }));
  const folders = [...loaded.matchAll(/\/(?:node_modules|dist(?!\/webapi))\/([^/]+)\//g)].map(
    ([, name]) => name!,
  );
  expect([...new Set(folders)].sort()).toEqual([
    "adapters",
    "client",
    "jose",
    "permit",
    "protocol",
    "undici",
  ]);
});
