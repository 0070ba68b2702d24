import { Type } from "@sinclair/typebox";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { parse, stringify } from "yaml";
import { loadPolicy, readBundleContent, readDocuments } from "../../src/policy/index.js";
import { WORTH_A_WORKER } from "../../src/protocol/worker.js";
import { scopeOf } from "../cel/evaluate.js";
import { document, files, loadSound, rule } from "./sources.js";

const ACTIONS = "actions:\n  café: {consequence: none}\n  thé: {consequence: none}\n";
const ALLOW = "  - {id: a, effect: allow, actions: [café, thé]}\n";
const DENY =
  "  - id: b\n    effect: deny\n    actions: [café, thé]\n    when: |\n      true\n      && false\n";
const CLEAN = `failshut: 1\n${ACTIONS}rules:\n${ALLOW}${DENY}`;

describe("the version", () => {
  test("is pinned, because published bundles are stored under it", async () => {
    expect((await loadSound(CLEAN)).version).toBe("38a3fcfb768c92ac710a0c837c6fad156313fac6");
  });

  test.each([
    ["a byte-order mark and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
    ["another name", { "Règles.YML": CLEAN }],
    ["comments and empty documents", `# top\n---\n---\n${CLEAN}...\n---\n# end\n`],
    ["empty files beside it", { "a.yaml": "", "b.yaml": "# soon", "c.yaml": CLEAN }],
    ["several documents", `failshut: 1\nrules:\n${DENY}---\nfailshut: 1\n${ACTIONS}rules:\n${ALLOW}`],
    [
      "several files",
      { z: document(ACTIONS), y: document(`rules:\n${DENY}`), x: document(`rules:\n${ALLOW}`) },
    ],
    ["sorted keys", stringify(parse(CLEAN), { sortMapEntries: true })],
    ["JSON on one line", { "p.json": JSON.stringify({ $schema: "s.json", ...parse(CLEAN) }) }],
    [
      "JSON with tabs",
      { "P.JSON": `\uFEFF${JSON.stringify(parse(CLEAN), null, "\t").replaceAll("\n", "\r\n")}` },
    ],
    [
      "anchors and merge keys",
      document(`actions: {café: &safe {consequence: none}, thé: *safe}
rules:
  - &first {id: a, effect: allow, actions: [café, thé]}
  - {id: b, <<: [{effect: deny}, *first], when: "true\\n&& false\\n"}`),
    ],
  ])("is the same with %s", async (_, texts) => {
    expect((await loadSound(texts)).version).toBe((await loadSound(CLEAN)).version);
  });

  test("changes with any value, however deep in long data", async () => {
    const withData = (last) => loadSound(`${CLEAN}data: {list: [${"filler, ".repeat(500)}${last}]}`);
    const policies = await Promise.all(["1", "'1'", "[1]", "2", "{a: 1}"].map(withData));
    expect(new Set(policies.map(({ version }) => version)).size).toBe(5);
  });

  test("covers the floor, which the bundle's version does not", async () => {
    const alone = await loadSound(CLEAN);
    const floored = await Promise.all(
      ["", "when: false"].map((keys) => loadSound(CLEAN, rule(keys, "deny", "café"))),
    );
    expect(new Set([alone, ...floored].map(({ version }) => version)).size).toBe(3);
    expect(floored.map(({ bundleVersion }) => bundleVersion)).toEqual([alone.version, alone.version]);
  });
});

describe("a large file", () => {
  const item = fc.oneof(
    fc.string(),
    fc.integer(),
    fc.dictionary(fc.string(), fc.array(fc.string(), { maxLength: 2 }), { maxKeys: 2 }),
  );
  const large = fc.array(item, { minLength: 300, maxLength: 500 }).map((list) => {
    const map = Object.fromEntries(list.map((value, index) => [`k${index}`, value]));
    return { first: 1, list, map, ...map };
  });
  const styles = {
    "block.yaml": (value) => stringify(value, { lineWidth: 0 }).replace(/^( +k\d*7:)/gm, "# note\n\n$1"),
    "flow.yaml": (value) => stringify(value, { collectionStyle: "flow" }),
    "plain.json": (value) => JSON.stringify(value, null, 1),
  };

  test.each(Object.entries(styles))("equals the library's reading of %s", (path, write) =>
    fc.assert(
      fc.property(large, (value) => {
        const text = write(value);
        const { documents } = readDocuments({ path, text }, Type.Unknown());
        expect(JSON.stringify(documents.map((each) => each.value))).toBe(JSON.stringify([parse(text)]));
      }),
      { numRuns: 3 },
    ),
  );

  const padded = (text: string) => files(`${text}# ${"-".repeat(WORTH_A_WORKER)}\n`);
  const pause = () => new Promise<void>(setImmediate);

  test("gives the same policy through a worker, with its vars, schemas and data", async () => {
    const bundle = padded(
      document(`data: {__proto__: {most: 5}}
vars: {small: vars.size <= data.__proto__.most, size: args.n}
actions: {a: {args: {type: object, required: [n], properties: {n: {type: integer}}}}}
rules: [{id: a, effect: allow, actions: [a], when: vars.small}, {id: b, effect: require_approval, actions: [a], when: vars.small}]`),
    );
    const sources = { bundle, floor: files(rule("", "deny", "b")) };
    const [here, there] = await Promise.all([loadPolicy(sources), loadPolicy(sources, { pause })]);
    expect(there.diagnostics).toHaveLength(1);
    expect(there.diagnostics).toEqual(here.diagnostics);
    expect(there.policy!.version).toBe(here.policy!.version);

    const [layer, twin] = [there, here].map(({ policy }) => policy!.actions.get("a")!.request.layers[0]!);
    expect(layer.approval[0].definition).toBe(twin.approval[0].definition);
    const allows = (n) => layer.allow[0].when!.test(scopeOf({ data: layer.data, args: { n } }));
    expect([allows(5n), allows(6n)]).toEqual([true, false]);
    expect(there.policy!.actions.get("a")!.args.check({ n: "5" }).valid).toBe(false);
    expect(await readBundleContent(bundle, { pause })).toEqual(await readBundleContent(bundle));
  });

  test("gives the same errors through a worker", async () => {
    const bundle = padded(CLEAN.replace("allow", "alow"));
    const { policy, diagnostics } = await loadPolicy({ bundle }, { pause });
    expect(policy).toBeUndefined();
    expect(diagnostics).toEqual((await loadPolicy({ bundle })).diagnostics);
  });

  test("lets other work run after each rule and action that it builds", async () => {
    const counted = vi.fn(pause);
    await loadPolicy({ bundle: files(CLEAN) }, { pause: counted });
    expect(counted).toHaveBeenCalledTimes(4);
  });
});

test("keys such as __proto__ are ordinary data", async () => {
  const text = document(`data: {__proto__: {constructor: 1}}
actions: {__proto__: {}, constructor: {}}
rules: [{id: toString, effect: allow, actions: [__proto__], when: data.__proto__.constructor == 1}]`);
  const { actions } = await loadSound(text);
  const [layer] = actions.get("__proto__")!.request.layers;
  expect(JSON.stringify(layer!.data)).toBe('{"__proto__":{"constructor":1}}');
  expect(layer!.allow).toHaveLength(1);
  expect(actions.get("constructor")!.request.layers[0]!.allow).toEqual([]);
});

test("no edit of a policy makes the loader throw or blame itself", () => {
  const piece = fc.constantFrom(..."!&*#:-?,[]{}'\"|>%@\t\n ".split(""), "<<: ", "null", "---\n", "");
  const edit = fc.tuple(fc.nat(CLEAN.length), fc.nat(6), piece);
  return fc.assert(
    fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
      const text = edits.reduce((old, [at, cut, put]) => old.slice(0, at) + put + old.slice(at + cut), CLEAN);
      const { policy, diagnostics } = await loadPolicy({ bundle: files(text) });
      expect(diagnostics.filter(({ file }) => file !== "policy.yaml")).toEqual([]);
      expect(policy === undefined).toBe(diagnostics.some(({ severity }) => severity === "error"));
    }),
    { numRuns: 300 },
  );
});

test("a bundle's content is merged for diffs, unless it is broken", async () => {
  const { failshut: _, ...sections } = parse(CLEAN);
  const empty = { data: {}, vars: {}, limits: [], checks: {}, emergencies: {} };
  expect(await readBundleContent(files(CLEAN))).toEqual({ ...empty, ...sections });
  expect(await readBundleContent(files(`${CLEAN}wen: 1`))).toBeUndefined();
});

test("other kinds of file are read against their own schema, and can be reported on later", async () => {
  const schema = Type.Object({ cases: Type.Array(Type.String()) }, { additionalProperties: false });
  const good = readDocuments({ path: "a.test.yaml", text: "cases: [a, b]" }, schema);
  good.documents[0]!.site.at("cases", 1).warning("doubtful");
  expect(good.report.diagnostics()).toMatchObject([{ line: 1, column: 12, message: "doubtful" }]);

  const bad = readDocuments({ path: "a.test.yaml", text: "case: []" }, schema);
  expect(bad.documents).toEqual([]);
  expect(bad.report.diagnostics()).toMatchObject([{ help: "did you mean `cases`?" }]);
});
