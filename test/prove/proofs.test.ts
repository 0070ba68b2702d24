import { afterAll, describe, expect, test } from "vitest";
import { loadClaims, loadProvable } from "../../src/prove/claims.js";
import { type Proof, proveClaim, proveNoFurther } from "../../src/prove/prove.js";
import { Solver } from "../../src/prove/solver.js";

const solver = await Solver.load();
afterAll(() => solver.close());

const options = { solver, timeoutMs: 25_000, today: Date.now(), texts: [], examples: 1 };
const soon = new Date(Date.now() + 86_400_000).toISOString();
const fileOf = (document: object) => [{ path: "a.json", text: JSON.stringify({ failshut: 1, ...document }) }];
const properties = { n: { type: "number" }, s: { type: "string" }, items: { type: "array" } };
const takes = (more: object = {}) => ({
  pay: { args: { type: "object", properties: { ...properties, ...more } } },
});
const rule = (effect: string, when = "true", more: object = {}) => ({
  id: effect,
  effect,
  actions: ["pay"],
  when,
  ...more,
});
const allowing = (when: string, more: object = {}) => ({
  actions: takes(),
  rules: [rule("allow", when)],
  ...more,
});
const denying = (when: string, more: object = {}) => ({
  actions: takes(),
  rules: [rule("allow"), rule("deny", when)],
  ...more,
});

async function claim(policy: object, when: string, never = ["allow"], actions = ["pay"]) {
  const tests = fileOf({ claims: [{ id: "it", actions, when, never }] });
  const { claimed, diagnostics } = await loadClaims({ files: fileOf(policy), tests });
  expect(diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
  return proveClaim(claimed!, claimed!.claims[0]!, options);
}

async function against(old: object, next: object) {
  const [before, after] = [
    await loadProvable({ files: fileOf(old) }),
    await loadProvable({ files: fileOf(next) }),
  ];
  expect(
    [...before.diagnostics, ...after.diagnostics].filter(({ severity }) => severity === "error"),
  ).toEqual([]);
  return proveNoFurther(after.provable!, before.provable!, options);
}

const exampleIn = (proof: Proof) => (proof.status === "refuted" ? proof.counterexamples[0]!.example : proof);

describe("a claim", () => {
  test.each([
    ["args.n > 100", "args.n >= 100.00000000000001", "proved"],
    ["args.n >= 101", "args.n > 100", "refuted"],
    ["args.n * 2.0 > 200.0", "args.n > 100", "proved"],
    ["args.n + 1.0 > args.n", "args.n > 0", "refuted"],
    ["args.n + 0.2 <= 0.3", "args.n == 0.1", "refuted"],
    ['args.s.startsWith("/etc")', 'args.s.startsWith("/etc/")', "proved"],
    [
      'args.s.contains("..")',
      'args.s.startsWith("/a") && args.s.endsWith(".txt") && size(args.s) > 5000',
      "refuted",
    ],
    ['args.s.matches("^rm ")', 'args.s in ["rm a", "rm b"]', "proved"],
    ['emailDomain(args.s) == "a.example"', 'args.s.endsWith("b.example")', "refuted"],
    ["args.items.exists(i, i.price > 10)", "!args.items.all(each, each.price <= 20)", "proved"],
    ["size(args.items) > 0 && args.items[0].price > 10", "args.items.exists(i, i.price > 10)", "refuted"],
    ["subject.properties.org != context.org", "!(context.org == subject.properties.org)", "proved"],
    ["now.getHours() < 8", "now.getHours() < 9", "refuted"],
    ['"a" in caller.roles', 'caller.id == "b"', "refuted"],
  ])("that denying %s stops %s is %s", async (denied, claimed, status) => {
    expect(await claim(denying(denied), claimed)).toMatchObject({ status });
  });

  test.each([
    ['pathWithin(args.s, "/srv/app")', 'args.s.endsWith(".pem")', /^\/srv\/app\/.*\.pem$/],
    ['emailDomain(args.s) == "a.example"', 'args.s.startsWith("ceo@")', /^ceo@a\.example$/],
    ['urlHost(args.s) == "a.example"', 'urlPath(args.s).startsWith("/admin")', /\/\/a\.example\/admin/],
    ['globMatch(args.s, "/srv/**")', 'args.s.contains("/.git/")', /^\/srv.*\/\.git\//],
    ['args.s.lowerAscii().startsWith("select ")', 'args.s.contains(";")', /^select .*;/i],
  ])("that allowing %s stops %s is refuted by one text that suits both", async (allowed, claimed, text) => {
    expect(exampleIn(await claim(allowing(allowed), claimed))).toMatchObject({
      body: { args: { s: expect.stringMatching(text) } },
    });
  });

  test("knows that no argument is infinite, though a result may be", async () => {
    const policy = (when: string) => allowing(when, { actions: takes({ m: { type: "number" } }) });
    expect(await claim(policy("args.n * args.m <= 50.0"), "args.n * args.m > 60.0")).toMatchObject({
      status: "proved",
    });
    expect(await claim(policy("args.n * 2.0 * 0.0 != 0.0"), "true")).toMatchObject({ status: "refuted" });
  });

  test("is undecided where it rests on what a helper means", async () => {
    const proof = await claim(denying('pathWithin(args.s, "/etc")'), 'pathWithin(args.s, "/etc/ssh")');
    expect(proof).toMatchObject({ status: "undecided", gaps: ["`pathWithin`"] });
  });

  test("rests on nothing that the service's own paths may be", async () => {
    expect(await claim(allowing("args.s in service.paths"), "true")).toMatchObject({ status: "undecided" });
  });

  test("that nothing is indeterminate holds only if the step budget must last", async () => {
    const never = ["indeterminate"];
    expect(await claim(denying("args.n > 1"), "has(args.n)", never)).toMatchObject({ status: "proved" });
    expect(exampleIn(await claim(denying("args.n > 1"), "true", never))).toMatchObject({
      body: { action: "pay" },
    });
    const looping = denying("args.items.exists(a, args.items.exists(b, false))");
    expect(await claim(looping, "has(args.items)", never)).toMatchObject({
      gaps: expect.arrayContaining(["the step budget"]),
    });
  });

  test("knows that a limit can be full, and that a redaction can fail", async () => {
    const limits = [{ id: "cap", actions: ["pay"], max: 5, window: "1h" }];
    expect(await claim(allowing("true", { limits }), "true", ["deny"])).toMatchObject({
      status: "undecided",
    });
    const redacting = {
      actions: takes(),
      checks: { pii: { kind: "pii" } },
      rules: [rule("allow"), rule("redact", "true", { redact: ["pii"] })],
    };
    expect((await claim(redacting, "checks.pii.found", ["indeterminate"])).status).not.toBe("proved");
    expect(await claim(redacting, "true", ["pending_approval"])).toMatchObject({ status: "proved" });
  });

  test("is refuted with the facts that it takes", async () => {
    const schema = { type: "object", required: ["owner"], properties: { owner: { type: "string" } } };
    const facts = { order: { url: "https://orders.example/{id}", params: { id: "args.s" }, schema } };
    const policy = allowing('facts.order.owner == user.id || user.id == "root"', { facts });
    expect(await claim(policy, 'facts.order.owner != user.id && user.id != "root"')).toMatchObject({
      status: "proved",
    });
    expect(exampleIn(await claim(policy, "facts.order.owner != user.id"))).toMatchObject({
      given: { user: { id: "root" }, facts: { order: { owner: expect.any(String) } } },
    });
  });

  test("is refuted by the time before `enforceFrom`", async () => {
    const policy = {
      actions: takes(),
      rules: [rule("allow"), rule("deny", "args.n > 5", { enforceFrom: soon })],
    };
    expect(exampleIn(await claim(policy, "args.n > 5"))).toMatchObject({ now: options.today });
    expect(await claim(policy, `args.n > 5 && now >= timestamp("${soon}")`)).toMatchObject({
      status: "proved",
    });
  });

  test("covers the actions that `undeclaredActions` lets in", async () => {
    const rules = [rule("allow", "true", { actions: ["*"] }), rule("deny", "true", { actions: ["pay*"] })];
    const policy = { actions: takes(), undeclaredActions: { until: soon }, rules };
    expect(await claim(policy, "true", ["allow"], ["pay*"])).toMatchObject({ status: "proved" });
    expect(exampleIn(await claim(policy, "true", ["allow"], ["pa*"]))).toMatchObject({
      body: { action: "pax" },
    });
  });

  test("is undecided once its time is up, and the next is still proved", async () => {
    const { claimed } = await loadClaims({
      files: fileOf(denying("args.n > 1")),
      tests: fileOf({ claims: [{ id: "it", actions: ["pay"], when: "args.n > 2", never: ["allow"] }] }),
    });
    const within = (timeoutMs: number) =>
      proveClaim(claimed!, claimed!.claims[0]!, { ...options, timeoutMs });
    expect(await within(0)).toMatchObject({ status: "undecided", cause: "late" });
    expect(await within(25_000)).toMatchObject({ status: "proved" });
  });
});

describe("a comparison", () => {
  const narrowAndWide: [string, object, object][] = [
    ["a prefix", allowing('args.s.startsWith("/tmp/")'), allowing('args.s.startsWith("/tmp")')],
    [
      "a quantifier",
      allowing("size(args.items) > 0 && args.items.all(i, i == 1)"),
      allowing("args.items.exists(i, i == 1)"),
    ],
    [
      "data",
      allowing("args.s in data.ok", { data: { ok: ["a"] } }),
      allowing("args.s in data.ok", { data: { ok: ["a", "b"] } }),
    ],
    [
      "a bound in a schema",
      allowing("true", { actions: takes({ n: { type: "number", maximum: 5 } }) }),
      allowing("true"),
    ],
    ["a new argument", allowing("true"), allowing("true", { actions: takes({ cc: { type: "string" } }) })],
    ["a guard for an absent value", denying("args.n > 5"), denying("has(args.n) && args.n > 5")],
    [
      "a limit",
      ...([5, 6].map((max) =>
        allowing("true", { limits: [{ id: "cap", actions: ["pay"], amount: "args.n", max, window: "1h" }] }),
      ) as [object, object]),
    ],
    [
      "a result's rule",
      { actions: takes(), rules: [rule("allow"), rule("deny", 'result == "secret"', { phase: "result" })] },
      allowing("true"),
    ],
    [
      "undeclared actions",
      allowing("true"),
      {
        actions: takes(),
        undeclaredActions: { until: soon },
        rules: [rule("allow", "true", { actions: ["*"] })],
      },
    ],
  ];

  test.each(narrowAndWide)("finds a widening by %s, and proves the way back", async (_, narrow, wide) => {
    expect(await against(narrow, wide)).toMatchObject({ status: "refuted" });
    expect(await against(wide, narrow)).toMatchObject({ status: "proved" });
  });

  test("needs no solver for an action that is unchanged", async () => {
    const { provable } = await loadProvable({ files: fileOf(allowing("args.n > 1")) });
    expect(await proveNoFurther(provable!, provable!, { ...options, timeoutMs: 0 })).toMatchObject({
      status: "proved",
    });
  });

  test("finds a new alternative in a pattern", async () => {
    const proof = await against(
      allowing('args.s.matches("^(get|list)_[a-z]+$")'),
      allowing('args.s.matches("^(get|list|drop)_[a-z]+$")'),
    );
    expect(exampleIn(proof)).toMatchObject({ body: { args: { s: "drop_a" } } });
  });

  test("proves a narrowing beside a redaction", async () => {
    const redacting = (when: string) => ({
      actions: takes(),
      checks: { pii: { kind: "pii" } },
      rules: [rule("allow", when), rule("redact", "true", { redact: ["pii"] })],
    });
    expect(await against(redacting("args.n < 9"), redacting("args.n < 5"))).toMatchObject({
      status: "proved",
    });
  });
});
