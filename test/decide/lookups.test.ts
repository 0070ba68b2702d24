import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../../src/client/index.js";
import { answers, type Behaviour, checkService, silence } from "../support/check-service.js";
import { ask, codeOf } from "../support/requests.js";
import "../support/seed.js";
import { type ServiceOptions, startService } from "../support/service.js";

const ORDER = {
  total: 100,
  owner: "ann",
  pin: "pin-4711",
  address: "12 Secret Lane",
  lines: [{ n: 2, sku: "x" }],
};

const policyFor = (url: string, extra = "timeout: 10s", rules = "") => `
failshut: 1
checks: {pii: {kind: pii}}
facts:
  order:
    url: "${url}/v1/orders/{id}?view=short"
    params: {id: args.orderId}
    schema:
      required: [total, owner, lines]
      properties:
        total: {type: number}
        owner: {type: string}
        pin: {type: string, writeOnly: true}
        lines: {type: array, items: {required: [n], properties: {n: {type: integer}}}}
    ${extra}
actions:
  refund: {args: {required: [orderId, amount], properties: {orderId: {}, amount: {type: number}}}}
  ping: {}
rules:
  - {id: ping, effect: allow, actions: [ping]}
  - {id: within, effect: allow, actions: [refund], when: "args.amount <= facts.order.total && facts.order.lines[0].n + 1 == 3"}
  - {id: large, effect: require_approval, actions: [refund], when: args.amount > 50}
  - {id: absurd, effect: deny, actions: [refund], when: args.amount > 9000}
  ${rules}
`;

const refund = (amount: number, orderId: unknown = "o-1") =>
  ask("refund", { orderId, amount }, { accepts: ["replace_args"] });

async function shop(extra?: string, { rules, ...options }: ServiceOptions & { rules?: string } = {}) {
  const orders = await checkService(answers(ORDER));
  const service = await startService({ policy: policyFor(orders.url, extra, rules), ...options });
  const code = async (request: object) => codeOf(await service.decide(request));
  return { ...service, orders, code, asked: () => orders.requests.map(({ url }) => url) };
}

test("rules judge what the service fetched, and only actions that read it cause a request", async () => {
  vi.stubEnv("ORDERS_KEY", "k-1\n");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { code, orders } = await shop("timeout: 10s\n    keyEnv: ORDERS_KEY");
  expect([await code(refund(20)), await code(refund(101)), await code(ask("ping"))]).toEqual([
    "allowed",
    "no_matching_rule",
    "allowed",
  ]);
  const request = {
    method: "GET",
    url: "/v1/orders/o-1?view=short",
    headers: { authorization: "Bearer k-1" },
  };
  expect(orders.requests).toMatchObject([request, request]);
});

describe("anything but a timely 200 that fits has no value", () => {
  const drip: Behaviour = (response) => {
    const timer = setInterval(() => response.write(" "), 20);
    response.writeHead(200).on("close", () => clearInterval(timer));
  };
  test.each<[string, Behaviour, mayPass: boolean]>([
    ["silence", silence, true],
    ["a dripped reply", drip, true],
    ["500", answers(ORDER, 500), true],
    ["a reset", (response) => response.destroy(), true],
    ["404", answers(ORDER, 404), false],
    ["203", answers(ORDER, 203), false],
    ["a redirect", (response) => response.writeHead(302, { location: "/elsewhere" }).end(), false],
    ["a page", answers("<html>12 Secret Lane</html>"), false],
    ["a list", answers([ORDER]), false],
    ["null", answers("null"), false],
    ["a total as text", answers({ ...ORDER, total: "100" }), false],
    ["no total", answers({ ...ORDER, total: undefined }), false],
    ["two totals", answers(`{"total": 1, ${JSON.stringify(ORDER).slice(1)}`), false],
    ["a total past 2^53", answers(JSON.stringify(ORDER).replace("100", "9007199254740993")), false],
    ["a total of 23 digits", answers(JSON.stringify(ORDER).replace("100", "7".repeat(23))), false],
    ["a megabyte", answers({ ...ORDER, padding: "x".repeat(2 ** 20) }), false],
  ])("%s", async (_name, behaviour, mayPass) => {
    const { url, orders, asked, trail, code } = await shop(`timeout: ${mayPass ? "200ms" : "10s"}`);
    orders.behaviour = behaviour;
    const gate = createClient({ url, timeoutMs: 20_000 });
    onTestFinished(() => gate.close());
    const action = vi.fn();
    const result = await gate.guard(refund(20), action, { fallback: { value: "later" } });
    expect(action).not.toHaveBeenCalled();
    expect(result.decision).toMatchObject({ outcome: "indeterminate", reason: { code: "fact_unavailable" } });
    expect("fallback" in result).toBe(mayPass);
    expect(asked()).not.toContain("/elsewhere");
    expect(await code(refund(9001))).toBe("denied_by_rule");
    expect(JSON.stringify([result, await trail()])).not.toContain("Secret");
  });
});

test("a 64-bit id in a field that is not kept does no harm", async () => {
  const { code, orders } = await shop(undefined, {
    rules: `- {id: same, effect: deny, actions: [refund], when: 'facts.order.owner != "12345678901234567890"'}`,
  });
  const order = JSON.stringify({ ...ORDER, owner: "12345678901234567890" });
  orders.behaviour = answers(`{"id": 1234567890123456789, "ids": [-1234567890123456789], ${order.slice(1)}`);
  expect([await code(refund(20)), await code(refund(101))]).toEqual(["allowed", "no_matching_rule"]);
});

test("ids that make the service fail do not cut off the others", async () => {
  const { code, orders } = await shop();
  orders.behaviour = (response, request) =>
    answers(ORDER, request.url.includes("bad") ? 500 : 200)(response, request);
  for (let time = 0; time < 8; time++) expect(await code(refund(1, "bad"))).toBe("fact_unavailable");
  expect(await code(refund(1))).toBe("allowed");
});

describe("a param", () => {
  test("that is empty, a step of a path, too long or no scalar is an error, and nothing is asked", async () => {
    const { code, asked } = await shop();
    for (const id of ["", ".", "..", "../admin", "a/../../b", "..\\b", "x".repeat(1025), null, ["a"], {}])
      expect([id, await code(refund(1, id))]).toEqual([id, "evaluation_error"]);
    expect(asked()).toEqual([]);
  });

  test("stays one segment, whatever it holds", async () => {
    const { code, orders, asked } = await shop();
    const piece = fc.constantFrom(
      "/",
      "\\",
      ".",
      "..",
      "%2e",
      "%",
      "?",
      "#",
      "&",
      "@",
      ";",
      " ",
      "\r\n",
      "é",
      "a",
      "{id}",
      "$&",
    );
    const ids = fc.sample(fc.array(piece, { minLength: 1, maxLength: 5 }), 100);
    for (const id of [7, true, "a/b?c=d#e", ...ids.map((pieces) => pieces.join(""))]) {
      orders.requests.length = 0;
      const isAsked = (await code(refund(1, id))) === "allowed";
      const segments = asked().map((url) => /^\/v1\/orders\/([\w%.-]+)\?view=short$/.exec(url)?.[1]);
      expect(segments.map((segment) => decodeURIComponent(segment!))).toEqual(isAsked ? [String(id)] : []);
      expect(isAsked || String(id).includes(".")).toBe(true);
    }
  });
});

describe("the floor comes first", () => {
  const floor = (rule: string) => `failshut: 1\nchecks: {pii: {kind: pii}}\nrules: [${rule}]`;

  test("what it denies is sent nowhere", async () => {
    const rule = "{id: no, effect: deny, actions: [refund], when: checks.pii.found}";
    const { code, asked } = await shop(undefined, { floor: floor(rule) });
    expect(await code(refund(1, "ann@acme.example"))).toBe("denied_by_rule");
    expect(asked()).toEqual([]);
  });

  test("nor is what it redacts", async () => {
    const rule = "{id: strip, effect: redact, actions: [refund], redact: [pii]}";
    const { decide, asked } = await shop(undefined, { floor: floor(rule) });
    const { orderId } = (await decide(refund(1, "ann@acme.example"))).obligations[0].args;
    expect(orderId).not.toContain("ann");
    expect(asked()).toEqual([`/v1/orders/${encodeURIComponent(orderId)}?view=short`]);
  });
});

test("a fact about one order does not pass a call that redaction aims at another", async () => {
  const rules = "- {id: strip, effect: redact, actions: [refund], redact: [pii]}";
  const { code } = await shop(undefined, { rules });
  expect([await code(refund(1)), await code(refund(1, "ann@acme.example"))]).toEqual([
    "allowed",
    "redaction_failed",
  ]);
});

test.each(["timeout: 10s", "timeout: 10s\n    cacheFor: 1h"])(
  "a grant is used on the fact as it is then (%j)",
  async (extra) => {
    const { decide, code, vote, orders } = await shop(extra);
    await vote("approve", (await decide(refund(80))).approval.id);
    orders.behaviour = answers({ ...ORDER, total: 60 });
    expect(await code(refund(80))).toBe("no_matching_rule");
    orders.behaviour = answers({ ...ORDER, total: 90 });
    // A denial may rest on the cache.
    expect(await code(refund(80))).toBe(extra.includes("cacheFor") ? "no_matching_rule" : "approved");
  },
);

test("`cacheFor` keeps a fact by its URL, for that long, and keeps no failure", async () => {
  const { code, asked, orders, trail } = await shop("timeout: 10s\n    cacheFor: 2s");
  orders.behaviour = answers(ORDER, 500);
  expect(await code(refund(1))).toBe("fact_unavailable");
  orders.behaviour = answers(ORDER);
  for (const id of ["o-1", "o-1", "o-2"]) expect(await code(refund(1, id))).toBe("allowed");
  await sleep(2000);
  expect(await code(refund(1))).toBe("allowed");
  expect(asked()).toHaveLength(4);
  const results = (await trail()).flatMap(({ lookups = [] }) => lookups.map(({ result }) => result));
  expect(results).toEqual(["unavailable", "fetched", "cached", "fetched", "fetched"]);
});

test("reviewers and admins see the listed fields, masked; the caller and the trail see none", async () => {
  const credentials = { bot: ["caller"], admin: ["admin", "reviewer", "monitor"] };
  const rules =
    "- {id: pinned, effect: require_approval, actions: [refund], approval: {scope: [facts.order]}}";
  const { decide, get, post, trail } = await shop(undefined, { credentials, rules });
  const decision = await decide(refund(80));
  const shown = { total: 100, owner: "ann", pin: "[hidden]", lines: [{ n: 2 }] };

  const approval = await get(`/approvals/${decision.approval.id}`, { as: "admin" });
  expect(approval.json.facts).toEqual({ order: shown });
  expect(approval.text).not.toMatch(/4711|Secret/);
  const explanation = await post("/explain", refund(80), { as: "admin" });
  expect(explanation.json.facts).toEqual([{ name: "order", status: "fetched", value: shown }]);

  const own = await get(`/approvals/${decision.approval.id}`, { as: "bot" });
  expect(JSON.stringify([decision, own.json, await trail()])).not.toMatch(/owner|pin-|Secret/);
  const metrics = (await get("/metrics", { as: "admin" })).text;
  expect(metrics).toMatch(/^failshut_lookups_total\{result="fetched",lookup="order".*\} 1$/m);
});

test("a kill switch that starts during a lookup stops the decision", async () => {
  const rules = `- {id: stop, effect: deny, actions: [refund], when: 'emergency("halt")'}
emergencies: {halt: {roles: [admin], actions: [refund], maxDuration: 1h}}`;
  const { code, orders, post } = await shop(undefined, { rules });
  orders.behaviour = async (response, request) => {
    await post("/emergencies/halt/start", { reason: "Fraud." }, { as: "admin" });
    answers(ORDER)(response, request);
  };
  expect(await code(refund(1))).toBe("denied_by_rule");
});

describe("a published bundle", () => {
  async function published(checkHosts: string[]) {
    const orders = await checkService(answers(ORDER));
    const service = await startService({ policies: "store", checkHosts });
    const publish = (text: string) =>
      service.post("/policies", { files: [{ path: "policy.yaml", text }] }, { as: "admin" });
    return { ...service, orders, publish };
  }

  test("reaches only the hosts and variables that the operator lists", async () => {
    const { orders, publish } = await published([]);
    const { status, text } = await publish(policyFor(orders.url, "keyEnv: HOME"));
    expect(status).toBeGreaterThanOrEqual(400);
    expect(text).toMatch(/The lookup `order` calls `127\.0\.0\.1:\d+`, which `--check-hosts` does not list/);
    expect(text).toContain("`HOME`, which `--check-env` does not list");
  });

  test.each([
    ["the same URL", (text: string) => text.replace("args.amount <=", "args.amount >"), "deny"],
    ["another URL", (text: string) => text.replace("view=short", "view=long"), "indeterminate"],
  ])("as a shadow fetches nothing, and gets the fact only for %s", async (_name, change, shadow) => {
    const { orders, publish, post, decide, trail } = await published(["127.0.0.1"]);
    const text = policyFor(orders.url);
    await post(`/policies/${(await publish(text)).json.version}/activate`, {}, { as: "admin" });
    await post(`/policies/${(await publish(change(text))).json.version}/shadow`, {}, { as: "admin" });
    expect(codeOf(await decide(refund(1)))).toBe("allowed");
    await expect
      .poll(async () => (await trail()).filter(({ event }) => event === "shadow"))
      .toMatchObject([{ shadow }]);
    expect(orders.requests).toHaveLength(1);
  });
});
