import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ReplicaRecords } from "../../src/state/index.js";
import { failshut } from "../support/command.js";
import { hasRedis, startRedis } from "../support/redis.js";
import { ask, codeOf } from "../support/requests.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { type Service, startService, tokenOf } from "../support/service.js";
import { onEachStore, startWithClock, suiteRedis } from "../support/stores.js";

const allowing = (actions: string) =>
  `failshut: 1\nactions: {read: {}, write: {}}\nrules: [{id: granted, effect: allow, actions: [${actions}]}]\n`;

const FLOOR = "failshut: 1\nrules: [{id: never, effect: deny, actions: [erase]}]";
const admin = { as: "admin" };
const send = (service: Service, text: string) =>
  service.post("/policies", { files: [{ path: "policy.yaml", text }] }, admin);

async function publish(service: Service, text: string, use?: "activate" | "shadow"): Promise<string> {
  const { version } = (await send(service, text)).json;
  if (use) await service.post(`/policies/${version}/${use}`, {}, admin);
  return version;
}

const write = async ({ decide }: Service) => codeOf(await decide(ask("write")));

const run = ({ url }: Service, ...args: string[]) =>
  failshut(["policy", ...args], { env: { FAILSHUT_URL: url, FAILSHUT_TOKEN: tokenOf("admin") } });
const replicasOf = async (service: Service) => (await service.get("/policies", admin)).json.replicas;

onEachStore((start) => {
  test("a version decides nothing until it is activated, and a rollback brings back the one before", async () => {
    const service = await start({ policies: "store" });
    await publish(service, allowing("write"));
    expect(await write(service)).toBe("policy_unavailable");
    await publish(service, allowing("read"), "activate");
    expect(await write(service)).toBe("no_matching_rule");
    await publish(service, allowing("write"), "activate");
    expect(await write(service)).toBe("allowed");
    await service.post("/policies/rollback", {}, admin);
    expect(await write(service)).toBe("no_matching_rule");
    expect((await service.post("/policies/rollback", {}, admin)).status).toBe(409);

    const changes = (await service.trail()).filter(({ event, by }) => event === "policy" && by === "admin");
    expect(changes.map(({ change }) => change)).toContain("rolled_back");
  });

  test("a change that expects what no longer holds is refused", async () => {
    const service = await start({ policies: "store" });
    const status = async (path: string, expected: unknown) =>
      (await service.post(`/policies/${path}`, { expect: expected }, admin)).status;
    const [first, second] = [
      await publish(service, allowing("read")),
      await publish(service, allowing("write")),
    ];
    expect([await status(`${first}/activate`, second), await status(`${first}/activate`, null)]).toEqual([
      409, 200,
    ]);
    for (const stale of [null, "", second]) expect(await status(`${second}/activate`, stale)).toBe(409);
    expect(await status(`${second}/activate`, 7)).toBe(400);
    expect(await status(`${second}/activate`, first.slice(0, 8))).toBe(200);
    expect([await status("rollback", first), await write(service)]).toEqual([409, "allowed"]);
    await service.post(`/policies/${first}/shadow`, {}, admin);
    expect([await status("unshadow", second), await status("unshadow", first)]).toEqual([409, 200]);
  });

  test("of a rollback and an activation at once, one wins", async () => {
    const service = await start({ policies: "store" });
    const fourth = await publish(service, allowing("read, write"));
    for (let round = 0; round < 4; round++) {
      await publish(service, allowing("read"), "activate");
      const third = await publish(service, allowing("write"), "activate");
      const paths = ["/policies/rollback", `/policies/${fourth}/activate`];
      if (round % 2) paths.reverse();
      const replies = await Promise.all(paths.map((path) => service.post(path, { expect: third }, admin)));
      expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([200, 409]));
      const winner = replies.find(({ status }) => status === 200)!;
      expect((await service.get("/policies", admin)).json.active).toBe(winner.json.active);
    }
  });

  test("a decision's policyVersion shows its bundle and the floor that it had", async () => {
    const floor = "failshut: 1\nrules: [{id: old-floor, effect: deny, actions: [write]}]";
    const service = await start({ policies: "store", floor });
    const version = await publish(service, allowing("read"), "activate");
    const { policyVersion } = await service.decide(ask("read"));
    writeFiles(join(service.folder, "floor"), { "floor.yaml": floor.replace("old", "new") });
    await publish(service, allowing("write"), "activate");
    expect((await service.get(`/policies/${policyVersion}`, admin)).json).toMatchObject({
      version,
      policyVersion,
      files: [{ text: allowing("read") }],
      floor: [{ text: floor }],
    });
    expect((await run(service, "show", policyVersion.slice(0, 12))).stdout).toMatch(
      /granted[^]*floor: [^]*old-floor/,
    );
    expect((await service.post(`/policies/${policyVersion}/activate`, {}, admin)).status).toBe(404);
  });

  test("the same content is the same version, and one in use cannot be deleted", async () => {
    const service = await start({ policies: "store" });
    const version = await publish(service, allowing("read"), "activate");
    expect(await publish(service, `# A comment\r\n${allowing("read")}`)).toBe(version);
    expect((await service.post(`/policies/${version}/delete`, {}, admin)).status).toBe(409);
    const unused = await publish(service, allowing("write"));
    await service.post(`/policies/${unused}/delete`, {}, admin);
    expect((await service.get("/policies", admin)).json.versions).toMatchObject([{ version }]);
  });
});

test("a rollback always changes the version, even after the one between was deleted", async () => {
  const service = await startService({ policies: "store" });
  const first = await publish(service, allowing("read"), "activate");
  await publish(service, allowing("write"), "activate");
  const between = await publish(service, allowing("read, write"), "activate");
  await publish(service, allowing("write"), "activate");
  await service.post(`/policies/${between}/delete`, {}, admin);
  expect((await service.post("/policies/rollback", {}, admin)).json.active).toBe(first);
  expect(await write(service)).toBe("no_matching_rule");
});

test("a version that a rollback activates stops being the shadow", async () => {
  const service = await startService({ policies: "store" });
  const first = await publish(service, allowing("read"), "activate");
  await publish(service, allowing("write"), "activate");
  await publish(service, allowing("read"), "shadow");
  const { active, shadow } = (await service.post("/policies/rollback", {}, admin)).json;
  expect({ active, shadow }).toEqual({ active: first });
});

test("a bundle that does not compile is refused with its diagnostics", async () => {
  const service = await startService({ policies: "store" });
  const { status, json } = await send(service, allowing("wirte"));
  expect(status).toBe(422);
  expect(json.detail).toMatch(/policy\.yaml:3:\d+[^]*`write`/);
  expect((await service.get("/policies", admin)).json.versions).toEqual([]);
});

test("no bundle is published over the floor", async () => {
  const floor = "failshut: 1\nrules: [{id: granted, effect: deny, actions: [write]}]";
  const service = await startService({ policies: "store", floor });
  await publish(service, allowing("write"), "activate");
  expect(await write(service)).toBe("denied_by_rule");
});

test("a published check reaches only the hosts and variables that the operator lists", async () => {
  const service = await startService({
    policies: "store",
    checkHosts: ["listed.example"],
    checkEnv: ["PATH"],
  });
  const statusWith = async (keys: string) =>
    (await send(service, `${allowing("read")}checks: {remote: {kind: http, ${keys}}}`)).status;
  expect(await statusWith("url: https://listed.example/, keyEnv: PATH")).toBe(200);
  expect(await statusWith("url: https://other.example/")).toBe(422);
  expect(await statusWith("url: https://listed.example/, keyEnv: HOME")).toBe(422);
});

test("a shadow changes nothing, and where it differs is counted and audited", async () => {
  const service = await startService({ policies: "store" });
  await publish(service, allowing("read"), "activate");
  await publish(service, allowing("read, write"), "shadow");
  await service.decide(ask("read"));
  const denied = await service.decide(ask("write"));
  expect(denied.outcome).toBe("deny");
  const difference = { action: "write", active: "deny", shadow: "allow" };
  await expect
    .poll(async () => (await service.trail()).filter(({ event }) => event === "shadow"))
    .toMatchObject([{ ...difference, decision: denied.id }]);
  expect((await service.get("/policies", admin)).json.shadowDifferences).toMatchObject([
    { ...difference, count: 1 },
  ]);
});

test("a shadow reads the emergencies, sessions and checks that only it needs", async () => {
  const service = await startService({ policies: "store" });
  const base = `failshut: 1
actions: {read: {labels: [seen]}, write: {args: {type: object}}}
emergencies: {freeze: {roles: [admin], actions: ["*"], maxDuration: 1h}}
checks: {mail: {kind: pii}}
rules:
  - {id: all, effect: allow, actions: ["*"]}
`;
  await publish(service, base, "activate");
  const when = 'emergency("freeze") || "seen" in session.labels || checks.mail.found';
  await publish(service, `${base}  - {id: new, effect: deny, actions: [write], when: '${when}'}`, "shadow");
  const counted = (result: string) => async () =>
    new RegExp(`shadow_comparisons_total{result="${result}"} (\\d+)`).exec(
      (await service.get("/metrics")).text,
    )?.[1];

  await service.decide(ask("write", {}, { session: "clean" }));
  await service.decide(ask("read", {}, { session: "s" }));
  await service.decide(ask("write", {}, { session: "s" }));
  await service.decide(ask("write", { to: "jo@acme.example" }, { session: "clean" }));
  await expect.poll(counted("different")).toBe("2");
  await service.post("/emergencies/freeze/start", { reason: "drill" }, admin);
  await service.decide(ask("write", {}, { session: "clean" }));
  await expect
    .poll(async () => (await service.get("/policies", admin)).json.shadowDifferences)
    .toMatchObject([{ action: "write", active: "allow", shadow: "deny", count: 3 }]);
  expect(await counted("same")()).toBe("2");
});

describe.skipIf(!hasRedis)("with two replicas", () => {
  const namespace = suiteRedis();
  test("a shadow's differences are those of both, and of the version that is active now", async () => {
    const shared = { ...namespace(), policies: "store" };
    const one = await startService(shared);
    await publish(one, allowing("read"), "activate");
    await publish(one, allowing("read, write"), "shadow");
    const two = await startService(shared);
    for (const service of [one, two, two]) await write(service);
    const differences = async () => (await one.get("/policies", admin)).json.shadowDifferences;
    await expect.poll(differences, { timeout: 10_000 }).toMatchObject([{ count: 3 }]);
    await two.server.close();
    expect(await differences()).toMatchObject([{ count: 3 }]);
    await publish(one, allowing("write"), "activate");
    expect(await differences()).toEqual([]);
  });
});

test("a replica that has stopped reporting is silent, and holds up no change", async () => {
  const service = await startWithClock({ policies: "store" });
  await new ReplicaRecords(service.store).put({ id: "killed", source: "store" }, performance.now() + 5000);
  service.pass(30_000);
  const { code, stdout } = await run(
    service,
    "publish",
    scratchFolder({ "p.yaml": allowing("read") }),
    "--activate",
  );
  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(/killed +silent.*nothing/) });
  service.pass(10 * 60_000);
  expect(await replicasOf(service)).toHaveLength(1);
});

describe.skipIf(!hasRedis)("another replica", () => {
  const namespace = suiteRedis();

  test("has taken a version by the time it is said to, and leaves the list when it stops", async () => {
    const settings = { ...namespace(), policies: "store" };
    const [first, second] = [await startService(settings), await startService(settings)];
    const version = await publish(first, allowing("write"));
    const { replicas } = (await first.post(`/policies/${version}/activate`, {}, admin)).json;
    expect(await write(second)).toBe("allowed");
    expect(replicas).toMatchObject(
      [0, 1].map(() => ({ status: "current", version, policyVersion: version })),
    );
    await second.server.close();
    expect(await replicasOf(first)).toHaveLength(1);
  });

  test.each([
    ["has an error", (floor: string) => writeFiles(floor, { "floor.yaml": "{broken" })],
    ["is gone", (floor: string) => rmSync(floor, { recursive: true })],
  ])("whose floor %s fails the command, and takes the version once it is mended", async (_, harm) => {
    const settings = { ...namespace(), policies: "store", floor: FLOOR };
    const [first, second] = [await startService(settings), await startService(settings)];
    const old = await publish(first, allowing("write"), "activate");
    harm(join(second.folder, "floor"));
    const folder = scratchFolder({ "p.yaml": allowing("read") });
    for (const asked of [second, first]) {
      const { code, stdout, stderr } = await run(asked, "publish", folder, "--activate");
      expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("1 of 2 replicas") });
      expect(stdout).toMatch(new RegExp(`failed +${old.slice(0, 12)}[^]*The floor does not load`));
      expect(stdout).not.toContain("It is active");
    }
    expect([await write(first), await write(second)]).toEqual(["no_matching_rule", "allowed"]);
    writeFiles(join(second.folder, "floor"), { "floor.yaml": settings.floor });
    await expect.poll(() => write(second), { timeout: 10_000 }).toBe("no_matching_rule");
  });

  test("that cannot load a version fails the command, and still follows its floor", async () => {
    const settings = { ...namespace(), policies: "store", floor: FLOOR };
    const first = await startService({ ...settings, checkHosts: ["listed.example"] });
    const second = await startService(settings);
    const old = await publish(first, allowing("write"), "activate");
    const version = await publish(
      first,
      `${allowing("read")}checks: {c: {kind: http, url: https://listed.example/}}`,
    );
    const { code, stdout } = await run(first, "activate", version, "--json");
    expect(code).toBe(1);
    expect(JSON.parse(stdout).replicas).toMatchObject([
      { status: "current", version },
      { status: "failed", version: old, problem: expect.stringContaining("listed.example") },
    ]);
    writeFiles(join(second.folder, "floor"), {
      "floor.yaml": "failshut: 1\nrules: [{id: no, effect: deny, actions: [write]}]",
    });
    await expect.poll(() => write(second), { timeout: 10_000 }).toBe("denied_by_rule");
    expect((await run(first, "rollback")).code).toBe(0);
  });

  test("follows within two seconds, and keeps its version when the store is gone", async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const settings = { policies: "store", redis: redis.url };
    const [first, second] = [await startService(settings), await startService(settings)];
    await publish(first, allowing("write"), "activate");
    await expect.poll(() => write(second), { timeout: 2000 }).toBe("allowed");

    await redis.stop();
    await second.server.catalog.refresh();
    expect(await write(second)).toBe("allowed");
  });
});
