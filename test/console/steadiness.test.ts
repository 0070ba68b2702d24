import { describe, expect, onTestFinished, test } from "vitest";
import { HOUR } from "../../src/protocol/duration.js";
import { startProxy } from "../support/proxy.js";
import { codeOf } from "../support/requests.js";
import { button, expectText, failures, hasChromium, PHONE, rows, section, withChromium } from "./browser.js";
import { approvalOf, propose, refund, startShop } from "./shop.js";

const places = (page) =>
  rows(page).evaluateAll((links) => links.map((link) => [link.hash, link.getBoundingClientRect().y]));

async function behindProxy(service) {
  const proxy = await startProxy(Number(new URL(service.url).port));
  onTestFinished(() => proxy.stop());
  return { proxy, url: `http://127.0.0.1:${proxy.port}` };
}

describe.runIf(hasChromium)("a live page", { timeout: 60_000 }, () => {
  const open = withChromium();

  test("no arrival or settlement moves a row, or puts another proposal under a key", async () => {
    const service = await startShop();
    const [first, second] = [await propose(service, refund(201)), await propose(service, refund(202))];
    const page = await open(service.url, "finance-1", `#/approvals/${first}`);
    await rows(page).nth(1).waitFor();
    await button(page, "Approve").click({ trial: true });
    await page.keyboard.press("a");
    await expectText(page.locator(":focus"), "Approve");
    const before = await places(page);

    const third = await propose(service, refund(203));
    await service.vote("reject", first, "finance-lead");
    await rows(page).filter({ hasText: "203" }).waitFor();
    await expectText(rows(page).first(), "Rejected");
    await expectText(page.getByRole("status"), "Rejected by finance-lead");
    expect((await places(page)).slice(0, 2)).toEqual(before);

    await page.keyboard.press("Enter");
    await expectText(section(page, "Arguments"), "201");
    await page.keyboard.press("Escape");
    await button(page, "Clear 1 settled").click();
    await expect.poll(() => rows(page).count()).toBe(2);
    for (const id of [second, third]) expect((await approvalOf(service, id)).status).toBe("pending");

    await button(page, "All").click();
    await rows(page).nth(2).waitFor();
    const newestFirst = await places(page);
    await propose(service, refund(204));
    await button(page, "Show 1 new").waitFor();
    expect(await places(page)).toEqual(newestFirst);
    await button(page, "Show 1 new").click();
    await expectText(rows(page).first(), "204");
  });

  test("Enter still stops a request that someone approves after `r` was pressed", async () => {
    const service = await startShop();
    const id = await propose(service, refund(250));
    const page = await open(service.url, "finance-1", `#/approvals/${id}`);
    await button(page, "Reject").click({ trial: true });
    await page.keyboard.press("r");
    await service.vote("approve", id, "finance-lead");
    await button(page, "Revoke").waitFor();
    await page.keyboard.press("Enter");
    await expectText(page.getByRole("status"), "Revoked");
    expect(codeOf(await service.decide(refund(250)))).toBe("approval_required");
  });

  test("a tap that lands on Approve just as a proposal opens does nothing", async () => {
    const service = await startShop();
    const id = await propose(service, refund(250));
    const page = await open(service.url, "finance-1", "", PHONE);
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + HOUR);
    await page.goto(`${service.url}/console#/approvals/${id}`);
    await button(page, "Approve").tap({ force: true });

    await page.clock.resume();
    await button(page, "Reject").tap();
    await expectText(page.getByRole("status"), "Rejected");
    expect((await approvalOf(service, id)).votes).toEqual([]);
  });

  test("the time left is the service's, on a device whose clock is wrong", async () => {
    const service = await startShop();
    await propose(service, refund(250));
    const page = await open(service.url, "finance-1");
    await page.clock.setSystemTime(Date.now() + 5 * HOUR);
    await page.reload();
    await expectText(rows(page), /(5\dm|1h) left/);
  });

  test("a lost connection shows, moves nothing and holds back Approve, until it returns", async () => {
    const service = await startShop();
    const { proxy, url } = await behindProxy(service);
    const page = await open(url, "finance-1", `#/approvals/${await propose(service, refund(250))}`);
    await Promise.all([rows(page).waitFor(), button(page, "Approve").click({ trial: true })]);
    const before = await places(page);

    proxy.refuse();
    await expectText(page.getByRole("alert"), "Not live");
    await expect.poll(() => button(page, "Approve").isDisabled(), { timeout: 20_000 }).toBe(true);
    expect(await places(page)).toEqual(before);
    await button(page, "Reject").click();
    await expectText(failures(page), "may or may not have taken effect");

    await propose(service, refund(300));
    proxy.resume();
    await page.getByText("Live", { exact: true }).waitFor();
    await rows(page).nth(1).waitFor();
    await button(page, "Approve").click();
    await expectText(page.getByRole("status"), "Approved");
  });

  test("a vote whose answer is lost shows once it is known, and its row follows the grant", async () => {
    const service = await startShop();
    const page = await open(service.url, "finance-1", `#/approvals/${await propose(service, refund(250))}`);
    await rows(page).waitFor();
    await page.route("**/approve", (route) => route.fetch().then(() => route.abort()));
    await button(page, "Approve").click();
    await expectText(page.getByRole("status"), /^Approved/);
    await expectText(rows(page), "Approved");
    await service.decide(refund(250));
    await expectText(rows(page), "Used");
  });

  test("on a small laptop, a lost connection covers no view, and the two remarks can be told apart", async () => {
    const service = await startShop();
    const hash = `#/approvals/${await propose(service, refund(250))}`;
    const page = await open(service.url, "finance-lead", hash, { viewport: { width: 900, height: 700 } });
    expect.soft((await page.getByLabel("Tell the agent why not").boundingBox())!.width).toBeGreaterThan(180);
    await page.route("**/emergencies", (route) => route.abort());
    await expectText(page.getByRole("alert"), "Not live");
    await page.getByRole("link", { name: "Playground" }).click({ timeout: 5000 });
    await button(page, "Explain").waitFor();
  });

  test("a connection that falls silent shows too", async () => {
    const service = await startShop();
    const { proxy, url } = await behindProxy(service);
    const page = await open(url, "finance-1");
    await page.getByText("Nothing needs you").waitFor();
    proxy.hold();
    await expectText(page.getByRole("alert"), "Not live");
    await page.getByText("Nothing needs you").waitFor({ state: "detached" });
  });
});
