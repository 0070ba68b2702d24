import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { verifyTrail } from "../../../src/audit/verify.js";
import { credentialsFile, eventsIn } from "../../support/service.js";
import { copyBuild, type Edit } from "./build.js";
import { check } from "./checker.js";
import { startClusterGroup } from "./cluster.js";
import { eventually } from "./patience.js";
import { openProtectedService } from "./protected-service.js";
import { prepareReplica } from "./replica.js";
import { type Plan, runSchedule, type Struck } from "./schedule.js";
import { startSentinelGroup } from "./sentinel.js";
import { startSlowCheck } from "./slow-check.js";
import { CREDENTIALS, prepareStaff } from "./staff.js";
import { prepareTraffic, type Progress } from "./traffic.js";

export const TOPOLOGIES = ["sentinel", "cluster"] as const;

/** Every kind of fault at least once. */
export const SHORT = { seed: process.env.CHAOS_SEED ?? "7480", calls: 2000, faults: 9 };

export type Run = Awaited<ReturnType<typeof runChaos>>;

/** One run, within a test. If the test fails, the evidence is kept. */
export async function runChaos(plan: Plan, edits?: readonly Edit[]) {
  const { seed, topology } = plan;
  const folder = mkdtempSync(join(tmpdir(), "failshut-chaos-"));
  const at = (name: string) => join(folder, name);
  const build = await copyBuild(folder, edits);
  writeFileSync(at("credentials.json"), credentialsFile(CREDENTIALS));
  const record: Record<string, object[]> = {};
  onTestFinished(({ task }) => {
    if (task.result?.state !== "fail") return rmSync(folder, { recursive: true });
    for (const [name, items] of Object.entries(record))
      writeFileSync(at(`${name}.jsonl`), items.map((item) => `${JSON.stringify(item)}\n`).join(""));
    console.error(`Seed ${seed}, ${topology}. The evidence is in ${folder}`);
  });

  const redis = await (topology === "cluster"
    ? startClusterGroup()
    : startSentinelGroup(at("sentinels.log")));
  onTestFinished(() => redis.stop());
  const flags = ["--policies", "store", "--check-hosts", "127.0.0.1"];
  flags.push("--credentials", at("credentials.json"), "--audit", at("audit"));
  const replicas = await Promise.all(
    redis.urls.map((url, index) =>
      prepareReplica(build.main, [...flags, "--redis", url], at(`replica-${index + 1}.log`)),
    ),
  );
  for (const replica of replicas) onTestFinished(() => replica.stop());
  await Promise.all(replicas.map((replica) => replica.start()));

  const { executions, execute, close } = openProtectedService();
  onTestFinished(close);
  const progress: Progress = { calls: 0, floodCalls: 0, commits: 0, stops: 0 };
  const traffic = prepareTraffic(seed, build, replicas, progress, execute);
  const staff = prepareStaff(seed, build, replicas, progress, await startSlowCheck(seed));
  const { stops, versions, operator } = staff;
  const faults: Struck[] = [];
  Object.assign(record, { executions, stops, faults });

  const startedAt = Date.now();
  const ending = new AbortController();
  const working = [staff.run(ending.signal)];
  try {
    for (const { health } of replicas)
      await eventually("there is a policy", async () => (await health()).policy);
    working.push(traffic.run(ending.signal));
    const stage = { redis, replicas, operator, flood: traffic.flood };
    await runSchedule(plan, stage, progress, (fault) => faults.push(fault));
  } finally {
    ending.abort();
    await Promise.all(working);
  }
  await eventually("every replica has found Redis again, and they enforce one version", async () => {
    const reports = await Promise.all(replicas.map(({ health }) => health()));
    const versionsInForce = new Set(await Promise.all(replicas.map(({ version }) => version())));
    return reports.every(({ store }) => store) && versionsInForce.size === 1;
  });
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  await Promise.all(replicas.map((replica) => replica.signal("SIGTERM")));

  const evidence = { executions, stops, versions, trail: await eventsIn(at("audit")) };
  const losses = faults.flatMap(({ loss }) => loss ?? []);
  const findings = check(evidence, losses);
  const verification = await verifyTrail(at("audit"));
  return { plan, seconds, progress, faults, losses, evidence, findings, verification };
}
