import { Value } from "@sinclair/typebox/value";
import { describe, expect, test } from "vitest";
import { AuthzenBatchDecision } from "../../src/protocol/authzen.js";
import { type ServiceOptions, startService } from "../support/service.js";

const ONE = "/access/v1/evaluation";
const MANY = "/access/v1/evaluations";
const METADATA = "/.well-known/authzen-configuration";

const POLICY = `
failshut: 1
checks:
  personal: { kind: pii }
actions:
  view: { consequence: none }
  burn: {}
  print: {}
  publish: {}
  audit: {}
  download: {}
  comment: { args: { type: object, properties: { text: { type: string } } } }
  lend: { args: { type: object, required: [days], properties: { days: { type: integer } } } }
rules:
  - { id: open, effect: allow, actions: [view, print, publish, download, comment] }
  - { id: cleared, effect: allow, actions: [audit], when: subject.properties.cleared }
  - id: lending
    effect: allow
    actions: [lend]
    when: >-
      subject.type == "member" && subject.properties.branch == resource.properties.branch &&
      resource.type == "book" && resource.id == "b-1" && args.days <= 14 && context.desk == "front"
  - { id: editor, effect: require_approval, actions: [publish] }
  - { id: mask, effect: redact, actions: [comment], redact: [personal] }
  - { id: screen, effect: deny, phase: result, actions: [download], when: checks.personal.found }
limits:
  - { id: one-copy, actions: [print], max: 1, window: 1h }
`;

const subject = { type: "member", id: "m-1" };
const resource = { type: "book", id: "b-1" };
const doing = (name: string, properties?: object) => ({ action: { name, properties } });
const asking = (name: string, properties?: object) => ({ subject, resource, ...doing(name, properties) });
const LOAN = {
  subject: { ...subject, properties: { branch: "north" } },
  resource: { ...resource, properties: { branch: "north" } },
  ...doing("lend", { days: 14 }),
  context: { desk: "front" },
};
const YES = { decision: true };
const NO = { decision: false };
const undecided = (code: string, message = expect.any(String)) => ({
  decision: false,
  context: expect.objectContaining({ outcome: "indeterminate", reason: { code, message } }),
});

async function start(options: ServiceOptions = {}) {
  const service = await startService({ policy: POLICY, ...options });
  async function ask(path: string, body: unknown) {
    const { status, json } = await service.post(path, body);
    expect(status).toBe(200);
    expect(Value.Check(AuthzenBatchDecision, json)).toBe(true);
    return json;
  }
  return {
    ...service,
    evaluate: (body: unknown) => ask(ONE, body),
    evaluateAll: async (body: unknown) => (await ask(MANY, body)).evaluations,
    decided: async () => (await service.trail()).filter(({ event }) => event === "decision"),
  };
}

describe("an evaluation", () => {
  test("brings every part to the rules, and an allow or a deny has no context", async () => {
    const { evaluate } = await start();
    expect(await evaluate(LOAN)).toEqual(YES);
    for (const change of [
      { subject: { ...LOAN.subject, type: "guest" } },
      { resource: { ...LOAN.resource, id: "b-2" } },
      { resource: { ...resource, properties: { branch: "south" } } },
      { context: { desk: "back" } },
      doing("lend", { days: 15 }),
      doing("lend", { days: "14" }),
      doing("undeclared"),
    ]) {
      expect(await evaluate({ ...LOAN, ...change })).toEqual(NO);
    }
  });

  test("ignores unknown fields at every level", async () => {
    const { evaluate } = await start();
    const more = { later: [1] };
    const parts = { subject: { ...subject, ...more }, resource: { ...resource, ...more } };
    expect(await evaluate({ ...parts, action: { name: "view", ...more }, ...more })).toEqual(YES);
  });

  test("is false while pending, and true once for one approval", async () => {
    const { evaluate, vote } = await start();
    const pending = await evaluate(asking("publish"));
    expect(pending).toMatchObject({ decision: false, context: { outcome: "pending_approval" } });
    await vote("approve", pending.context.approval.id);
    expect(await evaluate(asking("publish"))).toEqual(YES);
    expect((await evaluate(asking("publish"))).decision).toBe(false);
  });

  test("that cannot be decided says so, with the id of its line on the trail", async () => {
    const { evaluate, decided } = await start();
    const answer = await evaluate(asking("audit"));
    expect(answer).toEqual(undecided("evaluation_error"));
    expect(await decided()).toMatchObject([{ id: answer.context.id, subject: "m-1", resourceId: "b-1" }]);
  });

  test("is never true with an obligation, whatever the body claims to accept", async () => {
    const { evaluate, evaluateAll } = await start();
    const accepts = ["replace_args", "check_result"];
    expect(await evaluate(asking("comment", { text: "A fine read" }))).toEqual(YES);
    for (const bound of [asking("comment", { text: "Card 4111 1111 1111 1111" }), asking("download")]) {
      const body = { ...bound, accepts, context: { accepts } };
      expect(await evaluate(body)).toEqual(undecided("obligation_unsupported"));
      expect(await evaluateAll({ accepts, evaluations: [body] })).toEqual([
        undecided("obligation_unsupported"),
      ]);
    }
  });

  test("has its id sent back byte for byte", async () => {
    const { post } = await start();
    const { headers } = await post(ONE, asking("view"), { headers: { "x-request-id": "café-1" } });
    expect(headers.get("x-request-id")).toBe("café-1");
  });

  test("is false when the caller's time has run out", async () => {
    const { post } = await start();
    const { json } = await post(ONE, asking("view"), { headers: { "failshut-timeout-ms": "0" } });
    expect(json).toEqual(undecided("deadline_exceeded"));
  });
});

describe.each([ONE, MANY])("%s", (path) => {
  test("refuses a bad request with a 400 that names the cause, and records it once", async () => {
    const { post, decided } = await start();
    const view = asking("view");
    const cases: [unknown, string, Record<string, string>?][] = [
      [{ ...view, resource: undefined }, "`resource` is required"],
      [{ ...view, subject: { id: "m-1" } }, "`subject.type` is required"],
      [{ ...view, resource: { type: "book" } }, "`resource.id` is required"],
      [{ ...view, action: "view" }, "`action` must be a JSON object"],
      [{ ...view, action: { name: "view", properties: null } }, "`action.properties` must be a JSON object"],
      [{ ...view, context: [] }, "`context` must be a JSON object"],
      ['{"action":{"name":"burn","name":"view"}}', "duplicate key"],
      ["", "empty"],
      ["null", "must be a JSON object"],
      [view, "Content-Type", { "content-type": "text/plain" }],
    ];
    for (const [body, cause, headers] of cases) {
      const reply = await post(path, body, { headers: { "x-request-id": "r 1", ...headers } });
      expect(reply.json).toMatchObject({ status: 400, detail: expect.stringContaining(cause) });
      expect([reply.status, reply.headers.get("x-request-id")]).toEqual([400, "r 1"]);
    }
    expect((await decided()).map(({ code }) => code)).toEqual(cases.map(() => "invalid_request"));
  });

  test("needs a caller's credential that may speak for the subject, and always echoes the id", async () => {
    const { post, decided } = await start({
      credentials: {
        desk: { roles: ["caller"], subjects: ["m-*"] },
        kiosk: { roles: ["caller"], subjects: ["guest-*"] },
        editor: ["reviewer"],
      },
    });
    const seen = [];
    for (const as of ["desk", "kiosk", "editor", undefined]) {
      const { status, json, headers } = await post(path, asking("view"), {
        as,
        headers: { "x-request-id": "r-2" },
      });
      seen.push([status, json.decision, headers.get("x-request-id")]);
    }
    expect(seen).toEqual([
      [200, true, "r-2"],
      [403, undefined, "r-2"],
      [403, undefined, "r-2"],
      [401, undefined, "r-2"],
    ]);
    expect(await decided()).toHaveLength(4);
  });
});

describe("a batch", () => {
  const batchOf = (semantic: string | undefined, ...names: string[]) => ({
    subject,
    resource,
    options: { evaluations_semantic: semantic },
    evaluations: names.map((name) => doing(name)),
  });

  test("gives an item the parts that it lacks, and never merges two", async () => {
    const { evaluateAll } = await start();
    const evaluations = [{}, { resource }, { context: { other: 1 } }, doing("lend", { days: 30 })];
    expect(await evaluateAll({ ...LOAN, evaluations })).toEqual([
      YES,
      undecided("evaluation_error"),
      undecided("evaluation_error"),
      NO,
    ]);
  });

  test("answers a bad item false, in its place, and never with the default", async () => {
    const { evaluateAll, decided } = await start();
    const evaluations = [{ subject: { id: "m-2" } }, { subject: null }, null, [], "view", {}];
    expect(await evaluateAll({ ...asking("view"), evaluations })).toEqual([
      undecided("invalid_request", "The field `subject.type` is required."),
      undecided("invalid_request", "The field `subject` must be a JSON object."),
      ...Array(3).fill(undecided("invalid_request", "The request must be a JSON object.")),
      YES,
    ]);
    expect(await decided()).toHaveLength(evaluations.length);
  });

  test.each([undefined, "execute_all"])("under %s decides every item, in order", async (semantic) => {
    const { evaluateAll } = await start();
    expect(await evaluateAll(batchOf(semantic, "burn", "print", "print", "view"))).toEqual([
      NO,
      YES,
      NO,
      YES,
    ]);
  });

  test.each([
    ["deny_on_first_deny", "a deny", ["view", "burn"], [true, false]],
    ["deny_on_first_deny", "an indeterminate", ["view", "audit"], [true, false]],
    ["deny_on_first_deny", "a pending item", ["publish"], [false]],
    ["deny_on_first_deny", "a bad item", [""], [false]],
    ["permit_on_first_permit", "an allow", ["burn", "audit", "", "view"], [false, false, false, true]],
  ])("under %s ends at %s, and the rest commit nothing", async (semantic, _end, names, expected) => {
    const { evaluate, evaluateAll, decided, get } = await start();
    const answers = await evaluateAll(batchOf(semantic, ...names, "print", "publish"));
    expect(answers.map(({ decision }) => decision)).toEqual(expected);
    expect(await decided()).toHaveLength(names.length);
    const { approvals } = (await get("/approvals", { as: "admin" })).json;
    expect(approvals).toHaveLength(names.filter((name) => name === "publish").length);
    expect([await evaluate(asking("print")), await evaluate(asking("print"))]).toEqual([YES, NO]);
  });

  test("answers false for an item whose subject the credential may not speak for", async () => {
    const { post } = await start({ credentials: { desk: { roles: ["caller"], subjects: ["m-*"] } } });
    const evaluations = [{ subject: { ...subject, id: "guest-1" } }, {}];
    const { json } = await post(MANY, { ...asking("view"), evaluations }, { as: "desk" });
    expect(json.evaluations).toEqual([undecided("forbidden"), YES]);
  });

  test("with no items is a single evaluation", async () => {
    const { post } = await start();
    expect((await post(MANY, { ...asking("view"), evaluations: [] })).json).toEqual(YES);
    expect((await post(MANY, asking("burn"))).json).toEqual(NO);
  });

  test("is refused whole, with nothing charged, for bad options or too much work", async () => {
    const { post, evaluate } = await start();
    const prints = (count: number) => batchOf(undefined, ...Array(count).fill("print"));
    for (const [body, status, cause] of [
      [batchOf("first_come", "print"), 400, "must be one of: execute_all"],
      [{ ...asking("print"), evaluations: {} }, 400, "`evaluations`"],
      [prints(1001), 400, "1000"],
      [{ ...prints(1000), context: { note: "x".repeat(17_000) } }, 413, "16 MiB"],
    ] as const) {
      expect((await post(MANY, body)).json).toMatchObject({ status, detail: expect.stringContaining(cause) });
    }
    expect(await evaluate(asking("print"))).toEqual(YES);
  });
});

describe("the metadata", () => {
  const metadataAt = (base: string) => ({
    policy_decision_point: base,
    access_evaluation_endpoint: base + ONE,
    access_evaluations_endpoint: base + MANY,
  });

  test("needs no credential, and names the address that was asked", async () => {
    const { get, url } = await start({ credentials: { desk: ["caller"] } });
    expect((await get(METADATA)).json).toEqual(metadataAt(url));
  });

  test("names the public URL when there is one", async () => {
    const { get } = await start({ publicUrl: "https://gate.example/pdp/" });
    expect((await get(METADATA)).json).toEqual(metadataAt("https://gate.example/pdp"));
    expect((await get(`${METADATA}/pdp`)).json).toEqual(metadataAt("https://gate.example/pdp"));
    expect((await get(`${METADATA}/pdp/teams/legal`)).json).toEqual(
      metadataAt("https://gate.example/pdp/teams/legal"),
    );
    for (const other of ["/other", "/pdpx", "/pdp/more"])
      expect((await get(METADATA + other)).status).toBe(404);
  });
});
