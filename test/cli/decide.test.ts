import { describe, expect, test } from "vitest";
import { shop } from "../authoring/shop.js";
import { answers, checkService } from "../support/check-service.js";
import { failshut } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";
import { startService, tokenOf } from "../support/service.js";

const STARTER = ["--policies", "policies/starter"];
const refund = (amount: number, more = {}) =>
  JSON.stringify({
    subject: { id: "bot", properties: { roles: ["support"] } },
    action: "refund",
    args: { amount },
    ...more,
  });
const NO_ROLES = refund(20, { subject: { id: "bot" } });
const STRAY_RESULT = refund(20_000, { result: null });
const decide = (input: string, ...flags: string[]) => failshut(["decide", "-", ...flags], { input });

describe.each(["a folder", "a service"])("from %s", (source) => {
  test("the exit status is the outcome", async () => {
    const flags =
      source === "a folder"
        ? STARTER
        : ["--timeout", "20s", "--url", (await startService({ policies: "policies/starter" })).url];
    const runs = await Promise.all(
      [refund(20), refund(20_000), refund(250), NO_ROLES].map((input) => decide(input, ...flags)),
    );
    expect(runs.map(({ code, stdout }) => [code, JSON.parse(stdout).reason.code])).toEqual([
      [0, "allowed"],
      [1, "denied_by_rule"],
      [3, "approval_required"],
      [4, "evaluation_error"],
    ]);
  });

  test("a request with a result is judged by the result rules", async () => {
    const flags =
      source === "a folder"
        ? ["--policies", scratchFolder({ "policy.yaml": shop() })]
        : ["--timeout", "20s", "--url", (await startService({ policy: shop() })).url];
    const request = {
      subject: { id: "bot" },
      action: "fetch",
      accepts: ["check_result"],
      result: "jo@acme.example",
    };
    const { stdout } = await decide(JSON.stringify(request), "--result", ...flags);
    expect(JSON.parse(stdout).obligations).toEqual([{ type: "replace_result", result: "[REDACTED:email]" }]);
  });
});

test("--explain shows each rule's value and what was unknown", async () => {
  const file = `${scratchFolder({ "request.json": `\ufeff${NO_ROLES}\r\n` })}/request.json`;
  const { code, stdout } = await failshut(["decide", file, ...STARTER, "--explain"]);
  expect(code).toBe(4);
  expect(stdout).toMatchInlineSnapshot(`
    "indeterminate (evaluation_error): The policy could not be evaluated for this request.

    false    deny              refund-ceiling      args.amount > 10000
    unknown  allow             support-may-refund  vars.isSupport
             \`subject.properties.roles\`: no such key
    false    require_approval  large-refunds       args.amount > 100
    true     limit             daily-refunds       always

    Decided by   support-may-refund
    Cause        support-may-refund: no such key in \`subject.properties.roles\`
    "
  `);
});

test("a service explains to an admin what the folder does, and opens no proposal", async () => {
  const service = await startService({ policies: "policies/starter" });
  const remote = ["--explain", "--json", "--timeout", "20s", "--url", service.url];
  const [local, admin, anonymous] = await Promise.all([
    decide(refund(250), ...STARTER, "--explain", "--json"),
    decide(refund(250), ...remote, "--token", tokenOf("admin")),
    decide(refund(250), ...remote),
  ]);
  expect([local.code, admin.code, anonymous.code]).toEqual([3, 3, 4]);
  expect(JSON.parse(admin.stdout)).toEqual(JSON.parse(local.stdout));
  expect(anonymous.stderr).toContain("This needs a token");
  expect((await service.get("/approvals", { as: "admin" })).json.approvals).toEqual([]);
});

test("a service that is not there gives an indeterminate", async () => {
  const gone = await checkService(answers({}));
  await gone.stop();
  const { code, stdout } = await decide(refund(20), "--url", gone.url);
  expect([code, JSON.parse(stdout).reason.code]).toEqual([4, "unreachable"]);
});

test.each([
  ["no file", [], "", "missing required argument", 2],
  ["an unknown flag", ["-", ...STARTER, "--explian"], refund(20), "unknown option", 2],
  ["two sources", ["-", ...STARTER, "--url", "URL"], refund(20), "not both", 2],
  [
    "a floor without policies",
    ["-", "--floor", "policies/floor"],
    refund(20),
    "--floor goes with --policies",
    2,
  ],
  ["a missing file", ["absent.json", ...STARTER], "", "Cannot read the request", 4],
  ["a missing folder", ["-", "--policies", "absent"], refund(20), "does not exist", 4],
  ["ambiguous JSON", ["-", ...STARTER], '{"action":"a","action":"b"}', "duplicate key", 4],
  ["too much JSON", ["-", ...STARTER], " ".repeat(5 << 20), "larger than", 4],
  ["a stray result", ["-", ...STARTER], STRAY_RESULT, "Add --result", 4],
  ["a stray result to explain", ["-", ...STARTER, "--explain"], STRAY_RESULT, "Add --result", 4],
  ["a stray result for a service", ["-"], STRAY_RESULT, "Add --result", 4],
  ["a stray result for a service to explain", ["-", "--explain"], STRAY_RESULT, "Add --result", 4],
  ["--result without one", ["-", ...STARTER, "--result"], refund(20), "has none", 4],
  ["an unknown field", ["-", ...STARTER], refund(20, { arg: 1 }), "`arg` is not known", 4],
  [
    "a made-up caller for a real decision",
    ["-"],
    refund(20, { caller: { id: "a" } }),
    "`caller` goes only with",
    4,
  ],
])(
  "%s prints no decision, and does not exit as a deny would",
  async (_what, args, input, message, status) => {
    const { url, requests } = await checkService(answers({}));
    const { code, stdout, stderr } = await failshut(
      ["decide", ...args.map((arg) => arg.replace("URL", url))],
      {
        input,
        env: { FAILSHUT_URL: url },
      },
    );
    expect([code, stdout, requests]).toEqual([status, "", []]);
    expect(stderr).toContain(message);
  },
);
