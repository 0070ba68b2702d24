import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { MAX_HTTP_LENGTH } from "../../../src/checks/remote/http-check.js";
import { RemoteChecks } from "../../../src/checks/remote/index.js";
import { answers, checkService, silence, type Behaviour } from "../../support/check-service.js";
import { httpCheck, runner, unavailable } from "./fixtures.js";

test("posts the texts as lines, with the key as a bearer token", async () => {
  const service = await checkService(answers({ score: 0 }));
  await runner(httpCheck(`${service.url}/score?v=2`, { keyEnv: "KEY" }), { KEY: "k-1\r\n" })(["a", "é"]);
  expect(service.requests).toMatchObject([
    {
      method: "POST",
      url: "/score?v=2",
      headers: { authorization: "Bearer k-1", "content-type": "application/json" },
      body: { text: "a\né" },
    },
  ]);
});

test.each([
  [{ score: 0.49 }, { found: false, score: 0.49, kinds: [] }],
  [{ score: 0.5 }, { found: true, score: 0.5, kinds: [] }],
  [
    { score: 1, found: false },
    { found: false, score: 1, kinds: [] },
  ],
  [
    { score: 0, found: true, kinds: ["spam"], spans: 1 },
    { found: true, score: 0, kinds: ["spam"] },
  ],
  ['\ufeff{"score":0}\r\n', { found: false, score: 0, kinds: [] }],
])("reads the reply %j", async (reply, finding) => {
  const service = await checkService(answers(reply));
  expect(await runner(httpCheck(service.url))()).toEqual({ status: "done", ...finding });
  expect(service.requests[0]?.headers.authorization).toBeUndefined();
});

const FAULTS: [string, string, Behaviour][] = [
  ["no body", "malformed", answers("")],
  ["HTML", "malformed", answers("<html>")],
  ["null", "refused", answers("null")],
  ["a list", "refused", answers([{ score: 0 }])],
  ["no score", "refused", answers({ found: false })],
  ["a null score", "refused", answers({ score: null })],
  ["a score as text", "refused", answers({ score: "0" })],
  ["a negative score", "refused", answers({ score: -0.1 })],
  ["a score over 1", "refused", answers({ score: 1.01 })],
  ["two scores", "refused", answers('{"score":1,"score":0}')],
  ["an inherited score", "refused", answers('{"__proto__":{"score":0}}')],
  ["found as text", "refused", answers({ score: 0, found: "false" })],
  ["found as null", "refused", answers({ score: 0, found: null })],
  ["kinds that are not text", "refused", answers({ score: 0, kinds: [1] })],
  ["too many kinds", "refused", answers({ score: 0, kinds: Array(65).fill("a") })],
  ["a long kind", "refused", answers({ score: 0, kinds: ["a".repeat(129)] })],
  ["invalid UTF-8", "refused", answers(Buffer.from('{"score":0,"a":"\xff"}', "latin1"))],
  ["an unending flood", "refused", (response) => response.write(" ".repeat(70_000))],
  ["something other than HTTP", "malformed", (response) => response.socket?.end("hello\r\n\r\n")],
  ["a redirect", "malformed", (response) => response.writeHead(307, { location: "/other" }).end()],
  ["202", "malformed", answers({ score: 0 }, 202)],
  ["400", "refused", answers({ score: 0 }, 400)],
  ["422", "refused", answers({ score: 0 }, 422)],
  ["451", "refused", answers("", 451)],
  ["an objection with no score", "refused", answers({ found: true })],
  ["an error under 200", "refused", answers({ error: "unsupported language" })],
  ["the text quoted badly", "refused", answers('\ufeff {"score":1,"quote":"a"b"}')],
  ["a score that is NaN", "refused", answers('{"score":NaN}')],
  [
    "a flood of headers",
    "refused",
    (response) => response.writeHead(200, { echo: "a".repeat(70_000) }).end(),
  ],
  ["401", "misconfigured", answers({ score: 0 }, 401)],
  ["403 with a body that never ends", "misconfigured", (response) => response.writeHead(403).write("{")],
  ["413", "too_large", answers({ score: 0 }, 413)],
  ["429", "unavailable", answers({ score: 0 }, 429)],
  ["500 with a large body", "unavailable", answers("x".repeat(200_000), 500)],
  ["503", "unavailable", answers({ score: 0 }, 503)],
  ["a reset", "unavailable", (response) => response.socket?.resetAndDestroy()],
  ["a cut body", "unavailable", (response) => response.write('{"score":0}', () => response.destroy())],
];

test.each(FAULTS)("%s is %s, and is not retried", async (_name, cause, behaviour) => {
  const service = await checkService(behaviour);
  expect(await runner(httpCheck(service.url))()).toEqual(unavailable(cause));
  expect(service.requests).toHaveLength(1);
});

test("a refused connection is unavailable", async () => {
  const service = await checkService(silence);
  await service.stop();
  expect(await runner(httpCheck(service.url))()).toEqual(unavailable("unavailable"));
});

test.each<[string, Behaviour]>([
  ["silence", silence],
  ["a body that never ends", (response) => response.write('{"score":0}')],
  ["an interim reply", (response) => response.writeProcessing()],
])("%s is late", async (_name, behaviour) => {
  const service = await checkService(behaviour);
  expect(await runner(httpCheck(service.url, { timeoutMs: 100 }))()).toEqual(unavailable("late"));
});

test("a hung TLS handshake is late", async () => {
  const server = createServer((socket) => sockets.push(socket.on("error", () => {})));
  const sockets: { destroy(): void }[] = [];
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  expect(await runner(httpCheck(url, { timeoutMs: 100 }))()).toEqual(unavailable("late"));
});

test("a reply that comes after the timeout but before the timer is not used, nor blamed on the service", async () => {
  const now = performance.now.bind(performance);
  onTestFinished(() => void vi.restoreAllMocks());
  const service = await checkService((response) => {
    vi.spyOn(performance, "now").mockImplementation(() => now() + 30_000);
    response.end('{"score":0}');
  });
  expect(await runner(httpCheck(service.url))()).toEqual(unavailable("deadline"));
});

test("the caller's deadline has its own cause, and ends the request", async () => {
  let closed = false;
  const service = await checkService((response) => response.on("close", () => (closed = true)));
  const run = runner(httpCheck(service.url));
  // On a busy machine the deadline can pass before anything is sent.
  while (service.requests.length === 0) expect(await run(["a"], 100)).toEqual(unavailable("deadline"));
  await expect.poll(() => closed, { timeout: 10_000 }).toBe(true);
});

test.each([
  ["a spent deadline", "deadline", "KEY", ["a"], -1],
  ["a deadline that is no number", "deadline", "KEY", ["a"], Number.NaN],
  ["too much text", "too_large", "KEY", ["a".repeat(MAX_HTTP_LENGTH), ""], 60_000],
  ["an unset key", "misconfigured", "OTHER", ["a"], 60_000],
  ["a blank key", "misconfigured", "BLANK", ["a"], 60_000],
  ["a key of two lines", "misconfigured", "LINES", ["a"], 60_000],
  ["a key named like a built-in property", "misconfigured", "constructor", ["a"], 60_000],
])("%s is %s, and nothing is sent", async (_name, cause, keyEnv, texts, withinMs) => {
  const service = await checkService(answers({ score: 0 }));
  const run = runner(httpCheck(service.url, { keyEnv }), { KEY: "k", BLANK: " ", LINES: "a\r\nb: c" });
  expect(await run(texts, withinMs)).toEqual(unavailable(cause));
  expect(service.requests).toEqual([]);
});

test("text at the limit is sent whole", async () => {
  const service = await checkService(answers({ score: 0 }));
  expect(await runner(httpCheck(service.url))(["a".repeat(MAX_HTTP_LENGTH)])).toMatchObject({
    status: "done",
  });
  expect(service.requests[0]?.body.text).toHaveLength(MAX_HTTP_LENGTH);
});

test("an unforeseen error does not reject", async () => {
  expect(await runner(httpCheck("no url"))()).toEqual(unavailable("throws"));
});

test("closing settles checks in flight, and later ones", async () => {
  const remote = new RemoteChecks({});
  const service = await checkService(() => remote.close());
  const run = () => remote.run(httpCheck(service.url), ["a"], Infinity);
  expect([await run(), await run()]).toEqual([unavailable("unavailable"), unavailable("unavailable")]);
  expect(service.requests).toHaveLength(1);
});
