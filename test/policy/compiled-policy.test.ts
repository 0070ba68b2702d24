import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { PolicyDocument } from "../../src/policy/index.js";
import { scopeOf } from "../cel/evaluate.js";
import { document, load, loadSound } from "./sources.js";

const BUNDLE = document(`data: {ceiling: 100}
vars: {big: args.amount > data.ceiling}
actions:
  refund:
    args: {type: object, required: [amount], properties: {amount: {type: number}}}
  docs.search: {consequence: none, description: Search, runTimeout: 30s, labels: [untrusted]}
checks:
  keys: {kind: secrets}
  people: {kind: pii}
  planted: {kind: injection, accumulate: true}
  canary: {kind: canary, sha256: [${"AB".repeat(32)}]}
  relevance:
    kind: http
    url: http://127.0.0.1:9000/score
    skipWhenUnavailable: {actions: [docs.*], until: 2027-03-01, owner: web, reason: ranking}
emergencies:
  outage: {roles: [oncall], actions: ["ref*"], maxDuration: 2h}
rules:
  - {id: all, effect: allow, actions: ["*", refund]}
  - {id: ask, effect: require_approval, actions: [refund], when: vars.big}
  - id: ask-two
    effect: require_approval
    actions: [refund]
    onUnknown: match
    approval: {roles: [finance], quorum: 2, pendingFor: 2h, grantFor: 1m, uses: 3, scope: [], exclude: context.owner}
  - {id: strip, effect: redact, phase: result, actions: [docs.search], redact: [keys]}
limits:
  - {id: daily, actions: [refund], per: subject.id, amount: 0.5, max: 20, window: 24h, message: Later.}`);

const ids = (list) => list.map(({ id }) => id);

describe("the compiled policy", () => {
  test("has actions with their defaults", async () => {
    const { actions } = await loadSound(BUNDLE);
    expect(actions.get("refund")).toMatchObject({
      consequence: "irreversible",
      runTimeoutMs: 300_000,
      labels: [],
      counted: false,
      result: undefined,
    });
    expect(actions.get("docs.search")).toMatchObject({
      consequence: "none",
      runTimeoutMs: 30_000,
      labels: ["untrusted"],
    });
    expect(actions.get("refund")!.args.check({ amount: 1 }).valid).toBe(true);
    expect(actions.get("docs.search")!.args.check({ amount: 1 }).valid).toBe(false);
  });

  test("has each rule once, under its action, phase and effect", async () => {
    const { actions } = await loadSound(BUNDLE);
    expect(actions.get("refund")!.request.layers).toMatchObject([
      {
        source: "bundle",
        data: { ceiling: 100 },
        allow: [{ id: "all", when: undefined }],
        deny: [],
        approval: [
          {
            id: "ask",
            when: { source: "vars.big" },
            onUnknown: "indeterminate",
            roles: [],
            quorum: 1,
            pendingForMs: 3_600_000,
            grantForMs: 600_000,
            uses: 1,
            scope: undefined,
            exclude: [],
          },
          {
            id: "ask-two",
            onUnknown: "match",
            roles: ["finance"],
            quorum: 2,
            pendingForMs: 7_200_000,
            grantForMs: 60_000,
            uses: 3,
            scope: [],
            exclude: [{ source: "context.owner" }],
          },
        ],
        limits: [
          {
            id: "daily",
            per: [{ source: "subject.id" }],
            amount: { source: "0.5" },
            max: 20,
            windowMs: 86_400_000,
            message: "Later.",
          },
        ],
        checks: [],
      },
    ]);
    const search = actions.get("docs.search")!;
    expect(search.request.layers).toMatchObject([{ allow: [{ id: "all" }], redact: [], checks: [] }]);
    expect(search.result!.layers).toMatchObject([
      { allow: [], redact: [{ id: "strip", checks: [{ id: "keys" }] }], checks: [{ id: "keys" }] },
    ]);
  });

  test("has checks and emergencies with their defaults", async () => {
    const { checks, emergencies } = await loadSound(BUNDLE);
    expect(checks).toMatchObject([
      { id: "canary", sha256: ["ab".repeat(32)], env: [] },
      { id: "keys", accumulate: false, skipWhenUnavailable: undefined },
      { id: "people", kinds: ["email", "phone", "card", "iban", "national_id"] },
      { id: "planted", accumulate: true, threshold: 0.5 },
      {
        id: "relevance",
        timeoutMs: 500,
        skipWhenUnavailable: { actions: new Set(["docs.search"]), until: Date.UTC(2027, 2, 1) },
      },
    ]);
    expect(emergencies.get("outage")).toMatchObject({
      roles: ["oncall"],
      actions: ["refund"],
      maxDurationMs: 7_200_000,
    });
  });

  test("puts the floor first, where it has a part, with its own names", async () => {
    const floor = document(`data: {ceiling: 5}
actions: {extra: {}}
checks: {keys: {kind: pii}}
rules: [{id: all, effect: deny, phase: result, actions: [refund, extra], when: checks.keys.found}]`);
    const { actions } = await loadSound(BUNDLE, floor);
    expect(actions.has("extra")).toBe(false);
    expect(actions.get("refund")!.request.layers).toMatchObject([{ source: "bundle" }]);
    expect(actions.get("refund")!.result!.layers).toMatchObject([
      {
        source: "floor",
        data: { ceiling: 5 },
        deny: [{ id: "floor:all" }],
        checks: [{ id: "floor:keys", name: "keys", kind: "pii" }],
      },
      { source: "bundle", deny: [] },
    ]);
  });

  test("gives an approval rule a new definition when it or a var behind it changes, and only then", async () => {
    const definition = async (from, to) =>
      (await loadSound(BUNDLE.replace(from, to))).actions.get("refund")!.request.layers[0]!.approval[0]!
        .definition;
    const original = await definition("", "");
    expect(await definition("max: 20", "max: 21")).toBe(original);
    expect(await definition("when: vars.big", "when: vars.big, approval: {quorum: 2}")).not.toBe(original);
    expect(await definition("amount > data", "amount >= data")).not.toBe(original);
  });
});

describe("the facts listed for an action", () => {
  const everyCheck = ["canary", "keys", "people", "planted", "relevance"];
  const everyAction = ["docs.search", "refund"];
  const places = {
    "a condition": 'rules: [{id: x, effect: deny, actions: ["*"], when: vars.fact}]',
    "a scope": 'rules: [{id: x, effect: require_approval, actions: ["*"], approval: {scope: vars.fact}}]',
    "a limit": 'limits: [{id: x, actions: ["*"], per: [vars.fact], max: 1, window: 1h}]',
  };
  const cases = [
    ["true", {}],
    ["'untrusted' in session.labels", { counts: [] }],
    ["session.counts['docs.search'] > 0", { counts: ["docs.search"] }],
    ["session.counts[action] > 0", { counts: everyAction }],
    ["session.scores.planted > 1", { counts: [], checks: ["planted"] }],
    ["size(session.scores) > 1", { counts: [], checks: ["planted"] }],
    ["size(session) > 1", { counts: everyAction, checks: ["planted"] }],
    ["checks.keys.found", { checks: ["keys"] }],
    ["checks[action].found", { checks: everyCheck }],
    ["emergency('outage')", { emergencies: ["outage"] }],
  ] as const;

  describe.each(Object.entries(places))("through a var in %s", (_, entry) => {
    test.each(cases)("%s", async (source, { counts, checks = [], emergencies = [] }: any) => {
      const { actions } = await loadSound(`${BUNDLE}---\n${document(`vars: {fact: "${source}"}\n${entry}`)}`);
      const { request } = actions.get("refund")!;
      expect(request.session).toEqual(counts && { counts });
      expect(ids(request.layers[0]!.checks)).toEqual(checks);
      expect(request.emergencies).toEqual(emergencies);
      expect(actions.get("docs.search")!.request.emergencies).toEqual([]);
      expect(everyAction.filter((name) => actions.get(name)!.counted)).toEqual(counts ?? []);
    });
  });
});

test("the format is a JSON Schema that editors can use", () => {
  const validate = new Ajv().compile(JSON.parse(JSON.stringify(PolicyDocument)));
  expect(validate(parse(BUNDLE))).toBe(true);
  expect(validate(parse(BUNDLE.replace("when:", "wen:")))).toBe(false);
});

describe("`in`, on a long list in data,", () => {
  async function membership(list: unknown[], condition: string) {
    const { actions } = await loadSound({
      "policy.json": JSON.stringify({
        failshut: 1,
        data: { lists: { a: list } },
        vars: { list: "data.lists[action]" },
        actions: { a: {} },
        rules: [{ id: "a", effect: "allow", actions: ["a"], when: condition }],
      }),
    });
    const [{ data, allow }] = actions.get("a")!.request.layers;
    return (x) => {
      const scope = scopeOf({ action: "a", data, context: { x } });
      return { found: allow[0].when!.test(scope), steps: scope.budget.spent };
    };
  }
  const rows = (length: number) => Array.from({ length }, (_, n) => `user-${n}`);

  test.each(["data.lists.a", "vars.list"])("costs the same for 100 rows and 10,000: %s", async (list) => {
    const condition = `context.x.exists(x, x in ${list})`;
    const [short, long] = await Promise.all(
      [100, 10_000].map((length) => membership(rows(length), condition)),
    );
    const strangers = rows(50).map((row) => `no-${row}`);
    expect(long(strangers)).toEqual({ found: false, steps: short(strangers).steps });
    expect(long([...strangers, "user-9999"]).found).toBe(true);
  });

  test("is still checked for slips, however many rules read it", async () => {
    const rules = rows(5).map((id) => `{id: ${id}, effect: allow, actions: [a], when: subject.id in data.l}`);
    const list = [...rows(2000), 12345].join(", ");
    const { diagnostics } = await load(
      document(`data: {l: [${list}]}\nactions: {a: {}}\nrules: [${rules.join()}]`),
    );
    expect(diagnostics.map(({ message }) => message)).toEqual(["`subject.id` is never `12345`"]);
  });

  test("finds just what a search would", async () => {
    const list = [...rows(20), 0, 7, 0.5, 1e22, "8", true, null, [1], { a: 1 }];
    const has = await membership(list, "context.x in data.lists.a");
    const present = ["user-3", -0, 7, 7n, 0.5, 1e22, 10n ** 22n, "8", true, null, [1n], { a: 1 }];
    const absent = ["", "7", 8, 8n, 1n, NaN, 10n ** 22n + 1n, false, [], { a: 2 }];
    expect(present.filter((x) => has(x).found !== true)).toEqual([]);
    expect(absent.filter((x) => has(x).found !== false)).toEqual([]);
  });
});
