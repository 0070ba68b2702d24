import { expect, test } from "vitest";
import { MUTANTS } from "./mutants.js";
import { runChaos, SHORT } from "./run.js";
import { figuresOf } from "./verdict.js";

for (const { without, edits, only, breach } of MUTANTS) {
  test(`the checker catches a build without ${without}`, async () => {
    const plan = { ...SHORT, topology: "sentinel", faults: 8, only } as const;
    const { calls, breaches } = figuresOf(await runChaos(plan, edits));
    console.log(`Without ${without}, in ${calls} calls:`, breaches);
    expect(Object.keys(breaches)).toContain(breach);
  });
}
