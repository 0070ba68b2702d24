import { expect, test } from "vitest";
import { failshut } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";

const used = (id: string, name: string, input: object, cwd = "/home/dev/app") =>
  JSON.stringify({ type: "assistant", cwd, message: { content: [{ type: "tool_use", id, name, input }] } });

const FIRST = [
  used("1", "Bash", { command: "npm test" }),
  used("2", "Bash", { command: "cat ../README.md" }, "/home/dev/app/src"),
  used("3", "Bash", { command: "gh pr view 7" }),
  used("4", "Read", { file_path: ".env" }),
];
const RESUMED = [
  ...FIRST,
  used("5", "Bash", { command: "gh pr list | head" }),
  used("6", "mcp__tracker__get", {}),
  used("7", "Bash", { command: "sudo ls" }),
  '{"type": "assis',
];

function replay(files: Record<string, string>, ...flags: string[]) {
  const folder = scratchFolder(files);
  return failshut(["replay", "--transcripts", folder, ...flags], { env: { XDG_CONFIG_HOME: folder } });
}

test("counts each call once, and says what to allow", async () => {
  const files = { "app/a.jsonl": `\ufeff${FIRST.join("\r\n")}`, "app/b.jsonl": RESUMED.join("\n") };
  expect(JSON.parse((await replay(files, "--json")).stdout)).toMatchObject({
    total: 7,
    asked: 4,
    denied: 1,
    suggestions: [
      { text: "failshut allow gh pr", count: 2 },
      { text: "failshut allow --tool mcp__tracker__get", count: 1 },
    ],
  });
  expect((await replay(files)).stdout).toContain("Of 7 calls, 4 (57.1%) would have asked");
});

test("a folder with no calls is an error, and no clean bill", async () => {
  expect(await replay({ "a.jsonl": "{}" })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/no tool calls/),
  });
});
