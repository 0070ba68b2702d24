import { describe, expect, test } from "vitest";
import { FAILURES } from "../../../src/decide/failures.js";
import { codeOf } from "../../support/requests.js";
import { INJECTIONS } from "./injections.js";
import { HEALTHY, SECRET_CAUSE, startRig } from "./rig.js";

const cells = Object.entries(FAILURES).flatMap(([layer, row]) =>
  Object.entries(row).map(([mode, cell]: [string, any]) => ({ layer, mode, ...cell })),
);

test("with nothing broken, each of the requests is allowed", async () => {
  const rig = await startRig();
  for (const request of Object.values(HEALTHY)) expect(codeOf(await rig.decide(request))).toBe("allowed");
});

test("every failure that can happen has an injection", () => {
  const possible = cells.filter((cell) => !cell.impossible).map(({ layer, mode }) => `${layer} ${mode}`);
  const injected = Object.entries(INJECTIONS).flatMap(([layer, row]) =>
    Object.keys(row).map((mode) => `${layer} ${mode}`),
  );
  expect(injected).toEqual(possible);
});

// An error that reached the host unhandled would fail the run.
describe("a failure that stops the decision", () => {
  test.each(cells.filter((cell) => cell.code))("$layer $mode: $code", async ({ layer, mode, code }) => {
    const [rig, decision] = await INJECTIONS[layer]![mode]!();
    expect(decision).toMatchObject({ outcome: "indeterminate", reason: { code } });
    expect(mode === "malformed" && "retryAfterMs" in decision).toBe(false);
    expect(JSON.stringify(decision)).not.toContain(SECRET_CAUSE);

    // One more answer, since a call that is shed does not wait for its line.
    await rig.decide({});
    const trail = await rig.trail();
    expect(JSON.stringify(trail)).not.toContain(SECRET_CAUSE);
    const lines = trail.filter(({ id }) => id === decision.id);
    // A trail that has failed is not asked to record that.
    expect(lines).toMatchObject(layer === "trail" ? [] : [{ outcome: "indeterminate", code, layer }]);
  });

  test.each([
    ["permit", "throws"],
    ["permit", "late"],
    ["commit", "throws"],
    ["commit", "late"],
    ["commit", "unavailable"],
    ["trail", "throws"],
    ["trail", "late"],
    ["trail", "unavailable"],
  ])("%s %s leaves the key and the limit free for one retry", async (layer, mode) => {
    const [rig] = await INJECTIONS[layer]![mode]!();
    await expect.poll(async () => codeOf(await rig.decide(HEALTHY.pay)), { timeout: 5000 }).toBe("allowed");
    expect(codeOf(await rig.decide(HEALTHY.pay))).toBe("duplicate");
  });
});

describe("a failure that leaves the decision alone", () => {
  test.each(cells.filter((cell) => cell.unaffected))("$layer $mode", async ({ layer, mode }) => {
    const [, decision] = await INJECTIONS[layer]![mode]!();
    expect(decision.outcome).toBe("allow");
  });
});
