import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const ALL = readdirSync("test", { recursive: true })
  .filter((path) => path.endsWith(".test.ts"))
  .map((path) => `test/${path.replaceAll("\\", "/")}`);

/** `npm run test:quick`: from a policy's text to the action that runs, with no browser and no command. */
const QUICK =
  /^test\/(protocol|cel|policy|rules|checks|state|identity|audit|catalog|decide|engine|operations|http|authoring|client)\//;
/** These wait for real outages, make load, or run other programs. */
const NOT_QUICK = [
  /\/(failover|outages|restarts|faults|failures\/table|reload|connections|redis\/(teams|setup))\.test\.ts$/,
  /\/(publishing|operations\/stopping|saved-files|admission|retention|large-records|openapi)\.test\.ts$/,
  /-against-bash\.test\.ts$/,
];

/** Started first, so that the run does not end with one long file and idle cores. */
const LONGEST = /\/test\/(faults|console|examples)\//;

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const sorted = await super.sort(files);
    return sorted.toSorted((a, b) => LONGEST.test(b.moduleId) - LONGEST.test(a.moduleId));
  }
}

const mocksModule = (file) => readFileSync(file, "utf8").includes("vi.mock(");

export default defineConfig(({ mode }) => {
  const files =
    mode === "quick"
      ? ALL.filter((file) => QUICK.test(file) && !NOT_QUICK.some((slow) => slow.test(file)))
      : ALL;
  const project = (name, include, isolate) => ({ extends: true, test: { name, include, isolate } });
  return {
    test: {
      // Loading the service takes longer than most files' tests, so files share their modules where they can.
      projects: [
        project(
          "shared",
          files.filter((file) => !mocksModule(file)),
          false,
        ),
        project("isolated", files.filter(mocksModule), true),
      ],
      setupFiles: ["test/support/seed.ts"],
      unstubEnvs: true,
      // Much of a test's time is spent waiting for a deadline or another process.
      maxWorkers: availableParallelism() + 1,
      sequence: { sequencer: LongestFirst },
      // Many suites start real processes, which is slow on a small or busy machine.
      testTimeout: 60_000,
      hookTimeout: 60_000,
    },
  };
});
