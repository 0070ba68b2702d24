import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Registry } from "prom-client";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { createClient } from "../../src/client/index.js";
import { broken, scrape, shop } from "../server/scrape.js";
import { answers, checkService } from "../support/check-service.js";
import { ROOT } from "../support/command.js";
import { keyFile } from "../support/permits.js";
import { freePort } from "../support/ports.js";
import { hasProgram } from "../support/programs.js";
import { hasRedis, startRedis, until } from "../support/redis.js";
import { ask, atOnce, tally } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { credentialsFile, spawnService, startService, tokenOf } from "../support/service.js";
import { alerts, deployed, startPrometheus } from "./prometheus.js";

const hasPrometheus = hasProgram("prometheus") && hasProgram("promtool", "prometheus");
const ALERT_TESTS = "test/deploy/alerts.test.yaml";
const as = { as: "operator" };

function promtool(args: string[], input = "") {
  const { status, stdout, stderr } = spawnSync("promtool", args, { cwd: ROOT, input, encoding: "utf8" });
  return { status, output: stdout + stderr };
}

test("each alert has an entry in the runbook, and a test in which it fires and clears", () => {
  const runbook = readFileSync(join(ROOT, "docs/runbook.md"), "utf8");
  const entries = [...runbook.matchAll(/^### (Failshut\w+)$/gm)].map(([, name]) => name);
  expect(entries).toEqual(alerts().map(({ alert }) => alert));
  const checks = parse(readFileSync(join(ROOT, ALERT_TESTS), "utf8")).tests.flatMap(
    (each: any) => each.alert_rule_test,
  );
  for (const { alert, annotations } of alerts()) {
    expect(annotations.runbook_url).toBe(`docs/runbook.md#${alert.toLowerCase()}`);
    const firing = checks
      .filter(({ alertname }: any) => alertname === alert)
      .map((each: any) => "exp_alerts" in each);
    expect(firing, alert).toEqual([false, true, false]);
  }
});

test("alerts read only metrics that exist", async () => {
  const service = await startService({ policy: shop((await checkService(broken)).url) });
  const metrics = new Registry();
  await createClient({ url: service.url, metrics }).close();
  const text = (await service.get("/metrics")).text + (await metrics.metrics());
  const read = alerts().flatMap(({ expr }) => expr.match(/failshut_\w+/g) ?? []);
  expect(read.length).toBeGreaterThan(0);
  expect(read.filter((name) => !text.includes(`# TYPE ${name.replace(/_bucket$/, "")} `))).toEqual([]);
});

describe.skipIf(!hasPrometheus || !hasRedis)("with Prometheus", () => {
  test("promtool accepts the configuration, and sees each alert fire and clear", () => {
    const config = ["check", "config", "--syntax-only", "deploy/prometheus/prometheus.yml"];
    expect(promtool(config)).toMatchObject({ status: 0 });
    expect(promtool(["test", "rules", ALERT_TESTS])).toEqual({
      status: 0,
      output: expect.stringContaining("SUCCESS"),
    });
  });

  test("two replicas, a workload and an outage fill every panel, with the right counts", async () => {
    const { replicas, prometheus, redis, gate, credentials } = await startStack();
    const [first, second] = replicas;
    const decisions: any[] = [];
    const decide = async (request: object, replica = replicas[decisions.length % 2]!) =>
      decisions[decisions.push(await replica.decide(request, as)) - 1];
    const allShow = (series: string, value: number) =>
      until(series, async () =>
        (await atOnce(2, (n) => scrape(replicas[n]!, "monitor"))).every((all) => all[series] === value),
      );

    // Twice, with the same turns between replicas: a rate needs two samples of a series that is born at 1.
    for (const round of [1, 2]) {
      await prometheus.scraped();
      const subject = { id: `bot-${round}` };
      for (const action of ["lookup", "lookup", "lookup", "made-up", "ping", "ping", "ping"])
        await decide({ subject, action, audience: "shop" });
      await decide(ask("search", { query: "boots" }));
      await decide({ subject });
      for (const vote of ["approve", "reject", undefined]) {
        const { approval } = await decide(ask("refund", { amount: 200 + decisions.length }));
        if (vote) await second.vote(vote, approval.id, "reviewer");
      }
      const requestId = `request-${round}`;
      await decide(ask("refund", { amount: round }, { runKey: requestId, requestId }));
      await second.post("/runs/report", { requestId, status: "outcome_unknown" }, as);
      await first.post("/emergencies/freeze/start", { reason: "a drill" }, as);
      await decide(ask("refund", { amount: 5 }));
      if (round === 1) await first.post("/emergencies/freeze/end", {}, as);
      await gate.decide({ subject, action: "lookup" });
    }
    writeFileSync(credentials, "{broken");
    await allShow('source_stale{source="credentials"}', 1);
    await prometheus.scraped();

    await redis.kill();
    await allShow("store_up", 0);
    for (const action of ["lookup", "ping", "ping", "ping"]) await decide(ask(action));
    await until(
      "the outage is noticed",
      async () => (await prometheus.value('count(ALERTS{alertname="FailshutStoreDown"})')) === 2,
    );
    expect(await prometheus.value("failshut_approvals_open")).toBeUndefined();
    await redis.restart();
    await allShow("store_up", 1);
    await prometheus.scraped();

    const expected = {
      allowed: 15,
      approval_required: 6,
      denied_by_rule: 4,
      invalid_request: 2,
      limit_exceeded: 2,
      store_unavailable: 3,
    };
    expect(tally(decisions)).toEqual(expected);
    const byReason = ["decisions", "outcomes"].flatMap((name) =>
      Object.entries(expected).map(([reason, count]) => [
        `sum(failshut_${name}_total{reason="${reason}"})`,
        count,
      ]),
    );
    for (const [query, count] of Object.entries({
      ...Object.fromEntries(byReason),
      "sum(failshut_decisions_total)": decisions.length,
      "sum(failshut_decision_duration_seconds_count)": decisions.length,
      'sum(failshut_failures_total{layer="commit", mode="unavailable"})': 3,
      "sum(failshut_degraded_decisions_total)": 2,
      "sum(failshut_undeclared_decisions_total)": 2,
      "sum(failshut_noted_decisions_total)": 2,
      "sum(failshut_limit_charges_total)": 4,
      "sum(failshut_approval_votes_total)": 4,
      "max(failshut_approvals_open)": 4,
      'max(failshut_runs_unsettled{status="outcome_unknown"})': 2,
      'sum(failshut_webhook_notices_total{result="delivered"})': 6,
      'sum(failshut_shadow_differences_total{active="allow", shadow="deny"})': 7,
      'sum(failshut_client_decisions_total{reason="unreachable"})': 2,
    })) {
      // On a busy machine the latest scrape may have timed out.
      await expect.poll(() => prometheus.value(query), { message: query, timeout: 20_000 }).toBe(count);
    }

    expect(await emptyQueries(prometheus)).toEqual([]);
    const rules = (await prometheus.api("rules")).groups.flatMap((group: any) => group.rules);
    expect(rules.map(({ health }: any) => health)).toEqual(alerts().map(() => "ok"));
    expect(promtool(["check", "metrics"], (await first.get("/metrics", { as: "monitor" })).text)).toEqual({
      status: 0,
      output: "",
    });
  }, 180_000);
});

/** The dashboards' queries that never rose above zero. */
async function emptyQueries({ api }: Awaited<ReturnType<typeof startPrometheus>>) {
  const panels = ["health", "policy"].flatMap(
    (name) => JSON.parse(deployed(`grafana/dashboards/${name}.json`)).panels,
  );
  const queries: string[] = panels.flatMap(({ targets }) => targets.map(({ expr }: any) => expr));
  expect(queries.length).toBeGreaterThan(panels.length);
  const now = Date.now() / 1000;
  const range = { start: String(now - 180), end: String(now), step: "0.5" };
  const empty: string[] = [];
  for (const expr of queries) {
    const query = expr
      .replaceAll("$job", "failshut")
      .replaceAll("$team", ".*")
      .replaceAll("$__rate_interval", "1m");
    const { result } = await api("query_range", { query, ...range });
    // No scrape is likely to catch a call in flight.
    const least = /held_bytes|queue_wait/.test(expr) ? 0 : Number.MIN_VALUE;
    if (!result.some(({ values }: any) => values.some(([, value]: string[]) => Number(value) >= least)))
      empty.push(expr);
  }
  return empty;
}

/** Two replicas with a published policy and a shadow, an agent whose service is away, and their Prometheus. */
async function startStack() {
  const redis = await startRedis({ args: ["--appendonly", "yes", "--appendfsync", "always"] });
  onTestFinished(() => redis.stop());
  const [check, webhook] = [await checkService(broken), await checkService(answers({}))];
  const roles = { monitor: ["monitor"], operator: ["caller", "admin", "oncall"], reviewer: ["reviewer"] };
  const folder = scratchFolder({ "credentials.json": credentialsFile(roles) });
  const credentials = join(folder, "credentials.json");

  const metrics = new Registry();
  const gate = createClient({ url: `http://127.0.0.1:${await freePort()}`, metrics, timeoutMs: 20_000 });
  const agent = createServer((_request, response) => {
    void metrics.metrics().then((text) => response.setHeader("content-type", metrics.contentType).end(text));
  });
  await once(agent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => (agent.close().closeAllConnections(), gate.close()));

  const ports = [await freePort(), await freePort()] as const;
  const flags = ["--policies", "store", "--redis", redis.url, "--credentials", credentials];
  flags.push("--audit", join(folder, "audit"), "--approval-webhook", webhook.url);
  flags.push("--permit-key", keyFile(), "--record", join(folder, "records"));
  flags.push("--check-hosts", new URL(check.url).host);
  const start = (port: number) => spawnService([...flags, "--port", String(port)]);
  const [prometheus, ...replicas] = await Promise.all([
    startPrometheus(
      ports.map((port) => `127.0.0.1:${port}`),
      tokenOf("monitor"),
      `127.0.0.1:${(agent.address() as AddressInfo).port}`,
    ),
    start(ports[0]),
    start(ports[1]),
  ]);

  const until30Days = new Date(Date.now() + 30 * 86_400_000).toISOString();
  const active = shop(check.url).replace(
    "rules:",
    `undeclaredActions: {until: "${until30Days}"}
rules:
  - {id: made-up, effect: deny, actions: ["*"], when: action == "made-up"}
  - {id: no-search, effect: deny, actions: [search], enforceFrom: "${until30Days}"}`,
  );
  const shadow = active.replace("rules:", "rules:\n  - {id: no-lookups, effect: deny, actions: [lookup]}");
  for (const [role, text] of [
    ["activate", active],
    ["shadow", shadow],
  ]) {
    const { json } = await replicas[0].post("/policies", { files: [{ path: "shop.yaml", text }] }, as);
    expect(json).toHaveProperty("version");
    await replicas[0].post(`/policies/${json.version}/${role}`, {}, as);
  }
  for (const replica of replicas) {
    await until("both versions are in use", async () =>
      (await replica.get("/metrics", { as: "monitor" })).text.includes('role="shadow"'),
    );
  }
  return { replicas, prometheus, redis, gate, credentials };
}
