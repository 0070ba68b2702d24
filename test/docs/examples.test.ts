import { existsSync, readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { hasProgram } from "../support/programs.js";
import { hasRedis, startRedis } from "../support/redis.js";
import { type Block, blocksOf, commandsOf, PAGES } from "./blocks.js";
import { openReader } from "./reader.js";

type ByPage = Record<string, Record<string, string>>;

const PROXIES = "test/proxies/real-proxies.test.ts";
const PACKAGE = "test/package/check.sh";
const NEEDS_ENGINE = "It needs a Docker engine.";

/** Blocks that another test runs, by their page and how they start. The empty start stands for a whole page. */
const RUN_ELSEWHERE: ByPage = {
  "README.md": { "npm start": PACKAGE, "": "test/docs/readme.test.ts" },
  "docs/adopting.md": { "": "test/docs/adopting.test.ts" },
  "docs/architecture.md": { "export async function decide": "test/docs/manual.test.ts" },
  "docs/deployment.md": { "": "test/docs/deployment.test.ts" },
  "docs/getting-started.md": { "npm install git+": PACKAGE },
  "docs/hooks.md": { "npm pack": PACKAGE },
  "docs/proofs.md": { "npm install z3-solver": PACKAGE },
  "docs/proxies.md": { "failshut: 1": PROXIES, "server {": PROXIES, "http:": PROXIES },
  "docs/python.md": { "from ": "clients/python/tests/test_installed.py" },
  "docs/redis.md": { "ACL SETUSER": "test/state/store/redis/setup.test.ts" },
};

/** Lines that no test runs as they are written, by how they start, and why. */
const NOT_RUN: ByPage = {
  "docs/concepts.md": { flowchart: "It is a picture." },
  "docs/deployment.md": {
    "docker build": NEEDS_ENGINE,
    "docker run": `${NEEDS_ENGINE} The command that it gives the image is run, on the mounted folders.`,
    "docker compose": `${NEEDS_ENGINE} Compose checks its flags and files, and a replica starts from the result.`,
  },
  "docs/chaos.md": { "npm run chaos": "It takes many minutes. test/faults/chaos.test.ts has a short run." },
  "docs/performance.md": {
    "npm run bench": `It takes many minutes, and needs wrk, OPA and Cerbos. ${PACKAGE} runs a part that does not.`,
  },
};

const isListed = (page: string, { text }: Block) =>
  Object.keys({ ...RUN_ELSEWHERE[page], ...NOT_RUN[page] }).some((start) => text.startsWith(start));

const followed = PAGES.flatMap((page) => {
  const blocks = blocksOf(page).filter((block) => !isListed(page, block));
  return blocks.length > 0 ? [{ page, blocks }] : [];
});

test("the lists above name only lines and tests that exist", () => {
  for (const [page, starts] of [...Object.entries(RUN_ELSEWHERE), ...Object.entries(NOT_RUN)]) {
    const isUsed = (start: string) => blocksOf(page).some(({ text }) => `\n${text}`.includes(`\n${start}`));
    expect(Object.keys(starts).filter((start) => !isUsed(start))).toEqual([]);
  }
  expect(
    Object.values(RUN_ELSEWHERE)
      .flatMap(Object.values)
      .filter((path) => !existsSync(path)),
  ).toEqual([]);
});

test("CI runs the README's `npm test`, which a test cannot", () => {
  expect(blocksOf("README.md").flatMap(commandsOf)).toContainEqual(expect.stringMatching(/^npm test +#/));
  expect(readFileSync(".ci/run", "utf8").split("\n")).toContain("npm test");
});

describe.skipIf(!hasRedis || !hasProgram("curl") || !hasProgram("openssl"))("a reader can follow", () => {
  test.each(followed)(
    "$page",
    async ({ page, blocks }) => {
      const all = blocks.map(({ text }) => text).join("");
      const redis = all.includes("redis://") ? await startRedis() : undefined;
      onTestFinished(() => redis?.stop());
      const reader = await openReader(redis && { "redis://127.0.0.1:6379": redis.url });

      // Every other page assumes the folder and the service that this one sets up.
      if (page !== "docs/getting-started.md" && blocks.some(({ language }) => language !== "yaml")) {
        await reader.type("cp -r node_modules/failshut/policies/starter policies");
        if (!/^failshut serve /m.test(all)) await reader.serve("failshut serve --policies policies");
      }
      for (const block of blocks) await expect(reader.follow(block)).resolves.toBeUndefined();
    },
    120_000,
  );
});
