import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../../src/client/index.js";
import { createEngine } from "../../src/engine/index.js";
import { API } from "../../src/http/routes/index.js";
import { parseTeams } from "../../src/server/teams-file.js";
import { answers, checkService } from "../support/check-service.js";
import { failshut } from "../support/command.js";
import { hasRedis, startCluster, until } from "../support/redis.js";
import { ask, codeOf } from "../support/requests.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { type Service, spawnService, startService, tokenOf } from "../support/service.js";
import { suiteRedis } from "../support/stores.js";

const policyUpTo = (ceiling: number) => `
failshut: 1
emergencies:
  halt: {roles: [admin], actions: [pay], maxDuration: 1h}
actions:
  pay: {args: {required: [amount], properties: {amount: {type: number}}}}
  wire: {args: {properties: {to: {type: string}}}}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: ceiling, effect: deny, actions: [pay], when: args.amount > ${ceiling}}
  - {id: halted, effect: deny, actions: [pay], when: 'emergency("halt")'}
  - {id: review, effect: require_approval, actions: [wire], approval: {roles: [finance]}}
`;
const POLICY = policyUpTo(100);
const ROLES = ["caller", "reviewer", "admin", "monitor", "finance"];
const inTeam = (team: string, roles = ROLES) => roles.map((role) => `${team}:${role}`);
const credentials = {
  plain: ROLES,
  "payments-bot": inTeam("payments", ["caller"]),
  "support-bot": inTeam("support", ["caller"]),
  payments: inTeam("payments"),
  support: inTeam("support"),
  everywhere: inTeam("*"),
  lopsided: ["payments:reviewer", "support:finance", "finance"],
};
const pay = (amount: number, rest = {}) => ask("pay", { amount }, rest);

async function activate(service: Service, team: string, text: string) {
  const { post } = service.team(team);
  const { version } = (await post("/policies", { files: [{ path: "policy.yaml", text }] }, { as: team }))
    .json;
  expect((await post(`/policies/${version}/activate`, {}, { as: team })).status).toBe(200);
  return version as string;
}

const comesTo = (decide: (request: object) => Promise<any>, request: object, code: string) =>
  until(`the answer is ${code}`, async () => codeOf(await decide(request)) === code);

describe.skipIf(!hasRedis)("two teams on two replicas and one Redis", () => {
  const namespace = suiteRedis();

  async function start() {
    const options = {
      policy: POLICY,
      teams: { payments: "store", support: "store" },
      credentials,
      ...namespace(),
    };
    const [one, two] = await Promise.all([startService(options), startService(options)]);
    await Promise.all(["payments", "support"].map((team) => activate(one, team, POLICY)));
    for (const team of ["payments", "support"]) await comesTo(two.team(team).decide, pay(1), "allowed");
    return { one, two };
  }

  test("no route lets another team's credential read or change what is a team's own", async () => {
    const { one, two } = await start();
    const own = one.team("payments");
    const MARK = "known-only-to-payments";
    const version = await activate(
      one,
      "payments",
      `${policyUpTo(200)}  - {id: ${MARK}, effect: allow, actions: [pay]}`,
    );
    const wire = ask("wire", { to: MARK });
    const approval = (await own.decide(wire)).approval.id;
    const run = (await own.decide(pay(1, { runKey: MARK, requestId: "r1" }))).run.id;
    await own.post("/emergencies/halt/start", { reason: MARK }, { as: "payments" });
    const stateOfPayments = async () => {
      const paths = ["/approvals", "/runs", "/policies", "/emergencies", "/store"];
      const replies = await Promise.all(paths.map((path) => own.get(path, { as: "payments" })));
      return replies.map(({ json }) => ({ ...json, replicas: undefined }));
    };
    const before = await stateOfPayments();
    expect(before.filter((state) => JSON.stringify(state).includes(MARK))).toHaveLength(3);

    const ids: Record<string, string> = {
      approvals: approval,
      runs: run,
      policies: version,
      emergencies: "halt",
    };
    const bodies: Record<string, object> = {
      decide: ask("wire", { to: "x" }),
      explain: pay(1),
      reportRun: { requestId: "r1", status: "not_started" },
      resolveRun: { status: "failed" },
      startEmergency: { reason: "Another team's." },
    };
    const routes = Object.values(API).flatMap((group) => group.routes);
    const guarded = routes.filter(({ access, shared }) => access !== "public" && !shared);
    expect(guarded.length).toBeGreaterThan(25);
    for (const { name, method, path } of guarded) {
      const target = path.replace(/:\w+/, ids[path.split("/")[1]!] ?? "unknown");
      const call = async (team: string, as: string) => {
        const { get, post } = two.team(team);
        const { status, text } = await (method === "GET"
          ? get(target, { as })
          : post(target, bodies[name], { as }));
        return { status, text: text.replace(/"id":"[\w-]{36}"/, "") };
      };
      for (const [as, home] of [
        ["support", "support"],
        ["plain", "default"],
      ] as const) {
        const refusal = await call("payments", as);
        expect([name, refusal.status]).toEqual([name, 403]);
        expect(await call("no-such-team", as)).toEqual(refusal);
        expect((await call(home, as)).text).not.toContain(MARK);
      }
      expect([name, (await call("default", "payments")).status]).toEqual([name, 403]);
    }
    expect((await two.get("/metrics", { as: "payments" })).status).toBe(403);
    expect(await stateOfPayments()).toEqual(before);
  });

  test("a rollback or a kill switch in one leaves the other as it was", async () => {
    const { one, two } = await start();
    const gates = ["payments", "support"].map((team) =>
      createClient({ url: two.team(team).url, token: tokenOf(`${team}-bot`), timeoutMs: 20_000 }),
    );
    for (const gate of gates) onTestFinished(gate.close);
    async function runsOf(amount: number) {
      const tools = gates.map(() => vi.fn());
      await Promise.all(gates.map((gate, index) => gate.guard(pay(amount), tools[index]!)));
      return tools.map((tool) => tool.mock.calls.length);
    }
    for (const team of ["payments", "support"]) await activate(one, team, policyUpTo(200));
    await expect.poll(() => runsOf(150), { timeout: 20_000 }).toEqual([1, 1]);
    await one.team("payments").post("/policies/rollback", {}, { as: "payments" });
    await expect.poll(() => runsOf(150), { timeout: 20_000 }).toEqual([0, 1]);
    await one.team("support").post("/emergencies/halt/start", { reason: "A drill." }, { as: "support" });
    expect(await runsOf(1)).toEqual([1, 0]);
  });

  test("an embedded engine can join a team", async () => {
    const shared = namespace();
    const service = await startService({
      policy: POLICY,
      teams: { payments: POLICY },
      credentials,
      ...shared,
    });
    const [policies, file] = ["payments", "credentials.json"].map((name) => join(service.folder, name));
    const gate = await createEngine({
      policies: policies!,
      credentials: file,
      team: "payments",
      timeoutMs: 20_000,
      ...shared,
    });
    onTestFinished(gate.close);
    const tool = vi.fn();
    const onPending = ({ approval }: any) =>
      service.team("payments").vote("approve", approval.id, "payments");
    await gate.guard(ask("wire"), tool, { waitForApprovalMs: 20_000, onPending });
    expect(tool).toHaveBeenCalledOnce();
  });

  test("on a Cluster, teams land on different shards", async () => {
    const cluster = await startCluster();
    onTestFinished(cluster.stop);
    const names = Array.from({ length: 9 }, (_, index) => `team-${index}`);
    const teams = Object.fromEntries(names.map((name) => [name, POLICY]));
    const service = await startService({ policy: POLICY, teams, redis: cluster.url });
    const request = pay(1, { runKey: randomUUID() });
    for (const name of names) {
      const { decide } = service.team(name);
      expect([await decide(request), await decide(request)].map(codeOf)).toEqual(["allowed", "duplicate"]);
    }
    const runs = await Promise.all(cluster.nodes.map((node) => node.command("KEYS", "*:r:run:*")));
    expect(runs.flat()).toHaveLength(9);
    expect(runs.map((keys) => keys.length > 0)).toEqual([true, true, true]);
  });
});

describe("roles", () => {
  test("a rule's roles are those of its own team, and `*` holds in all", async () => {
    const service = await startService({
      policy: POLICY,
      teams: { payments: POLICY, support: POLICY },
      credentials,
    });
    const { decide, vote, get } = service.team("payments");
    const { approval } = await decide(ask("wire"));
    expect((await vote("approve", approval.id, "lopsided")).status).toBe(403);
    await vote("approve", approval.id, "everywhere");
    expect(codeOf(await service.team("support").decide(ask("wire")))).toBe("approval_required");
    expect(codeOf(await decide(ask("wire")))).toBe("approved");

    expect((await get("/whoami", { as: "lopsided" })).json).toEqual({
      id: "lopsided",
      team: "payments",
      roles: ["reviewer"],
    });
    const teamsOf = async (as: string) => (await service.get("/teams", { as })).json.teams;
    expect([await teamsOf("plain"), await teamsOf("support")]).toEqual([["default"], ["support"]]);
    const lines = (await service.trail()).filter(({ event }) => event === "decision" || event === "vote");
    expect(lines.map(({ team }) => team)).toEqual(["payments", "payments", "support", "payments"]);
    const metrics = (await service.get("/metrics", { as: "everywhere" })).text;
    expect(metrics).toContain('failshut_approvals_open{team="support"} 1');
    expect(metrics).toMatch(/failshut_decisions_total\{team="payments".*reason="approved".*\} 1/);
  });

  test("without a teams file, a role that looks like a team's gains no power", async () => {
    const service = await startService({
      policy: POLICY,
      credentials: { odd: ["*:admin", "default:admin"] },
    });
    expect((await service.get("/runs", { as: "odd" })).status).toBe(403);
    expect((await service.team("default").get("/runs", { as: "odd" })).status).toBe(403);
  });
});

describe("the teams file", () => {
  test("one team's broken bundle stops neither the start, another team, nor the floor", async () => {
    const floorOver = (amount: number) =>
      `failshut: 1\nrules: [{id: top, effect: deny, actions: [pay], when: args.amount > ${amount}}]`;
    const service = await startService({
      policy: "broken: [",
      floor: floorOver(90),
      teams: { payments: "broken: [", support: POLICY },
    });
    const [payments, support] = [service.team("payments").decide, service.team("support").decide];
    expect([await payments(pay(1)), await support(pay(60))].map(codeOf)).toEqual([
      "policy_unavailable",
      "allowed",
    ]);
    writeFiles(service.folder, { "floor/floor.yaml": floorOver(50) });
    await comesTo(support, pay(60), "denied_by_rule");
    writeFiles(service.folder, { "payments/policy.yaml": POLICY });
    await comesTo(payments, pay(1), "allowed");
    expect(codeOf(await payments(pay(60)))).toBe("denied_by_rule");
  });

  test("is followed: teams come, move and go, and a broken file leaves the last good one", async () => {
    const receiver = await checkService(answers({}));
    const service = await startService({ policy: POLICY, teams: { payments: POLICY, support: POLICY } });
    const rewrite = (text: string) => writeFiles(service.folder, { "teams.yaml": text });
    const decideIn = (team: string) => service.team(team).decide;
    const request = pay(1, { runKey: "once" });
    await decideIn("payments")(request);

    writeFiles(service.folder, { "strict/policy.yaml": policyUpTo(10) });
    rewrite(
      `teams:\n  payments: {policies: ./strict}\n  legal: {policies: support, approvalWebhook: "${receiver.url}"}`,
    );
    await comesTo(decideIn("payments"), pay(50), "denied_by_rule");
    expect(codeOf(await decideIn("payments")(request))).toBe("duplicate");
    expect(codeOf(await decideIn("support")(pay(1)))).toBe("forbidden");
    await decideIn("payments")(ask("wire"));
    const { approval } = await decideIn("legal")(ask("wire"));
    await expect
      .poll(() => receiver.requests.map(({ body }: any) => body.data.url), { timeout: 20_000 })
      .toEqual([`${service.url}/teams/legal/console#/approvals/${approval.id}`]);

    rewrite("teams:\n  extra: {policies: store}\n  legal: {policies: ./gone}");
    await expect
      .poll(async () => (await service.get("/metrics")).text, { timeout: 20_000 })
      .toContain('source="teams"} 1');
    expect((await service.get("/teams", { as: "admin" })).json.teams).toEqual([
      "default",
      "payments",
      "legal",
    ]);
  });

  test.each([
    ["", /is empty/],
    ["teams: [a]", /teams.yaml:1:8/],
    ["teams:\n  a: {polices: store}", /polices[^]*`policies`/],
    ["teams:\n  a: {policies: store}\n  a: {policies: store}", /teams.yaml:3:3.*duplicate/],
    ["teams:\n  a/b: {policies: store}", /`a\/b` cannot name a team/],
    ['teams:\n  "*": {policies: store}', /cannot name a team/],
    ["teams:\n  __proto__: {policies: store}", /__proto__/],
    ["teams:\n  default: {policies: store}", /--policies/],
    ["teams:\n  a: {policies: ./none}", /there is no folder/],
    ["teams:\n  a: {policies: store, approvalWebhookEvents: [run.unknown]}", /no `approvalWebhook`/],
    ["teams:\n  a: {policies: store, approvalWebhook: hooks.example/secret}", /^(?![^]*secret)[^]*not a URL/],
  ])("%j is refused with the cause", async (text, cause) => {
    await expect(parseTeams(text, join(scratchFolder(), "teams.yaml"))).rejects.toThrow(cause);
  });

  test("`serve --teams` needs no policy for `default`, and commands take --team", async () => {
    const folder = scratchFolder({
      "teams.yaml": "\uFEFFteams:\r\n  payments: {policies: store}\r\n",
      "new/policy.yaml": POLICY,
    });
    const { url, decide } = await spawnService(["--teams", "teams.yaml"], {}, undefined, folder);
    const env = { FAILSHUT_URL: url, FAILSHUT_TOKEN: tokenOf("admin") };
    await failshut(["policy", "publish", "new", "--activate", "--team", "payments"], { env, cwd: folder });
    const input = JSON.stringify(pay(1));
    expect(
      (await failshut(["decide", "-"], { env: { ...env, FAILSHUT_TEAM: "payments" }, input })).stdout,
    ).toContain("allow");
    expect(codeOf(await decide(pay(1)))).toBe("policy_unavailable");
  });
});
