import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { runFaultKit } from "../../../src/adapters/testing/index.js";
import { failshut, MAIN } from "../../support/command.js";
import { startProxy } from "../../support/proxy.js";
import { until } from "../../support/redis.js";
import { scratchFolder } from "../../support/scratch.js";
import { startService, tokenOf } from "../../support/service.js";
import {
  connectClient,
  gatewayArgs,
  proposalFor,
  recordedIn,
  runsOf,
  SCRIPTED_POLICY,
  SCRIPTED_SERVER,
  startProgram,
  statusOf,
  textOf,
} from "./rig.js";

function scripted() {
  const record = join(scratchFolder(), "record");
  const command = ["--", process.execPath, SCRIPTED_SERVER, record, "stdio", "both"];
  return { command, recorded: () => recordedIn(record) };
}

async function gatewayTo(url: string, flags: string[] = [], env = {}) {
  const { command, recorded } = scripted();
  const { client, call } = await connectClient("2025-11-25", gatewayArgs(url, ...flags, ...command), { env });
  onTestFinished(() => client.close());
  return { client, call, recorded };
}

describe("failshut mcp", () => {
  test("passes the fault kit", { timeout: 90_000 }, async () => {
    const proxy = await startProxy(0);
    onTestFinished(() => proxy.stop());
    const { call, recorded } = await gatewayTo(`http://127.0.0.1:${proxy.port}`, [
      "--timeout",
      "700ms",
      "--wait",
      "0",
    ]);
    const report = await runFaultKit({
      dispatch(url) {
        proxy.retarget(Number(new URL(url).port));
        proxy.drop();
        return call("note");
      },
      sideEffects: () => recorded().length,
      timeoutMs: 700,
    });
    expect(report.passed, report.summary).toBe(true);
  });

  test("asks with its token, subject, session and prefix, and the call's trace", async () => {
    const policy = `{failshut: 1, actions: {notes.note: {}}, rules: [{id: a, effect: allow, actions: ["*"]}]}`;
    const service = await startService({ policy, credentials: { gateway: ["caller"] } });
    const flags = ["--subject", "desk", "--session", "chat-1", "--prefix", "notes."];
    const { client } = await gatewayTo(service.url, flags, { FAILSHUT_TOKEN: tokenOf("gateway") });
    const _meta = { traceparent: `00-${"ab".repeat(16)}-${"cd".repeat(8)}-01` };
    expect(statusOf(await client.callTool({ name: "note", _meta }))).toBe("completed");
    const decision = (await service.trail()).find(({ action }) => action === "notes.note");
    expect(JSON.stringify(decision)).toMatch(/(?=.*"gateway")(?=.*"desk")(?=.*"chat-1")(?=.*(ab){16})/);
  });

  test("gives up on reviewers, on a silent server and on a dead service, each with its own status", async () => {
    const service = await startService({ policy: SCRIPTED_POLICY });
    const { call, recorded } = await gatewayTo(service.url, ["--wait", "300ms", "--call-timeout", "300ms"]);
    expect(statusOf(await call("note", { text: "review" }))).toBe("pending_approval");
    expect(recorded()).toEqual([]);

    expect(textOf(await call("hang"))).toBe(
      "The action was started and may have happened. Do not repeat it.",
    );
    expect(await runsOf(service, "hang")).toEqual(["outcome_unknown"]);
    await until("the server is told to stop", () => recorded().at(-1)?.cancelled);

    await service.server.close();
    expect(textOf(await call("note"))).toContain("could not be checked and did not run");
    expect(recorded()).toHaveLength(2);
  });

  test("keeps progress rising after a wait, and spends no approval on a server that has died", async () => {
    const policy = `${SCRIPTED_POLICY}  - { id: review-count, effect: require_approval, actions: [count] }`;
    const service = await startService({ policy });
    const { call } = await gatewayTo(service.url);
    const steps: number[] = [];
    const counting = call(
      "count",
      { text: "abcd" },
      { onprogress: ({ progress }: any) => steps.push(progress) },
    );
    await service.vote("approve", (await proposalFor(service, "abcd")).id);
    await counting;
    expect(steps.length).toBeGreaterThan(1);
    expect(steps).toEqual(steps.map((_step, index) => index + 1));

    const waiting = call("note", { text: "review" });
    const { id } = await proposalFor(service, "review");
    await call("die");
    expect(textOf(await waiting)).toContain("did not run");
    await service.vote("approve", id);
    expect(statusOf(await call("note", { text: "review" }))).toBe("completed");
  });

  test("serves only holders of --listen-token at a known origin, and reports a call in progress when it is stopped", async () => {
    const service = await startService({ policy: SCRIPTED_POLICY });
    const { command, recorded } = scripted();
    const gateway = startProgram(
      [
        MAIN,
        ...gatewayArgs(
          service.url,
          "--listen",
          "127.0.0.1:0",
          "--listen-origin",
          "https://Chat.example:443/",
          ...command,
        ),
      ],
      {
        FAILSHUT_LISTEN_TOKEN: "client-token",
      },
    );
    onTestFinished(gateway.stop);
    const url = await gateway.url();
    await expect(connectClient("2025-11-25", url)).rejects.toThrow("bearer token");
    await expect(connectClient("2025-11-25", url, { token: "wrong" })).rejects.toThrow("bearer token");
    const from = (origin: string) =>
      connectClient("2026-07-28", url, { token: "client-token", headers: { origin } });
    await expect(from("https://pages.example")).rejects.toThrow(/403|Origin/);
    await (await from("https://chat.example")).client.close();

    const { client, call } = await connectClient("2026-07-28", url, { token: "client-token" });
    onTestFinished(() => client.close());
    call("hang").catch(() => {});
    await until("the server has the call", () => recorded().length > 0);
    expect(await gateway.stop()).toBe(0);
    expect(gateway.stderr.at(-1)).toMatch(/^failshut mcp: hang: outcome_unknown .*, run \w+$/);
    expect(await runsOf(service, "hang")).toEqual(["outcome_unknown"]);
  });

  test.each([
    [[], 2, "name one MCP server"],
    [["--upstream", "http://127.0.0.1:1/mcp", "--", "node"], 2, "name one MCP server"],
    [["--upstream", "http://me:secret@127.0.0.1:1/mcp"], 2, "takes no credentials"],
    [["--listen", "0.0.0.0:0", "--", "node"], 2, "binds only to loopback"],
    [["--listen", "0", "--listen-token", "", "--", "node"], 2, "one word"],
    [["--listen", "0", "--listen-origin", "chat.example", "--", "node"], 2, "such as https://"],
    [["--", "node server.js"], 1, "there is no such program. Give its arguments apart"],
    [["--session", "", "--", "node"], 2, "from 1 to 512"],
    [["--", "/no/such/server"], 1, "Could not connect to the MCP server `/no/such/server`"],
    [["--", process.execPath, "--eval", ""], 1, "Could not connect"],
  ])("does not start with %j", async (args, code, message) => {
    expect(await failshut(["mcp", ...args])).toEqual({
      code,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });
});
