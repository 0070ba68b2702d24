// An MCP server with no SDK, so that it starts at once and can write what no SDK would. It reads its script for each
// message, and adds each call to SCRIPT.calls. Usage: plain-server.js SCRIPT [json|events|"events of several lines"]
import { randomUUID } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const [file, http] = process.argv.slice(2);
const script = () => JSON.parse(readFileSync(file, "utf8"));

async function answer({ id, method, params }) {
  while (script().silent) await sleep(20, undefined, { ref: false });
  const { tools = [], instructions, uri, result = '{"content":[]}', error } = script();
  const reply = (key, text) => `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"${key}":${text}}`;
  if (["tools/call", "resources/read", "prompts/get"].includes(method)) {
    const { _meta, ...call } = params;
    appendFileSync(`${file}.calls`, `${JSON.stringify(call)}\n`);
  }
  if (method === "tools/call") return error ? reply("error", JSON.stringify(error)) : reply("result", result);
  const capabilities = { tools: { listChanged: true }, ...(uri && { resources: {}, prompts: {} }) };
  const known = {
    initialize: {
      protocolVersion: "2025-11-25",
      serverInfo: { name: "plain", version: "1" },
      capabilities,
      instructions,
    },
    "tools/list": { tools },
    "resources/list": { resources: [{ name: "only", uri }] },
    "resources/read": { contents: [{ uri, text: "" }] },
    "prompts/list": { prompts: [{ name: "greet" }] },
    "prompts/get": { messages: [] },
  }[method];
  return known
    ? reply("result", JSON.stringify(known))
    : reply("error", '{"code":-32601,"message":"Unknown."}');
}

async function serve(request, response) {
  if (request.method !== "POST") return response.writeHead(405).end();
  const message = await json(request);
  if (message.id === undefined) return response.writeHead(202).end();
  const { status, epoch = "first" } = script();
  if (request.headers["mcp-session-id"]?.startsWith(epoch) === false) return response.writeHead(404).end();
  if (status && message.method === "tools/call") return response.writeHead(status).end();
  const text = await answer(message);
  const type = http === "json" ? "application/json" : "text/event-stream";
  response.writeHead(200, { "content-type": type, "mcp-session-id": epoch + randomUUID() });
  const data = http === "events" ? text : text.replace(',"result"', ',\r\ndata: "result"');
  response.end(http === "json" ? text : `event: message\r\ndata: ${data}\r\n\r\n`);
}

if (http) {
  const server = createServer((request, response) => void serve(request, response));
  server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
} else {
  console.log("A line that is no message.");
  createInterface(process.stdin).on("line", (line) => {
    const message = JSON.parse(line);
    if (message.id !== undefined) void answer(message).then(console.log);
  });
}
