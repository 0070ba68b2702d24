import fc from "fast-check";
import { expect, test } from "vitest";
import { evaluate, outcomeOf } from "../../src/rules/index.js";
import { load } from "../policy/sources.js";

const CONDITIONS = {
  true: ["args.yes", "args.yes || args.missing", undefined],
  false: ["!args.yes", "args.missing && !args.yes"],
  unknown: ["args.missing", "args.text", "args.text > 1", "!args.missing", '"x" in session.labels'],
};

const rules = (...effects: string[]) =>
  fc.constantFrom("true", "false", "unknown").chain((value) =>
    fc.record({
      value: fc.constant(value),
      when: fc.constantFrom(...CONDITIONS[value]),
      effect: fc.constantFrom(...effects),
      covers: fc.oneof({ weight: 5, arbitrary: fc.constant(true) }, fc.constant(false)),
      asksWhenUnsure: fc.boolean(),
      inFloor: fc.boolean(),
    }),
  );
const restricting = rules("deny", "require_approval", "require_approval", "limit");
const bundles = fc
  .tuple(fc.array(rules("allow"), { maxLength: 3 }), fc.array(restricting, { maxLength: 3 }))
  .map((lists) => lists.flat());

function documentOf(list: any[], rest: object) {
  const written = list.map(({ effect, when, covers, asksWhenUnsure }, index) => ({
    id: `r${index}`,
    actions: [covers ? "act" : "other"],
    when,
    ...(effect === "limit" ? { max: 1, window: "1h" } : { effect }),
    ...(effect === "require_approval" && asksWhenUnsure && { onUnknown: "match" }),
  }));
  const idle = { id: "idle", effect: "deny", actions: ["other"] };
  const [rules, limits] = [written.filter((r) => "effect" in r), written.filter((r) => "max" in r)];
  return JSON.stringify({ failshut: 1, rules: [idle, ...rules], limits, ...rest });
}

async function outcomeUnder(list: any[]) {
  const inFloor = (rule) => rule.inFloor && rule.effect !== "allow";
  const open = { args: { type: "object" } };
  const bundle = documentOf(
    list.filter((rule) => !inFloor(rule)),
    { actions: { act: open, other: open } },
  );
  const { policy } = await load(bundle, documentOf(list.filter(inFloor), {}));
  const action = policy!.actions.get("act")!;
  const request = { subject: { id: "bot" }, action: "act", args: { yes: true, text: "true" } };
  const args: any = action.args.check(request.args);
  const valid = {
    kind: "valid",
    caller: { id: "local", roles: [] },
    sent: request,
    action,
    args,
    result: undefined,
  };
  return outcomeOf(evaluate(valid, { now: 0, checks: new Map(), session: "absent", emergencies: [] }));
}

/** Tries every way that the unknown conditions could have come out, with plain two-valued logic. */
function model(all: any[]) {
  const list = all
    .filter(({ covers }) => covers)
    .map((rule) =>
      rule.effect === "require_approval" && rule.asksWhenUnsure && rule.value === "unknown"
        ? { ...rule, value: "true" }
        : rule,
    );
  const worlds = Array.from({ length: 2 ** list.length }, (_, bits) =>
    list.filter(({ value }, index) => value === "true" || (value === "unknown" && (bits >> index) & 1)),
  );
  const has = (world: any[], effect: string) => world.some((rule) => rule.effect === effect);
  const demands = worlds.map((world) =>
    has(world, "deny") || !has(world, "allow")
      ? "deny"
      : String(world.filter(({ effect }) => effect !== "allow").map((rule) => list.indexOf(rule))),
  );
  if (new Set(demands).size > 1) return "indeterminate";
  if (demands[0] === "deny") return "deny";
  return has(worlds[0]!, "require_approval") ? "pending_approval" : "allow";
}

test("the evaluator agrees with a brute-force model, whatever the order of the rules", async () => {
  const seen = new Set<string>();
  await fc.assert(
    fc.asyncProperty(bundles, async (list) => {
      const expected = model(list);
      seen.add(expected);
      expect([await outcomeUnder(list), await outcomeUnder(list.toReversed())]).toEqual([expected, expected]);
    }),
    { numRuns: 400 },
  );
  expect(seen.size).toBe(4);
});

test("adding a restricting rule never widens an outcome", async () => {
  const width = (outcome: string) => ["deny", "indeterminate", "pending_approval", "allow"].indexOf(outcome);
  await fc.assert(
    fc.asyncProperty(bundles, restricting, async (list, added) => {
      expect(width(await outcomeUnder([...list, added]))).toBeLessThanOrEqual(
        width(await outcomeUnder(list)),
      );
    }),
    { numRuns: 300 },
  );
});
