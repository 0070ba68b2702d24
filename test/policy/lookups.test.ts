import { describe, expect, test } from "vitest";
import { describeChanges } from "../../src/policy/diff.js";
import { readBundleContent } from "../../src/policy/index.js";
import { document, expectDiagnostics, files, loadSound } from "./sources.js";

const PARTS = {
  name: "order",
  url: '"https://orders.example/v1/{id}"',
  params: "{id: args.order}",
  schema: "{required: [total], properties: {total: {type: number}, state: {enum: [open, paid]}}}",
  more: "",
  actions: "refund",
  when: "facts.order.total > 1",
};

function lookup(changes: Partial<typeof PARTS> = {}) {
  const { name, url, params, schema, more, actions, when } = { ...PARTS, ...changes };
  return document(`facts:
  ${name}:
    url: ${url}
    params: ${params}
    schema: ${schema}
    ${more}
rules:
  - id: r
    effect: deny
    actions: [${actions}]
    when: ${when}`);
}

describe("a lookup", () => {
  test.each<[Partial<typeof PARTS>, ...string[]]>([
    [{}],
    [{ url: '"https://orders.example?id={id}&a=../b"', params: "{id: user.id}" }],
    [{ when: "has(facts.order.state) && facts.order.state == 'open'" }],
    [{ url: '«"https://{id}.example/"»' }, "host and port are fixed"],
    [{ url: '«"https://orders.example{id}"»' }, "host and port are fixed"],
    [{ url: '«"https://orders.example:{id}/"»' }, "host and port are fixed"],
    [{ url: '«"https://orders.example/a/%2E./{id}"»' }, "`.` or `..` in its path"],
    [{ url: '«"https://orders.example/.%{id}"»' }, "without two hex digits"],
    [{ url: '«"https://orders.example/#{id}"»' }, "may not hold `#`"],
    [{ url: '«"https://orders.example/{ id }"»' }, "no placeholder"],
    [{ url: '«"https:///{id}"»' }, "no host"],
    [{ url: '«"{id}"»' }, "must be an http or https URL"],
    [{ url: '«"https://a:b@orders.example/{id}"»' }, "may not hold credentials"],
    [{ url: '«"https://orders.example/{idd}"»' }, "`{idd}` has no param | did you mean `id`?"],
    [{ params: "{id: args.order, «v»: args.order}" }, "no placeholder `{v}`"],
    [{ params: "{id: «args.ordr»}" }, "did you mean `order`?"],
    [{ params: "{id: «subject»}" }, "must give text, a number or a Boolean, but this gives a map"],
    [{ params: "{id: «facts.order.total»}" }, "a param cannot read `facts`"],
    [{ params: "{id: «session.id»}" }, "a param cannot read `session`"],
    [
      { params: "{id: «args.order»}", actions: "refund, search" },
      "warning: `args.order` is not an argument of `search`",
    ],
    [{ schema: "{type: «array»}" }, "reply is always an object"],
    [{ schema: "{properties: {total: {type: «numbr»}}}" }, "`number`"],
    [{ more: "timeout: «2m»" }, "from 1ms to 1m"],
    [{ more: "«skipWhenUnavailable»: {}" }, "error"],
    [{ when: "«facts.ordr.total» > 1" }, "the lookup `ordr` is not declared | did you mean `order`?"],
    [{ when: "«facts.order.totl» > 1" }, "did you mean `total`?"],
    [{ when: "«facts.order.total == 'a'»" }, "error"],
    [{ when: "«facts.order.state» == 'open'" }, "warning: `facts.order.state` is optional"],
    [
      { when: "has(facts.order.state) && facts.order.state == «'Open'»" },
      "warning: `facts.order.state` is never `Open`",
    ],
    [{ when: "«user.name» == 'a' && facts.order.total > 1" }, "no field `name`"],
    [{ name: "«order»", when: "true" }, "warning: no rule reads the lookup `order`"],
  ])("%j", (changes, ...expected) => expectDiagnostics(lookup(changes), expected));

  test("has no place in the floor, though the user has", () =>
    expectDiagnostics(
      lookup({ name: "«order»", when: "user.id == 'a' || «facts.order.total» > 1" }),
      ["the floor has no lookups", "the floor cannot read `facts`"],
      "floor.yaml",
    ));

  test("is named among the changes between two versions", async () => {
    const [before, after] = await Promise.all(
      [lookup(), lookup({ more: "cacheFor: 5s" })].map((text) => readBundleContent(files(text))),
    );
    expect(describeChanges(before!, after!)).toEqual(["Lookup `order`: `cacheFor` was set to `5s`."]);
  });
});

test("`user` and `facts` are still a comprehension's own variables, under the hash of the first release", async () => {
  const policy = await loadSound(`failshut: 1
actions: {share: {args: {type: object}}}
rules:
  - {id: r, effect: allow, actions: [share], when: 'args.to.all(user, user.name != "" && user.notes.all(facts, facts.order == 1))'}
`);
  expect(policy.version).toBe("31bac8493151ea72a9369b31ed62dab96d471937");
  expect(policy.actions.get("share")!.request.layers[0]!.lookups).toEqual([]);
});
