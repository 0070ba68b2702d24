import { execFile } from "node:child_process";
import {
  appendFileSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { failshut, ROOT } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";
import { startService } from "../../support/service.js";
import { blocked, claudeEvent, PROJECT } from "./events.js";

vi.setConfig({ testTimeout: 120_000 });

const SETTINGS = ".claude/settings.json";
const PASSED = { code: 0, stdout: "", stderr: "" };
const OTHER_HOOK = { matcher: "Bash", hooks: [{ type: "command", command: "true" }] };
const THEIRS = `\ufeff{\r\n\t"model": "opus",  "hooks": {"PreToolUse": [${JSON.stringify(OTHER_HOOK)}]}\r\n}`;

/** A user with a home folder of their own, whose path is too long for a socket and needs quoting. */
function user(files: Record<string, string> = {}) {
  const name = `it's ${"long ".repeat(20)}home`;
  const inHome = Object.entries({ ".profile": "", ...files }).map(([path, text]) => [join(name, path), text]);
  const home = join(realpathSync(scratchFolder(Object.fromEntries(inHome))), name);
  const moving = ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"];
  const env = { HOME: home, ...Object.fromEntries(moving.map((variable) => [variable, ""])) };
  const run = (...args: string[]) => failshut(args, { env, cwd: home });
  const read = (path: string) => readFileSync(join(home, path), "utf8");
  const sockets = join(home, ".local/state/failshut/sockets");
  const processes = () => readdirSync(sockets).map((socket) => Number(socket.split("-")[1]));
  onTestFinished(async () => {
    // Any uninstall ends the local process.
    await run("uninstall", "cursor");
  });

  function call(tool: string, args: object, changes = {}) {
    const { command } = JSON.parse(read(SETTINGS)).hooks.PreToolUse.at(-1).hooks[0];
    return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
      const child = execFile("/bin/sh", ["-c", command], { env }, (_error, stdout, stderr) =>
        resolve({ code: child.exitCode, stdout, stderr }),
      );
      child.stdin?.end(claudeEvent(tool, args, changes));
    });
  }
  const shell = (command: string, changes = {}) => call("Bash", { command }, changes);
  return { home, run, read, call, shell, processes, policies: join(home, ".config/failshut/policies") };
}

function isRunning(pid: number) {
  try {
    // Where nothing reaps orphans, one that has ended is still listed.
    return (
      process.kill(pid, 0) && !(existsSync("/proc") && / Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8")))
    );
  } catch {
    return false;
  }
}

test("one command guards the agent, and another puts everything back", async () => {
  const { run, read, call, shell, processes, policies } = user({ [SETTINGS]: THEIRS });
  expect(await run("install", "claude-code")).toMatchObject({ code: 0, stderr: "" });
  const once = read(SETTINGS);
  expect((await run("install", "claude-code")).code).toBe(0);
  expect(read(SETTINGS)).toBe(once);
  expect(JSON.parse(once)).toMatchObject({ model: "opus", hooks: { PreToolUse: [OTHER_HOOK, {}] } });

  expect(await shell("sed -i s/a/b/ a.ts")).toEqual(PASSED);
  expect(await shell("failshut allow git push")).toEqual(blocked(/only the user may/));
  expect(await call("Write", { file_path: join(policies, "x.yaml") })).toEqual(blocked(/failshut's policy/));
  const prompting = { permission_mode: "default" };
  for (const { code, stdout } of [await shell("git push", prompting), await call("mcp__a__b", {}, prompting)])
    expect([code, JSON.parse(stdout).hookSpecificOutput.permissionDecision]).toEqual([0, "ask"]);
  expect(await shell("git push", { permission_mode: "bypassPermissions" })).toEqual(
    blocked(/failshut allow/),
  );

  const started = processes();
  expect(started.map(isRunning)).toEqual([true]);
  expect((await run("uninstall", "claude-code")).code).toBe(0);
  expect(read(SETTINGS)).toBe(THEIRS);
  await expect.poll(() => started.filter(isRunning)).toEqual([]);
});

test("`allow` holds for the next call, in its project, and lifts nothing beside it", async () => {
  const { run, home, call, shell } = user();
  await run("install", "claude-code");
  await run("allow", "git", "push");
  await run("allow", "--everywhere", "--tool", "mcp__a__*");
  const here = { cwd: home };
  expect(await shell("git push origin main", here)).toEqual(PASSED);
  expect(await call("mcp__a__b", {})).toEqual(PASSED);
  expect(await shell("git push", { cwd: PROJECT })).toEqual(blocked(/consent/));
  for (const line of ["git push --force", "git push && npm publish", "git push > /etc/motd"])
    expect(await shell(line, here)).toEqual(blocked(/consent/));
  await run("allow", "--remove", "git push");
  expect(await shell("git push", here)).toEqual(blocked(/consent/));
});

test("a policy that is broken, partial or stale blocks every call, and `doctor` says why", async () => {
  const { run, shell, policies, processes } = user();
  await run("install", "claude-code");
  const faults = [
    [() => appendFileSync(join(policies, "mine.yaml"), "failshut: 1\nrules: 7"), /mine\.yaml:2/],
    [() => rmSync(join(policies, "web.yaml")), /lacks web\.yaml/],
    [() => writeFileSync(join(policies, ".installed"), "older"), /another version/],
  ] as const;
  for (const [spoil, cause] of faults) {
    spoil();
    expect(await shell("ls")).toEqual(blocked(/could not be checked.*`failshut doctor`/));
    const { code, stdout, stderr } = await run("doctor");
    expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(cause)]);
    rmSync(join(policies, "mine.yaml"), { force: true });
    expect((await run("install", "claude-code")).code).toBe(0);
  }
  for (const pid of processes()) process.kill(pid, "SIGKILL");
  expect(await shell("ls")).toEqual(PASSED);
  expect((await run("doctor")).code).toBe(0);
});

test.each([
  ['{"model": "opus",}', /JSON/],
  ['{"hooks": []}', /`hooks` is not an object/],
])("the settings %s are left untouched", async (text, cause) => {
  const { run, read } = user({ [SETTINGS]: text });
  expect(await run("install", "claude-code")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(cause),
  });
  expect(read(SETTINGS)).toBe(text);
});

test("with --url, only the service's reviewers can approve, and later edits outlast the hook", async () => {
  const service = await startService({ policies: join(ROOT, "policies/coding-agent") });
  const { run, home, read, shell, policies } = user({ "dotfiles.json": "{}", ".claude/x": "" });
  symlinkSync(join(home, "dotfiles.json"), join(home, SETTINGS));
  expect((await run("install", "claude-code", "--url", service.url)).code).toBe(0);
  expect(existsSync(policies)).toBe(false);
  expect(await shell("git push", { permission_mode: "default" })).toEqual(blocked(/waiting for approval/));

  writeFileSync(
    join(home, SETTINGS),
    JSON.stringify({ ...JSON.parse(read(SETTINGS)), disableAllHooks: true }),
  );
  expect(await run("doctor")).toMatchObject({ code: 1, stdout: expect.stringContaining("disableAllHooks") });
  await run("uninstall", "claude-code");
  expect(JSON.parse(read("dotfiles.json"))).toEqual({ disableAllHooks: true });
  expect(lstatSync(join(home, SETTINGS)).isSymbolicLink()).toBe(true);
});

test.each(["gemini", "cursor"])("%s is left with no settings where it had none", async (host) => {
  const { run, home } = user();
  expect((await run("install", host)).code).toBe(0);
  expect(readdirSync(join(home, `.${host}`))).toHaveLength(1);
  await run("uninstall", host);
  expect(existsSync(join(home, `.${host}`))).toBe(false);
});
