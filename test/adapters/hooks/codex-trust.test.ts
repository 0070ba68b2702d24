import {
  appendFileSync,
  chmodSync,
  existsSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { failshut } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";

vi.setConfig({ testTimeout: 120_000 });

const HOOKS = ".codex/hooks.json";
const CONFIG = ".codex/config.toml";
const THEIRS = '# Mine.\r\nmodel = "o3"';
const OTHER = { type: "command", command: "true" };
const STAND_IN = join(import.meta.dirname, "codex-stand-in.js");

/** A user whose PATH holds only a stand-in for Codex. */
function user(files: Record<string, string> = {}, behaviour = "") {
  const script = `#!/bin/sh\nexec '${process.execPath}' '${STAND_IN}' "$@"`;
  const home = realpathSync(scratchFolder({ ...files, "bin/codex": script }));
  const at = (path: string) => join(home, path);
  chmodSync(at("bin/codex"), 0o755);
  if (behaviour === "is missing") rmSync(at("bin/codex"));
  const moving = ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"];
  const env = {
    HOME: home,
    PATH: at("bin"),
    STAND_IN: behaviour,
    ...Object.fromEntries(moving.map((name) => [name, ""])),
  };
  const run = (...args: string[]) => failshut(args, { env, cwd: home });
  const read = (path: string) => readFileSync(at(path), "utf8");
  const groups = () => JSON.parse(read(HOOKS)).hooks.PreToolUse;
  const setGroups = (PreToolUse: object[]) =>
    writeFileSync(at(HOOKS), JSON.stringify({ hooks: { PreToolUse } }));
  const trusted = () => read(CONFIG).match(/\d+:\d+(?="\]\ntrusted_hash)/g);
  onTestFinished(async () => {
    // Any uninstall ends the local process.
    await run("uninstall", "cursor");
  });
  return { at, run, read, groups, setGroups, trusted };
}

test("only failshut's hook is trusted, and the same bytes come back without Codex", async () => {
  const hooks = JSON.stringify({ hooks: { PreToolUse: [{ hooks: [OTHER] }] } });
  const { at, run, read, trusted } = user({ [HOOKS]: hooks, [CONFIG]: THEIRS });
  expect((await run("install", "codex")).stdout).toContain("trust in this one hook is recorded");
  expect(trusted()).toEqual(["1:0"]);
  const once = read(CONFIG);
  await run("install", "codex");
  expect(read(CONFIG)).toBe(once);
  rmSync(at("bin/codex"));
  await run("uninstall", "codex");
  expect([read(HOOKS), read(CONFIG)]).toEqual([hooks, THEIRS]);
});

test("settings that were absent are absent again", async () => {
  const { at, run, trusted } = user();
  await run("install", "codex");
  expect(trusted()).toEqual(["0:0"]);
  await run("uninstall", "codex");
  expect(existsSync(at(".codex"))).toBe(false);
});

test("a hook that was added later keeps its position and its trust", async () => {
  const { at, run, read, groups, setGroups, trusted } = user({ [CONFIG]: THEIRS });
  await run("install", "codex");
  const [own] = groups();
  setGroups([{ ...own, hooks: [{ ...OTHER, command: "failshut hook codex" }] }, { hooks: [OTHER] }]);
  const state = `\n[hooks.state."${at(HOOKS)}:pre_tool_use:1:0"]\ntrusted_hash = "theirs"\n`;
  appendFileSync(at(CONFIG), state);
  await run("install", "codex");
  expect(groups()).toEqual([own, { hooks: [OTHER] }]);
  expect(trusted()).toEqual(["0:0", "1:0"]);
  await run("uninstall", "codex");
  expect(groups()).toEqual([{ ...own, hooks: [] }, { hooks: [OTHER] }]);
  expect(read(CONFIG)).toBe(THEIRS + state);
});

test("the user is told of a hook that cannot keep its position", async () => {
  const { run, groups, setGroups } = user();
  await run("install", "codex");
  const [own] = groups();
  setGroups([{ ...own, hooks: [...own.hooks, OTHER] }]);
  expect((await run("install", "codex")).stdout).not.toContain("has moved");
  expect((await run("uninstall", "codex")).stdout).toContain("has moved");
  expect(groups()).toEqual([{ ...own, hooks: [OTHER] }]);
});

test("`doctor` names each reason that Codex skips the hook, and `install` mends it", async () => {
  const { at, run, read } = user();
  await run("install", "codex");
  const good = read(CONFIG);
  const faults = {
    untrusted: good.replace(":0:0", ":1:0"),
    modified: good.replace(/sha256:\w+/, "sha256:old"),
    disabled: `${good}enabled = false\n`,
  };
  for (const [cause, text] of Object.entries(faults)) {
    writeFileSync(at(CONFIG), text);
    expect(await run("doctor")).toMatchObject({ code: 1, stdout: expect.stringContaining(cause) });
    expect(read(CONFIG)).toBe(text);
    await run("install", "codex");
    expect(read(CONFIG)).toContain(good);
    expect((await run("doctor")).code).toBe(0);
  }
});

test.each([
  ["is missing", THEIRS, "not on the PATH"],
  ["crashes", THEIRS, "gave no answer"],
  ["refuses", THEIRS, "read-only"],
  ["forgets", THEIRS, "untrusted"],
  ["has hooks off", "[features]\nhooks = false\n", "does not load the hook"],
])("if Codex %s, the user is told that they are not guarded", async (behaviour, config, cause) => {
  const { run, read } = user({ [CONFIG]: config }, behaviour);
  const { stdout } = await run("install", "codex");
  expect(stdout).toMatch(new RegExp(`not guarded.*${cause}.*type /hooks`, "s"));
  expect(read(CONFIG)).toBe(config);
  expect((await run("doctor")).code).toBe(1);
});
