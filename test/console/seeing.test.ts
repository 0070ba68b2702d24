import { describe, expect, test } from "vitest";
import { codeOf } from "../support/requests.js";
import {
  button,
  confirm,
  expectText,
  expectToFit,
  goTo,
  hasChromium,
  rows,
  section,
  SIZES,
  withChromium,
} from "./browser.js";
import { leaveInDoubt, policy, propose, publish, refund, request, startShop } from "./shop.js";

const admin = { as: "finance-lead" };

describe.runIf(hasChromium)("seeing what is asked", () => {
  const open = withChromium();

  describe.each(SIZES)("on $size", ({ device }) => {
    test("an edit is a diff, and no long value hides another field", async () => {
      const service = await startShop();
      const old_string = Array.from({ length: 146 }, (_, line) => `  if (total > ${line}) refuse();\n`).join(
        "",
      );
      const new_string = old_string
        .replace("> 70)", "< 70)")
        .replace("100) refuse();\n", "100) refuse();\r\n");
      const edit = request("file.edit", { path: "pay.js", edits: [{ old_string, new_string }] });
      const page = await open(
        service.url,
        "reviewer-1",
        `#/approvals/${await propose(service, edit)}`,
        device,
      );
      const shown = section(page, "Arguments");
      await expectText(shown, "66 unchanged lines");
      expect(await shown.locator("del, ins").allInnerTexts()).toEqual([">", "<", "LF\n", "CRLF\n"]);
      expect((await shown.boundingBox())!.height).toBeLessThan(1.5 * device.viewport.height);
      await expectToFit(page);
      await button(page, "Show both texts").click();
      await expectText(shown, /old_string[^]*142 more lines[^]*new_string/);
      await button(page, "Approve").click();
      await expectText(page.getByRole("status"), "Approved");
      expect(codeOf(await service.decide(edit))).toBe("approved");

      const envelope = { body: `Dear all, ${"x".repeat(300_000)}`, to: "all@rival.example" };
      const args = { ["k".repeat(5000)]: 1, cc: Array(9000).fill("a"), a: { b: { c: { d: envelope } } } };
      await goTo(page, `#/approvals/${await propose(service, request("email.send", args))}`);
      await expectText(shown, /8,950 more items[^]*Dear all[^]*299,710 more characters[^]*to\s+all@rival/);
      await expectToFit(page);
      await page.getByRole("button", { name: "299,710 more" }).click();
      await expectText(shown, "279,710 more characters");
    });

    test("a diff keeps lines, words and emoji whole, and right-to-left text in its order", async () => {
      const service = await startShop();
      const rest = `${"word ".repeat(18)}end\n`.repeat(20);
      const [before, after] = [`ראשון ישן אחרון\n👨‍👩‍👧 می\u200cخواهم\n`, `ראשון חדש אחרון\n👨‍👩‍👦 می\u200cخوانم\n`];
      const edit = request("file.edit", { before: before + rest, after: after + rest });
      const id = await propose(service, edit);
      const page = await open(service.url, "reviewer-1", `#/approvals/${id}`, device);
      const shown = section(page, "Arguments");
      await expectText(shown, /end\s+18 unchanged lines/);
      expect(await shown.locator("ins").allInnerTexts()).toEqual(["חדש", "👨‍👩‍👦", "می\u200cخوانم"]);
      expect(await shown.locator("mark").count()).toBe(0);
      const leftOf = async (word: string) => (await shown.getByText(word).last().boundingBox())!.x;
      expect(await leftOf("ראשון")).toBeGreaterThan(await leftOf("חדש"));
    });

    test("long names and values leave room for what tells one request from another", async () => {
      const service = await startShop();
      const args = { reason: "The parcel was lost in transit. ".repeat(3), amount: 123 };
      const resource = { type: "order", id: `https://shop.example/${"orders/".repeat(33)}` };
      const subject = { id: "0123456789".repeat(12) };
      await propose(service, request("refund", args, { resource, subject }));
      const page = await open(service.url, "finance-1", "", device);
      await expectText(rows(page), /^amount: 123, reason: "The parcel/m);
      await rows(page).click();
      await expectText(page.getByRole("heading", { level: 1 }), resource.id);
      const topOf = async (part) => (await part.boundingBox()).y;
      expect(await topOf(section(page, "Arguments").getByText("reason"))).toBeLessThan(
        await topOf(page.locator(".ballot")),
      );
    });

    test("ordinary writing raises no warning, and a request that comes back says what became of it", async () => {
      const service = await startShop();
      const body = "Thanks ❤️ 👍️\r\n👨‍👩‍👧 🏳️‍🌈 1️⃣ 🏴󠁧󠁢󠁳󠁣󠁴󠁿\r\nمی\u200cخواهم";
      const email = request("email.send", { body });
      const first = await propose(service, email);
      const page = await open(service.url, "reviewer-1", `#/approvals/${first}`, device);
      await button(page, "Approve").click();
      await button(page, "Revoke").click();
      await expectText(page.getByRole("status"), "Revoked");
      expect(await page.locator("article mark, article [role=note]").count()).toBe(0);

      await goTo(page, `#/approvals/${await propose(service, email)}`);
      await expectText(page.getByRole("note"), "The same request was revoked by reviewer-1 just now");
      await button(page, "Approve").click();
      await button(page, "Revoke").waitFor();
      expect(codeOf(await service.decide(email))).toBe("approved");
      await goTo(page, `#/approvals/${await propose(service, email)}`);
      await expectText(page.getByRole("note"), /approved and used.*run it again/);

      const smuggled = ["a\rb", "😀\ufe0f\ufe01", "🏴\u{e0068}\u{e0069}\u{e007f}", "a\u200db", "😀\u200d😀"];
      await goTo(page, `#/approvals/${await propose(service, request("email.send", { smuggled }))}`);
      await expectText(page.getByRole("note"), "invisible");
      expect(await section(page, "Arguments").locator("mark").count()).toBe(smuggled.length);
    });

    test("two unknown runs can be told apart and found, and a settled one says by whom and why", async () => {
      const service = await startShop();
      const euros = await leaveInDoubt(
        service,
        request("refund", { amount: 25, currency: "EUR" }, { runKey: "a" }),
      );
      const dollars = await leaveInDoubt(
        service,
        request("refund", { amount: 80, currency: "USD" }, { runKey: "b" }),
      );
      const runOf = async (id: string) => (await service.get(`/runs/${id}`, admin)).json;
      const page = await open(service.url, "finance-lead", "#/runs", device);
      const card = (text: string) => page.getByRole("listitem").filter({ hasText: text });
      const time = (await runOf(euros)).startedAt.slice(11, 19);
      await expectText(
        card("EUR"),
        new RegExp(`amount\\s+25[^]*${time} UTC[^]*Credential\\s+support-service`),
      );
      await page.getByText("2 unknown").waitFor();
      await expectToFit(page);

      await page.getByLabel("Search").fill("usd");
      await page.getByText("1 unknown").waitFor();
      await button(page, "It failed…").click();
      await expectText(page.getByRole("dialog").getByRole("heading"), 'amount: 80, currency: "USD"');
      await page.getByLabel("Comment").fill("Not in the ledger");
      await confirm(page, "Mark as failed");
      await expectText(card("USD"), /as failed, by finance-lead[^]*Not in the ledger/);
      expect([(await runOf(euros)).status, (await runOf(dollars)).status]).toEqual([
        "outcome_unknown",
        "failed",
      ]);
    });

    test("a version is activated only after its whole changes have loaded, and cannot seem to be cancelled", async () => {
      const service = await startShop({ policies: "store" });
      const long = `args.amount > 100${" && args.amount != 123456789".repeat(10)}`;
      const first = await publish(service, policy.replace("args.amount > 100", long), "");
      await service.post(`/policies/${first}/activate`, {}, admin);
      await publish(service, policy.replace("args.amount > 100", `${long} || subject.id != ""`), "");
      const page = await open(service.url, "finance-lead", "#/versions", device);
      const dialog = page.getByRole("dialog");
      await page.getByText("Files", { exact: true }).first().click();
      await expectText(page.getByRole("figure"), /policy.yaml\s+failshut: 1/);

      await page.route("**/diff?*", (route) => route.abort());
      await button(page, "Activate…").click();
      await expectText(dialog, "Could not be loaded");
      await page.waitForTimeout(700);
      await button(page, "Activate").click({ force: true });
      expect(await button(page, "Activate").isDisabled()).toBe(true);
      expect(codeOf(await service.decide(refund(80)))).toBe("allowed");
      await page.unrouteAll();
      await expectText(dialog.getByRole("list"), '|| subject.id != ""');
      expect((await dialog.locator("ins").allInnerTexts()).join("")).toContain('|| subject.id != ""');
      await expectToFit(page);

      const held = new Promise<any>((hold) => void page.route("**/activate", hold));
      await button(page, "Activate").click();
      await button(page, "Cancel").click({ force: true });
      await page.keyboard.press("Escape");
      await button(page, "Sending…").waitFor();
      await (await held).continue();
      await dialog.waitFor({ state: "detached" });
      expect(codeOf(await service.decide(refund(80)))).toBe("approval_required");
    });
  });
});
