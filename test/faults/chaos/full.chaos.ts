import { test } from "vitest";
import { runChaos, SHORT, TOPOLOGIES } from "./run.js";
import { expectPromiseKept, figuresOf } from "./verdict.js";

function count(name: string, usual: number) {
  const text = process.env[name] ?? String(usual);
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${name} must be a whole number above 0, not "${text}".`);
  return Number(text);
}

const size = { seed: SHORT.seed, calls: count("CHAOS_CALLS", 100_000), faults: count("CHAOS_FAULTS", 96) };

for (const topology of TOPOLOGIES) {
  test(`${topology}: the promise holds over ${size.calls} calls and ${size.faults} faults`, async () => {
    const run = await runChaos({ ...size, topology });
    console.log(JSON.stringify(figuresOf(run), undefined, 2));
    expectPromiseKept(run);
  });
}
