import { describe, expect, test } from "vitest";
import { atOnce, codeOf } from "../support/requests.js";
import {
  button,
  expectText,
  expectToFit,
  goTo,
  hasChromium,
  rows,
  section,
  SIZES,
  withChromium,
} from "./browser.js";
import { approvalOf, propose, refund, request, startShop } from "./shop.js";

const email = (to: string) => request("email.send", { to }, { subject: { id: "mail-bot" } });

describe.runIf(hasChromium)("working through a queue", () => {
  const open = withChromium();

  describe.each(SIZES)("on $size", ({ device }) => {
    test("among 300 that wait, the most urgent come first, and one's own can be counted and found", async () => {
      const service = await startShop();
      await propose(service, refund(101));
      await atOnce(148, (index) => propose(service, refund(200 + index)));
      await propose(service, email("kim@example.com"));
      await atOnce(150, (index) => propose(service, refund(400 + index)));
      const page = await open(service.url, "reviewer-1", "", device);
      await expectText(rows(page), "kim@example.com");
      await page.getByText("1 for you").waitFor();
      await expectText(page.getByRole("navigation"), "300");

      await button(page, "Waiting").click();
      await page.getByText("300 waiting").waitFor();
      await expectText(rows(page).first(), "amount: 101");
      await button(page, "Show more").click();
      await expect.poll(() => rows(page).count(), { timeout: 20_000 }).toBe(100);
      await page.getByLabel("Action").fill("refund");
      await page.getByText("299 found").waitFor();
      await page.getByLabel("Subject").fill("mail-bot");
      await page.getByText("Nothing matches").waitFor();
      await button(page, "Clear the filters").click();
      await page.getByLabel("Search").fill("KIM@");
      await page.getByText("1 found").waitFor();
      await expectToFit(page);

      await page.reload();
      await page.getByText("1 found").waitFor();
      expect(await button(page, "Waiting").getAttribute("aria-pressed")).toBe("true");
      await rows(page).click();
      await button(page, "Approve").click();
      await button(page, "Revoke").waitFor();
      expect(codeOf(await service.decide(email("kim@example.com")))).toBe("approved");
    });

    test("Next passes what was skipped, and drafts outlast moving and reloading", async () => {
      const service = await startShop();
      const ids: string[] = [];
      for (const amount of [201, 202, 203]) ids.push(await propose(service, refund(amount)));
      const page = await open(service.url, "finance-lead", `#/approvals/${ids[0]}`, device);
      await page.getByLabel("Comment").fill("Looks like fraud");
      await page.getByLabel("Tell the agent").fill("Ask for a receipt");
      await page.getByRole("link", { name: "Skip" }).click();
      await expectText(section(page, "Arguments"), "202");
      await button(page, "Approve").click();
      await button(page, "Revoke").waitFor();
      await page.reload();
      await page.getByRole("link", { name: "Next request" }).click();
      await expectText(section(page, "Arguments"), "203");
      await button(page, "Approve").click();
      await button(page, "Revoke").waitFor();
      await page.keyboard.press("n");
      expect(page.url()).toContain(ids[2]);

      await goTo(page, "#/playground");
      await page.getByRole("textbox", { name: "Request" }).fill("{ half a thought");
      await page.reload();
      expect(await page.getByRole("textbox", { name: "Request" }).inputValue()).toBe("{ half a thought");
      await page.goBack();
      await button(page, "Back to 1 skipped").click();
      await button(page, "Reject").click();
      await expectText(section(page, "Votes"), /Looks like fraud\s+To the agent: Ask for a receipt/);
      const answer = await service.decide(refund(201));
      expect(answer.reason.message).toContain("Ask for a receipt");
      expect(JSON.stringify(answer)).not.toContain("fraud");
      expect(JSON.stringify(await service.trail())).toContain("Looks like fraud");
      expect((await approvalOf(service, ids[2]!)).status).toBe("approved");

      await button(page, "Sign out").click();
      expect(await page.evaluate("sessionStorage.length")).toBe(0);
    });
  });

  test("a tab makes as many requests whatever the backlog, and however many of its rows are settled", async () => {
    const service = await startShop();
    const fill = (count: number, from: number) =>
      atOnce(count, (index) => propose(service, refund(from + index)));
    const first = await fill(50, 200);
    const page = await open(service.url, "finance-1");
    await rows(page).nth(49).waitFor();
    const paths: string[] = [];
    page.on("request", (sent) => paths.push(sent.url()));
    const isPoll = (path: string) => path.includes("mine=true");

    /** What the next whole poll of the list costs. */
    async function nextPoll() {
      const reply = await page.waitForResponse((each) => isPoll(each.url()));
      const from = paths.findLastIndex(isPoll);
      await page.waitForRequest((each) => isPoll(each.url()));
      const lookups = paths.slice(from).filter((path) => path.includes("/approvals/")).length;
      return { rows: (await reply.json()).approvals.length, lookups };
    }
    expect(await nextPoll()).toEqual({ rows: 50, lookups: 0 });
    await fill(400, 1000);
    await page.getByText("450 for you").waitFor();
    expect(await nextPoll()).toEqual({ rows: 50, lookups: 0 });
    await Promise.all(first.map((id) => service.vote("approve", id, "finance-lead")));
    await page.getByText("400 for you").waitFor();
    expect(await nextPoll()).toEqual({ rows: 50, lookups: 3 });
    expect(
      await rows(page)
        .filter({ hasText: /Approved|Checking/ })
        .count(),
    ).toBe(50);
  });
});
