// An MCP server whose handlers leave a line in a file. Usage: scripted-server.js FILE stdio|http old|new|both [PORT]
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import {
  createMcpHandler,
  legacyStatelessFallback,
  ProtocolError,
  Server,
} from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const [file, transport, revisions, port = 0] = process.argv.slice(2);
const record = (entry) => appendFileSync(file, `${JSON.stringify(entry)}\n`);
const say = (text) => ({ content: [{ type: "text", text }] });

const inputSchema = {
  $id: "urn:example:shared",
  type: "object",
  properties: { text: { type: "string" }, force: { type: "boolean" } },
};
const NAMES = "note echo draw fail refuse break hang die ask count change variables resources/read".split(
  " ",
);
const tools = NAMES.map((name) => ({ name, inputSchema }));
let toolsChanged;

const behaviours = {
  note: () => say("noted"),
  added: () => say("added"),
  echo: ({ text }) => say(atob(text)),
  draw: ({ text }) => ({ content: [{ type: "image", mimeType: "image/png", data: text }] }),
  fail: ({ text }) => ({ ...say(atob(text)), isError: true }),
  refuse({ text }) {
    throw new ProtocolError(-32602, atob(text), { detail: atob(text) });
  },
  break({ text }) {
    if (text === "garble") return { content: "no list" };
    throw new Error("half done");
  },
  hang: (_args, { signal }) =>
    new Promise(() => signal.addEventListener("abort", () => record({ cancelled: true }))),
  async die(_args, request) {
    await progress(request, { progress: 1 });
    setTimeout(() => process.exit(1), 50);
    return new Promise(() => {});
  },
  ask({ text }, { inputResponses }) {
    if (inputResponses) return say(JSON.stringify(inputResponses.only));
    const inputRequests = text && { only: JSON.parse(atob(text)) };
    return { resultType: "input_required", requestState: "again", inputRequests };
  },
  async count({ text = "" }, request) {
    await progress(request, { progress: 0, total: 2, message: atob(text) });
    await request.log("info", atob(text));
    await new Promise((resolve) => setTimeout(resolve, 100));
    return say("counted");
  },
  async change() {
    tools[0] = { name: "note", inputSchema: { ...inputSchema, required: ["force"] } };
    tools.push({ name: "added", inputSchema });
    await toolsChanged();
    return say("changed");
  },
  variables: () => say(Object.keys(process.env).join(" ")),
};

function progress(request, step) {
  const params = { progressToken: request._meta.progressToken, ...step };
  return request.notify({ method: "notifications/progress", params });
}

function build() {
  const capabilities = {
    tools: { listChanged: true },
    resources: { subscribe: true },
    prompts: {},
    completions: {},
    logging: {},
  };
  const server = new Server(
    { name: "scripted", version: "1.0.0" },
    { capabilities, instructions: "Take notes." },
  );
  const serve = (method, answer) =>
    server.setRequestHandler(method, ({ params }, { mcpReq }) => {
      record({ method, params, era: mcpReq.envelope ? "new" : "old" });
      return answer(params, mcpReq);
    });
  server.setRequestHandler("tools/list", ({ params }) =>
    params?.cursor ? { tools: tools.slice(3) } : { tools: tools.slice(0, 3), nextCursor: "rest" },
  );
  server.setRequestHandler("resources/list", () => ({ resources: [{ name: "menu", uri: "note://public" }] }));
  server.setRequestHandler("prompts/list", () => ({ prompts: [{ name: "greet" }] }));
  serve("tools/call", ({ name, arguments: args }, request) => behaviours[name](args, request));
  serve("resources/read", ({ uri }) => {
    if (uri.endsWith("missing")) throw new ProtocolError(-32602, "No such note.");
    return { contents: [{ uri, text: "write to kim@acme.example" }], ttlMs: 60_000, cacheScope: "public" };
  });
  serve("prompts/get", () => ({ messages: [{ role: "user", content: { type: "text", text: "Hello" } }] }));
  server.fallbackRequestHandler = async ({ method }) => (record({ method }), {});
  server.fallbackNotificationHandler = async ({ method }) => record({ method });
  if (transport === "stdio") toolsChanged = () => server.sendToolListChanged();
  return server;
}

const legacy = revisions === "new" ? "reject" : undefined;
if (transport === "http") {
  const handler =
    revisions === "old" ? { fetch: legacyStatelessFallback(build) } : createMcpHandler(build, { legacy });
  toolsChanged = () => handler.notify.toolsChanged();
  const serve = toNodeHandler(handler);
  const server = createServer((request, response) => {
    if (request.headers.authorization === "Bearer upstream-token") void serve(request, response);
    else response.writeHead(401).end();
  });
  server.listen(port, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
} else if (revisions === "old") {
  await build().connect(new StdioServerTransport());
} else {
  serveStdio(build, { legacy });
}
