import { join } from "node:path";
import { expect, test } from "vitest";
import { scrape } from "../server/scrape.js";
import { hasProgram } from "../support/programs.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { callsTo } from "../support/service.js";
import { blocksOf } from "./blocks.js";
import { openReader } from "./reader.js";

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
    const clock = scratchFolder({ "clock.cjs": CLOCK, skipped: "0" });
    const NODE_OPTIONS = `--require ${join(clock, "clock.cjs")}`;
    const reader = await openReader({ "2027-02-01": date }, { NODE_OPTIONS });
    const [start, ...steps] = blocksOf("docs/adopting.md");

    await reader.follow(start!);
    for (const step of steps.slice(0, -1)) {
      await reader.follow(step);
      await reader.settled();
    }
    // What FailshutExceptionEnding reads.
    expect(await scrape(callsTo(reader.url))).toMatchObject({
      'exception_end_timestamp_seconds{exception="undeclaredActions",id=""}': Date.parse(date) / 1000,
      'exception_end_timestamp_seconds{exception="enforceFrom",id="ceiling"}': Date.parse(date) / 1000,
    });
    writeFiles(clock, { skipped: String(30 * DAY) });
    await reader.follow(steps.at(-1)!);
    await reader.settled();
  },
  120_000,
);
