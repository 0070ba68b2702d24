import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { cleanEnvironment, MAIN, ROOT } from "../support/command.js";
import { freePort } from "../support/ports.js";
import { hasProgram } from "../support/programs.js";
import { hasRedis, startRedis } from "../support/redis.js";
import { scratchFolder } from "../support/scratch.js";
import { spawnService } from "../support/service.js";
import { blocksOf, expectAsShown } from "./blocks.js";

const hasCurl = hasProgram("curl");
const run = promisify(execFile);
const [, asking, unsure, approving, enforcing] = blocksOf("README.md").map(({ text }) => text);
const [, defineRefund] = /^(refund\(\) \{[^]*?\n\})/.exec(asking!)!;

/** `npm start`, after its install and build, on a port and with a trail of its own. */
async function npmStart(port: number, ...flags: string[]) {
  const [, , , ...startFlags] = JSON.parse(readFileSync("package.json", "utf8")).scripts.start.split(" ");
  const env = { FAILSHUT_PORT: String(port), FAILSHUT_AUDIT: scratchFolder(), FAILSHUT_ADMIN_TOKEN: "" };
  const service = await spawnService([...startFlags, ...flags], env);
  await expect.poll(() => service.output.stdout).toContain("FAILSHUT_TOKEN=");
  return { ...service, token: /FAILSHUT_TOKEN=(\S+)/.exec(service.output.stdout)![1]! };
}

/** Types `script` into a shell, and expects what its comments show, in order. */
async function expectOutputOf(script: string, { url, token }: { url: string; token: string }, id = "") {
  const typed = `set -e\n${defineRefund}\n${script}`
    .replaceAll("http://127.0.0.1:7480", url)
    .replaceAll("npx failshut", `"${process.execPath}" "${MAIN}"`)
    .replace("=TOKEN", `=${token}`)
    .replace(" ID ", ` ${id} `);
  const { stdout } = await run("bash", ["-c", typed], { env: cleanEnvironment({ FAILSHUT_URL: url }) });
  expectAsShown({ language: "sh", text: script }, stdout);
  return stdout;
}

const pendingIdIn = (output: string) => /"approval":\{"id":"([^"]+)"/.exec(output)![1]!;

describe.skipIf(!hasCurl)("the README's examples", () => {
  test("give what they show, and so does the `curl` that the start prints", async () => {
    const service = await npmStart(0);
    await expectOutputOf(`${/curl .*/.exec(service.output.stdout)![0]} # "outcome":"allow"`, service);
    const id = pendingIdIn(await expectOutputOf(asking! + unsure!, service));
    await expectOutputOf(approving!, service, id);
  });

  test.skipIf(!hasRedis)("do so with Redis, across a restart between approval and execution", async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const port = await freePort();
    const split = approving!.indexOf("refund 250");

    const before = await npmStart(port, "--redis", redis.url);
    const id = pendingIdIn(await expectOutputOf(asking! + unsure!, before));
    await expectOutputOf(approving!.slice(0, split), before, id);
    await before.stop();
    await expectOutputOf(approving!.slice(split), await npmStart(port, "--redis", redis.url));
  });
});

test("the README's client example runs its action once", async () => {
  const { url } = await npmStart(0);
  const example = enforcing!.replace("http://127.0.0.1:7480", url);
  const program = `${example}\nfunction refund({ amount }) { console.log("ran"); return amount; }`;
  const options = { cwd: ROOT, env: cleanEnvironment() };
  const { stdout } = await run(process.execPath, ["--input-type=module", "-e", program], options);
  expect(stdout).toBe("ran\n25\n");
});

test("the README has no example besides those that are run here", () => {
  expect(blocksOf("README.md")).toHaveLength(5);
});
