import { describe, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../src/client/index.js";
import { answers, checkService } from "../support/check-service.js";
import { startIssuer } from "../support/oidc.js";
import { until } from "../support/redis.js";
import { startService, tokenOf } from "../support/service.js";
import { button, expectText, hasChromium, PHONE, rows, section, withChromium } from "./browser.js";
import { policy, propose, refund, request, startShop } from "./shop.js";

/** A real `guard` that waits for a reviewer, and the args of each time that its action ran. */
function waitingGuard(service, asked) {
  const gate = createClient({ url: service.url, token: tokenOf("support-service"), timeoutMs: 20_000 });
  onTestFinished(() => gate.close());
  const ran: unknown[] = [];
  return { ran, result: gate.guard(asked, (args) => ran.push(args), { waitForApprovalMs: 60_000 }) };
}

describe.runIf(hasChromium)("reviewing", { timeout: 60_000 }, () => {
  const open = withChromium();

  test("a proposal appears, is approved, runs once, and a second reviewer sees it settle", async () => {
    const service = await startShop();
    const [first, second] = await Promise.all([
      open(service.url, "finance-1"),
      open(service.url, "finance-lead"),
    ]);
    await first.getByText("Nothing is waiting").waitFor();
    const { ran, result } = waitingGuard(service, refund(250));

    await Promise.all([rows(first).click(), rows(second).click()]);
    await expectText(first.getByRole("heading", { level: 1 }), "support-bot wants to run refund");
    await expectText(section(first, "Arguments"), /amount\s+250/);
    await expectText(
      section(first, "Why it needs approval"),
      /args.amount > 100[^]*0 of 1 vote from finance/,
    );
    await expectText(section(first, "What a grant covers"), /One call with exactly these arguments[^]*10m/);
    expect(await first.title()).toBe("(1) Approvals · failshut");
    expect(ran).toEqual([]);

    await first.getByLabel("Comment").fill("Checked the order");
    await button(first, "Approve").dblclick();
    expect((await result).status).toBe("completed");
    await expectText(section(second, "Votes"), /Approved by finance-1[^]*Checked the order/);
    await expectText(rows(second), "Used");
    expect(await button(second, "Approve").count()).toBe(0);
    expect(ran).toEqual([{ amount: 250 }]);
    expect((await service.trail()).filter(({ event }) => event === "vote")).toHaveLength(1);
  });

  test("facts and the user stand apart from the arguments, and only the one who is asked can approve", async () => {
    const [orders, issuer] = await Promise.all([
      checkService(answers({ total: 400, note: "<b>\u202e" })),
      startIssuer(),
    ]);
    onTestFinished(() => issuer.close());
    const service = await startShop({
      policy: `${policy}---
failshut: 1
facts: {order: {url: "${orders.url}", timeout: 10s, schema: {properties: {total: {type: number}, note: {type: string}}}}}
rules: [{id: confirm, effect: require_approval, actions: [refund], when: has(facts.order.total), approval: {by: user.id}}]`,
      userIssuer: issuer.url,
      userAudience: "failshut",
    });
    const [asked, other] = await Promise.all([
      open(service.url, "reviewer-1"),
      open(service.url, "finance-1"),
    ]);
    const { ran, result } = waitingGuard(
      service,
      refund(50, { userToken: await issuer.sign({ sub: "reviewer-1" }) }),
    );

    await button(other, "Waiting").click();
    await Promise.all([rows(asked).click(), rows(other).click()]);
    await expectText(section(asked, "Fetched by the service"), /order[^]*total\s+400[^]*<b>[^]*judged again/);
    await expectText(section(asked, "Verified by the service"), /token of reviewer-1/);
    await expectText(section(asked, "Why it needs approval"), /0 of 1 vote from reviewer-1/);
    await asked.getByText("invisible or direction-changing").waitFor();
    await other.getByText("you are not among them").waitFor();
    expect(await button(other, "Approve").count()).toBe(0);
    await button(asked, "Approve").click();
    await result;
    expect(ran).toEqual([{ amount: 50 }]);
  });

  test("the keyboard alone rejects one request and approves the next", async () => {
    const service = await startShop();
    const rejected = waitingGuard(service, refund(300));
    const page = await open(service.url, "finance-1");
    await rows(page).waitFor();
    const approved = waitingGuard(service, refund(400));
    await rows(page).nth(1).waitFor();

    await page.keyboard.press("j");
    await button(page, "Reject").click({ trial: true });
    await page.keyboard.press("c");
    await page.keyboard.type("a rare jacket, not ours");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    expect((await rejected.result).status).toBe("denied");
    await expectText(section(page, "Votes"), /Rejected by finance-1[^]*a rare jacket, not ours/);

    await page.keyboard.press("n");
    await button(page, "Approve").click({ trial: true });
    await page.keyboard.press("a");
    await page.keyboard.press("Enter");
    await approved.result;
    expect([rejected.ran, approved.ran]).toEqual([[], [{ amount: 400 }]]);
  });

  test("on a phone, a notice's link leads through sign-in to a grant, which can be revoked", async () => {
    const service = await startShop();
    const push = request("git.push", { repo: "acme/shop", branch: "b".repeat(300) });
    const page = await open(service.url, "reviewer-1", `#/approvals/${await propose(service, push)}`, PHONE);
    await page.getByText("also covers calls with other arguments").waitFor();
    await expectText(
      section(page, "What a grant covers"),
      /20 calls with any arguments\s+.*args.repo is "acme\/shop"/,
    );
    expect(await page.locator(".page").evaluate((pane) => pane.scrollWidth)).toBe(PHONE.viewport.width);

    await button(page, "Approve").tap();
    await button(page, "Revoke").waitFor();
    expect((await service.decide(push)).outcome).toBe("allow");
    await button(page, "Revoke").tap();
    await expectText(page.getByRole("status"), "Revoked by reviewer-1");
    expect((await service.decide(push)).outcome).toBe("pending_approval");
  });

  test("it says why a vote is not one's own to cast, or is not enough", async () => {
    const service = await startShop();
    const large = await propose(service, refund(6000));
    const own = await propose(service, refund(200, { subject: { id: "finance-1" } }));
    const outsider = await open(service.url, "reviewer-1", `#/approvals/${large}`);
    await expectText(outsider.getByRole("status"), "This needs 1 vote from finance and 2 votes from finance");
    expect(await outsider.getByRole("article").getByRole("button").count()).toBe(0);
    expect(await outsider.getByRole("navigation").getByRole("link").count()).toBe(1);

    const page = await open(service.url, "finance-1", `#/approvals/${own}`);
    await expectText(page.getByRole("status"), "You are a party");
    expect(await button(page, "Approve").count()).toBe(0);
    await page.getByRole("link", { name: "Next request" }).click();
    await button(page, "Approve").click();
    await expectText(page.getByRole("status"), "still needs 1 more vote from finance");
    await expectText(section(page, "Why it needs approval"), "1 of 2 votes");

    await page.goto(`${service.url}/console/#/approvals/${"0".repeat(32)}`);
    await page.getByText("There is no such request").waitFor();
  });

  test("the admin token of a service without credentials may cast any role's vote", async () => {
    const service = await startService({ policy });
    const id = await propose(service, refund(250));
    await button(await open(service.url, "admin", `#/approvals/${id}`), "Approve").click();
    await until("it is allowed", async () => (await service.decide(refund(250))).outcome === "allow");
    expect((await service.get("/whoami", { as: "admin" })).json.everyRole).toBe(true);
  });

  test("markup stays text, and hidden characters are spelled out", async () => {
    const service = await startShop();
    const markup = `<img src=x onerror="alert(1)"><a href="/x">pay</a>`;
    const args = { [markup]: markup, file: "invoice\u202efdp.exe", "to\u200b": ["a\u{e0041}"], n: 1, s: "1" };
    const id = await propose(service, request("email.send", args, { subject: { id: "<b>bot</b>\n" } }));
    const page = await open(service.url, "reviewer-1", `#/approvals/${id}`);
    await page.getByText("holds invisible or direction-changing characters").waitFor();

    const shown = section(page, "Arguments");
    expect(await shown.getByText(markup, { exact: true }).count()).toBe(2);
    expect(await page.getByRole("main").locator("img, b, a[href='/x']").count()).toBe(0);
    expect(await shown.locator("mark").allInnerTexts()).toEqual(["\\u{202e}", "\\u{200b}", "\\u{e0041}"]);
    await expectText(page.getByRole("heading", { level: 1 }), "<b>bot</b>\\u{a} wants");
    expect(await page.locator("body").textContent()).not.toMatch(/\p{Cf}/u);
    expect(await shown.ariaSnapshot()).toMatch(/definition: "1"\n.*\n.*definition: .\\"1\\"/);
  });

  test("arguments that go on below the screen say so", async () => {
    const service = await startShop();
    const body = `Hi${"\n".repeat(28)}the rest`;
    const id = await propose(service, request("email.send", { body, footer: body }));
    const page = await open(service.url, "reviewer-1", `#/approvals/${id}`);
    await expectText(section(page, "Arguments"), "The arguments go on");
    await section(page, "What a grant covers").scrollIntoViewIfNeeded();
    await page.getByText("The arguments go on").waitFor({ state: "detached" });
  });
});
