import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { startNginx } from "../support/nginx.js";
import { freePort } from "../support/ports.js";
import { hasProgram } from "../support/programs.js";
import { startProvider } from "../support/provider.js";
import { hasRedis } from "../support/redis.js";
import { ask, codeOf } from "../support/requests.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { startService } from "../support/service.js";
import { suiteRedis } from "../support/stores.js";
import { button, expectText, expectToFit, hasChromium, SIZES, withChromium } from "./browser.js";

const policy = `
failshut: 1
actions: {wire: {args: {properties: {to: {type: string}}}}}
rules:
  - {id: all, effect: allow, actions: [wire]}
  - {id: review, effect: require_approval, actions: [wire], approval: {roles: [finance]}}
`;
const groups = { alice: ["Finance admin"], bob: ["Finance admin", "admin"] };
const issuer = `http://127.0.0.1:${await freePort()}`;

function signingIn(roles: string[]) {
  const folder = scratchFolder();
  writeFiles(folder, { "roles.yaml": `Finance admin: ${JSON.stringify(roles)}` });
  const oidcRoleMap = join(folder, "roles.yaml");
  return {
    policy,
    oidcIssuer: issuer,
    oidcClientId: "console",
    oidcIdClaim: "oid",
    oidcRolesClaim: "groups",
    oidcRoleMap,
  };
}

const goToProvider = (page: Page) => page.getByRole("button", { name: /^Sign in with/ }).click();

async function signInAs(page: Page, name: string) {
  await goToProvider(page);
  await page.getByLabel("Name").fill(name);
  await button(page, "Continue").click();
  await button(page, "Sign out").waitFor();
}

describe.runIf(hasChromium && hasRedis && hasProgram("nginx"))(
  "signing in by redirect",
  { timeout: 120_000 },
  () => {
    const open = withChromium([issuer]);
    const namespace = suiteRedis();

    test.for(SIZES)(
      "on $size, a team's link survives it, behind a prefix, with two replicas",
      async ({ device }) => {
        const options = {
          ...signingIn(["payments:reviewer", "payments:finance"]),
          ...namespace(),
          oidcClientSecret: "the-secret",
          teams: { payments: policy },
          credentials: { "payments-bot": ["payments:caller"] },
        };
        const address = `127.0.0.1:${await freePort()}`;
        const gate = `http://${address}/tools/gate`;
        await startProvider(issuer, { redirectUri: `${gate}/console`, secret: "the-secret", groups });
        const [one, two] = [await startService(options), await startService(options)];
        // One replica starts each sign-in, and the other finishes it.
        await startNginx(
          address,
          `server { listen ${address};
        location /tools/gate/ { proxy_pass ${one.url}/; }
        location /tools/gate/sign-in/finish { proxy_pass ${two.url}/sign-in/finish; } }`,
        );
        const decide = () =>
          one.team("payments").decide(ask("wire", { to: "Globex" }, { subject: { id: "alice" } }));
        const link = `/teams/payments/console#/approvals/${(await decide()).approval.id}`;

        const page = await open(gate, undefined, "", device);
        await page.goto(gate + link);
        await expectToFit(page);
        await signInAs(page, "alice");
        expect(page.url()).toBe(gate + link);
        await expectText(page.locator("main"), /Globex/);
        await expectText(page.locator("main"), /party/);
        expect(await button(page, "Approve").count()).toBe(0);

        // The provider still knows Alice, and yet it asks.
        await button(page, "Sign out").click();
        await page.reload();
        await signInAs(page, "bob");
        expect(await page.getByRole("link", { name: "Versions" }).count()).toBe(0);
        await page.goto(gate + link);
        await button(page, "Approve").click();
        await button(page, "Revoke").waitFor();
        expect(codeOf(await decide())).toBe("approved");
        expect(await one.trail()).toContainEqual(
          expect.objectContaining({ event: "vote", by: "bob", team: "payments" }),
        );
      },
    );

    test("a public client works too, and an answer that is refused, or not this tab's, signs no one in", async () => {
      const port = await freePort();
      const url = `http://127.0.0.1:${port}`;
      await startProvider(issuer, { redirectUri: `${url}/console`, groups });
      const service = await startService({
        ...signingIn(["reviewer"]),
        port,
        credentials: { watcher: ["monitor"] },
      });
      const page = await open(url, undefined, "#/approvals");

      await goToProvider(page);
      await button(page, "Cancel").click();
      await page.getByText("The provider did not sign you in").waitFor();
      expect(page.url()).toBe(`${url}/console#/approvals`);

      const returned = page.waitForRequest(/\/sign-in\/finish$/);
      await signInAs(page, "alice");
      const answer = (await returned).postDataJSON();
      expect((await service.post("/sign-in/finish", answer)).status).toBe(401);
      const other = await open(url, undefined, new URL(answer.url).search);
      await other.getByText("not started in this tab").waitFor();
      expect((await service.get("/metrics", { as: "watcher" })).text).toMatch(
        /sign_ins_total{result="succeeded"} 1\n.*"failed"} 2/,
      );
    });
  },
);
