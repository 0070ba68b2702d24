import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { credentialsFile, tokenOf } from "../support/service.js";
import { button, expectText, hasChromium, withChromium } from "./browser.js";
import { startShop } from "./shop.js";

test("the console's files are public, under a policy that admits nothing from elsewhere", async () => {
  const service = await startShop();
  for (const path of ["/console", "/console/main.js", "/console/styles.css", "/console/icon.svg"]) {
    const { status, headers } = await service.get(path);
    expect(status).toBe(200);
    const policy = headers.get("content-security-policy");
    expect(policy).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
    expect(policy).not.toMatch(/unsafe|\*|:/);
    expect(headers.get("x-content-type-options")).toBe("nosniff");
  }
  expect((await service.get("/console/index.html")).status).toBe(404);
});

test("no credential from a file is said to hold every role", async () => {
  const service = await startShop({ credentials: { admin: ["admin"] } });
  expect((await service.get("/whoami", { as: "admin" })).json).toEqual({
    team: "default",
    id: "admin",
    roles: ["admin"],
  });
});

describe.runIf(hasChromium)("signing in", { timeout: 60_000 }, () => {
  const open = withChromium();
  const stored = (page) =>
    page.evaluate(
      "[sessionStorage, localStorage].map((kept) => Object.values(kept).filter((text) => text.includes('test-token')).length)",
    );

  test("a wrong token is not kept, and a right one only as long as was asked", async () => {
    const service = await startShop();
    const page = await open(service.url, undefined);
    await page.getByLabel("Token").fill(tokenOf("no-one"));
    await button(page, "Sign in").click();
    await expectText(page.getByRole("alert"), "unknown or expired");
    expect(await stored(page)).toEqual([0, 0]);

    await page.getByLabel("Token").fill(` ${tokenOf("reviewer-1")} `);
    await page.getByLabel("Stay signed in").check();
    await button(page, "Sign in").click();
    await button(page, "Sign out").waitFor();
    const otherTab = await page.context().newPage();
    await otherTab.goto(`${service.url}/console`);
    await button(otherTab, "Sign out").click();
    await button(page, "Sign in").waitFor();
    expect(await stored(page)).toEqual([0, 0]);
  });

  test("a token outlives a reload, but not its credential", async () => {
    const service = await startShop();
    const page = await open(service.url, "reviewer-1");
    await page.reload();
    await page.getByText("Nothing is waiting").waitFor();
    expect(await stored(page)).toEqual([1, 0]);

    writeFiles(service.folder, { "credentials.json": credentialsFile({ other: ["reviewer"] }) });
    await button(page, "Sign in").waitFor();
    expect(await stored(page)).toEqual([0, 0]);
  });

  test("a credential with no use for the console is told so", async () => {
    const page = await open((await startShop()).url, "support-service");
    await expectText(page.getByRole("main"), "Approvals need the role reviewer");
  });

  test("the browser turns no string into markup on the page, and shows it in no frame", async () => {
    const { url } = await startShop();
    const page = await open(url, undefined);
    // A profile of its own, since both refusals are reported as faults.
    const bystander = await page.context().browser()!.newPage();
    await bystander.goto(`${url}/console`);
    await expect(bystander.evaluate("document.body.innerHTML = '<b></b>'")).rejects.toThrow("TrustedHTML");
    await bystander.goto(`${url}/healthz`);
    await bystander.setContent(`<iframe src="${url}/console"></iframe>`);
    expect(bystander.frames()[1]!.url()).toMatch(/^chrome-error:/);
    await bystander.close();
  });
});
