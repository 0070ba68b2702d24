import { describe, expect, test } from "vitest";
import { ReplicaRecords } from "../../src/state/index.js";
import { codeOf } from "../support/requests.js";
import { startWithClock } from "../support/stores.js";
import { button, confirm, expectText, hasChromium, section, withChromium } from "./browser.js";
import { credentials, leaveInDoubt, policy, publish, refund, startShop } from "./shop.js";

const admin = { as: "finance-lead" };

describe.runIf(hasChromium)("an admin", { timeout: 60_000 }, () => {
  const open = withChromium();

  test("settles a run of unknown outcome, which frees its request", async () => {
    const service = await startShop();
    const id = await leaveInDoubt(service, refund(80, { runKey: "first" }));
    const retry = refund(80, { runKey: "second" });
    expect(codeOf(await service.decide(retry))).toBe("duplicate");

    const page = await open(service.url, "finance-lead", "#/runs");
    await button(page, "It failed…").click();
    await page.getByLabel("Comment").fill("Not in the ledger");
    await confirm(page, "Mark as failed");
    await page.getByText("Settled as failed").waitFor();
    const { json: run } = await service.get(`/runs/${id}`, admin);
    expect(run).toMatchObject({ status: "failed", resolvedBy: "finance-lead", comment: "Not in the ledger" });
    expect(codeOf(await service.decide(retry))).toBe("allowed");
  });

  test("sees a report that contradicts a settlement, and ends the dispute", async () => {
    const service = await startShop();
    const request = refund(80, { runKey: "first", requestId: "first" });
    const { id } = (await service.decide(request)).run;
    await service.post(`/runs/${id}/resolve`, { status: "failed" }, admin);
    const { caller } = (await service.get(`/runs/${id}`, admin)).json;
    await service.post("/runs/report", { requestId: "first", status: "completed" }, { as: caller });

    const page = await open(service.url, "finance-lead", "#/runs");
    await expectText(page.getByRole("listitem"), /as failed, by finance-lead[^]*as completed/);
    await button(page, "It completed…").click();
    await confirm(page, "Mark as completed");
    await page.getByText("Settled as completed").waitFor();
    expect((await service.get("/runs?disputed=true", admin)).json.runs).toEqual([]);
  });

  test("starts and ends an emergency", async () => {
    const service = await startShop();
    const page = await open(service.url, "finance-lead", "#/emergencies");
    await button(page, "Start…").click();
    await page.getByLabel("Reason").fill("Double charges");
    await page.getByLabel("Ends after").selectOption("15m");
    await confirm(page, "Start it");
    await expectText(page.getByRole("listitem"), /In force[^]*1\dm left[^]*Double charges/);
    expect(codeOf(await service.decide(refund(80)))).toBe("denied_by_rule");

    await button(page, "Prolong…").click();
    await expectText(page.getByRole("dialog"), "Prolong freeze-refunds?");
    expect(await page.getByRole("option").allInnerTexts()).not.toContain("5m");
    await confirm(page, "Cancel");

    await button(page, "End now…").click();
    await service.post("/emergencies/freeze-refunds/start", { reason: "Card fraud" }, { as: "finance-1" });
    await button(page, "End it").click();
    await expectText(page.getByRole("dialog"), "not the one that was expected");
    await confirm(page, "Close");
    await expectText(page.getByRole("listitem"), /Double charges[^]*finance-1[^]*Card fraud/);
    expect(codeOf(await service.decide(refund(80)))).toBe("denied_by_rule");

    await button(page, "End now…").click();
    await confirm(page, "End it");
    expect(codeOf(await service.decide(refund(80)))).toBe("allowed");
  });

  test("is told of a replica that may not obey an emergency", async () => {
    const service = await startWithClock({ policy, credentials });
    await new ReplicaRecords(service.store).put(
      { id: "other-1", source: "files", problem: "Broken." },
      performance.now() + 5000,
    );
    await service.post("/emergencies/freeze-refunds/start", { reason: "Card fraud" }, admin);
    const page = await open(service.url, "finance-lead", "#/emergencies");
    await expectText(page.getByRole("listitem").getByRole("alert"), /may not obey it:\s*other-1/);
  });

  test("shadows a version, sees where it differs, activates it and rolls back", async () => {
    const service = await startShop({ policies: "store" });
    const first = await publish(service, policy, "First");
    await service.post(`/policies/${first}/activate`, {}, admin);
    await publish(service, policy.replace("> 100", "> 50"), "Stricter");
    const page = await open(service.url, "finance-lead", "#/versions");

    await button(page, "Shadow…").click();
    await confirm(page, "Shadow");
    expect(codeOf(await service.decide(refund(80)))).toBe("allowed");
    await expectText(page.getByRole("main"), /refund\s+allow would be pending approval\s+1 time,/);

    await button(page, "Activate…").click();
    await expectText(page.getByRole("dialog"), "changed from args.amount > 100 to args.amount > 50");
    await confirm(page, "Activate");
    expect(codeOf(await service.decide(refund(80)))).toBe("approval_required");

    await button(page, "Roll back…").click();
    await confirm(page, "Roll back");
    expect(codeOf(await service.decide(refund(80)))).toBe("allowed");
  });

  test("cannot roll back to a version other than the one that the dialog named", async () => {
    const service = await startShop({ policies: "store" });
    async function activate(threshold: number) {
      const version = await publish(service, policy.replace("> 100", `> ${threshold}`), "");
      await service.post(`/policies/${version}/activate`, {}, admin);
      return version;
    }
    await activate(1);
    await activate(2);
    const page = await open(service.url, "finance-lead", "#/versions");
    await button(page, "Roll back…").click();
    const newest = await activate(3);
    await button(page, "Roll back").click();
    await expectText(page.getByRole("dialog"), "Someone has just changed");
    expect((await service.get("/policies", admin)).json.active).toBe(newest);
  });

  test("must force a version that drops an emergency in force, and sees what the replica enforces", async () => {
    const service = await startShop({ policies: "store" });
    await service.post(`/policies/${await publish(service, policy, "")}/activate`, {}, admin);
    await service.post("/emergencies/freeze-refunds/start", { reason: "Card fraud" }, admin);
    const version = await publish(service, policy.replace(/^.*id: refunds-frozen.*\n/m, ""), "");
    const page = await open(service.url, "finance-lead", "#/versions");
    await button(page, "Activate…").click();
    await button(page, "Activate").click();
    await expectText(page.getByRole("dialog"), "would drop an emergency in force");
    expect(codeOf(await service.decide(refund(80)))).toBe("denied_by_rule");
    await page.getByLabel("Force it").check();
    await confirm(page, "Activate");
    expect(codeOf(await service.decide(refund(80)))).toBe("allowed");
    await expectText(section(page, "Replicas"), new RegExp(`enforces ${version.slice(0, 12)}\\s+current`));
  });

  test("has a request explained, which proposes nothing", async () => {
    const service = await startShop();
    const page = await open(service.url, "finance-lead", "#/playground");
    async function explain(text: string) {
      await page.getByLabel("Request").fill(text);
      await page.keyboard.press("Control+Enter");
    }
    await button(page, "Explain").click();
    await expectText(section(page, "Outcome"), /pending approval[^]*1 vote from finance/);
    await explain('{"subject": {"id": "bot"}, "action": "refund"}');
    await expectText(section(page, "Rules"), /large-refunds.*\s+unknown[^]*args.amount has no value/);
    await explain('{"action": "a", "action": "b"}');
    await expectText(page.getByRole("alert"), "duplicate key");
    expect((await service.get("/approvals", admin)).json.approvals).toEqual([]);

    await page.getByRole("link", { name: "Versions" }).click();
    await page.getByText("Read from files").waitFor();
  });
});
