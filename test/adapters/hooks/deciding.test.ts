import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { failshut, ROOT } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";
import { type Service, startService, tokenOf } from "../../support/service.js";
import { blocked, claudeEvent, HOSTS, PROJECT } from "./events.js";

const PACK = { policies: join(ROOT, "policies/coding-agent") };
const PASSED = { code: 0, stdout: "", stderr: "" };
const CONTENT = `
failshut: 1
checks: { mail: { kind: pii, kinds: [email] } }
actions:
  Write: { args: { type: object, properties: { content: { type: string } } } }
  Read: {}
rules:
  - { id: all, effect: allow, actions: ["*"] }
  - { id: hide, effect: redact, actions: [Write], redact: [mail] }
  - { id: screen, effect: deny, phase: result, actions: [Read], when: checks.mail.found }
`;

function hook(service: Service, host: string, input: string, flags: string[] = [], options = {}) {
  return failshut(["hook", host, "--url", service.url, "--timeout", "20s", ...flags], { input, ...options });
}

async function pendingId(service: Service) {
  const list = async () => (await service.get("/approvals?status=pending", { as: "admin" })).json.approvals;
  await expect.poll(list, { timeout: 20_000 }).toHaveLength(1);
  return (await list())[0].id;
}

describe.each(HOSTS)("under $host", ({ host, event, shell, noObjection }) => {
  test("an allow grants nothing of the host's own, and a deny blocks", async () => {
    const service = await startService(PACK);
    const cwd = realpathSync(scratchFolder());
    const place = { cwd, workspace_roots: [cwd] };
    const ask = (tool: string, args: object) => hook(service, host, event(tool, args, place), [], { cwd });

    expect(await ask(shell, { command: "git status" })).toEqual({ ...PASSED, stdout: noObjection });
    expect(await ask("Read", { file_path: ".env" })).toEqual(
      blocked(/^failshut: The action was denied and did not run\. Files that hold secrets/),
    );
  });
});

test("a shell that has moved out of the project does not take the project with it", async () => {
  const service = await startService(PACK);
  const input = claudeEvent("Bash", { command: "ls" }, { cwd: "/etc" });
  const env = { CLAUDE_PROJECT_DIR: PROJECT };
  expect(await hook(service, "claude-code", input, [], { env })).toEqual(blocked(/waiting for approval/));
  expect(await hook(service, "codex", input)).toEqual(blocked(/waiting for approval/));
});

test("the policy sees the host, the folders and the session, and the flags rename them", async () => {
  const sees = (id: string, session: string) =>
    `subject.id == "${id}" && context == {"host": "cursor", "cwd": "${PROJECT}", "roots": ["${PROJECT}"], "home": "${homedir()}"}` +
    ` && resource.id == "${PROJECT}" && session.counts.Task == ${session}`;
  const service = await startService({
    policy: JSON.stringify({
      failshut: 1,
      actions: { Task: {}, "ide.Task": {} },
      rules: [
        { id: "plain", effect: "allow", actions: ["Task"], when: sees("cursor", "0") },
        { id: "renamed", effect: "allow", actions: ["ide.Task"], when: sees("dev-7", "1") },
      ],
    }),
  });
  const { event } = HOSTS[3];
  const flags = ["--subject", "dev-7", "--session", "s-1", "--prefix", "ide."];
  expect((await hook(service, "cursor", event("Task", {}))).code).toBe(0);
  expect((await hook(service, "cursor", event("Task", {}, { conversation_id: "s-2" }), flags)).code).toBe(0);
  expect((await service.get("/runs", { as: "admin" })).json.runs).toEqual([]);
});

test("an approval lets the same call through once, in the same folder", async () => {
  const service = await startService(PACK);
  const push = (cwd = PROJECT) =>
    hook(service, "claude-code", claudeEvent("Bash", { command: "git push" }, { cwd }));
  const first = await push();
  const id = await pendingId(service);
  expect(first).toEqual(blocked(new RegExp(`waiting for approval and has not run.*${id}`)));

  await service.vote("approve", id);
  expect(await push("/home/dev/other")).toEqual(blocked(/waiting for approval/));
  expect(await push()).toEqual(PASSED);
  expect(await push()).toEqual(blocked(/waiting for approval/));
});

test.each([
  ["approve", PASSED],
  ["reject", blocked(/A reviewer rejected/)],
])("with --wait the hook holds the call until reviewers %s it", async (vote, ending) => {
  const service = await startService(PACK);
  const waiting = hook(service, "claude-code", claudeEvent("Bash", { command: "git push" }), [
    "--wait",
    "20s",
  ]);
  await service.vote(vote, await pendingId(service));
  expect(await waiting).toEqual(ending);
});

test("redacted arguments reach the hosts that take them without an allow, and block on the rest", async () => {
  const service = await startService({ policy: CONTENT });
  const [claude, codex, gemini, cursor] = await Promise.all(
    HOSTS.map(({ host, event }) => hook(service, host, event("Write", { content: "to a@example.com" }))),
  );
  const args = { content: "to [REDACTED:email]" };
  expect([claude, gemini].map(({ code, stdout }) => [code, JSON.parse(stdout)])).toEqual([
    [0, { hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput: args } }],
    [0, { hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: args } }],
  ]);
  expect([codex, cursor]).toEqual([blocked(/obligation/), blocked(/obligation/)]);
});

test("large replaced arguments arrive whole", async () => {
  const service = await startService({ policy: CONTENT });
  const filler = "word ".repeat(100_000);
  const { stdout } = await hook(
    service,
    "claude-code",
    claudeEvent("Write", { content: `${filler}a@example.com` }),
  );
  expect(JSON.parse(stdout).hookSpecificOutput.updatedInput.content).toBe(`${filler}[REDACTED:email]`);
});

test("a tool whose result must be checked is blocked, since the hook never sees it", async () => {
  const service = await startService({ policy: CONTENT });
  expect(await hook(service, "claude-code", claudeEvent("Read", {}))).toEqual(blocked(/obligation/));
});

test("a missing token blocks, and a token file may be saved as editors do", async () => {
  const service = await startService({ ...PACK, credentials: { laptop: ["caller"] } });
  const input = `\ufeff${claudeEvent("Bash", { command: "ls" })}\r\n`;
  const file = join(scratchFolder({ token: `\ufeff${tokenOf("laptop")}\r\n` }), "token");
  expect(await hook(service, "claude-code", input)).toEqual(blocked(/credential is missing/));
  expect(await hook(service, "claude-code", input, ["--token-file", file])).toEqual(PASSED);
  expect(
    await hook(service, "claude-code", input, [], { env: { FAILSHUT_TOKEN: tokenOf("laptop") } }),
  ).toEqual(PASSED);
});
