import { describe, expect, onTestFinished, test } from "vitest";
import { createEngine } from "../../src/engine/index.js";
import { DAY, HOUR, MINUTE } from "../../src/protocol/duration.js";
import { DEFAULT_RETENTION } from "../../src/state/retention.js";
import { MemoryStore } from "../../src/state/store/memory-store.js";
import { hasRedis, startRedis } from "../support/redis.js";
import { ask, codeOf } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { type Service, spawnService, startService } from "../support/service.js";

const policy = `
failshut: 1
actions:
  pay: {labels: [paid]}
  look: {consequence: none}
  wire: {args: {type: object}}
rules:
  - {id: open, effect: allow, actions: ["*"]}
  - {id: not-after-paying, effect: deny, actions: [look], when: '"paid" in session.labels'}
  - {id: reviewed, effect: require_approval, actions: [wire]}
`;
const admin = { as: "admin" };
const over = (store: MemoryStore) =>
  startService({ policy, adapt: (resources) => ({ ...resources, store }) });

test("each kind of record is forgotten after its own time", async () => {
  let skipped = 0;
  const retention = {
    keepReceipts: 5 * MINUTE,
    keepRuns: HOUR,
    keepSessions: 2 * HOUR,
    keepApprovals: 3 * DAY,
  };
  const service = await over(new MemoryStore({ now: () => Date.now() + skipped, retention }));
  const report = () => service.post("/runs/report", { requestId: "r", status: "completed" });
  const { run } = await service.decide(ask("pay", {}, { runKey: "k", requestId: "r", session: "s" }));
  await report();
  const { approval } = await service.decide(ask("wire"));
  expect((await service.get("/approvals?status=pending", admin)).json.approvals).toHaveLength(1);
  await service.vote("reject", approval.id);

  async function keptAfter(ms: number) {
    skipped = ms;
    const kept = {
      receipt: (await report()).status === 200,
      run: (await service.get(`/runs/${run.id}`, admin)).status === 200,
      session: codeOf(await service.decide(ask("look", {}, { session: "s" }))) === "denied_by_rule",
      approval: (await service.get(`/approvals/${approval.id}`, admin)).status === 200,
    };
    return Object.keys(kept).filter((kind) => kept[kind]);
  }
  expect(await keptAfter(4 * MINUTE)).toEqual(["receipt", "run", "session", "approval"]);
  expect(await keptAfter(59 * MINUTE)).toEqual(["run", "session", "approval"]);
  expect(await keptAfter(119 * MINUTE)).toEqual(["session", "approval"]);
  expect(await keptAfter(3 * DAY)).toEqual(["approval"]);
  expect(await keptAfter(3 * DAY + 2 * HOUR)).toEqual([]);
});

test("a time that is too short is refused", async () => {
  const policies = scratchFolder({ "policy.yaml": policy });
  await expect(createEngine({ policies, keepRuns: 3600 })).rejects.toThrow("--keep-runs must be at least 2m");
});

/** Proposes until the store is full, and gives the proposals. */
async function fill(service: Pick<Service, "decide">, text: string, round = 0) {
  const ids: string[] = [];
  for (;;) {
    const decision = await service.decide(ask("wire", { text, round, index: ids.length }));
    if (decision.outcome === "pending_approval" && ids.push(decision.approval.id) < 1000) continue;
    expect(codeOf(decision)).toBe("overloaded");
    return ids;
  }
}

async function expectRoomAfterCancelling(service: Service, text: string) {
  const [kept, ...ids] = await fill(service, text);
  expect(ids.length).toBeGreaterThan(5);
  for (const id of ids) expect((await service.vote("cancel", id)).status).toBe(200);
  expect((await fill(service, text, 1)).length).toBeGreaterThan(ids.length / 2);
  expect((await service.get(`/approvals/${kept}`, admin)).json.status).toBe("pending");
}

test.each([10, 2000])("cancelling proposals of %i characters makes room in memory", async (length) => {
  await expectRoomAfterCancelling(await over(new MemoryStore({ maxBytes: 50_000 })), "x".repeat(length));
});

test("the memory store refuses before a small heap runs out", { timeout: 120_000 }, async () => {
  const folder = scratchFolder({ "policies/policy.yaml": policy });
  const flags = ["--policies", `${folder}/policies`, "--audit", `${folder}/audit`];
  const service = await spawnService(flags, { NODE_OPTIONS: "--max-old-space-size=256" });
  // One such character doubles what the whole text takes in the heap.
  expect((await fill(service, `€${"x".repeat(900_000)}`)).length).toBeGreaterThan(20);
  expect(codeOf(await service.decide(ask("look", {}, { session: "s" })))).toBe("allowed");
});

describe.skipIf(!hasRedis)("in Redis", () => {
  async function ownRedis() {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    return redis;
  }

  test("the flags set how long keys live", async () => {
    const redis = await ownRedis();
    const folder = scratchFolder({ "policies/policy.yaml": policy });
    const flags = ["--policies", `${folder}/policies`, "--audit", `${folder}/audit`, "--redis", redis.url];
    const service = await spawnService([...flags, "--keep-runs", "3h"], { FAILSHUT_KEEP_SESSIONS: "2d" });
    await service.decide(ask("pay", {}, { runKey: "k", requestId: "r", session: "s" }));
    await service.post("/runs/report", { requestId: "r", status: "completed" });
    const lives = { run: 3 * HOUR, session: 2 * DAY, receipt: DEFAULT_RETENTION.keepReceipts };
    for (const [kind, ms] of Object.entries(lives)) {
      const [key] = await redis.command("KEYS", `*:r:${kind}:*`);
      expect(Math.round((await redis.command("PTTL", key)) / MINUTE), kind).toBe(ms / MINUTE);
    }
  });

  test("cancelling proposals makes room", async () => {
    const redis = await ownRedis();
    const service = await startService({ policy, redis: redis.url });
    const used = Number(/used_memory:(\d+)/.exec(await redis.command("INFO", "memory"))![1]);
    await redis.command("CONFIG", "SET", "maxmemory", used + 3_000_000);
    await expectRoomAfterCancelling(service, "x".repeat(50_000));
  });
});
