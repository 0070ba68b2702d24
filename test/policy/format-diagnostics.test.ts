import { describe, expect, test } from "vitest";
import { checkFloor } from "../../src/policy/index.js";
import { document, expectDiagnostics, files, load, rule } from "./sources.js";

const approval = (keys: string) => rule(`approval: {${keys}}`, "require_approval");
const limit = (keys: string) => document(`limits:\n  - {id: l, actions: [refund], ${keys}}`);
const check = (keys: string) => document(`checks:\n  c: {${keys}}`);
const skip = (actions: string, until: string) =>
  check(`kind: pii, skipWhenUnavailable: {actions: ${actions}, until: ${until}, owner: o, reason: r}`);

describe("documents", () => {
  test.each([
    ["no version", "«data: {}»", "needs `failshut`"],
    ["a later version, whatever else it holds", "failshut: «2»\nnovelty: 1", "format 2 is newer"],
    ["a version in quotes", 'failshut: «"1"»', "leave out the quotes"],
    ["a list", "«[]»", "must be a policy document, not a list"],
    ["a mistyped section", document("«rule»: []"), "did you mean `rules`?"],
    ["a section left empty", document("«rules»:"), "`rules` has no value"],
    ["an action left empty", document("actions:\n  «ping»:"), "or `{}`"],
    [
      "a run field that is no argument",
      document("actions: {pay: {runFields: [«amont»], args: {type: object, properties: {amount: {}}}}}"),
      "did you mean `amount`?",
    ],
    ["rules as a map", document("rules: «{id: r}»"), "start each item with `- `"],
    [
      "an action in two files",
      document("actions: {«refund»: {}}"),
      "declared twice | it is also at base.yaml:4:3",
    ],
    ["data in two files", document("data: {«domain»: x}"), "declared twice"],
    ["an action named as a glob", document('actions: {«"fs.*"»: {}}'), "holds `*`"],
    [
      "a hidden character in a name",
      document("actions: {«a\u200bb»: {}}"),
      "`a\\u{200b}b` has a hidden character",
    ],
    [
      "a mistyped consequence",
      document("actions: {a: {consequence: «reversable»}}"),
      "did you mean `reversible`?",
    ],
    [
      "a mistyped schema keyword",
      document("actions: {a: {args: {type: object, «requird»: []}}}"),
      "`required`",
    ],
    ["a key like a built-in", document("«constructor»: 1"), "unknown key `constructor`"],
  ])("%s", (_, text, message) => expectDiagnostics(text, [message]));

  test.each([[{}], ["# nothing yet\n"], [document("actions: {a: {}}\nrules: []")]])(
    "no rules in %j",
    async (texts) => {
      const { policy, diagnostics } = await load(texts);
      expect(policy).toBeUndefined();
      expect(diagnostics).toMatchObject([{ severity: "error", message: "the bundle has no rules" }]);
    },
  );

  test("all faults come at once, sorted", () =>
    expectDiagnostics(
      `${rule("«wen»: true\n    message: «!» x", "deny", "«refnd»")}---\n${limit("max: «-1», window: «5», amount: «args.order»")}`,
      ["`refnd`", "`wen`", "tag", "at least 0", "a duration", "must give a number"],
    ));

  test("what an unreadable file may declare is not reported as missing", async () => {
    const { diagnostics } = await load({
      "a.yaml": document("actions: {refund: {}"),
      "b.yaml": rule("when: vars.x"),
    });
    expect(diagnostics.map(({ file }) => file)).toEqual(["a.yaml"]);
  });
});

describe("rules", () => {
  test.each([
    ["wen", rule("«wen»: true"), "unknown key `wen` in a rule | did you mean `when`?"],
    ["action", document("rules: [{id: r, effect: deny, «action»: [refund]}]"), "did you mean `actions`?"],
    ["no effect", document("rules: [«{id: r, actions: [refund]}»]"), "a rule needs `effect`"],
    ["a mistyped effect", rule("", "«require-approval»"), "did you mean `require_approval`?"],
    ["no actions", document("rules: [{id: r, effect: deny, actions: «[]»}]"), "`actions` is an empty list"],
    [
      "one action without brackets",
      document("rules: [{id: r, effect: deny, actions: «refund»}]"),
      "`[refund]`",
    ],
    ["an undeclared action", rule("", "deny", "refund, «serch»"), "not declared | did you mean `search`?"],
    ["a glob that matches nothing", rule("", "deny", '«"fs.*"»'), "matches no declared action"],
    ["when left out after its key", rule("«when»:"), "`when` has no value"],
    ["a blank when", rule('when: «" "»'), "`when` is empty"],
    [
      "an id used twice",
      document("rules: [{id: «base», effect: deny, actions: [refund]}]"),
      "base.yaml:21:10",
    ],
    ["an id of the floor", document("rules: [{id: «floor:x», effect: deny, actions: [refund]}]"), "reserved"],
    ["another effect's key", rule("«approval»: {}", "allow"), "only goes with `effect: require_approval`"],
    ["onUnknown on a deny", rule("«onUnknown»: match"), "only goes with `effect: require_approval`"],
    ["onUnknown too deep", approval("«onUnknown»: match"), "one level further out"],
    ["roles too shallow", rule("«roles»: [a]", "require_approval"), "it belongs under `approval`"],
    ["no roles", approval("roles: «[]»"), "empty list"],
    ["a quorum of none", approval("quorum: «0»"), "at least 1"],
    ["half a use", approval("uses: «1.5»"), "a whole number"],
    ["a duration without a unit", approval("grantFor: «600»"), "a duration with a unit"],
    ["a duration in words", approval("grantFor: «1 hour»"), "a duration with a unit"],
    ["a duration of nothing", approval("pendingFor: «0s»"), "from 1ms"],
    ["an allow on the result", rule("phase: «result»", "allow"), "only a `deny` or `redact` rule"],
    ["a redaction by nothing", rule("redact: [«key»]", "redact"), "did you mean `keys`?"],
    [
      "a remote redaction",
      rule("redact: [«remote»]", "redact"),
      "warning: the remote check `remote` cannot locate",
    ],
    [
      "an approval that no allow reaches",
      document("rules: [{id: r, effect: require_approval, actions: «[orphan]»}]"),
      "warning: no `allow` rule",
    ],
  ])("%s", (_, text, message) => expectDiagnostics(text, [message]));
});

describe("limits, checks and emergencies", () => {
  test.each([
    ["a rule's id", document("limits: [{id: «base», actions: [refund], max: 1, window: 1h}]"), "used twice"],
    ["a max too large", limit("max: «1e10», window: 1h"), "at most 9000000000"],
    ["a max too fine", limit("max: «0.0000001», window: 1h"), "more than 6 decimals"],
    ["a negative amount", limit("max: 1, window: 1h, amount: «-1»"), "at least 0"],
    ["an unknown kind", check("kind: «secret»"), "did you mean `secrets`?"],
    ["another kind's key", check("kind: pii, «url»: x"), "`kind: http` or `kind: azure_content_safety`"],
    ["no URL", document("checks: {«c»: {kind: http}}"), "a check needs `url`"],
    ["a file URL", check("kind: http, url: «file:///x»"), "http or https"],
    ["credentials in a URL", check("kind: http, url: «https://a:b@scores.example»"), "credentials"],
    ["a canary without tokens", document("checks: {«c»: {kind: canary}}"), "`sha256` or `env`"],
    ["yes for true", check("kind: pii, accumulate: «yes»"), "`true` or `false`"],
    [
      "an exception for a refund",
      skip('«["*"]»', "2027-01-01"),
      "irreversible action: `refund`, `ship` and `orphan`",
    ],
    ["a day that does not exist", skip("[search]", "«2027-02-31»"), "not a date"],
    ["a time without a zone", skip("[search]", "«2027-02-01T10:00:00»"), "not a date"],
    ["an exception that ended", skip("[search]", "«2026-06-01»"), "warning: this exception has ended"],
    [
      "an exception without an owner",
      check("kind: pii, «skipWhenUnavailable»: {actions: [search], until: 2027-01-01, reason: r}"),
      "needs `owner`",
    ],
    [
      "an endless emergency",
      document("emergencies: {«e»: {roles: [a], actions: [refund]}}"),
      "needs `maxDuration`",
    ],
  ])("%s", (_, text, message) => expectDiagnostics(text, [message]));
});

describe("the floor", () => {
  const deny = "rules: [{id: r, effect: deny, actions: [refund]}]";
  test.each([
    ["allows", rule("", "«allow»"), "no `allow` rules"],
    [
      "declares an emergency",
      document(`${deny}\nemergencies: {«e»: {roles: [a], actions: [a], maxDuration: 1h}}`),
      "no emergencies",
    ],
    ["reads an emergency", rule(`when: «emergency("outage")»`), "cannot change the floor"],
    ["reads the bundle's checks", rule("when: «checks.keys.found»"), "`keys` is not declared"],
    [
      "skips a check",
      `${check("kind: pii, «skipWhenUnavailable»: {actions: [search], until: 2027-01-01, owner: o, reason: r}")}${deny}`,
      "cannot be skipped",
    ],
    [
      "clashes with its own schema",
      `${rule("when: «args.n»")}actions: {refund: {args: {required: [n], properties: {n: {type: number}}}}}`,
      "must give true or false",
    ],
  ])("may not: it %s", (_, text, message) => expectDiagnostics(text, [message], "floor.yaml"));

  test.each([
    [
      "names what the bundle lacks",
      rule("when: args.zzz > session.counts.other", "deny", "refund, other, fs.*"),
    ],
    ["disagrees with the bundle's schema", rule("when: args.amount.startsWith('x')")],
    ["has only limits", limit("max: 1, window: 1h")],
    ["asks for approval", rule("", "require_approval")],
  ])("may: it %s", (_, text) => expectDiagnostics(text, [], "floor.yaml"));

  test("is checked alone", async () => {
    expect(await checkFloor(files(rule("")))).toEqual([]);
    expect(await checkFloor(files(rule("", "allow")))).toMatchObject([{ severity: "error", line: 4 }]);
    expect(await checkFloor([])).toMatchObject([{ message: "the floor has no rules" }]);
  });
});
