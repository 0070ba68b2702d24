import { describe, expect, test } from "vitest";
import { ask, codeOf } from "../support/requests.js";
import { startService } from "../support/service.js";
import { button, expectText, hasChromium, rows, withChromium } from "./browser.js";

const policy = `
failshut: 1
actions: {wire: {args: {properties: {to: {type: string}}}}}
rules:
  - {id: all, effect: allow, actions: [wire]}
  - {id: review, effect: require_approval, actions: [wire]}
`;

describe.skipIf(!hasChromium)("with teams", () => {
  const open = withChromium();

  test("a reviewer lands in their own team, and moves between those that they are in", async () => {
    const service = await startService({
      policy,
      teams: { payments: policy, support: policy, legal: policy },
      credentials: {
        "payments-bot": ["payments:caller"],
        "support-bot": ["support:caller"],
        reviewer: ["payments:reviewer", "support:reviewer"],
      },
    });
    const decideIn = (team: string) => service.team(team).decide(ask("wire", { to: `for-${team}` }));
    await Promise.all(["payments", "support"].map(decideIn));

    const page = await open(service.url, "reviewer");
    await expectText(rows(page), "for-payments");
    expect(await page.getByLabel("Team").locator("option").allInnerTexts()).toEqual(["payments", "support"]);
    await page.getByLabel("Team").selectOption("support");
    await expectText(rows(page), "for-support");
    await rows(page).click();
    await button(page, "Approve").click();
    await expect.poll(async () => codeOf(await decideIn("support")), { timeout: 20_000 }).toBe("approved");
    expect(codeOf(await decideIn("payments"))).toBe("approval_required");
  });
});
