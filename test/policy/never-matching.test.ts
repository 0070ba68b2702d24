import { describe, expect, test } from "vitest";
import { readPolicyFolder } from "../../src/catalog/folder.js";
import { loadPolicy } from "../../src/policy/index.js";
import { expectDiagnostics, expectWarning, rule } from "./sources.js";

const ACTIONS = `actions:
  deploy:
    args:
      type: object
      required: [mode, tier, tags, kind, text, flag]
      properties:
        mode: {type: string, enum: [live, test]}
        tier: {anyOf: [{enum: [1, 2]}, {type: "null"}]}
        tags: {type: array, items: {$ref: "#/$defs/tag"}}
        kind: {const: release}
        text: {type: string}
        flag: {type: boolean}
      $defs: {tag: {oneOf: [{const: urgent}, {const: routine}]}}
  stage: {args: {type: object, required: [mode], properties: {mode: {enum: [draft]}}}}
  note: {args: {type: object, required: [mode], properties: {mode: {type: string}}}}
`;
const when = (condition: string, rest = "", actions = "deploy") =>
  rule(`when: |\n      ${condition}`, "deny", actions) + ACTIONS + rest;

describe("a comparison that can never match draws a warning", () => {
  test.each([
    [when('action == «"deplyo"»'), "no action is named `deplyo` | did you mean `deploy`?"],
    [when('«"refnd"» != action', "", '"*"'), "did you mean `refund`?"],
    [when('action in ["refund", «"shp"»]', "", '"*"'), "did you mean `ship`?"],
    [when('action.startsWith(«"dpl"»)'), "`action` never starts with `dpl`"],
    [when('action == «"ship"»'), "none of the rule's `actions`"],
    [when("action in data.l", "data: {l: [deploy, «refnd», elsewhere]}"), "did you mean `refund`?"],
    [when("data.m[action] > 1", "data: {m: {deploy: 1, «refnd»: 2}}"), "did you mean `refund`?"],
    [when("vars.v", `vars: {v: 'action == «"refnd"»'}`), "did you mean `refund`?"],
    [when('args.mode == «"Live"»'), "`args.mode` is never `Live` | did you mean `live`?"],
    [when('args["mode"] != «"production"»'), "it can be `live` or `test`"],
    [when('args.mode == «"Live"»', "", "deploy, stage"), "did you mean `live`?"],
    [when("args.tier == «3»"), "it can be `1`, `2` or `null`"],
    [when('args.kind == «"relese"»'), "did you mean `release`?"],
    [when('«"Urgent"» in args.tags'), "did you mean `urgent`?"],
    [when('args.tags.exists(tag, tag == «"urgnt"»)'), "did you mean `urgent`?"],
    [when('vars.v == «"Live"»', "vars: {v: args.mode}"), "did you mean `live`?"],
    [when("vars.v", `vars: {v: 'args.mode == «"Live"»'}`), "did you mean `live`?"],
    [when("args.mode in vars.v", `vars: {v: '["test", «"Live"»]'}`), "did you mean `live`?"],
    [when("args.mode == data.a.b", "data: {a: {b: «Live»}}"), "did you mean `live`?"],
    [when("data.l.exists(x, x == args.mode)", "data: {l: [test, «Live»]}"), "did you mean `live`?"],
    [when("args.mode in «data.l»", "data: {l: [alpha, beta]}"), "is never one of these"],
    [when("args.text in data.l", "data: {l: [«True», no]}"), "never `True` | YAML reads it as a Boolean"],
    [when("subject.id in data.l", "data: {l: [ann, «12345»]}"), "a number: put it in quotes"],
    [when("args.flag in data.l", "data: {l: [True, «no»]}"), "write `false`"],
    [when("context.answer in data.l", "data: {l: [«True», no]}"), "its neighbours as text"],
    [when('args.text in [«true», "no"]'), "put it in quotes"],
    [when('session.labels.exists(label, label == «"shiped"»)'), "did you mean `shipped`?"],
    [when("data.l.exists(l, l in session.labels)", "data: {l: [«shiped»]}"), "adds the label `shiped`"],
    [when('args.text.lowerAscii() == «"Yes"»'), "did you mean `yes`?"],
    [when("emailDomain(args.text) in data.l", "data: {l: [a.example, «B.example»]}"), "`b.example`?"],
    [when('«"emial"» in checks.people.kinds', "checks: {people: {kind: pii}}"), "did you mean `email`?"],
  ])("%#", (text, message) => expectWarning(text, message));
});

test.each([
  ["a value that one covered action has", when('args.mode in ["live", "draft"]', "", "deploy, stage")],
  ["any value where one action takes any", when('args.mode == "other"', "", "deploy, note")],
  ["a test for null", when("args.tier != null && args.tier == 1.0")],
  ["a list in data that is wider than the enum", when("args.mode in data.l", "data: {l: [live, canary]}")],
  ["an empty list", when("args.mode in data.l", "data: {l: []}")],
  ["a var about other actions", when("vars.v", `vars: {v: 'action == "stage" && args.mode == "draft"'}`)],
  ["a choice of values", when('(args.flag ? args.mode : args.text) == "other"')],
  [
    "a var that rules over different actions share",
    when("vars.v", `vars: {v: 'args.mode in ["live", "draft"]'}\n---\nfailshut: 1\n`) +
      "rules: [{id: s, effect: deny, actions: [stage], when: vars.v}]",
  ],
])("there is no warning for %s", (_, text) => expectDiagnostics(text, []));

describe("a floor, over a bundle,", () => {
  const floor = (actions: string, condition = "true") => rule(`when: ${condition}`, "deny", actions);

  test.each([
    [floor("«refnd»"), ["warning: `refnd` matches no action of the bundle"]],
    [floor('«"db.*"»'), ["warning: `db.*` matches no action of the bundle"]],
    [floor("ship, «refnd», db.drop"), ["warning: `refnd`"]],
    [floor('"*"', 'action == «"refnd"»'), ["warning: no action is named `refnd` | did you mean `refund`?"]],
    [floor('"*"', 'action == "db.drop" || "tainted" in session.labels'), []],
  ])("is checked against its actions: %#", (text, expected) =>
    expectDiagnostics(text, expected, "floor.yaml"),
  );
});

test.each(
  ["starter", "travel", "filesystem", "coding-agent"].concat(
    ["banking", "slack", "travel", "workspace"].map((suite) => `agentdojo/${suite}`),
  ),
)("the shipped pack %s has no warning over the shipped floor", async (pack) => {
  const [bundle, floor] = await Promise.all(
    [pack, "floor"].map((dir) => readPolicyFolder(`policies/${dir}`)),
  );
  expect((await loadPolicy({ bundle: bundle!.files, floor: floor!.files })).diagnostics).toEqual([]);
});
