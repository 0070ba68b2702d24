import { once } from "node:events";
import { connect } from "node:net";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Admission, Share } from "../../src/http/admission.js";
import { StoreError } from "../../src/state/index.js";
import { checkService, silence } from "../support/check-service.js";
import { until } from "../support/redis.js";
import { ask, atOnce, codeOf, tally } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { eventsIn, spawnService, startService } from "../support/service.js";

const POLICY = `
failshut: 1
emergencies:
  halt: {roles: [admin], actions: [wire], maxDuration: 1h}
actions:
  compare: {args: {required: [list], properties: {list: {type: array, items: {type: number}}}}}
  read: {}
  wire: {}
rules:
  - {id: ordered, effect: allow, actions: [compare], when: "args.list.all(a, args.list.all(b, a >= b || b >= a))"}
  - {id: open, effect: allow, actions: [read, wire]}
  - {id: review, effect: require_approval, actions: [wire]}
  - {id: halted, effect: deny, actions: [wire], when: 'emergency("halt")'}
`;
const COSTLY = ask("compare", { list: Array.from({ length: 400 }, (_, index) => index) });
const within = (ms: number) => ({ headers: { "failshut-timeout-ms": String(ms) } });

async function serve(env = {}) {
  const audit = scratchFolder();
  const service = await spawnService(
    ["--policies", scratchFolder({ "policy.yaml": POLICY }), "--audit", audit],
    env,
  );
  return { ...service, audit };
}

function work(ms: number) {
  for (const end = performance.now() + ms; performance.now() < end;);
}

test("a flood is refused as overload and summed up on the trail, while people still get through", async () => {
  const service = await serve();
  const { approval } = await service.decide(ask("wire"));
  const flood = atOnce(300, () => service.decide(COSTLY, within(200)));
  const others = await Promise.all([
    service.get("/readyz"),
    service.vote("approve", approval.id),
    service.post("/runs/report", { requestId: "r", status: "not_started" }),
    service.post("/emergencies/halt/start", { reason: "A flood." }, { as: "admin" }),
  ]);
  const refused = (await flood).filter((decision) => codeOf(decision) === "overloaded");
  expect(others.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
  expect(refused.length).toBeGreaterThan(100);
  expect(refused[0].retryAfterMs).toBe(1000);
  expect(Object.keys(tally(await flood)).filter((code) => code.endsWith("_unavailable"))).toEqual([]);
  expect(codeOf(await service.decide(COSTLY))).toBe("allowed");

  await service.stop();
  const lines = (await eventsIn(service.audit)).filter(({ code }) => code === "overloaded");
  expect(lines.reduce((sum, { count = 1 }) => sum + count, 0)).toBe(refused.length);
  expect(lines.length).toBeLessThan(refused.length / 2);
  expect(new Set(lines.map(({ id }) => id))).toEqual(new Set(refused.map(({ id }) => id)));
});

test("a burst whose callers have time is not refused, however many calls it has", async () => {
  const service = await serve();
  expect(tally(await atOnce(1100, () => service.decide(ask("read"), within(60_000))))).toEqual({
    allowed: 1100,
  });
});

test.each(["content-length: 3900000", "transfer-encoding: chunked"])(
  "stalled uploads with %s leave room for small calls, and give theirs back",
  async (framing) => {
    const service = await serve({ NODE_OPTIONS: "--max-old-space-size=256" });
    const held = async () =>
      Number(/^failshut_held_bytes (\d+)/m.exec((await service.get("/metrics")).text)![1]);
    const sockets = Array.from({ length: 6 }, () => connect(Number(new URL(service.url).port), "127.0.0.1"));
    onTestFinished(() => sockets.forEach((socket) => socket.destroy()));
    const head = `POST /decide HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n${framing}\r\n\r\n`;
    const chunkSize = framing.endsWith("chunked") ? "3b8260\r\n" : "";
    for (const socket of sockets) socket.write(head + chunkSize + " ".repeat(3_500_000));

    const [refusal] = await Promise.race(sockets.map((socket) => once(socket, "data")));
    expect(String(refusal)).toMatch(/^HTTP\/1.1 503[^]*"overloaded"/);
    expect(codeOf(await service.decide(ask("read")))).toBe("allowed");
    expect(await held()).toBeLessThan(9e6);
    for (const socket of sockets) socket.destroy();
    await until("nothing is held", async () => (await held()) === 0);
    expect(codeOf(await service.decide(ask("read", {}, { context: { text: "x".repeat(3.9e6) } })))).toBe(
      "allowed",
    );
  },
);

test("a team that floods takes no more than its turn, and not all of the room", async () => {
  const admission = new Admission();
  const [loud, quiet] = [new Share(), new Share()];
  const served: string[] = [];
  const call = (share: Share, name: string) =>
    admission.admit(share, 100, 60_000, () => (work(1), served.push(name)));
  await Promise.all([atOnce(50, () => call(loud, "loud")), call(quiet, "quiet")]);
  expect(served.indexOf("quiet")).toBeLessThan(3);

  while (admission.hold(loud, 30_000));
  expect(await admission.admit(loud, 30_000, 60_000, () => {})).toBe(false);
  expect(await admission.admit(quiet, 30_000, 60_000, () => {})).toBe(true);
});

test("a store that seems late to a process with no time to spare is not blamed", async () => {
  const service = await startService({
    policy: POLICY,
    adapt(resources) {
      vi.spyOn(resources.store, "read").mockImplementation(async (_keys, deadline) => {
        if (deadline - performance.now() < 1000) work(deadline - performance.now());
        throw new StoreError("Redis did not answer by the deadline.");
      });
      return resources;
    },
  });
  expect(codeOf(await service.decide(ask("wire"), within(900)))).toBe("overloaded");
  expect(codeOf(await service.decide(ask("wire")))).toBe("store_unavailable");
});

test("a check that seems late to a process with no time to spare is not skipped", async () => {
  const check = await checkService(silence);
  const until = new Date(Date.now() + 864e5 * 5).toISOString().slice(0, 10);
  const service = await startService({
    policy: `
failshut: 1
checks:
  slow: {kind: http, url: "${check.url}", timeout: 300ms, skipWhenUnavailable: {until: ${until}, actions: [post], owner: web, reason: Trial}}
actions: {post: {consequence: none, args: {properties: {text: {type: string}}}}}
rules:
  - {id: open, effect: allow, actions: [post]}
  - {id: flagged, effect: deny, actions: [post], when: checks.slow.found}`,
  });
  const post = ask("post", { text: "hello" });
  let answer: any;
  void service.decide(post).then((decision) => (answer = decision));
  while (answer === undefined) await setImmediate(work(5));
  expect(codeOf(answer)).toBe("overloaded");
  expect(await service.decide(post)).toMatchObject({ outcome: "allow", degraded: ["slow"] });
});

test("a body that is never read is not held", async () => {
  const service = await startService({ policy: POLICY });
  const reply = await service.post("/decide", "x".repeat(200_000), {
    headers: { "content-type": "text/plain" },
  });
  expect(reply.status).toBe(415);
  await expect.poll(async () => (await service.get("/metrics")).text).toMatch(/^failshut_held_bytes 0$/m);
});

test("a team that has reached --max-in-flight shuts out no other", async () => {
  const admission = new Admission(1);
  const [loud, quiet] = [new Share(), new Share()];
  const admitted = [loud, loud, quiet].map((share) => admission.admit(share, 100, 60_000, () => {}));
  expect(await Promise.all(admitted)).toEqual([true, false, true]);
});
