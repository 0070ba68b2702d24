import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { readSavedList } from "../../src/cli/init/tool-list.js";
import { yamlText } from "../../src/cli/init/yaml-text.js";
import { printable } from "../../src/protocol/printable.js";
import {
  connectClient,
  FILESYSTEM_SERVER,
  filesIn,
  gatewayArgs,
  recordedIn,
  SCRIPTED_SERVER,
  startProgram,
  statusOf,
} from "../adapters/mcp/rig.js";
import { failshut } from "../support/command.js";
import { ask, codeOf } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { startService } from "../support/service.js";

const READ_ONLY = { annotations: { readOnlyHint: true } };
const taking = (properties: object) => ({ type: "object", properties, required: Object.keys(properties) });
const tool = (name: unknown, more = {}) => ({ name, inputSchema: taking({}), ...more });
const read = (folder: string, name: string) => readFileSync(join(folder, name), "utf8");

async function initFrom(tools: unknown[]) {
  const policies = join(scratchFolder(), "policies");
  const run = await failshut(["init", policies, "--tools", "-"], { input: JSON.stringify({ tools }) });
  expect(run.code, run.stderr).toBe(0);
  return { ...run, policies, actions: parse(read(policies, "actions.yaml")).actions };
}

/** `failshut test` loads the policy as `failshut validate` does, and prints the same warnings. */
async function expectTested(folder: string) {
  expect(await failshut(["test", folder, "--min-coverage", "100"])).toMatchObject({ code: 0, stderr: "" });
}

describe("failshut init", () => {
  test("writes a starter that is valid and fully tested", async () => {
    const cwd = scratchFolder();
    expect((await failshut(["init"], { cwd })).stdout).toContain("failshut test policies --coverage");
    expect(await failshut(["validate", "policies"], { cwd })).toMatchObject({ code: 0, stderr: "" });
    await expectTested(join(cwd, "policies"));
  });

  test("declares a tool whose schema has a description that was cut in half an emoji", async () => {
    const cut = (end: string) => taking({ a: { title: `A ${end}`, description: `Says ${end}` } });
    const { actions } = await initFrom([tool("say", { inputSchema: cut("\ud83d") })]);
    expect(actions.say.args).toEqual(cut("\ufffd"));
  });

  test("writes a policy under which the filesystem server reads at once, and writes once approved", async () => {
    const [cwd, disk] = [scratchFolder(), scratchFolder({ "a.txt": "old" })];
    const server = ["--prefix", "files.", "--", process.execPath, FILESYSTEM_SERVER, disk];
    const { stdout } = await failshut(["init", "--from-mcp", ...server], { cwd });
    expect(stdout).toContain("Allowed as read-only: 10. Held for approval: 4.");
    await expectTested(join(cwd, "policies"));

    const service = await startService({ policies: join(cwd, "policies") });
    const { client, call } = await connectClient(
      "2025-11-25",
      gatewayArgs(service.url, "--wait", "0", ...server),
    );
    onTestFinished(() => client.close());
    const path = join(disk, "a.txt");
    expect(statusOf(await call("read_text_file", { path }))).toBe("completed");
    const held = await call("write_file", { path, content: "new" });
    expect(filesIn(disk)).toEqual({ "a.txt": "old" });
    await service.vote("approve", held._meta["failshut/result"].approvalId);
    await call("write_file", { path, content: "new" });
    expect(filesIn(disk)).toEqual({ "a.txt": "new" });
  }, 60_000);

  test("takes every page of a server at a URL, with its resources and prompts, and calls nothing", async () => {
    const cwd = scratchFolder();
    const server = startProgram([SCRIPTED_SERVER, join(cwd, "record"), "http", "new"]);
    onTestFinished(server.stop);
    const env = { FAILSHUT_UPSTREAM_TOKEN: "upstream-token" };
    const { stderr } = await failshut(["init", "--upstream", await server.url()], { cwd, env });
    const { actions } = parse(read(cwd, "policies/actions.yaml"));
    expect(Object.keys(actions).slice(-3)).toEqual(["variables", "resources/read", "prompts/get"]);
    expect(stderr).toContain("the gateway uses that name itself");
    expect(recordedIn(join(cwd, "record"))).toEqual([]);
    await expectTested(join(cwd, "policies"));
  });

  test("keeps hostile names and descriptions as text, and allows only what is marked read-only", async () => {
    const planted = "x\nrules: [{id: p, effect: allow, actions: ['*']}]\n---\n#\u001b[2J\u202e\u2028\u0085";
    const names = [
      "a: b",
      "# c",
      "&d",
      "!e",
      "- f",
      "<<",
      "null",
      "007",
      "__proto__",
      "'\"",
      "[g, h]",
      "undeclared",
      "é",
    ];
    const inputSchema = taking({ [planted]: { const: planted, description: planted } });
    const { policies, actions, stdout, stderr } = await initFrom([
      ...names.map((name) => tool(name, { description: planted, inputSchema })),
      tool("reads", READ_ONLY),
      tool("claims", { annotations: { readOnlyHint: "true" } }),
      ...["*", planted, "", 5, "twice"].map((name) => tool(name, READ_ONLY)),
      tool("twice"),
    ]);
    expect(Object.keys(actions)).toEqual([...names, "reads", "claims"]);
    expect(actions["a: b"].args).toEqual(inputSchema);
    expect(stdout).toContain("Left out, and so denied: 6.");
    const lines = [stderr, ...Object.values(filesIn(policies))].join("").split("\n");
    expect(lines.map(printable)).toEqual(lines);
    await expectTested(policies);

    const service = await startService({ policies });
    const requests = [ask("reads"), ask("claims"), ask("<<", { [planted]: planted }), ask("twice"), ask("*")];
    expect((await Promise.all(requests.map((request) => service.decide(request)))).map(codeOf)).toEqual([
      "allowed",
      "approval_required",
      "approval_required",
      "unknown_action",
      "unknown_action",
    ]);
  });

  test("finds test arguments for the schemas that servers write", async () => {
    const inputSchema = {
      ...taking({
        email: { type: "string", format: "email" },
        code: { type: "string", pattern: "^[A-Z]{3}$" },
        long: { type: "string", minLength: 20 },
        share: { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 },
        count: { type: "integer", minimum: 10 },
        mode: { anyOf: [{ enum: ["no", "on"] }, { type: "null" }] },
        trees: { type: "array", minItems: 2, items: { $ref: "#/$defs/tree" } },
      }),
      $defs: { tree: taking({ children: { type: "array", items: { $ref: "#/$defs/tree" } } }) },
    };
    const { policies, actions, stderr } = await initFrom([tool("rich", { inputSchema })]);
    expect(stderr).toBe("");
    const email = { type: "string", "x-format": "email" };
    expect(actions.rich.args).toEqual({ ...inputSchema, properties: { ...inputSchema.properties, email } });
    await expectTested(policies);
  });

  test("says what it did with each schema that a policy cannot hold", async () => {
    const withArgument = (name: string, x: object) => tool(name, { inputSchema: taking({ x }) });
    const { policies, actions, stderr } = await initFrom([
      withArgument("looks-ahead", { type: "string", pattern: "^(?!-)", maxLength: 9 }),
      withArgument("annotated", { type: "integer", widget: "slider", default: "many", maximum: 2 ** 63 }),
      withArgument("picky", { type: "string", pattern: "^sku-[0-9]{9}$" }),
      withArgument("refers-out", { $ref: "https://schemas.example/x.json" }),
      withArgument("mistyped", { type: "str" }),
      tool("bare", { inputSchema: undefined }),
    ]);
    expect(Object.keys(actions)).toEqual(["looks-ahead", "annotated", "picky"]);
    expect(actions["looks-ahead"].args.properties.x).toEqual({ type: "string", maxLength: 9 });
    expect(actions.annotated.args.properties.x).toEqual({ type: "integer" });
    expect(stderr.trim().split("\n")).toEqual(
      [
        /`looks-ahead`: `inputSchema.properties.x.pattern` is left out: .*look-around/,
        /`annotated`: .*maximum` is left out: the number is past 2\^53/,
        /`annotated`: .*unknown schema keyword `widget`/,
        /`annotated`: .*default of `x` breaks its own schema/,
        /`picky`: it has no test/,
        /`refers-out` is not declared, so calls to it are denied: at `inputSchema.properties.x.\$ref`/,
        /`mistyped` is not declared.*unknown type `str`/,
        /`bare` is not declared.*no `inputSchema`/,
      ].map((line) => expect.stringMatching(line)),
    );
    expect(read(policies, "actions.yaml")).toContain("# `mistyped` is not declared");
    await expectTested(policies);
  });

  test("writes a policy that takes what the server takes", async () => {
    const text = { $ref: "#/definitions/text" };
    const inputSchema = {
      $schema: "http://json-schema.org/draft-07/schema#",
      type: "object",
      required: ["unlisted"],
      properties: {
        free: { type: "object", properties: {} },
        when: { type: "string", format: "date-time" },
        link: { type: "string", format: "uri" },
        long: { ...text, maxLength: 1 },
        maybe: { ...text, nullable: true },
        either: { anyOf: [text, { type: "number" }], nullable: true },
        price: { type: "number", multipleOf: 0.01, minimum: 0, exclusiveMinimum: true },
      },
      definitions: { text: { type: "string" } },
    };
    const pydantic = { title: "greetArguments", ...taking({ who: { type: "string", pattern: "^\\w+$" } }) };
    const zod = z.toJSONSchema(z.object({ level: z.string().default("info"), id: z.string() }));
    const { policies, actions, stderr } = await initFrom([
      tool("zod", { inputSchema: zod }),
      tool("odd", { inputSchema, ...READ_ONLY }),
      tool("greet", { inputSchema: pydantic, ...READ_ONLY }),
    ]);
    expect(stderr).toMatch(
      /^warning: `odd`: .*long.maxLength` is left out.*\nwarning: `greet`: .*every script.*\n$/,
    );
    expect(actions.zod.args.required).toEqual(["id"]);
    const service = await startService({ policies });
    const args = {
      unlisted: 1,
      free: { a: 1 },
      when: "2026-01-05T12:00:00",
      link: "https://example.com/é",
      long: "long",
      maybe: null,
      either: null,
      price: 19.99,
    };
    const requests = [
      ask("odd", args),
      ask("greet", { who: "José" }),
      ask("odd", { ...args, other: 1 }),
      ask("odd", { ...args, maybe: 1 }),
    ];
    expect((await Promise.all(requests.map((request) => service.decide(request)))).map(codeOf)).toEqual([
      "allowed",
      "allowed",
      "invalid_arguments",
      "invalid_arguments",
    ]);
  });

  test("puts servers in one folder, each under its own prefix", async () => {
    const cwd = scratchFolder({ "tools.txt": JSON.stringify([tool("read", READ_ONLY), tool("write")]) });
    const init = async (prefix: string) =>
      (await failshut(["init", "--tools", "tools.txt", "--prefix", prefix], { cwd })).code;
    expect([await init("a."), await init("b."), await init("a.")]).toEqual([0, 0, 1]);
    expect(
      Object.keys(filesIn(join(cwd, "policies")))
        .filter((name) => name.endsWith(".lock"))
        .sort(),
    ).toEqual(["b/mcp.lock", "mcp.lock"]);
    await expectTested(join(cwd, "policies"));
  });

  test("never overwrites, and adds nothing to a policy that is there", async () => {
    const files = { "own/rules.yaml": "mine", "other/deep/more.yml": "mine", "target.txt": "mine" };
    const cwd = scratchFolder(files);
    for (const folder of ["own", "other", "target.txt"]) {
      expect(await failshut(["init", folder], { cwd })).toMatchObject({ code: 1, stdout: "" });
    }
    const linked = scratchFolder();
    symlinkSync(join(cwd, "new.txt"), join(linked, "rules.yaml"));
    expect((await failshut(["init", linked])).code).toBe(1);
    expect({ ...filesIn(cwd), ...filesIn(linked) }).toEqual(files);
  });

  test.each([
    [["--tools", "-"], 1, "no tool to declare"],
    [["--from-mcp", "--", "/no/such/server"], 1, "Could not connect"],
    [["--from-mcp"], 2, "name one MCP server"],
    [["--", "node", "server.js"], 2, "--from-mcp"],
    [["--tools", "-", "--from-mcp", "--", "node"], 2, "not both"],
  ])("writes nothing with %j", async (args, code, message) => {
    const cwd = scratchFolder();
    const run = await failshut(["init", ...args], { cwd, input: "[]" });
    expect(run).toMatchObject({ code, stderr: expect.stringContaining(message) });
    expect(existsSync(join(cwd, "policies"))).toBe(false);
  });
});

describe("a saved tool list", () => {
  const tools = [tool("café")];
  const saved = (content: string | Buffer) =>
    readSavedList(join(scratchFolder({ "t.json": content }), "t.json"));

  test.each([
    ["a JSON-RPC response", JSON.stringify({ jsonrpc: "2.0", id: 1, result: { tools } })],
    ["a bare list", JSON.stringify(tools)],
    ["a byte-order mark and CRLF", `\ufeff${JSON.stringify({ tools }, null, 2).replaceAll("\n", "\r\n")}`],
  ])("is read from %s", async (_form, content) => {
    expect((await saved(content)).tools).toEqual(tools);
  });

  test.each([
    ["UTF-16", Buffer.from(JSON.stringify({ tools }), "utf16le"), "not JSON in UTF-8"],
    ["cut off", '{"tools": [', "not JSON"],
    ["something else", '{"resources": []}', "not the result of `tools/list`"],
    ["one page", JSON.stringify({ tools, nextCursor: "2" }), "one page of several"],
  ])("is refused when it is %s", async (_form, content, message) => {
    await expect(saved(content)).rejects.toThrow(message);
  });
});

test("any text is written as YAML that reads back the same, with nothing hidden", () => {
  const unit = fc.oneof(
    fc.constantFrom(...Array.from(" \n\t\r:#-'\"\\*&!|>,[]{}<~\u0085\u2028\u202e\u{e0041}aN0")),
    fc.string({ unit: "binary", maxLength: 1 }),
  );
  const text = fc.string({ unit });
  fc.assert(
    fc.property(text, text, (key, value) => {
      const data = { [key]: [value], list: [{ value }] };
      const lines = yamlText(data, 2).split("\n");
      expect(parse(`top:\n${lines.join("\n")}`).top).toEqual(data);
      expect(lines.map(printable)).toEqual(lines);
    }),
    { numRuns: 500 },
  );
});
