import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { describeChanges } from "../../src/policy/diff.js";
import { canonicalJson } from "../../src/protocol/digest.js";
import { HIDDEN_CHARACTERS } from "../../src/protocol/printable.js";

const EMPTY = { data: {}, vars: {}, actions: {}, rules: [], limits: [], checks: {}, emergencies: {} };
const changes = (before, after) => describeChanges({ ...EMPTY, ...before }, { ...EMPTY, ...after });

const rule = {
  id: "large-refunds",
  effect: "require_approval",
  actions: ["refund"],
  when: "args.amount > 100",
};
const ruleChanges = (before, after) =>
  changes({ rules: [{ ...rule, ...before }] }, { rules: [{ ...rule, ...after }] });

describe("describing the changes between two bundles", () => {
  it("tells what was added to each section, and the same when it is removed", () => {
    const full = {
      actions: { refund: { consequence: "reversible", args: { properties: { amount: {} } } }, ping: {} },
      rules: [rule],
      limits: [{ id: "daily", actions: ["refund", "ping"], max: 5, window: "24h" }],
      checks: { keys: { kind: "secrets" } },
      emergencies: { stop: { roles: ["ops"], actions: ["*"], maxDuration: "1h" } },
      vars: { big: "args.amount > 5" },
      data: { nothing: null },
    };
    const added = [
      "Action `ping` was added.",
      'Action `refund` was added: `consequence` is `reversible`; `args` is `{"properties":{"amount":{}}}`.',
      "Rule `large-refunds` was added: `require_approval` on `refund` when `args.amount > 100`.",
      "Limit `daily` was added: on `refund` and `ping`; `max` is `5`; `window` is `24h`.",
      "Check `keys` was added: `secrets`.",
      'Emergency `stop` was added: on `*`; `roles` is `["ops"]`; `maxDuration` is `1h`.',
      "Var `big` was added: `args.amount > 5`.",
      "Data `nothing` was added: `null`.",
    ];
    expect(changes({}, full)).toEqual(added);
    expect(changes(full, {})).toEqual(added.map((line) => line.replace("added", "removed")));
    expect(changes(full, structuredClone(full))).toEqual([]);
  });

  it.each([
    [{}, { when: "args.amount > 50" }, "`when` changed from `args.amount > 100` to `args.amount > 50`."],
    [{}, { when: undefined }, "`when` was removed; it was `args.amount > 100`."],
    [{}, { message: "No." }, "`message` was set to `No.`."],
    [{}, { actions: ["pay", "void"] }, "`actions` gained `pay` and `void`, and lost `refund`."],
    [{ approval: { quorum: 2 } }, { approval: { quorum: 1 } }, "`approval.quorum` changed from `2` to `1`."],
  ])("tells how a rule changed from %j to %j", (before, after, words) => {
    expect(ruleChanges(before, after)).toEqual([`Rule \`large-refunds\`: ${words}`]);
  });

  it("passes over a new order only where order means nothing", () => {
    expect(ruleChanges({ actions: ["a", "b"] }, { actions: ["b", "a"] })).toEqual([]);
    expect(changes({ data: { roles: [1, 2] } }, { data: { roles: [2, 1] } })).toEqual([
      "Data `roles` changed from `[1,2]` to `[2,1]`.",
    ]);
  });

  it("shows a change of type, and all of a long value", () => {
    expect(changes({ data: { n: 1 } }, { data: { n: "1" } })).toEqual([
      'Data `n` changed from `1` to `"1"`.',
    ]);
    const when = `a > 1 && ${"true && ".repeat(500)}b || subject.id != ""`;
    expect(ruleChanges({}, { when })[0]).toContain(when);
    expect(changes({}, { rules: [{ ...rule, when }] })[0]).toContain(when);
    const hosts = Array.from({ length: 50 }, (_, index) => `host-${index}`);
    expect(changes({ data: { hosts: [] } }, { data: { hosts } })[0]).toContain("`host-49`");
  });

  it("treats `constructor` and `__proto__` as names", () => {
    expect(changes({}, { data: JSON.parse('{"constructor": 1, "__proto__": 2}') })).toEqual([
      "Data `__proto__` was added: `2`.",
      "Data `constructor` was added: `1`.",
    ]);
  });

  it("reports any change to data, and only in printable lines", () => {
    const data = fc.dictionary(
      fc.constantFrom("a", "b\n", "\u001b[2J"),
      fc.jsonValue({ maxDepth: 2, stringUnit: "binary" }),
    );
    fc.assert(
      fc.property(data, data, (before, after) => {
        const lines = changes({ data: before }, { data: after });
        expect(lines.length > 0).toBe(canonicalJson(before) !== canonicalJson(after));
        expect(lines.join("").match(HIDDEN_CHARACTERS)).toBeNull();
      }),
    );
  });
});
