import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Histogram, Registry } from "prom-client";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../../src/client/index.js";
import { MAX_SERIES, namedCounter } from "../../src/server/metrics/instruments.js";
import { checkService } from "../support/check-service.js";
import { ROOT } from "../support/command.js";
import { hasRedis, startRedis, until } from "../support/redis.js";
import { ask, atOnce, codeOf } from "../support/requests.js";
import { startService } from "../support/service.js";
import { onEachStore, startWithClock } from "../support/stores.js";
import { broken, scrape, seriesIn, shop } from "./scrape.js";

const policy = async () => shop((await checkService(broken)).url);
const onlyAllowing = (action: string) =>
  `{failshut: 1, actions: {${action}: {}}, rules: [{id: all, effect: allow, actions: ["*"]}]}`;

onEachStore((start) => {
  test("decisions, limits and skipped checks are counted", async () => {
    const service = await start({ policy: await policy() });
    for (const action of ["lookup", "ping", "ping", "ping"]) await service.decide(ask(action));
    await service.decide(ask("search", { query: "boots" }));
    await service.post("/decide", "{");
    expect(await scrape(service)).toMatchObject({
      'decisions_total{outcome="allow",reason="allowed",action="ping"}': 2,
      'decisions_total{outcome="deny",reason="limit_exceeded",action="ping"}': 1,
      'decisions_total{outcome="indeterminate",reason="invalid_request",action="(undeclared)"}': 1,
      'outcomes_total{outcome="allow",reason="allowed"}': 4,
      'outcomes_total{outcome="indeterminate",reason="store_unavailable"}': 0,
      'failures_total{layer="request",mode="malformed"}': 1,
      'limit_charges_total{limit="pings"}': 2,
      'limit_denials_total{limit="pings"}': 1,
      'check_skips_total{check="relevance"}': 1,
      'check_skippable_until_timestamp_seconds{check="relevance"}': Date.parse("2099-01-01") / 1000,
      degraded_decisions_total: 1,
      decision_duration_seconds_count: 6,
    });
  });

  test("approvals, runs and emergencies show", async () => {
    const service = await start({ policy: await policy() });
    expect(await scrape(service)).toMatchObject({ approvals_open: 0, approval_longest_wait_seconds: 0 });
    const proposed = await atOnce(3, (index) => service.decide(ask("refund", { amount: 200 + index })));
    await service.vote("approve", proposed[0].approval.id);
    await service.vote("reject", proposed[1].approval.id);
    await atOnce(3, (amount) =>
      service.decide(ask("refund", { amount }, { runKey: `k${amount}`, requestId: `r${amount}` })),
    );
    await service.post("/runs/report", { requestId: "r0", status: "outcome_unknown" });
    await service.post("/emergencies/freeze/start", { reason: "fraud" }, { as: "admin" });
    expect(codeOf(await service.decide(ask("refund", { amount: 9 })))).toBe("denied_by_rule");
    const series = await scrape(service);
    expect(series).toMatchObject({
      approval_proposals_total: 3,
      approvals_open: 2,
      'approval_votes_total{vote="approve"}': 1,
      'approval_votes_total{vote="reject"}': 1,
      approval_settle_duration_seconds_count: 2,
      'runs_unsettled{status="running"}': 2,
      'runs_unsettled{status="outcome_unknown"}': 1,
      'run_reports_total{status="outcome_unknown"}': 1,
      'emergency_active{emergency="freeze"}': 1,
      'emergency_starts_total{emergency="freeze"}': 1,
      'emergency_decisions_total{emergency="freeze"}': 1,
    });
    expect(series.approval_longest_wait_seconds).toBeGreaterThan(0);
    await service.post("/emergencies/freeze/end", {}, { as: "admin" });
    expect(await scrape(service)).toMatchObject({ 'emergency_active{emergency="freeze"}': 0 });
  });
});

describe("the longest wait", () => {
  const MINUTE = 60_000;
  const minutesOf = async (service: Parameters<typeof scrape>[0]) =>
    Math.floor((await scrape(service)).approval_longest_wait_seconds! / 60);

  test("is that of the oldest proposal still pending, among many", async () => {
    const service = await startWithClock({ policy: await policy() });
    const oldest = await service.decide(ask("refund", { amount: 101 }));
    service.pass(20 * MINUTE);
    await service.decide(ask("refund", { amount: 102 }));
    service.pass(10 * MINUTE);
    const requests = Array.from({ length: 150 }, (_, index) => ask("refund", { amount: 200 + index }));
    await service.post("/decide/batch", { requests });
    expect(await minutesOf(service)).toBe(30);
    await service.vote("approve", oldest.approval.id);
    expect(await minutesOf(service)).toBe(10);
    service.pass(61 * MINUTE);
    expect(await scrape(service)).toMatchObject({ approvals_open: 0, approval_longest_wait_seconds: 0 });
  });

  test("is left out, and not zero, when grants hide what is pending", async () => {
    const service = await startService({ policy: await policy() });
    const requests = Array.from({ length: 101 }, (_, index) => ask("refund", { amount: 200 + index }));
    const { decisions } = (await service.post("/decide/batch", { requests })).json;
    await atOnce(100, (index) => service.vote("approve", decisions[index].approval.id));
    const series = await scrape(service);
    expect(series.approvals_open).toBe(101);
    expect(series).not.toHaveProperty("approval_longest_wait_seconds");
  });
});

test.skipIf(!hasRedis)("a scrape outlives a frozen store, and leaves out what it cannot know", async () => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  const service = await startService({ policy: await policy(), redis: redis.url });
  redis.freeze();
  const series = await scrape(service);
  expect(series).toMatchObject({ store_scrape_success: 0, trail_up: 1 });
  expect(Object.keys(series).join()).not.toMatch(/approvals_open|runs_unsettled|emergency_active/);
  redis.thaw();
  await until("the store is read", async () => (await scrape(service)).approvals_open === 0);
});

test("callers cannot add series", async () => {
  const service = await startService({ policy: await policy() });
  await service.decide(ask("made-up"));
  const before = Object.keys(await scrape(service));
  const requests = [
    "constructor",
    'a"b\nc',
    "(other)",
    ...Array.from({ length: 500 }, (_, n) => `a${n}`),
  ].map((action) => ({ subject: { id: action }, action }));
  expect((await service.post("/decide/batch", { requests })).status).toBe(200);
  const added = Object.keys(await scrape(service)).filter((series) => !before.includes(series));
  expect(added.filter((series) => !series.includes('action="(undeclared)"'))).toEqual([]);
});

test("series follow the policy, and a source is stale until it is mended", async () => {
  const credentials = { bot: ["caller", "monitor"] };
  const service = await startService({ policy: onlyAllowing("old"), credentials });
  await service.decide(ask("old"));
  const shows = (series: string, value: number) =>
    until(series, async () => (await scrape(service, "bot"))[series] === value);
  for (const [source, file] of [
    ["policy", join(service.folder, "policies/policy.yaml")],
    ["credentials", join(service.folder, "credentials.json")],
  ] as const) {
    const good = readFileSync(file);
    writeFileSync(file, "{broken");
    await shows(`source_stale{source="${source}"}`, 1);
    expect((await scrape(service, "bot"))[`reload_failures_total{source="${source}"}`]).toBeGreaterThan(0);
    writeFileSync(file, good);
    await shows(`source_stale{source="${source}"}`, 0);
  }
  writeFileSync(join(service.folder, "policies/policy.yaml"), onlyAllowing("new"));
  await until("it reloads", async () => (await service.decide(ask("new"))).outcome === "allow");
  const { policyVersion } = await service.decide(ask("new"));
  const names = Object.keys(await scrape(service, "bot"));
  expect(names.filter((name) => /action="old"|^policy_info/.test(name))).toEqual([
    `policy_info{role="active",version="${policyVersion}"}`,
  ]);
});

test("a failure in the metrics changes no decision", async () => {
  let failures = 0;
  const observe = vi.spyOn(Histogram.prototype as any, "observeWithoutExemplar").mockImplementation(function (
    this: any,
  ) {
    if (this.name === "failshut_decision_duration_seconds") throw new Error(`Failure ${++failures}.`);
  });
  onTestFinished(() => observe.mockRestore());
  const service = await startService({ policy: await policy() });
  const codes: string[] = [];
  for (let turn = 0; turn < 3; turn++) codes.push(codeOf(await service.decide(ask("ping"))));
  expect(codes).toEqual(["allowed", "allowed", "limit_exceeded"]);
  expect(failures).toBe(3);
});

test("the client counts what the service never saw, and its trace id reaches the trail", async () => {
  const service = await startService({ policy: await policy() });
  const metrics = new Registry();
  const gate = createClient({ url: service.url, metrics, timeoutMs: 20_000 });
  onTestFinished(() => gate.close());
  const traceId = "4bf92f3577b34da6a3ce929d0e0e4736";
  for (const id of [traceId, "0".repeat(32)]) {
    await gate.decide(
      { subject: { id: "bot" }, action: "lookup" },
      { traceparent: `00-${id}-00f067aa0ba902b7-01` },
    );
  }
  await service.server.close();
  await gate.decide({ subject: { id: "bot" }, action: "lookup" });
  const decisions = (await service.trail()).filter(({ event }) => event === "decision");
  expect(decisions.map((line) => line.traceId)).toEqual([traceId, undefined]);
  expect(seriesIn(await metrics.metrics())).toMatchObject({
    'client_decisions_total{outcome="allow",reason="allowed"}': 2,
    'client_decisions_total{outcome="indeterminate",reason="unreachable"}': 1,
  });
});

test("the manual lists every metric, and no other", async () => {
  const { text } = await (await startService({ policy: await policy() })).get("/metrics");
  const manual = readFileSync(join(ROOT, "docs/metrics.md"), "utf8");
  const names = (source: string, pattern: RegExp) => [...source.matchAll(pattern)].map(([, name]) => name!);
  expect(new Set(names(manual, /^- `(failshut_(?!client_)\w+)/gm))).toEqual(
    new Set(names(text, /^# TYPE (failshut_\w+)/gm)),
  );
});

test("a full counter keeps counting under one name, and gets its room back", async () => {
  const registry = new Registry();
  const counter = namedCounter(registry, "t_total", "T.", "name")();
  for (let index = 0; index < MAX_SERIES + 7; index++) counter.inc(`n${index}`);
  const full = seriesIn(await registry.metrics());
  expect([Object.keys(full).length, full['t_total{name="(other)"}']]).toEqual([MAX_SERIES + 1, 7]);
  counter.declare(["n1", "fresh"]);
  expect(seriesIn(await registry.metrics())).toEqual({
    't_total{name="n1"}': 1,
    't_total{name="fresh"}': 0,
    't_total{name="(other)"}': 7,
  });
});
