import { describe, expect, test } from "vitest";
import { loadPolicy } from "../../../src/policy/index.js";
import { startService } from "../../support/service.js";
import { accepts, compiled, object, ref } from "./schemas.js";

const flag = { type: "boolean", default: false };
const args = object({
  title: { type: "string" },
  archived: flag,
  options: object({ force: flag, quiet: flag }),
  rows: { type: "array", items: object({ force: flag, quiet: flag }) },
});
const SENT = { title: "a", options: {}, rows: [{}] };
const BOTH = { force: false, quiet: false };
const denying = (when: string, more = {}) => ({ id: "no", effect: "deny", actions: ["save"], when, ...more });
const policyWith = ({ rules = [] as object[], ...rest }, schema: object = args) =>
  JSON.stringify({
    failshut: 1,
    actions: { save: { args: schema } },
    rules: [{ id: "yes", effect: "allow", actions: ["save"] }, ...rules],
    ...rest,
  });

async function whatRuns(text: string, sent: any = SENT) {
  const { policy, diagnostics } = await loadPolicy({ bundle: [{ path: "p.json", text }] });
  const action = policy?.actions.get("save");
  if (!action) throw new Error(JSON.stringify(diagnostics));
  return (action.args.check(sent, action.argsRead) as any).json;
}

describe("the defaults that run", () => {
  test.each([
    ['args.title == "b"', {}],
    ["args.archived", { archived: false }],
    ["has(args.options) && args.options.force", { options: { force: false } }],
    ["size(args.options) > 5", { options: BOTH }],
    ["size(args.rows) > 5", {}],
    ["args.rows.exists(row, row.force)", { rows: [{ force: false }] }],
    ["args.rows.filter(row, true).exists(row, row.force)", { rows: [BOTH] }],
    ["args.rows[0].force", { rows: [BOTH] }],
    ['args.exists(name, name == "b")', { archived: false, options: BOTH, rows: [BOTH] }],
    ["args.title in args.options", { options: BOTH }],
  ])("under `%s` are %j", async (when, added) => {
    expect(await whatRuns(policyWith({ rules: [denying(when)] }))).toEqual({ ...SENT, ...added });
  });

  const facts = {
    f: { url: "https://f.example/{a}", params: { a: "string(args.archived)" }, schema: object({ no: flag }) },
  };
  const scoped = {
    id: "ask",
    effect: "require_approval",
    actions: ["save"],
    approval: { scope: "args.archived" },
  };
  test.each([
    ["a var", { vars: { old: "args.archived" }, rules: [denying("vars.old")] }],
    ["a result rule", { rules: [denying("args.archived", { phase: "result" })] }],
    ["a limit", { limits: [{ id: "few", actions: ["save"], per: "args.archived", max: 1, window: "1h" }] }],
    ["a scope", { rules: [scoped] }],
    ["a lookup", { facts, rules: [denying("facts.f.no")] }],
  ])("include one that %s reads", async (_reader, content) => {
    expect(await whatRuns(policyWith(content))).toEqual({ ...SENT, archived: false });
  });

  test("include those without which the schema is not met", async () => {
    const two = (rest: object) => policyWith({}, object({ a: flag, b: flag }, rest));
    expect(await whatRuns(two({ required: ["a"] }), {})).toEqual({ a: false });
    expect(await whatRuns(two({ minProperties: 1 }), {})).toEqual({ a: false, b: false });
  });

  test("are all of them for a caller that does not say otherwise, and are what reviewers approve", async () => {
    const rules = [{ id: "ask", effect: "require_approval", actions: ["save"], when: 'args.title == "ask"' }];
    const service = await startService({ policy: policyWith({ rules }) });
    const decide = (sent: object, ...more: string[]) =>
      service.decide({
        subject: { id: "a" },
        action: "save",
        args: sent,
        accepts: ["replace_args", ...more],
      });
    const lean = (sent: object) => decide(sent, "omit_unread_defaults");
    expect((await decide({ title: "a" })).obligations[0].args).toEqual({ title: "a", archived: false });
    expect((await lean({ title: "a" })).obligations).toEqual([]);

    const { id } = (await lean({ title: "ask" })).approval;
    expect((await service.get(`/approvals/${id}`, { as: "admin" })).json.args).toEqual({ title: "ask" });
    await service.vote("approve", id);
    expect((await lean({ title: "ask", archived: false })).outcome).toBe("pending_approval");
    expect(await lean({ title: "ask" })).toMatchObject({ outcome: "allow", obligations: [] });
  });
});

test("a keyword that means something else elsewhere keeps its meaning, and gets a warning", () => {
  const schema = object(
    { short: { ...ref("text"), maxLength: 1, description: "" }, maybe: { ...ref("text"), nullable: true } },
    { $defs: { text: { type: "string" } } },
  );
  const draft7 = { ...schema, $schema: "http://json-schema.org/draft-07/schema#" };
  const warned = (each: object) => compiled(each).warnings.map(({ path }) => path.at(-1));
  expect(warned(draft7)).toEqual(["maxLength", "nullable"]);
  expect(warned(schema)).toEqual(["nullable"]);
  expect([accepts(draft7, { short: "ab" }), accepts(draft7, { maybe: null })]).toEqual([false, false]);
});

test.each(["^(?P<n>a)$", "\\Aa\\Z", "(?i)^A$"])(
  "the pattern %s, as Python writes it, is applied",
  (pattern) => {
    const schema = object({ v: { type: "string", pattern } });
    expect([accepts(schema, { v: "a" }), accepts(schema, { v: "ab" })]).toEqual([true, false]);
  },
);
