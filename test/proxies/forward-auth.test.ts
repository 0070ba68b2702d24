import { METHODS } from "node:http";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { checkService, silence } from "../support/check-service.js";
import { openService, type Service, startService, tokenOf } from "../support/service.js";
import { blockOf, send } from "./manual.js";

const HEADERS = {
  authorization: `Bearer ${tokenOf("proxy")}`,
  "failshut-timeout-ms": "20000",
  "failshut-subject": "kim",
  "x-forwarded-method": "GET",
  "x-forwarded-host": "shop.example",
  "x-forwarded-uri": "/orders/1",
};

async function ask({ url }: Service, changes: object = {}, rest = {}) {
  const headers = Object.fromEntries(Object.entries({ ...HEADERS, ...changes }).filter(([, value]) => value));
  const { status, text } = await send(url, "/forward-auth", { headers, ...rest });
  return { status, ...(text && JSON.parse(text)) };
}

const policyWith = (rules: string, rest = "") => `${blockOf("failshut: 1")}${rules}\n${rest}`;

describe("under the manual's policy", () => {
  let service: Service;
  beforeAll(async () => {
    service = await openService({
      policy: policyWith(
        `  - {id: broken, effect: deny, actions: ["*"], when: 'args.query == "break" && context.absent'}
  - {id: strip, effect: redact, actions: ["*"], redact: [pii]}`,
        "checks: {pii: {kind: pii, kinds: [email]}}",
      ),
      credentials: { proxy: { roles: ["caller"], subjects: ["k*"] }, admin: ["reviewer"] },
    });
  });
  afterAll(() => service.close());

  test.each([
    [{}, 200, "allowed"],
    [{ "x-forwarded-uri": "/admin" }, 403, "no_matching_rule"],
    [{ "x-forwarded-method": "DELETE" }, 403, "approval_required"],
    [{ "x-forwarded-uri": "/orders/1?break" }, 503, "evaluation_error"],
    [{ "x-forwarded-uri": "/orders/kim@acme.example" }, 503, "obligation_unsupported"],
    [{ "failshut-subject": "lee" }, 403, "forbidden"],
    [{ authorization: undefined }, 401, "unauthenticated"],
  ])("%j gets %i, %s", async (changes, status, code) => {
    expect(await ask(service, changes)).toMatchObject({ status, reason: { code } });
  });

  test("any method is taken and any body ignored, and only the forwarded method counts", async () => {
    const body = "not JSON";
    const changes = { "content-type": "nonsense", "content-length": body.length };
    for (const method of METHODS.filter((each) => each !== "CONNECT")) {
      const status = async (more = {}) =>
        (await ask(service, { ...changes, ...more }, { method, body })).status;
      expect([method, await status(), await status({ "x-forwarded-method": "PUT" })]).toEqual([
        method,
        200,
        403,
      ]);
    }
  });

  test("the rules see one spelling of the host, the path decoded, and the query as it is", async () => {
    const { approval } = await ask(service, {
      "x-forwarded-method": "DELETE",
      "x-forwarded-host": "Shop.Example.:8443",
      "x-forwarded-uri": "/orders/caf%C3%A9%20100%25/?next=%2F..//a;b?c",
    });
    expect((await service.get(`/approvals/${approval.id}`, { as: "admin" })).json.args).toEqual({
      method: "DELETE",
      host: "shop.example",
      path: "/orders/café 100%/",
      query: "next=%2F..//a;b?c",
    });
  });

  test("a subject is read as UTF-8", async () => {
    const { id } = await ask(service, { "failshut-subject": Buffer.from("käthe").toString("latin1") });
    expect((await service.trail()).find((line) => line.id === id).subject).toBe("käthe");
  });

  test.each(["", ".hidden", "a..b", "v1.2/", "%7Ekim", "a:b,c=d+e", "a%3Ab", "%E6%97%A5%EF%BC%9F", "1?"])(
    "/orders/%s is a plain path",
    async (rest) => {
      expect((await ask(service, { "x-forwarded-uri": `/orders/${rest}` })).status).toBe(200);
    },
  );

  const paths = String.raw`
    ../admin .. ./1 .../1 %2e%2e/admin .%2E/admin /1 ..%2fadmin a%2Fb ..\admin a%5cb ..;/admin 1;v=2 1%3bv
    %252e%252e/admin %25u002e %c0%ae%c0%ae/admin %ff % %zz 1%00 1%0a ..%20/admin 1%20 1#/../../admin 1%3f 1%23
    %EF%BC%8E%EF%BC%8E/admin a%EF%BC%8Fb %61 %5A %31 é`;
  test.each<object>([
    ...paths
      .trim()
      .split(/\s+/)
      .map((rest) => ({ "x-forwarded-uri": `/orders/${rest}` })),
    ...["orders/1", "http://shop.example/orders/1", "*", "/orders/a b"].map((uri) => ({
      "x-forwarded-uri": uri,
    })),
    ...["a.example, b.example", "kim@shop.example", "shop.example/x"].map((host) => ({
      "x-forwarded-host": host,
    })),
    { "x-forwarded-method": "get" },
    { "x-http-method-override": "DELETE" },
    { "failshut-subject": "k\xe4the" },
    ...Object.entries(HEADERS)
      .slice(2)
      .flatMap(([name, value]) => [{ [name]: undefined }, { [name]: [value, value] }]),
  ])("%j is refused, and the trail says why", async (changes) => {
    const { id, status, reason } = await ask(service, changes);
    expect([status, reason.code]).toEqual([403, "invalid_request"]);
    expect((await service.trail()).find((line) => line.id === id).cause).toBe(reason.message);
  });
});

test("a call for which there is no room gets 503", async () => {
  const check = await checkService(silence);
  const service = await startService({
    policy: policyWith(
      `  - {id: flagged, effect: deny, actions: ["*"], when: checks.remote.found}`,
      `checks: {remote: {kind: http, url: "${check.url}", timeout: 10s}}`,
    ),
    maxInFlight: 1,
  });
  const occupying = ask(service);
  await vi.waitUntil(() => check.requests.length > 0, 10_000);
  expect(await ask(service)).toMatchObject({ status: 503, reason: { code: "overloaded" } });
  await check.stop();
  expect(await occupying).toMatchObject({ status: 503, reason: { code: "check_unavailable" } });
});
