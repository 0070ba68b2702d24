import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { readPolicyFolder } from "../../src/catalog/folder.js";
import { loadPolicy } from "../../src/policy/index.js";
import { scrape } from "../server/scrape.js";
import { cleanEnvironment, MAIN } from "../support/command.js";
import { hasProgram } from "../support/programs.js";
import { scratchFolder } from "../support/scratch.js";
import { spawnService } from "../support/service.js";

const DAY = 86_400_000;

/** Lets the test move a service's clock on, by writing to a file. */
const CLOCK = `
const { readFileSync } = require("node:fs");
const now = Date.now;
Date.now = () => now() + Number(readFileSync(__dirname + "/skipped", "utf8"));
`;

test.skipIf(!hasProgram("curl"))(
  "the manual takes a service from no policy to enforcement",
  async () => {
    const date = new Date(Date.now() + 30 * DAY).toISOString().slice(0, 10);
    const page = readFileSync("docs/adopting.md", "utf8").replaceAll("2027-02-01", date);
    const [start, serve, ...steps] = [...page.matchAll(/```sh\n([^]*?)```/g)].map(([, code]) => code!);
    const [defineAsk] = /^ask\(\) \{[^]*?\n\}/m.exec(page)!;
    const cwd = scratchFolder({ "clock.cjs": CLOCK, skipped: "0" });

    /** Types a block into a shell, and expects what its comments show, in order. */
    async function expectAsShown(block: string, url = "") {
      const script = `set -e\nfailshut() { "${process.execPath}" "${MAIN}" "$@"; }\n${defineAsk}\n${block}`;
      const typed = ["-c", script.replaceAll("http://127.0.0.1:7480", url)];
      let { stdout: rest } = await promisify(execFile)("bash", typed, { cwd, env: cleanEnvironment() });
      for (const [, shown] of block.matchAll(/ # (.*)/g)) {
        expect(rest).toContain(shown);
        rest = rest.slice(rest.indexOf(shown!) + shown!.length);
      }
    }

    await expectAsShown(start!);
    const flags = serve!.trim().split(" ").slice(2);
    const service = await spawnService(flags, { NODE_OPTIONS: "--require ./clock.cjs" }, MAIN, cwd);

    async function settled() {
      const { policy } = await loadPolicy({ bundle: (await readPolicyFolder(join(cwd, "policies"))).files });
      const isSettled = async () => {
        const series = await scrape(service);
        return (
          series[`policy_info{role="active",version="${policy!.version}"}`] === 1 &&
          series['records_total{result="written"}'] === series.decision_duration_seconds_count
        );
      };
      await expect.poll(isSettled, { timeout: 20_000 }).toBe(true);
    }

    for (const step of steps.slice(0, -1)) {
      await expectAsShown(step, service.url);
      await settled();
    }
    // What FailshutExceptionEnding reads.
    expect(await scrape(service)).toMatchObject({
      'exception_end_timestamp_seconds{exception="undeclaredActions",id=""}': Date.parse(date) / 1000,
      'exception_end_timestamp_seconds{exception="enforceFrom",id="ceiling"}': Date.parse(date) / 1000,
    });
    writeFileSync(join(cwd, "skipped"), String(30 * DAY));
    await expectAsShown(steps.at(-1)!, service.url);
    await settled();
  },
  120_000,
);
