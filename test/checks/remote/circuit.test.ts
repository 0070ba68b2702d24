import { afterEach, expect, test, vi } from "vitest";
import { MAX_HTTP_LENGTH } from "../../../src/checks/remote/http-check.js";
import { answers, checkService, silence, throttles, type Behaviour } from "../../support/check-service.js";
import { httpCheck, runner, stall, unavailable } from "./fixtures.js";

const healthy = answers({ score: 0 });
const down = answers({}, 503);

afterEach(() => vi.useRealTimers());

async function opened() {
  vi.useFakeTimers({ toFake: ["Date"] });
  const service = await checkService(down);
  const run = runner(httpCheck(service.url));
  for (let count = 0; count < 8; count++) expect(await run()).toEqual(unavailable("unavailable"));
  return { service, run };
}

test("five outages in a row stop the requests, until a trial succeeds", async () => {
  const { service, run } = await opened();
  expect(service.requests).toHaveLength(5);
  service.behaviour = healthy;
  vi.advanceTimersByTime(5000);
  expect([await run(), await run()]).toMatchObject([{ status: "done" }, { status: "done" }]);
});

test("there is one trial at a time, and its failure opens the circuit again", async () => {
  const { service, run } = await opened();
  vi.advanceTimersByTime(5000);
  await Promise.all([run(), run(), run()]);
  await run();
  expect(service.requests).toHaveLength(6);
});

test("nobody waits for a trial that hangs", async () => {
  const { service, run } = await opened();
  service.behaviour = silence;
  vi.advanceTimersByTime(5000);
  const trial = run().then(() => "the trial ended first");
  expect(await Promise.race([trial, run()])).toEqual(unavailable("unavailable"));
});

test("an open circuit does not hide too much text or a spent deadline", async () => {
  const { run } = await opened();
  expect(await run(["x".repeat(MAX_HTTP_LENGTH + 1)])).toEqual(unavailable("too_large"));
  expect(await run(["x"], -1)).toEqual(unavailable("deadline"));
});

test("a service that keeps running late opens it", async () => {
  const run = runner(httpCheck((await checkService(silence)).url, { timeoutMs: 10 }));
  await expect.poll(run, { interval: 1, timeout: 20_000 }).toEqual(unavailable("unavailable"));
});

test.each<[string, string, Behaviour, string, number]>([
  ["a tiny deadline", "deadline", silence, "x", 5],
  ["text over the limit", "too_large", healthy, "x".repeat(MAX_HTTP_LENGTH + 1), 60_000],
  ["text that the service finds too large", "too_large", answers({}, 413), "x", 60_000],
  ["text that the service refuses", "refused", answers({}, 400), "x", 60_000],
  ["an objection with no score", "refused", answers({ found: true }), "x", 60_000],
  ["an over-long reply", "refused", answers(" ".repeat(70_000)), "x", 60_000],
  ["long text that the service fails on", "unavailable", down, "x".repeat(10_001), 60_000],
  ["a wrong key", "misconfigured", answers({}, 401), "x", 60_000],
])("%s does not open it", async (_name, cause, behaviour, text, withinMs) => {
  const service = await checkService(behaviour);
  const run = runner(httpCheck(service.url));
  for (let count = 0; count < 8; count++) expect(await run([text], withinMs)).toEqual(unavailable(cause));
  service.behaviour = healthy;
  expect(await run()).toMatchObject({ status: "done" });
});

test("a stall of this process does not open it", async () => {
  const run = runner(httpCheck((await checkService(silence)).url, { timeoutMs: 10 }));
  const stalled = Array.from({ length: 8 }, () => run());
  stall(200);
  expect(await Promise.all(stalled)).toEqual(stalled.map(() => unavailable("deadline")));
  // An open circuit would say `unavailable`. So short a wait may be blamed on either side.
  expect(await run()).toBeOneOf([unavailable("late"), unavailable("deadline")]);
});

test.each([
  ["seconds", () => "7", 7000],
  ["a date", () => new Date(Date.now() + 7000).toUTCString(), 7000],
  ["a day, which counts as a minute", () => "86400", 60_000],
])("nothing is sent during a Retry-After of %s", async (_name, header, pauseMs) => {
  vi.useFakeTimers({ toFake: ["Date", "performance"], now: 0 });
  const service = await checkService(throttles(header()));
  const run = runner(httpCheck(service.url));
  await run();
  service.behaviour = healthy;
  vi.advanceTimersByTime(pauseMs - 1);
  expect(await run()).toEqual(unavailable("unavailable"));
  expect(service.requests).toHaveLength(1);
  vi.advanceTimersByTime(1);
  expect(await run()).toMatchObject({ status: "done" });
});

test.each(["", "soon", "0", "-1", "1.2.3"])("a Retry-After of %j is no pause", async (header) => {
  const service = await checkService(throttles(header));
  const run = runner(httpCheck(service.url));
  await run();
  service.behaviour = healthy;
  expect(await run()).toMatchObject({ status: "done" });
});

test("a pause that a long text brought about is no outage, whatever is answered after it", async () => {
  const service = await checkService(async (response, request) => {
    if (request.body.text === "short") await long;
    throttles("30")(response, request);
  });
  const run = runner(httpCheck(service.url));
  const long = run(["x".repeat(10_001)]);
  await run(["short"]);
  expect(await run()).toEqual(unavailable("refused"));
  expect(service.requests).toHaveLength(2);
});
