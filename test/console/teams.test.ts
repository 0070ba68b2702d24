import { describe, expect, test } from "vitest";
import { ask, codeOf } from "../support/requests.js";
import { startService } from "../support/service.js";
import {
  button,
  confirm,
  expectText,
  expectToFit,
  failures,
  goTo,
  hasChromium,
  PHONE,
  rows,
  withChromium,
} from "./browser.js";

const policy = `
failshut: 1
actions: {wire: {args: {properties: {to: {type: string}}}}}
rules:
  - {id: all, effect: allow, actions: [wire]}
  - {id: review, effect: require_approval, actions: [wire]}
  - {id: frozen, effect: deny, actions: [wire], when: emergency("freeze")}
emergencies: {freeze: {roles: [admin], actions: [wire], maxDuration: 1h}}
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

  const admin = "maria.fernandez@example.com";
  const startTeams = () =>
    startService({
      policy,
      teams: { payments: policy },
      credentials: { bot: ["caller"], [admin]: ["*:admin", "*:reviewer"] },
    });

  test("a failure names its team, and outlasts the same order in another", async () => {
    const service = await startTeams();
    const page = await open(service.url, admin, "#/emergencies");
    async function start(closeWith: string) {
      await button(page, "Start…").click();
      await page.getByLabel("Reason").fill("Fraud");
      if (closeWith === "Close") await button(page, "Start it").click();
      await confirm(page, closeWith);
    }
    await page.route(`${service.url}/emergencies/freeze/start`, (route) => route.abort());
    await start("Close");
    await page.getByLabel("Team").selectOption("payments");
    await page.waitForURL("**/teams/payments/console");
    await goTo(page, "#/emergencies");
    await start("Start it");
    expect(await failures(page).allInnerTexts()).toEqual([
      expect.stringContaining("Start freeze, in the team default: No answer"),
    ]);
    expect(codeOf(await service.decide(ask("wire", {})))).toBe("approval_required");
  });

  test.for([PHONE, { viewport: { width: 900, height: 700 } }])(
    "the header has room for the team at a width of $viewport.width",
    async (device) => {
      const service = await startTeams();
      await service.post("/emergencies/freeze/start", { reason: "Fraud" }, { as: admin });
      const page = await open(service.url, admin, "", device);
      await page.locator(".badge.emergencies").waitFor();
      const team = (await page.getByLabel("Team").boundingBox())!;
      expect(team.width).toBeGreaterThan(100);
      expect((await button(page, "Sign out").boundingBox())!.y).toBeLessThan(team.y + team.height / 2);
      await expectToFit(page);
    },
  );
});
