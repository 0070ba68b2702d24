import { setTimeout as sleep } from "node:timers/promises";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { NOTICE_TYPES } from "../../src/protocol/constants.js";
import { DAY, HOUR, MINUTE } from "../../src/protocol/duration.js";
import { newWebhookSecret } from "../../src/server/webhook.js";
import { answers, checkService, silence } from "../support/check-service.js";
import { hasRedis, startRedis, until } from "../support/redis.js";
import { ask } from "../support/requests.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { spawnService, startService } from "../support/service.js";
import { onEachStore, startWithClock } from "../support/stores.js";

const policy = `
failshut: 1
actions: {wire: {args: {properties: {to: {type: string}}}}, pay: {consequence: reversible}}
emergencies: {freeze: {roles: [admin], actions: ["*"], maxDuration: 1h}}
rules:
  - {id: all, effect: allow, actions: [wire, pay]}
  - {id: review, effect: require_approval, actions: [wire]}
`;

test("each new proposal gets one signed notice, with a link and no arguments", async () => {
  const receiver = await checkService(answers({}));
  const secret = newWebhookSecret();
  const { decide, server } = await startService({
    policy,
    approvalWebhook: receiver.url,
    approvalWebhookSecret: secret,
    publicUrl: "https://gate.example/",
  });
  const { approval } = await decide(ask("wire", { to: "private-account" }));
  await decide(ask("wire", { to: "private-account" }));
  await vi.waitUntil(() => receiver.requests.length > 0, 10_000);
  await server.close();

  expect(receiver.requests).toHaveLength(1);
  const { body, headers } = receiver.requests[0]!;
  const verifyWith = (key: string) => new Webhook(key).verify(JSON.stringify(body), headers as never);
  expect(verifyWith(secret)).toEqual({
    type: "approval.requested",
    timestamp: expect.any(String),
    data: {
      id: approval.id,
      action: "wire",
      subject: "bot",
      url: `https://gate.example/console#/approvals/${approval.id}`,
    },
  });
  expect(() => verifyWith(newWebhookSecret())).toThrow("signature");
});

const admin = { as: "admin" };

async function listening(behaviour = answers({})) {
  const receiver = await checkService(behaviour);
  const heard = () =>
    receiver.requests.map(({ body }: any) => `${body.type} ${body.data.id ?? body.data.name}`);
  const expectHeard = (...lines: string[]) =>
    expect.poll(() => heard().toSorted(), { timeout: 10_000 }).toEqual(lines.toSorted());
  return {
    receiver,
    expectHeard,
    options: { policy, approvalWebhook: receiver.url, approvalWebhookEvents: NOTICE_TYPES },
  };
}

onEachStore((start) => {
  test("votes, unknown runs and emergencies are told of, if they are asked for", async () => {
    const { options, expectHeard } = await listening();
    const plain = await listening();
    const ids: string[][] = [];
    for (const service of [
      await start({ ...plain.options, approvalWebhookEvents: undefined }),
      await start(options),
    ]) {
      const [yes, no] = [
        await service.decide(ask("wire", { to: "a" })),
        await service.decide(ask("wire", { to: "b" })),
      ];
      await service.vote("approve", yes.approval.id);
      await service.vote("reject", no.approval.id);
      const { run } = await service.decide(ask("pay", {}, { runKey: "k", requestId: "r" }));
      await service.post("/runs/report", { requestId: "r", status: "outcome_unknown" });
      await service.post("/emergencies/freeze/start", { reason: "drill" }, admin);
      ids.push([yes.approval.id, no.approval.id, run.id]);
    }
    const [yes, no, run] = ids[1]!;
    await expectHeard(
      `approval.requested ${yes}`,
      `approval.requested ${no}`,
      `approval.approved ${yes}`,
      `approval.rejected ${no}`,
      `run.unknown ${run}`,
      "emergency.started freeze",
    );
    await plain.expectHeard(...ids[0]!.slice(0, 2).map((id) => `approval.requested ${id}`));
  });
});

test("time brings notices of what has expired or gone unreported, and of nothing else", async () => {
  const { options, expectHeard } = await listening();
  const { decide, vote, post, pass } = await startWithClock(options);
  const [idle, unused, used] = await Promise.all(
    ["a", "b", "c"].map(async (to) => (await decide(ask("wire", { to }))).approval.id),
  );
  for (const id of [unused, used]) await vote("approve", id);
  await decide(ask("wire", { to: "c" }));
  const { run } = await decide(ask("pay", {}, { runKey: "lost" }));
  await decide(ask("pay", {}, { runKey: "done", requestId: "done" }));
  await post("/runs/report", { requestId: "done", status: "completed" });
  const resolved = await decide(ask("pay", {}, { runKey: "resolved" }));
  await post(`/runs/${resolved.run.id}/resolve`, { status: "failed" }, admin);
  const told = [
    ...[idle, unused, used].map((id) => `approval.requested ${id}`),
    ...[unused, used].map((id) => `approval.approved ${id}`),
  ];
  await expectHeard(...told);

  pass(11 * MINUTE);
  told.push(`approval.expired ${unused}`, `run.unknown ${run.id}`);
  await expectHeard(...told);
  pass(HOUR);
  const again = (await decide(ask("wire", { to: "a" }))).approval.id;
  await expectHeard(...told, `approval.expired ${idle}`, `approval.requested ${again}`);
});

test("a notice is sent again as it was, until a day has passed or the receiver is gone", async () => {
  const { options, receiver } = await listening(answers({}, 500));
  const service = await startWithClock(options);
  const counted = (result: string) => async () =>
    Number(
      new RegExp(`notices_total{result="${result}"} (\\d+)`).exec((await service.get("/metrics")).text)?.[1],
    );
  const patiently = { timeout: 10_000 };
  const { id } = (await service.decide(ask("wire"))).approval;
  await service.vote("cancel", id);
  await expect.poll(counted("failed"), patiently).toBeGreaterThan(1);
  service.pass(DAY);
  await expect.poll(counted("given_up"), patiently).toBe(1);
  expect(
    new Set(receiver.requests.map(({ headers, body }) => JSON.stringify([headers["webhook-id"], body]))).size,
  ).toBe(1);

  receiver.behaviour = answers({}, 410);
  await service.decide(ask("wire"));
  await expect.poll(counted("given_up"), patiently).toBe(2);
  await expect
    .poll(() => service.store.count({ list: "notice:all", atMostMs: 2 * DAY + MINUTE }, Infinity))
    .toBe(0);
});

describe.skipIf(!hasRedis)("on Redis", () => {
  async function redisForTest() {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    return redis;
  }

  test("a full store still takes an emergency and a vote, and their notices", async () => {
    const redis = await redisForTest();
    const { options, expectHeard } = await listening();
    const service = await startService({ ...options, redis: redis.url });
    const { id } = (await service.decide(ask("wire"))).approval;
    await redis.command("CONFIG", "SET", "maxmemory", "1");
    expect((await service.post("/emergencies/freeze/start", { reason: "drill" }, admin)).status).toBe(200);
    expect((await service.vote("approve", id)).status).toBe(200);
    await expectHeard(`approval.requested ${id}`, `approval.approved ${id}`, "emergency.started freeze");
  });

  const downMs = Number(process.env.RECEIVER_DOWN_MS ?? 2000);

  test(
    "300 notices all arrive and verify, though the receiver is down and a replica is killed",
    { timeout: 2 * downMs + MINUTE },
    async () => {
      const redis = await redisForTest();
      const receiver = await checkService(silence);
      const secret = newWebhookSecret();
      const folder = scratchFolder();
      writeFiles(folder, { "policies/policy.yaml": policy });
      const killed = await spawnService(
        [
          "--policies",
          `${folder}/policies`,
          "--audit",
          `${folder}/audit`,
          "--redis",
          redis.url,
          "--namespace",
          "test",
          "--approval-webhook",
          receiver.url,
        ],
        { FAILSHUT_APPROVAL_WEBHOOK_SECRET: secret },
      );
      const requests = Array.from({ length: 300 }, (_, to) => ask("wire", { to: String(to) }));
      const { decisions } = (await killed.post("/decide/batch", { requests })).json;
      // It dies while it waits for the receiver, with notices claimed.
      await until("a notice is on its way", () => receiver.requests.length > 0);
      await killed.stop("SIGKILL");
      receiver.behaviour = (response) => response.destroy();
      await startService({
        policy,
        redis: redis.url,
        approvalWebhook: receiver.url,
        approvalWebhookSecret: secret,
      });
      await sleep(downMs);

      const arrived = new Map<unknown, string>();
      receiver.behaviour = (response, { body, headers }) => {
        const { data }: any = new Webhook(secret).verify(JSON.stringify(body), headers as never);
        arrived.set(headers["webhook-id"], data.id);
        response.end();
      };
      await until("all have arrived", () => arrived.size >= 300, downMs + 25_000);
      expect(new Set(arrived.values())).toEqual(new Set(decisions.map(({ approval }) => approval.id)));
    },
  );
});
