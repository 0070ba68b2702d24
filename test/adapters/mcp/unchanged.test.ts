import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { markNumbers, unmarkNumbers } from "../../../src/adapters/mcp/exact-result.js";
import { MAIN } from "../../support/command.js";
import { until } from "../../support/redis.js";
import { startService } from "../../support/service.js";
import {
  allowing,
  connectClient,
  gatewayArgs,
  namesIn,
  plainServer,
  runsOf,
  startProgram,
  statusOf,
  textOf,
  toolNamed,
} from "./rig.js";

const NUMBERS = '"structuredContent":{"id":9007199254740993,"at":[1.0,-0.0,1e400,0.10000000000000001],"n":2}';
const LINK = '{"type":"resource_link","uri":"a:b","name":"b","size":9007199254740993,"_meta":{"at":1.0}}';
const RESULT = `{"content":[{"type":"text","text":"half \\ud83d 1.0","extra":true},${LINK},{"type":"text","text":"kim@acme.example"}],${NUMBERS}}`;
const ENVELOPE = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};

function start(args: string[]) {
  const program = startProgram(args);
  onTestFinished(program.stop);
  return program;
}

test.each(["stdio", "json", "events", "events of several lines"])(
  "a result that comes by %s keeps its digits and its text",
  async (wire) => {
    const rules = [
      { id: "email", effect: "redact", phase: "result", actions: ["checked"], redact: ["email"] },
      {
        id: "sees",
        effect: "deny",
        phase: "result",
        actions: ["checked"],
        when: 'result.structuredContent.at[0] != 1.0 || result.structuredContent.id != "9007199254740993"',
      },
    ];
    const policy = allowing(["plain", "checked"], rules, {
      checks: { email: { kind: "pii", kinds: ["email"] } },
    });
    const { url } = await startService({ policy });
    const server = plainServer({ tools: [toolNamed("plain"), toolNamed("checked")], result: RESULT });
    const target =
      wire === "stdio"
        ? server.command
        : ["--listen", "0", "--upstream", await start([...server.args, wire]).url()];
    const gateway = start([MAIN, ...gatewayArgs(url, ...target)]);
    async function call(name: string) {
      const body = JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name, _meta: ENVELOPE },
      });
      if (wire === "stdio") {
        gateway.child.stdin.write(`${body}\n`);
        await until("the gateway answers", () => gateway.stdout.length > 0);
        return gateway.stdout.shift();
      }
      const headers = {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": name,
      };
      return (await fetch(await gateway.url(), { method: "POST", headers, body })).text();
    }
    expect(await call("plain")).toContain(RESULT.slice(0, -1));
    expect(await call("checked")).toContain(
      RESULT.slice(0, -1).replace("kim@acme.example", "[REDACTED:email]"),
    );
    expect(server.calls()).toEqual([{ name: "plain" }, { name: "checked" }]);
  },
);

test("any number and any text come out of a parse as they went in", () => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,25})(\.\d{1,25})?([eE][+-]?\d{1,3})?$/);
  const text = fc
    .string({ unit: fc.constantFrom('"', "\\", "1.0", "\ud83d", " ") })
    .map((each) => JSON.stringify(each));
  fc.assert(
    fc.property(fc.array(fc.oneof(number, text)), (items) => {
      const message = `{"result":{"structuredContent":[${items.join(",")}]}}`;
      expect(unmarkNumbers(JSON.stringify(JSON.parse(markNumbers(message))))).toBe(message);
    }),
  );
});

test("a server gets the defaults that a rule reads or that it requires, and an odd tool hides no other", async () => {
  const properties = { archived: { default: true }, force: { default: false }, size: { default: 10 } };
  const inputSchema = { type: "object", required: ["size"], properties };
  const policy = allowing([], [{ id: "no", effect: "deny", actions: ["save"], when: "args.force == true" }], {
    actions: { save: { args: inputSchema } },
  });
  const server = plainServer({
    tools: [
      { name: "bare" },
      toolNamed("listed", { inputSchema: { type: "array" } }),
      toolNamed("task", { execution: { taskSupport: "required" } }),
      toolNamed("twice"),
      toolNamed("twice"),
      null,
      toolNamed("save", { inputSchema }),
      toolNamed("lax", { description: null, inputSchema: { type: "object", properties: { any: true } } }),
      toolNamed("output", { outputSchema: { type: "object", properties: { a: { $ref: "#/nowhere" } } } }),
    ],
  });
  const gateway = start([
    MAIN,
    ...gatewayArgs((await startService({ policy })).url, "--listen", "0", ...server.command),
  ]);
  const { client, call } = await connectClient("2025-11-25", await gateway.url());
  onTestFinished(() => client.close());
  expect(await namesIn(client)).toEqual(["save", "lax", "output"]);
  expect(gateway.stderr.join("\n")).toMatch(
    /`bare` is not listed: its `inputSchema`[^]*`task` is not listed: it runs only as a task/,
  );
  await expect(call("task")).rejects.toThrow("There is no tool");
  await call("save");
  expect(server.calls()).toEqual([{ name: "save", arguments: { force: false, size: 10 } }]);
});

test("a call that a server turns away has not run, and one that fails midway may have", async () => {
  const service = await startService({ policy: allowing(["pay", "batch"]) });
  const server = plainServer({ tools: [toolNamed("pay"), toolNamed("batch")] });
  const upstream = await start([...server.args, "json"]).url();
  const { client, call } = await connectClient(
    "2025-11-25",
    gatewayArgs(service.url, "--fails-midway", "b*", "--upstream", upstream),
  );
  onTestFinished(() => client.close());
  for (const status of [429, 413]) {
    server.change({ status });
    expect(textOf(await call("pay"))).toBe(
      `The action failed. The MCP server turned the request away with status ${status}.`,
    );
  }
  server.change({ status: undefined, epoch: "second" });
  expect(statusOf(await call("pay"))).toBe("completed");
  expect(server.calls()).toHaveLength(1);
  server.change({ error: { code: -32042, message: "Sign in first." } });
  expect(textOf(await call("pay"))).toBe("The action failed. Sign in first.");

  server.change({
    error: undefined,
    result: '{"isError":true,"content":[{"type":"text","text":"Half done."}]}',
  });
  expect([statusOf(await call("pay")), statusOf(await call("pay"))]).toEqual(["failed", "failed"]);
  expect(textOf(await call("batch"))).toMatch(/Do not repeat it. Half done.$/);
  expect(statusOf(await call("batch"))).toBe("duplicate");
  expect(await runsOf(service, "batch")).toEqual(["outcome_unknown"]);
  server.change({ status: 502 });
  expect(statusOf(await call("pay"))).toBe("outcome_unknown");
});
