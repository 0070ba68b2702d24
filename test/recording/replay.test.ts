import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { createEngine } from "../../src/engine/index.js";
import { answers, checkService } from "../support/check-service.js";
import { startIssuer } from "../support/oidc.js";
import { ask, codeOf } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { startService } from "../support/service.js";
import { KEY, recorded, replayed } from "./rig.js";

const MASKED = "lacks a masked value";
const STATE = "lacks the session or an emergency, as this policy reads it";
const LIMIT = "lacks the room left under a new or changed limit";

const withRule = (policy: string, rule: string) =>
  policy.replace("rules:", `rules:\n  - {id: added, ${rule}}`);

describe("a day with lookups, checks, sessions, a user, a grant, a limit and an emergency", () => {
  const shop = (url: string) => `
failshut: 1
checks:
  people: {kind: pii, kinds: [email]}
  tone: {kind: http, url: "${url}/score", timeout: 10s}
facts:
  order: {url: "${url}/orders/{id}", params: {id: args.order}, timeout: 10s, schema: {required: [total], properties: {total: {type: integer}}}}
emergencies: {freeze: {roles: [admin], actions: [refund], maxDuration: 1h}}
actions:
  read: {labels: [private]}
  ping: {}
  post: {args: {required: [text], properties: {text: {type: string}}}}
  refund: {args: {required: [order, amount], properties: {order: {type: string}, amount: {type: number}}}}
rules:
  - {id: most, effect: allow, actions: [read, ping, post]}
  - {id: also, effect: allow, actions: [read]}
  - {id: within, effect: allow, actions: [refund], when: user.id == "ann" && facts.order.total % 2 == 0}
  - {id: large, effect: require_approval, actions: [refund], when: args.amount > 100}
  - {id: frozen, effect: deny, actions: [refund], when: emergency("freeze")}
  - {id: leak, effect: deny, actions: [post], when: '"private" in session.labels'}
  - {id: rude, effect: deny, actions: [post], when: checks.tone.found}
  - {id: strip, effect: redact, actions: [post], redact: [people]}
  - {id: idle, effect: deny, actions: [ping], when: subject.id == "nobody"}
limits:
  - {id: once, actions: [ping], max: 1, window: 1h}
`;

  test("changes nothing under the same policy, and just what is edited under another", async () => {
    const issuer = await startIssuer();
    onTestFinished(() => issuer.close());
    const remote = await checkService((response, request) => {
      const reply = request.body ? { score: Number(request.body.text.includes("rude")) } : { total: 200 };
      answers(reply, request.url.endsWith("lost") ? 404 : 200)(response, request);
    });
    const [policy, folder] = [shop(remote.url), scratchFolder()];
    const service = await startService({
      policy,
      record: folder,
      userIssuer: issuer.url,
      userAudience: "failshut",
    });
    const userToken = await issuer.sign({ sub: "ann" });
    const post = (text: string, more = {}) =>
      ask("post", { text }, { session: "s", accepts: ["replace_args"], ...more });
    const refund = (amount: number, order = "A") => ask("refund", { order, amount }, { userToken });

    const day = {
      "a post": [post("hello"), "allowed"],
      "a rude post": [post("rude"), "denied_by_rule"],
      "a redacted post": [post("ask ann@acme.example"), "allowed"],
      "a post that cannot be redacted": [
        post("ask ann@acme.example", { accepts: [] }),
        "obligation_unsupported",
      ],
      "a post without a session": [post("hello", { session: undefined }), "evaluation_error"],
      "a read": [ask("read", {}, { session: "s" }), "allowed"],
      "a post after it": [post("hello"), "denied_by_rule"],
      "a ping": [ask("ping"), "allowed"],
      "a second ping": [ask("ping"), "limit_exceeded"],
      "a small refund": [refund(20), "allowed"],
      "a lost order": [refund(20, "lost"), "fact_unavailable"],
      "a bad token": [{ ...refund(20), userToken: "forged-token" }, "invalid_user_token"],
      "a slip": [ask("refund", { order: "A", amount: 20, rush: true }, { userToken }), "invalid_arguments"],
      "a large refund": [refund(150), "approval_required"],
      "its grant": [refund(150), "approved"],
      "a frozen refund": [refund(20), "denied_by_rule"],
    } as const;
    for (const [name, [request, code]] of Object.entries(day)) {
      const decision = await service.decide(request);
      expect(codeOf(decision), name).toBe(code);
      if (code === "approval_required") await service.vote("approve", decision.approval.id);
      if (code === "approved")
        await service.post("/emergencies/freeze/start", { reason: "drill" }, { as: "admin" });
    }
    await service.close();
    const calls = remote.requests.length;

    async function differences(edited: string) {
      const { results } = await replayed(folder, edited);
      return Object.fromEntries(
        Object.keys(day)
          .map((name, at) => [name, results[at]])
          .filter(([, result]) => result !== "same"),
      );
    }
    const all = (names: string[], result: string) => Object.fromEntries(names.map((name) => [name, result]));
    const passingPosts = ["a post", "a redacted post", "a post that cannot be redacted"];
    const passingRefunds = ["a small refund", "a large refund", "its grant"];

    expect(await differences(policy)).toEqual({});
    expect((await replayed(folder, policy)).unused).toEqual(["idle"]);
    expect(await differences(policy.replace("> 100", "> 200"))).toEqual(
      all(["a large refund", "its grant"], "pending_approval -> allow"),
    );
    expect(
      await differences(withRule(policy, "effect: deny, actions: [post], when: checks.people.found")),
    ).toEqual({
      "a redacted post": "allow -> deny",
      "a post that cannot be redacted": "indeterminate -> deny",
    });
    const withPlanted = policy.replace("checks:", "checks:\n  planted: {kind: injection}");
    expect(
      await differences(withRule(withPlanted, "effect: deny, actions: [post], when: checks.planted.found")),
    ).toEqual({});

    expect(await differences(policy.replace("/orders/", "/v2/orders/"))).toEqual(
      all([...passingRefunds, "a lost order"], "lacks lookup order"),
    );
    expect(await differences(policy.replace("/score", "/v2/score"))).toEqual(
      all([...passingPosts, "a rude post", "a post without a session"], "lacks check tone"),
    );
    const fromSessions = all([...passingPosts, "a post after it"], STATE);
    expect(await differences(policy.replace("ping: {}", "ping: {labels: [private]}"))).toEqual(fromSessions);
    expect(
      await differences(withRule(policy, "effect: deny, actions: [post], when: session.counts.read > 5")),
    ).toEqual(fromSessions);
    expect(
      await differences(policy.replace("order: {type: string},", "order: {type: string}, rush: {},")),
    ).toEqual({
      "a slip": "lacks the user",
    });

    expect(await differences(policy.replace("max: 1,", "max: 2,"))).toEqual({ "a second ping": LIMIT });
    expect(await differences(policy.replace("window: 1h", "window: 2h"))).toEqual({ "a ping": LIMIT });
    expect(await differences(policy.replace(/limits:[^]*/, ""))).toEqual({
      "a second ping": "deny -> allow",
    });
    expect(remote.requests).toHaveLength(calls);
  });
});

describe("a masked value", () => {
  const policy = `
failshut: 1
checks: {keys: {kind: secrets}}
actions:
  login:
    args:
      required: [name, pin, tries]
      properties: {name: {type: string}, pin: {type: integer, minimum: 1000, writeOnly: true}, tries: {type: integer}}
  note: {args: {required: [text, tags], properties: {text: {type: string}, tags: {type: array}}}}
  send: {args: {type: object}}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: odd, effect: deny, actions: [login], when: args.tries % 2 == 1}
  - {id: leak, effect: deny, actions: [send], when: checks.keys.found}
`;
  const requests = [
    ask("login", { name: "ann", pin: 4321, tries: 2 }),
    ask("note", { text: KEY, tags: [KEY, "x"] }),
    ask("send", { text: KEY }),
  ];
  const inAMonth = new Date(Date.now() + 30 * 86_400_000).toISOString().slice(0, 10);

  test("makes undecidable what depends on it, and nothing else", async () => {
    const { folder } = await recorded({ policy }, requests);
    const rule = (action: string, when: string, effect = "deny") =>
      withRule(policy, `effect: ${effect}, actions: [${action}], when: '${when}'`);
    const cases: [string, string[]][] = [
      [policy, ["same", "same", "same"]],
      [rule("login", "args.pin == 4321"), [MASKED, "same", "same"]],
      [rule("login", 'args.pin == 1 && args.name == "bob"'), ["same", "same", "same"]],
      [rule("login", 'args.pin == 1 || args.name == "ann"'), ["allow -> deny", "same", "same"]],
      [rule("login", "args.pin == 1", "require_approval, onUnknown: match"), [MASKED, "same", "same"]],
      [rule("login", "true", "require_approval, approval: {scope: args}"), [MASKED, "same", "same"]],
      [rule("note", 'args.text.startsWith("ghp_")'), ["same", MASKED, "same"]],
      [rule("note", 'args.tags.exists(tag, tag.startsWith("["))'), ["same", MASKED, "same"]],
      [rule("note", "stringsIn(args).size() > 99"), ["same", MASKED, "same"]],
      [rule("note", "checks.keys.found"), ["same", "lacks check keys", "same"]],
      [policy.replace("minimum: 1000", "minimum: 5000"), [MASKED, "same", "same"]],
      [
        policy.replace("text: {type: string}", "text: {type: string, maxLength: 20}"),
        ["same", MASKED, "same"],
      ],
      [
        policy.replace("tags: {type: array}", "tags: {type: array, maxItems: 1}"),
        ["same", "allow -> deny", "same"],
      ],
      [policy.replace("tags: {type: array}", "tags: {type: array}, more: {}"), ["same", "same", "same"]],
      [policy.replace(/.*id: leak.*/, ""), ["same", "same", "deny -> allow"]],
    ];
    for (const [edited, expected] of cases)
      expect((await replayed(folder, edited)).results, edited).toEqual(expected);

    expect(
      (
        await replayed(
          folder,
          rule("login", "args.pin == 1") + "limits: [{id: few, actions: [login], max: 1, window: 1h}]",
        )
      ).unused,
    ).toEqual(["odd"]);

    const { findings } = await replayed(
      folder,
      rule("login", "args.pin == 1", `deny, enforceFrom: ${inAMonth}`),
    );
    expect(findings.noted.largestFirst()).toMatchObject([
      { about: { rule: "added", outcome: "undecidable" } },
    ]);
  });
});

test("a replay that decides agrees with an engine that is given the real request", async () => {
  const atom = fc.constantFrom(
    "args.n > 2",
    "args.n % 2 == 0",
    'args.text.startsWith("ghp")',
    "has(args.text)",
    "args.pin == 7",
    '"x" in args.tags',
    "size(args) > 2",
    "checks.keys.found",
    "checks.people.found",
    'context.via == "web"',
  );
  const when = fc.oneof(
    atom,
    fc.tuple(atom, fc.constantFrom("&&", "||"), atom).map(([a, and, b]) => `!(${a}) ${and} ${b}`),
  );
  const effect = fc.constantFrom(
    "allow",
    "deny",
    "require_approval",
    "require_approval, onUnknown: match",
    "redact, redact: [keys, people]",
  );
  const policies = fc
    .tuple(fc.array(fc.tuple(effect, when), { maxLength: 3 }), fc.constantFrom("", "", ", maxLength: 30"))
    .map(
      ([rules, bound]) => `
failshut: 1
checks: {keys: {kind: secrets}, people: {kind: pii, kinds: [email]}}
actions: {act: {args: {properties: {n: {type: integer}, text: {type: string${bound}}, tags: {type: array}, pin: {writeOnly: true}}}}}
rules:
  - {id: base, effect: allow, actions: [act], when: subject.id == "ann"}
${rules.map(([kind, condition], at) => `  - {id: r${at}, effect: ${kind}, actions: [act], when: '${condition}'}`).join("\n")}
`,
    );
  const text = fc.constantFrom("x", "hello", KEY, "ann@acme.example");
  const args = fc.record(
    { n: fc.nat(4), text, tags: fc.array(text, { maxLength: 2 }), pin: fc.constantFrom(7, "seven") },
    { requiredKeys: ["n"] },
  );
  const request = fc.record({
    subject: fc.record({ id: fc.constantFrom("ann", "ann", "bob") }),
    action: fc.constant("act"),
    args,
    context: fc.record({ via: fc.constantFrom("web", "mail", KEY) }),
    accepts: fc.constantFrom([], ["replace_args"]),
  });
  const requests = JSON.parse(JSON.stringify(fc.sample(request, { numRuns: 40 })));

  const days: { policy: string; record: string; outcomes: string[] }[] = [];
  for (const policy of fc.sample(policies, { numRuns: 16 })) {
    const record = scratchFolder();
    const gate = await createEngine({
      policies: scratchFolder({ "policy.yaml": policy }),
      record,
      timeoutMs: 20_000,
      log: { info() {}, warn() {}, error() {} },
    });
    const outcomes: string[] = [];
    for (const each of requests) outcomes.push((await gate.decide(each)).outcome);
    await gate.close();
    days.push({ policy, record, outcomes });
  }
  let decided = 0;
  for (const then of days) {
    for (const now of days) {
      const { results } = await replayed(then.record, now.policy);
      const expected = results.map((result, at) => {
        if (result.startsWith("lacks")) return result;
        decided++;
        return then.outcomes[at] === now.outcomes[at]
          ? "same"
          : `${then.outcomes[at]} -> ${now.outcomes[at]}`;
      });
      expect(results, then.policy + now.policy).toEqual(expected);
    }
  }
  expect(decided).toBeGreaterThan((days.length ** 2 * requests.length) / 2);
}, 120_000);
