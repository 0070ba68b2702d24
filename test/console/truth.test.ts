import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { hasRedis, startRedis, until } from "../support/redis.js";
import { codeOf } from "../support/requests.js";
import { writeFiles } from "../support/scratch.js";
import { credentialsFile } from "../support/service.js";
import {
  button,
  expectText,
  expectToFit,
  failures,
  goTo,
  hasChromium,
  section,
  SIZES,
  withChromium,
} from "./browser.js";
import { credentials, policy, propose, publish, refund, request, startShop } from "./shop.js";

const andMore = (rules: string) => `${policy}---\nfailshut: 1\n${rules}`;

describe.runIf(hasChromium)("telling the truth", () => {
  const open = withChromium();

  describe.each(SIZES)("on $size", ({ device }) => {
    test("an action shows that it is being sent, and its failure stays until it is dismissed", async () => {
      const service = await startShop();
      const [granted, waiting] = [await propose(service, refund(201)), await propose(service, refund(202))];
      await service.vote("approve", granted, "finance-lead");
      const page = await open(service.url, "finance-1", `#/approvals/${granted}`, device);
      const held = new Promise<any>((hold) => void page.route("**/revoke", hold));
      await button(page, "Revoke").click();
      await button(page, "Sending…").waitFor();
      await page.getByRole("link", { name: "Next request" }).click();
      await page.getByText("Sending: Revoke refund for support-bot (amount: 201)").waitFor();
      await (await held).abort();
      await expectText(failures(page), /Revoke refund.*201.*may or may not/);

      await page.route("**/reject", (route) => route.abort());
      await button(page, "Reject").click();
      await failures(page).nth(1).waitFor();
      await service.vote("approve", waiting, "finance-lead");
      await page.reload();
      await expectText(page.getByRole("status"), "Approved");
      await expectText(failures(page).last(), /Reject refund.*202/);
      await expectToFit(page);
      await button(page, "Dismiss").last().click();
      expect(codeOf(await service.decide(refund(202)))).toBe("approved");

      await page.unrouteAll();
      await failures(page).getByRole("link").click();
      await expectText(section(page, "Arguments"), "201");
      await button(page, "Revoke").click();
      await expectText(page.getByRole("status"), "Revoked");
      await failures(page).waitFor({ state: "detached" });
      expect(codeOf(await service.decide(refund(201)))).toBe("approval_required");
    });

    test("votes are told rule by rule, a void grant says why, and a new role reaches an open tab", async () => {
      const people = { ...credentials, counsel: ["reviewer", "legal"] };
      const service = await startShop({
        policy: andMore(
          "rules: [{id: legal, effect: require_approval, actions: [refund], approval: {roles: [legal]}}]",
        ),
        credentials: people,
      });
      const employ = (staff) => writeFiles(service.folder, { "credentials.json": credentialsFile(staff) });
      const id = await propose(service, refund(250));
      const page = await open(service.url, "reviewer-1", `#/approvals/${id}`, device);
      const reasons = section(page, "Why it needs approval");
      await expectText(
        page.getByRole("status"),
        /1 vote from (finance|legal) and 1 vote from (finance|legal)/,
      );
      for (const who of ["finance-1", "finance-lead", "counsel"]) await service.vote("approve", id, who);
      await expectText(page.getByRole("status"), "Approved");
      await expectText(reasons, "1 of 1 vote from finance: finance-1, finance-lead");

      employ({ ...credentials, "reviewer-1": ["reviewer", "legal"] });
      await expectText(page.getByRole("note"), "void because the reviewer was removed");
      await expectText(section(page, "Votes"), /counsel.*\s+This vote no longer counts/);
      expect(codeOf(await service.decide(refund(250)))).toBe("approval_required");
      await button(page, "Approve").click();
      await button(page, "Revoke").waitFor();
      expect(codeOf(await service.decide(refund(250)))).toBe("approved");

      employ({ "support-service": ["caller"], "reviewer-1": ["reviewer", "admin"] });
      await page.getByRole("link", { name: "Versions", includeHidden: true }).waitFor({ state: "attached" });
      await expectText(page.getByRole("status"), "has used the grant");
      expect((await reasons.innerText()).match(/\d of \d/g)).toEqual(["1 of 1", "1 of 1"]);
    });

    test("the playground answers as the service would, and Versions tells of a broken file", async () => {
      const service = await startShop({
        policy: andMore(
          "limits: [{id: daily, actions: [refund], amount: args.amount, max: 100, window: 24h}]",
        ),
      });
      const page = await open(service.url, "finance-lead", "#/playground", device);
      const outcome = section(page, "Outcome");
      async function explain(asked: object) {
        await page.getByRole("textbox", { name: "Request" }).fill(JSON.stringify(asked));
        await button(page, "Explain").click();
      }
      await service.decide(refund(90));
      await explain(refund(20));
      await expectText(outcome, codeOf(await service.decide(refund(20))));
      await expectText(outcome, /deny[^]*Judged as\s+finance-lead[^]*your own credential/);
      await explain(refund(500, { caller: { id: "support-service" } }));
      await expectText(outcome, /Judged as\s+support-service[^]*500 to daily/);
      await explain(request("refund", { amount: "5" }));
      await expectText(outcome, /argument amount is[^]*break the type that the action’s schema sets/);
      await explain({ subject: { id: "" }, action: "refund" });
      await expectText(page.getByRole("alert"), "subject.id must not be empty");
      await expectToFit(page);

      writeFiles(join(service.folder, "policies"), { "policy.yaml": "failshut: 1\nrules: [{id: broken}]" });
      await goTo(page, "#/versions");
      await expectText(page.getByRole("main"), /policy.yaml[^]*Failed to load on 1 of 1 replica/);
      expect(await page.getByText("Active", { exact: true }).count()).toBe(0);
      await expectToFit(page);
      expect(codeOf(await service.decide(refund(5)))).toBe("allowed");
    });

    test.runIf(hasRedis)(
      "a shadow's counts are of all replicas, and hold only real differences",
      async () => {
        const redis = await startRedis();
        onTestFinished(() => redis.stop());
        const settings = { redis: redis.url, policies: "store" };
        const [one, other] = [await startShop(settings), await startShop(settings)];
        const use = async (how: string, text: string) =>
          one.post(`/policies/${await publish(one, text, "")}/${how}`, {}, { as: "finance-lead" });
        await use("activate", policy);
        const stricter = andMore(`emergencies: {halt: {roles: [finance], actions: [refund], maxDuration: 1h}}
rules: [{id: halted, effect: deny, actions: [refund], when: 'emergency("halt") || args.amount == 13'}]`);
        await use("shadow", stricter);
        await until("the other replica compares too", async () => {
          await other.decide(refund(13));
          return (await other.get("/policies", { as: "finance-lead" })).json.shadowDifferences.length > 0;
        });
        expect(codeOf(await one.decide(refund(80)))).toBe("allowed");

        const page = await open(one.url, "finance-lead", "#/versions", device);
        const differences = page.getByRole("region", { name: "Where the shadow" }).getByRole("listitem");
        await expectText(differences, /refund\s+allow would be deny/);
        expect(codeOf(await other.decide(refund(13)))).toBe("allowed");
      },
    );

    test.runIf(hasRedis)("someone on call is told of an outage, and can act once it is over", async () => {
      const redis = await startRedis();
      onTestFinished(() => redis.stop());
      const service = await startShop({
        redis: redis.url,
        credentials: { ...credentials, "on-call": ["finance"] },
      });
      await redis.kill();
      const page = await open(service.url, "on-call", "", device);
      await expectText(page.getByRole("main"), "It is not known which are in force");
      await expectText(page.getByRole("alert"), "The store is unavailable. Retrying");

      await redis.restart();
      await button(page, "Start…").click();
      await page.getByLabel("Reason").fill("Double charges");
      await button(page, "Start it").click();
      await page.getByText("In force", { exact: true }).waitFor();
      await until("refunds stop", async () => codeOf(await service.decide(refund(5))) === "denied_by_rule");
    });
  });
});
