import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Pool } from "undici";
import { HEADERS, startFailshut, TOKEN } from "./contenders.js";
import { alternate, judge, median, report, withSpread } from "./figures.js";

const CALLS = 1000;
const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const MAIN = near("../../../dist/cli/main.js");
const SERVER = [process.execPath, near("echo-server.js")];
const ARGS = { text: "hello" };
const POLICY = `
failshut: 1
actions:
  look: {consequence: none, args: &args {type: object, properties: {text: {type: string}}}}
  write: {consequence: reversible, args: *args}
rules: [{id: short, effect: allow, actions: ["*"], when: size(args.text) < 100}]
`;

/** A client with no SDK, whose own time would hide the gateway's. */
async function clientOf([command, ...args]) {
  const child = spawn(command, args, { env: { FAILSHUT_TOKEN: TOKEN }, stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(child.stdout);
  let id = 0;
  async function request(method, params) {
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: id++, method, params })}\n`);
    return JSON.parse((await once(lines, "line"))[0]).result;
  }
  const clientInfo = { name: "bench", version: "1" };
  await request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  return {
    calling: (name) => async () =>
      assert.equal((await request("tools/call", { name, arguments: ARGS })).content[0].text, ARGS.text),
    close: () => (child.stdin.end(), once(child, "close")),
  };
}

const medianMsOf = (call) => async () => {
  const times = [];
  while (times.length < CALLS) {
    const start = performance.now();
    await call();
    times.push(performance.now() - start);
  }
  return median(times);
};

export async function gateway({ rounds }) {
  const service = await startFailshut({ policy: POLICY });
  const lock = join(service.folder, "mcp.lock");
  execFileSync(process.execPath, [MAIN, "pin", "--lock", lock, "--", ...SERVER]);
  const through = (...flags) =>
    clientOf([process.execPath, MAIN, "mcp", "--url", service.origin, ...flags, "--", ...SERVER]);
  const [direct, gated, locked] = await Promise.all([clientOf(SERVER), through(), through("--lock", lock)]);
  const pool = new Pool(service.origin);
  const body = JSON.stringify({ subject: { id: "mcp-client" }, action: "look", args: ARGS });
  async function decide() {
    const reply = await pool.request({ path: "/decide", method: "POST", headers: HEADERS, body });
    assert.ok(service.allows(await reply.body.json()));
  }

  const gatedCalls = {
    "a call with no consequence": medianMsOf(gated.calling("look")),
    "a call whose run is reported": medianMsOf(gated.calling("write")),
    "the same under --lock": medianMsOf(locked.calling("write")),
  };
  const times = await alternate(
    {
      "a direct call": medianMsOf(direct.calling("look")),
      "a bare /decide": medianMsOf(decide),
      ...gatedCalls,
    },
    rounds,
  );
  for (const [name, values] of Object.entries(times)) report(`${name}, ms`, withSpread(values));
  for (const name of Object.keys(gatedCalls)) {
    const added = median(times[name]) - median(times["a direct call"]);
    judge(`${name}: added, in /decides`, added / median(times["a bare /decide"]), { atMost: 2 });
  }
  await Promise.all([direct.close(), gated.close(), locked.close(), pool.close()]);
  await service.stop();
}
