import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codeOf } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { startService } from "../support/service.js";

test("an agent cannot change a service's policy or trail that lies in its project, under any name", async () => {
  const project = scratchFolder();
  cpSync("policies/coding-agent", join(project, "tools/gate"), { recursive: true });
  symlinkSync(join(project, "tools/gate"), join(project, "current"));
  const { decide } = await startService({
    policies: join(project, "current"),
    audit: join(project, "history"),
  });
  const write = async (path: string) =>
    codeOf(
      await decide({
        subject: { id: "claude-code" },
        action: "Write",
        args: { file_path: join(project, path), content: "" },
        context: { cwd: project, roots: [project] },
      }),
    );
  for (const path of [
    "current/more.yaml",
    "tools/gate/more.yaml",
    "tools/gate/shell.yaml",
    "history/note.txt",
  ])
    expect([path, await write(path)]).toEqual([path, "denied_by_rule"]);
  expect(await write("tools/build.js")).toBe("allowed");
});
