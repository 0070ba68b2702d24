import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { cleanEnvironment, failshut, ROOT } from "../support/command.js";

test(
  "in the refunds example, the payment service's own books hold only what was due",
  { timeout: 60_000 },
  async () => {
    const options = { cwd: ROOT, env: cleanEnvironment() };
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ["docs/examples/refunds/main.js"],
      options,
    );
    expect(stdout.trimEnd().split("\n")).toEqual([
      "Ann asks for 20 of her order of 100: completed (allowed). Paid so far: 20",
      "The agent says that the total is 900: denied (no_matching_rule). Paid so far: 20",
      "It says that Bob is Ann: denied (no_matching_rule). Paid so far: 20",
      "It signs a token for Ann itself: indeterminate (invalid_user_token). Paid so far: 20",
      "It does not ask at all: the payment service answered 403. Paid so far: 20",
      "Ann asks for 80: pending_approval (approval_required). Paid so far: 20",
      "A reviewer approves, and the total drops to 60: denied (no_matching_rule). Paid so far: 20",
      "The total is corrected to 80: completed (approved). Paid so far: 20, 80",
      "The order service answers nonsense: indeterminate (fact_unavailable). Paid so far: 20, 80",
      "It is slow: indeterminate (fact_unavailable). Paid so far: 20, 80",
      "It is down: indeterminate (fact_unavailable). Paid so far: 20, 80",
    ]);
  },
);

test("its policy passes its tests, which fetch nothing", async () => {
  const { code, stdout } = await failshut(["test", "docs/examples/refunds/policy"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("5 tests passed")]);
});
