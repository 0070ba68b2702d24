import { execFileSync } from "node:child_process";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { hasProgram } from "../support/programs.js";
import { tokenOf } from "../support/service.js";

export const hasChromium = hasProgram("chromium");

export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 390, height: 780 }, isMobile: true, hasTouch: true };

export const SIZES = [
  { size: "a desktop", device: DESKTOP },
  { size: "a phone", device: PHONE },
];

/** One Chromium for the suite. Gives a function that opens the console in a fresh profile, for one test. */
export function withChromium(otherOrigins: readonly string[] = []) {
  let browser: Browser;
  beforeAll(async () => {
    const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser.close());

  return async (url: string, as: string | undefined, hash = "", device: BrowserContextOptions = DESKTOP) => {
    const context = await browser.newContext(device);
    context.setDefaultTimeout(20_000);
    // In every test, the page must keep to its own policy and its own host, and no URL may hold a token.
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(error.error().message));
    context.on("console", (line) => /content security policy/i.test(line.text()) && faults.push(line.text()));
    context.on("request", (request) => {
      const isOwn = [url, ...otherOrigins].some((start) => request.url().startsWith(start));
      if (!isOwn || request.url().includes("test-token")) faults.push(request.url());
    });
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(`${url}/console${hash}`);
    if (as) await signIn(page, as);
    return page;
  };
}

export async function signIn(page: Page, as: string) {
  await page.getByLabel("Token").fill(tokenOf(as));
  await page.keyboard.press("Enter");
  await button(page, "Sign out").waitFor();
}

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const rows = (page: Page) => page.getByRole("complementary", { name: "Inbox" }).getByRole("link");
export const section = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

export const failures = (page: Page) => page.locator(".failure");

export const goTo = (page: Page, hash: string) => page.evaluate(`location.hash = "${hash}"`);

export async function confirm(page: Page, verb: string) {
  await page.getByRole("dialog").getByRole("button", { name: verb, exact: true }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** Nothing reaches past the side of the screen, where it would not be read. */
export async function expectToFit(page: Page) {
  const overflows = await page
    .locator("body, .page, dialog")
    .evaluateAll((all) => all.map((box) => box.scrollWidth - box.clientWidth));
  expect(Math.max(...overflows)).toBe(0);
}

export const expectText = (locator, text: string | RegExp) =>
  expect.poll(() => locator.innerText(), { timeout: 20_000 }).toMatch(text);
