import { expect, test } from "vitest";
import { failshut } from "../support/command.js";
import { findPacks } from "../support/packs.js";

const packs = findPacks();

test("packs are found at any depth", () => {
  expect(packs).toEqual(
    expect.arrayContaining(["policies/starter", "policies/floor", "policies/agentdojo/banking"]),
  );
});

test.each(packs)("%s passes its tests, which cover every rule", async (pack) => {
  const { code, stdout, stderr } = await failshut(["test", pack, "--min-coverage", "100"]);
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toContain("(100%)");
});

test.each([["starter"], ["starter", "--floor", "policies/floor"], ["travel"], ["floor"]])(
  "the claims of %s %s are proved",
  async (pack, ...flags) => {
    const { code, stdout, stderr } = await failshut(["prove", `policies/${pack}`, ...flags]);
    expect(code, stdout + stderr).toBe(0);
    expect(stdout).toMatch(/(\d) claims: \1 proved/);
  },
);

test("the starter pack passes over the floor, as `npm start` serves it", async () => {
  const { code, stdout, stderr } = await failshut(["test", "policies/starter", "--floor", "policies/floor"]);
  expect(code, stdout + stderr).toBe(0);
});
