import { execFile } from "node:child_process";
import { expect, test } from "vitest";

const SLOW = 300_000;

function tryCases(...flags: string[]) {
  return new Promise<{ proved: number; refuted: number; undecided: number; falseProof?: object }>(
    (resolve, reject) => {
      execFile(process.execPath, ["test/prove/soundness.js", ...flags], { timeout: SLOW }, (error, stdout) =>
        stdout === "" ? reject(error) : resolve(JSON.parse(stdout)),
      );
    },
  );
}

test(
  "no random claim is proved that brute force breaks, and few stay undecided",
  { timeout: SLOW },
  async () => {
    const { proved, refuted, undecided, falseProof } = await tryCases("--count", "100");
    expect(falseProof).toBeUndefined();
    expect(Math.min(proved, refuted)).toBeGreaterThan(20);
    expect(undecided).toBeLessThan(12);
  },
);

// Each starts at a seed that is known to catch it, to save the time.
test.each([
  ["an unknown operand of `||` or `&&` ignored", 8],
  ["`>=` read as `>`", 5506],
  ["every number taken for an integer", 86],
])("a planted error is caught: %s", { timeout: SLOW }, async (name, seed) => {
  const { falseProof } = await tryCases("--plant", name, "--from", String(seed), "--count", "300");
  expect(falseProof).toMatchObject({ breach: { sent: { action: "act" } } });
});
