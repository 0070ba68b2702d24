import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { request as httpRequest } from "undici";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { MAIN } from "../../support/command.js";
import { until } from "../../support/redis.js";
import { openService, type Service } from "../../support/service.js";
import {
  FILESYSTEM_SERVER,
  filesIn,
  filesystemPack,
  gatewayArgs,
  proposalFor,
  startProgram,
  statusOf,
} from "./rig.js";

// Messages that no official client writes, as bytes. The server would write to both folders.
const disk = realpathSync(mkdtempSync(join(tmpdir(), "failshut-")));
const [GOOD, BAD] = [join(disk, "workspace/a.txt"), join(disk, "other/a.txt")];
const ENVELOPE = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};
const INITIALIZE = JSON.stringify({
  jsonrpc: "2.0",
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } },
});
const JSON_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const NEW_HEADERS = {
  "mcp-protocol-version": "2026-07-28",
  "mcp-method": "tools/call",
  "mcp-name": "write_file",
};

let service: Service;
let web: ReturnType<typeof startProgram>;

const startGateway = (...flags: string[]) =>
  startProgram([
    MAIN,
    ...gatewayArgs(service.url, ...flags, "--", process.execPath, FILESYSTEM_SERVER, disk),
  ]);

function writeCall(path: string, more = {}) {
  const params = { name: "write_file", arguments: { path, content: "new" }, ...more };
  return JSON.stringify({ jsonrpc: "2.0", id: 7, method: "tools/call", params });
}

async function post(body: string | Buffer, headers = {}) {
  const reply = await httpRequest(await web.url(), {
    method: "POST",
    headers: { ...JSON_HEADERS, ...headers },
    body,
  });
  const text = await reply.body.text();
  return {
    status: reply.statusCode,
    headers: reply.headers,
    json: JSON.parse(/\{.*/.exec(text)?.[0] ?? "null"),
  };
}

async function openSession() {
  return { "mcp-session-id": (await post(INITIALIZE)).headers["mcp-session-id"] };
}

function overStdio() {
  const gateway = startGateway();
  const tell = (line: string | Buffer) =>
    gateway.child.stdin.write(Buffer.concat([Buffer.from(line), Buffer.from("\n")]));
  async function send(line: string | Buffer) {
    tell(line);
    await until("the gateway answers", () => gateway.stdout.length > 0);
    return JSON.parse(gateway.stdout.shift()!);
  }
  return { ...gateway, tell, send };
}

async function overHttp(headers: object) {
  const post_ = async (body: string | Buffer) => (await post(body, headers)).json;
  return { send: post_, tell: post_, stop() {} };
}

beforeAll(async () => {
  for (const folder of ["workspace", "other"]) mkdirSync(join(disk, folder));
  service = await openService({ policy: filesystemPack(join(disk, "workspace")) });
  web = startGateway("--listen", "0");
});

afterEach(() => {
  for (const file of Object.keys(filesIn(disk))) rmSync(join(disk, file));
});

afterAll(async () => {
  await web.stop();
  await service.close();
  rmSync(disk, { recursive: true });
});

describe.each([
  ["stdio, 2025-11-25, with no `initialize`", overStdio, undefined],
  ["stdio, 2026-07-28", overStdio, ENVELOPE],
  ["HTTP, 2025-11-25", async () => overHttp(await openSession()), undefined],
  ["HTTP, 2026-07-28", () => overHttp(NEW_HEADERS), ENVELOPE],
])("over %s", (_wire, open, _meta) => {
  let wire: Awaited<ReturnType<typeof open>>;
  const call = (path: string, more = {}) => writeCall(path, { _meta, ...more });
  const good = call(GOOD);
  const withArgument = (text: string) => good.replace('"content":', `${text},"content":`);

  beforeAll(async () => void (wire = await open()));
  afterAll(() => wire.stop());

  test.each([
    ["a plain call", call],
    ["a call behind a byte-order mark", (path: string) => `\ufeff${call(path)}`],
    ["a call that ends in CRLF", (path: string) => `${call(path)}\r`],
    ["a call that asks for a task", (path: string) => call(path, { task: { ttl: 1000 } })],
  ])("decides on %s", async (_shape, message) => {
    expect(statusOf((await wire.send(message(BAD))).result)).toBe("denied");
    expect(statusOf((await wire.send(message(GOOD))).result)).toBe("completed");
    expect(filesIn(disk)).toEqual({ "workspace/a.txt": "new" });
  });

  test.each([
    ["a batch", `[${good}]`, -32600, null, "Batches"],
    ["a duplicate argument", withArgument(`"path":"${BAD}"`), -32600, 7, "duplicate key"],
    ["a duplicate in escapes", withArgument(`"p\\u0061th":"${BAD}"`), -32600, 7, "duplicate key"],
    [
      "a duplicate method",
      good.replace('"method":', '"method":"ping","method":'),
      -32600,
      7,
      "duplicate key",
    ],
    ["arguments that differ in case", withArgument(`"Path":"${BAD}"`), -32600, 7, "only in case"],
    ["names that differ in case", call(GOOD, { NAME: "move_file" }), -32600, 7, "only in case"],
    ["keys that fold to one", call(GOOD, { argumentſ: { path: BAD } }), -32600, 7, "only in case"],
    ["a lone surrogate", good.replace('"new"', '"\\ud800"'), -32600, 7, "surrogate"],
    ["invalid UTF-8", Buffer.from(good.replace('"new"', '"é"'), "latin1"), -32600, 7, "UTF-8"],
    ["deep nesting", withArgument(`"x":${"[".repeat(5000)}${"]".repeat(5000)}`), -32600, 7, "levels"],
    ["a message past the limit", good.replace('"new"', `"${"x".repeat(4.3e6)}"`), -32600, 7, "larger"],
    ["a cut-off message", good.slice(0, -1), -32700, null, "cut off"],
    ["two messages in one", good + good, -32700, null, "syntax"],
    ["a message that is not JSON-RPC", good.replace('"2.0"', '"1.0"'), -32600, 7, "JSON-RPC"],
    ["arguments that are a list", call(GOOD, { arguments: [GOOD, "new"] }), -32602, 7, "arguments"],
    ["arguments that are null", call(GOOD, { arguments: null }), -32602, 7, "arguments"],
  ])("refuses %s", async (_shape, message, code, id, cause) => {
    expect(await wire.send(message)).toMatchObject({
      id,
      error: { code, message: expect.stringContaining(cause) },
    });
    expect(filesIn(disk)).toEqual({});
  });

  test("does not run a call that is sent as a notification", async () => {
    await wire.tell(good.replace('"id":7,', ""));
    await wire.send(call(join(disk, "workspace/later.txt")));
    expect(filesIn(disk)).toEqual({ "workspace/later.txt": "new" });
  });
});

describe("on standard input", () => {
  test("a line without end is refused, and the end of input drops a waiting call and stops the gateway", async () => {
    const gateway = overStdio();
    expect((await gateway.send("x".repeat(17e6))).error.message).toContain("larger");
    gateway.tell(writeCall(join(disk, "workspace/Makefile")));
    const { id } = await proposalFor(service, "Makefile");
    const waits = `failshut mcp: write_file: pending_approval (approval_required), approval ${id}`;
    await until("the gateway waits", () => gateway.stderr.includes(waits));
    gateway.child.stdin.end();
    expect(await gateway.exited).toBe(0);
    expect(gateway.stdout).toEqual([]);
    expect(readdirSync(join(disk, "workspace"))).toEqual([]);
  });
});

describe("over HTTP", () => {
  const modern = writeCall(GOOD, { _meta: ENVELOPE });

  test.each([
    ["names another tool in a header", modern, { ...NEW_HEADERS, "mcp-name": "read_file" }, 400],
    ["names another method in a header", modern, { ...NEW_HEADERS, "mcp-method": "tools/list" }, 400],
    [
      "names another revision in a header",
      modern,
      { ...NEW_HEADERS, "mcp-protocol-version": "2025-11-25" },
      400,
    ],
    ["comes before `initialize`", writeCall(GOOD), {}, 400],
    ["names a session that was never opened", writeCall(GOOD), { "mcp-session-id": "mine" }, 404],
    ["comes from a web page", modern, { ...NEW_HEADERS, origin: "https://pages.example" }, 403],
    ["was sent to another host's name", modern, { ...NEW_HEADERS, host: "pages.example" }, 403],
    ["is not marked as JSON", modern, { ...NEW_HEADERS, "content-type": "text/plain" }, 415],
  ])("a call that %s is refused", async (_shape, body, headers, status) => {
    expect((await post(body, headers)).status).toBe(status);
    expect(filesIn(disk)).toEqual({});
  });

  test("a call in a session is decided on its body, whatever its headers name", async () => {
    const { json } = await post(writeCall(BAD), { ...(await openSession()), "mcp-name": "read_file" });
    expect(statusOf(json.result)).toBe("denied");
    expect(filesIn(disk)).toEqual({});
  });

  test("a waiting call is dropped when its client hangs up", async () => {
    const headers = { ...JSON_HEADERS, ...(await openSession()) } as Record<string, string>;
    const body = writeCall(join(disk, "workspace/package.json"));
    const hangUp = new AbortController();
    // Its headers come only with the first keep-alive, 15 seconds on.
    fetch(await web.url(), { method: "POST", headers, body, signal: hangUp.signal }).catch(() => {});
    const { id } = await proposalFor(service, "package.json");
    hangUp.abort();
    await until("the gateway gives up", () => web.stderr.some((line) => line.includes("aborted")));
    await service.vote("approve", id);
    await post(writeCall(GOOD), headers);
    expect(filesIn(disk)).toEqual({ "workspace/a.txt": "new" });
  });
});
