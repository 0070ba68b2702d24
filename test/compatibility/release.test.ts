import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { failshut } from "../support/command.js";
import { hasRedis } from "../support/redis.js";
import { ask, atOnce, codeOf } from "../support/requests.js";
import { scratchFolder } from "../support/scratch.js";
import { callsTo, credentialsFile, eventsIn, spawnService, tokenOf } from "../support/service.js";
import { suiteRedis } from "../support/stores.js";
import { type Build, buildRelease, clientOf, commandOf, hasRelease } from "./builds.js";

const POLICY = `
failshut: 1
checks:
  pii: { kind: pii, kinds: [email] }
emergencies:
  freeze: { roles: [admin], actions: [delete], maxDuration: 1h }
actions:
  pay: { args: &amount { properties: { amount: { type: number } } } }
  wire: { args: *amount }
  lapse: {}
  note: { args: { properties: { text: { type: string } } } }
  browse: { consequence: none, labels: [untrusted] }
  email: {}
  delete: {}
rules:
  - { id: anyone, effect: allow, actions: ["*"] }
  - { id: ceiling, effect: deny, actions: [pay], when: args.amount > 1000 }
  - { id: two-people, effect: require_approval, actions: [wire], approval: { quorum: 2 } }
  - { id: brief, effect: require_approval, actions: [lapse], approval: { pendingFor: 1s } }
  - { id: strip, effect: redact, actions: [note], redact: [pii] }
  - { id: strip-page, effect: redact, phase: result, actions: [browse], redact: [pii] }
  - { id: tainted, effect: deny, actions: [email], when: '"untrusted" in session.labels' }
  - { id: frozen, effect: deny, actions: [delete], when: emergency("freeze") }
limits:
  - { id: daily, actions: [pay], amount: args.amount, max: 100, window: 24h }
`;
const EARLIER_POLICY =
  "failshut: 1\nactions: {earlier: {}}\nrules: [{id: all, effect: allow, actions: [earlier]}]";
const AUDIT_KEY = { FAILSHUT_AUDIT_KEY: "a-key-for-the-trail-0123456789abcdef" };
const WAYS: [Build, Build][] = [
  ["released", "current"],
  ["current", "released"],
];

/** Replicas of either build over one folder, and one tool that notes each time it runs. */
function deployment(store?: { redis: string; namespace: string }) {
  const credentials = credentialsFile({ agent: ["caller"], ann: ["admin", "reviewer"], bob: ["reviewer"] });
  const folder = scratchFolder({ "credentials.json": credentials });
  const audit = join(folder, "audit");
  const flags = ["--policies", "store", "--credentials", join(folder, "credentials.json"), "--audit", audit];
  if (store) flags.push("--redis", store.redis, "--namespace", store.namespace);
  const ran: unknown[] = [];

  async function start(server: Build, client = server) {
    const { url, stop } = await spawnService(
      flags,
      { ...AUDIT_KEY, FAILSHUT_ADMIN_TOKEN: "" },
      commandOf(server),
    );
    const { createClient, createAdminClient } = await clientOf(client);
    const as = (id: string) => ({ url, token: tokenOf(id), timeoutMs: 20_000 });
    const gate = createClient(as("agent"));
    const [ann, bob] = [createAdminClient(as("ann")), createAdminClient(as("bob"))];
    onTestFinished(() => (ann.close(), bob.close(), gate.close()));
    const guard = (...request: Parameters<typeof ask>) =>
      gate.guard(ask(...request), (args) => (ran.push({ [request[0]]: args }), "jo@acme.example"));
    const replica = {
      gate,
      ann,
      bob,
      stop,
      guard,
      attempt: async (...request: Parameters<typeof ask>) => codeOf((await guard(...request)).decision),
      async propose(amount: number): Promise<string> {
        const { decision } = await guard("wire", { amount });
        if (decision.outcome !== "pending_approval") throw new Error(`No proposal: ${codeOf(decision)}.`);
        return decision.approval.id;
      },
      async grant(amount: number) {
        const id = await replica.propose(amount);
        await ann.approvals.approve(id, "Looks right");
        await bob.approvals.approve(id);
        return id;
      },
      activate: async (text: string) => {
        const { version } = await ann.policies.publish({ files: [{ path: "policy.yaml", text }] });
        await ann.policies.activate(version);
        return version;
      },
      /** All that an admin can list. */
      records: async () => ({
        approvals: (await ann.approvals.list()).approvals,
        runs: (await ann.runs.list()).runs,
        versions: (await ann.policies.list()).versions,
        emergencies: (await ann.emergencies.list()).emergencies,
      }),
    };
    return replica;
  }
  return { start, ran, audit };
}

describe.skipIf(!hasRelease)("beside the release", { timeout: 60_000 }, () => {
  beforeAll(buildRelease, 120_000);

  test("today's commands change versions and end an emergency on the released server", async () => {
    const { url } = await spawnService(
      ["--policies", "store", "--audit", scratchFolder({})],
      {},
      commandOf("released"),
    );
    const run = async (...args: string[]) =>
      expect(await failshut([...args, "--url", url, "--token", tokenOf("admin")])).toMatchObject({ code: 0 });
    const deleting = async () => codeOf(await callsTo(url).decide(ask("delete")));
    await run("policy", "publish", scratchFolder({ "p.yaml": EARLIER_POLICY }), "--activate");
    await run("policy", "publish", scratchFolder({ "p.yaml": POLICY }), "--activate", "--force");
    await run("emergency", "start", "freeze", "--reason", "Drill");
    expect(await deleting()).toBe("denied_by_rule");
    await run("emergency", "end", "freeze");
    expect(await deleting()).toBe("allowed");
    await run("policy", "shadow", "--off");
    await run("policy", "rollback");
    expect(await deleting()).toBe("unknown_action");
  });

  test.each(WAYS)("the %s client works with the %s server", async (client, server) => {
    const { start, ran } = deployment();
    const { gate, ann, bob, guard, attempt, activate } = await start(server, client);
    await activate(POLICY);

    expect(await attempt("pay", { amount: 60 }, { runKey: "k" })).toBe("allowed");
    expect(await guard("pay", { amount: 60 }, { runKey: "k" })).toMatchObject({
      run: { status: "completed" },
    });
    expect(await attempt("pay", { amount: 50 })).toBe("limit_exceeded");
    expect(await attempt("pay", { amount: 5000 })).toBe("denied_by_rule");
    expect(await attempt("pay", {})).toBe("evaluation_error");
    expect(await guard("note", { text: "to jo@acme.example" })).toMatchObject({ status: "completed" });
    expect(await guard("browse", {})).toMatchObject({ value: "[REDACTED:email]" });
    expect((await gate.decideBatch([ask("delete"), ask("pay", { amount: 5000 })])).map(codeOf)).toEqual([
      "allowed",
      "denied_by_rule",
    ]);
    expect(await ann.explain(ask("pay", { amount: 5000 }) as any)).toMatchObject({ decidedBy: ["ceiling"] });

    const waiting = gate.guard(ask("wire", { amount: 1 }), (wire) => ran.push({ wire }), {
      waitForApprovalMs: 30_000,
    });
    await expect
      .poll(async () => (await ann.approvals.list()).approvals, { timeout: 20_000 })
      .toHaveLength(1);
    const { id } = (await ann.approvals.list()).approvals[0]!;
    await Promise.all([ann.approvals.approve(id), bob.approvals.approve(id)]);
    await waiting;
    expect(await attempt("wire", { amount: 1 })).toBe("approval_required");

    await ann.emergencies.start("freeze", { reason: "A drill" });
    expect(await attempt("delete")).toBe("denied_by_rule");
    await ann.emergencies.end("freeze");
    await activate(EARLIER_POLICY);
    await ann.policies.rollback();
    await attempt("delete", {});

    expect(ran).toEqual([
      { pay: { amount: 60 } },
      { note: { text: "to [REDACTED:email]" } },
      { browse: {} },
      { wire: { amount: 1 } },
      { delete: {} },
    ]);
  });

  describe.skipIf(!hasRedis)("over Redis", () => {
    const namespace = suiteRedis();

    test("the store and the trail that the release left open whole, and keep their effect", async () => {
      const { start, ran, audit } = deployment(namespace());
      const old = await start("released");
      await old.activate(EARLIER_POLICY);
      const version = await old.activate(POLICY);
      await old.attempt("lapse");
      const halfApproved = await old.propose(1);
      await old.ann.approvals.approve(halfApproved);
      await old.grant(2);
      await old.grant(3);
      await old.attempt("wire", { amount: 3 });
      await old.bob.approvals.reject(await old.propose(4), "No");
      await old.ann.approvals.revoke(await old.grant(5));
      await old.ann.approvals.cancel(await old.propose(6));
      for (const [index, status] of (["completed", "failed", "outcome_unknown"] as const).entries()) {
        await old.gate.decide(ask("pay", { amount: 10 + index }, { runKey: status, requestId: status }));
        await old.gate.report({ requestId: status, status });
      }
      await old.gate.decide(ask("pay", { amount: 67 }, { runKey: "running", requestId: "running" }));
      await old.attempt("browse", {}, { session: "chat" });
      await old.ann.emergencies.start("freeze", { reason: "A drill" });
      await expect
        .poll(async () => (await old.records()).approvals.map(({ status }) => status).sort(), {
          timeout: 20_000,
        })
        .toEqual(["approved", "cancelled", "expired", "pending", "rejected", "revoked", "used"]);
      const records = await old.records();
      expect(records.runs.map(({ status }) => status).sort()).toEqual([
        "completed",
        "failed",
        "outcome_unknown",
        "running",
      ]);
      await old.stop();
      const trail = await eventsIn(audit);
      ran.length = 0;

      const { gate, ann, bob, attempt, ...upgraded } = await start("current");
      expect(await upgraded.records()).toMatchObject(records);
      expect(await gate.decide(ask("pay", { amount: 5000 }))).toMatchObject({ policyVersion: version });
      expect({
        halfApproved: await attempt("wire", { amount: 1 }),
        used: await attempt("wire", { amount: 3 }),
        rejected: await attempt("wire", { amount: 4 }),
        revoked: await attempt("wire", { amount: 5 }),
        cancelled: await attempt("wire", { amount: 6 }),
        runKey: await attempt("pay", { amount: 0 }, { runKey: "completed" }),
        unknownRun: await attempt("pay", { amount: 12 }, { runKey: "another" }),
        receipt: codeOf(await gate.decide(ask("pay", { amount: 0 }, { requestId: "failed" }))),
        limit: await attempt("pay", { amount: 1 }),
        session: await attempt("email", {}, { session: "chat" }),
        emergency: await attempt("delete"),
      }).toEqual({
        halfApproved: "approval_required",
        used: "approval_required",
        rejected: "approval_rejected",
        revoked: "approval_required",
        cancelled: "approval_required",
        runKey: "duplicate",
        unknownRun: "duplicate",
        receipt: "duplicate",
        limit: "limit_exceeded",
        session: "denied_by_rule",
        emergency: "denied_by_rule",
      });
      expect(ran).toEqual([]);

      await bob.approvals.approve(halfApproved);
      for (const amount of [1, 1, 2, 2]) await attempt("wire", { amount });
      await gate.report({ requestId: "running", status: "not_started" });
      await attempt("pay", { amount: 67 }, { runKey: "running" });
      await ann.emergencies.end("freeze");
      await ann.policies.rollback();
      await attempt("earlier", {});
      expect(ran).toEqual([
        { wire: { amount: 1 } },
        { wire: { amount: 2 } },
        { pay: { amount: 67 } },
        { earlier: {} },
      ]);

      await upgraded.stop();
      expect(await eventsIn(audit)).toEqual(expect.arrayContaining(trail));
      expect(await failshut(["audit", "verify", audit, "--sealed"], { env: AUDIT_KEY })).toMatchObject({
        code: 0,
      });
      const shown = await failshut(["audit", "show", halfApproved, "--audit", audit, "--json"]);
      const votes = JSON.parse(shown.stdout).filter(({ by }) => by === "ann" || by === "bob");
      expect(new Set(votes.map(({ by }) => by))).toEqual(new Set(["ann", "bob"]));
    });

    test("the release cannot read a run that was settled here, and does not run its key again", async () => {
      const { start, ran } = deployment(namespace());
      const current = await start("current");
      await current.activate(POLICY);
      const old = await start("released");
      await old.gate.decide(ask("pay", { amount: 1 }, { runKey: "theirs", requestId: "theirs" }));
      await current.gate.report({ requestId: "theirs", status: "completed" });
      await current.attempt("pay", { amount: 2 }, { runKey: "ours" });
      await current.gate.decide(ask("pay", { amount: 3 }, { runKey: "mixed", requestId: "mixed" }));
      await old.gate.report({ requestId: "mixed", status: "completed" });

      const again = (runKey: string) => old.attempt("pay", { amount: 4 }, { runKey });
      expect([await again("theirs"), await again("ours"), await again("mixed")]).toEqual([
        "store_unavailable",
        "store_unavailable",
        "duplicate",
      ]);
      expect(ran).toEqual([{ pay: { amount: 2 } }]);
      expect((await current.records()).runs.map(({ status }) => status)).toEqual(Array(3).fill("completed"));
      expect(await old.attempt("pay", { amount: 2 }, { runKey: "next" })).toBe("allowed");
    });

    test.each(WAYS)("what a %s replica commits binds a %s one", async (first, second) => {
      const { start, ran } = deployment(namespace());
      const one = await start(first);
      await one.activate(POLICY);
      const other = await start(second);
      const onBoth = (...request: Parameters<typeof ask>) =>
        atOnce(8, (index) => (index % 2 ? one : other).attempt(...request));

      const id = await one.propose(1);
      expect(await other.propose(1)).toBe(id);
      await one.ann.approvals.approve(id);
      await other.bob.approvals.approve(id);
      await onBoth("wire", { amount: 1 });
      await onBoth("pay", { amount: 10 }, { runKey: "once" });
      await onBoth("pay", { amount: 40 });
      await one.attempt("browse", {}, { session: "chat" });
      expect(await other.attempt("email", {}, { session: "chat" })).toBe("denied_by_rule");
      await one.ann.emergencies.start("freeze", { reason: "A drill" });
      expect(await other.attempt("delete")).toBe("denied_by_rule");
      await other.ann.emergencies.end("freeze");
      await one.attempt("delete", {});

      expect(ran).toEqual([
        { wire: { amount: 1 } },
        { pay: { amount: 10 } },
        { pay: { amount: 40 } },
        { pay: { amount: 40 } },
        { browse: {} },
        { delete: {} },
      ]);
      const current = first === "current" ? one : other;
      expect((await current.records()).runs).toMatchObject([{ runKey: "once", status: "completed" }]);
      await one.activate(EARLIER_POLICY);
      await expect.poll(() => other.attempt("earlier"), { timeout: 20_000 }).toBe("allowed");
    });
  });
});
