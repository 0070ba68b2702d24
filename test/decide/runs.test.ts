import { expect, test } from "vitest";
import { DAY, MINUTE } from "../../src/protocol/duration.js";
import { ask, atOnce, codeOf, tally } from "../support/requests.js";
import { onEachStore, startWithClock } from "../support/stores.js";

const policy = `
failshut: 1
actions:
  pay: {args: {type: object}}
  draft: {consequence: reversible}
  look: {consequence: none}
  launch: {}
rules:
  - {id: open, effect: allow, actions: ["*"]}
  - {id: reviewed, effect: require_approval, actions: [launch]}
limits:
  - {id: one-launch, actions: [launch], max: 1, window: 1h}
`;
const options = {
  policy,
  credentials: { app: ["caller"], other: ["caller"], admin: ["admin", "reviewer", "monitor"] },
};

const pay = (runKey: string, requestId = runKey, args = { to: "a" }) =>
  ask("pay", args, { runKey, requestId });
const launch = (requestId: string) => ask("launch", {}, { runKey: "k", requestId });
const report = async (service, requestId: string, status: string, as = "app") =>
  (await service.post("/runs/report", { requestId, status }, { as })).status;
const runs = async (service, query: string) =>
  (await service.get(`/runs?${query}`, { as: "admin" })).json.runs;

onEachStore((start) => {
  test("one key runs once, and a duplicate is told how the first run stands", async () => {
    const service = await start(options);
    const decisions = await atOnce(20, (index) => service.decide(pay("k", `r${index}`)));
    expect(tally(decisions)).toEqual({ allowed: 1, duplicate: 19 });
    const first = decisions.findIndex(({ outcome }) => outcome === "allow");
    const { id } = decisions[first].run;
    expect(decisions[(first + 1) % 20].run).toEqual({ id, status: "running" });

    expect(await report(service, `r${first}`, "completed")).toBe(200);
    expect((await service.decide(pay("k", "later", { to: "b" }))).run).toEqual({ id, status: "completed" });
    expect(codeOf(await service.decide({ ...pay("k", "theirs"), subject: { id: "bot-2" } }))).toBe("allowed");
  });

  test("an irreversible request waits under any key until its run is settled", async () => {
    const service = await start(options);
    const { run } = await service.decide(pay("k1"));
    expect(codeOf(await service.decide(pay("k2")))).toBe("duplicate");
    expect(codeOf(await service.decide(pay("k3", "k3", { to: "b" })))).toBe("allowed");
    await report(service, "k1", "outcome_unknown");
    expect((await service.decide(pay("k4"))).run).toEqual({ id: run.id, status: "outcome_unknown" });

    const resolve = (as: string) => service.post(`/runs/${run.id}/resolve`, { status: "failed" }, { as });
    expect((await resolve("app")).status).toBe(403);
    expect((await resolve("admin")).json).toMatchObject({ status: "failed", resolvedBy: "admin" });
    expect(codeOf(await service.decide(pay("k1", "again")))).toBe("duplicate");
    expect(codeOf(await service.decide(pay("k5")))).toBe("allowed");
  });

  test("a reversible action is held by its key alone, and one of no consequence not at all", async () => {
    const service = await start(options);
    const codes: string[] = [];
    for (const [action, runKey] of ["draft a", "draft b", "draft a", "look c", "look c"].map((s) =>
      s.split(" "),
    )) {
      codes.push(codeOf(await service.decide(ask(action!, {}, { runKey }))));
    }
    expect(codes).toEqual(["allowed", "allowed", "duplicate", "allowed", "allowed"]);
  });

  test("`not_started` gives back the key, the charge and the grant, once", async () => {
    const service = await start(options);
    await service.vote("approve", (await service.decide(launch("r0"))).approval.id);
    expect(codeOf(await service.decide(launch("r1")))).toBe("approved");
    expect(await report(service, "r1", "not_started")).toBe(200);
    expect(codeOf(await service.decide(launch("r1")))).toBe("duplicate");
    expect(codeOf(await service.decide(launch("r2")))).toBe("approved");

    await report(service, "r1", "not_started");
    expect(codeOf(await service.decide(launch("r3")))).toBe("duplicate");
    expect(codeOf(await service.decide(ask("launch")))).toBe("limit_exceeded");
  });

  test.each(["completed", "failed", "outcome_unknown"])(
    "`not_started` after %s frees nothing",
    async (status) => {
      const service = await start(options);
      await service.decide(pay("k", "r1"));
      await report(service, "r1", status);
      expect(await report(service, "r1", "not_started")).toBe(409);
      expect((await service.decide(pay("k", "r2"))).run.status).toBe(status);
    },
  );

  test("`not_started` that overtakes its request leaves nothing taken", async () => {
    const service = await start(options);
    expect(await report(service, "r1", "not_started")).toBe(200);
    expect((await service.decide(pay("k", "r1"))).outcome).toBe("deny");
    expect(codeOf(await service.decide(pay("k", "r2")))).toBe("allowed");
  });

  test("a caller cannot report on another's allow", async () => {
    const service = await start(options);
    await service.decide(pay("k", "r1"));
    expect(await report(service, "r1", "completed", "other")).toBe(404);
    await report(service, "r1", "not_started", "other");
    expect((await service.decide(pay("k", "r2"))).run.status).toBe("running");
  });

  test("a report that contradicts an admin is on the trail, and disputes the run until it is resolved again", async () => {
    const service = await start(options);
    const { run, id: decision } = await service.decide(pay("k", "r1"));
    const resolve = (status: string) => service.post(`/runs/${run.id}/resolve`, { status }, { as: "admin" });
    await report(service, "r1", "outcome_unknown");
    await resolve("failed");
    expect((await resolve("completed")).status).toBe(409);
    expect(await report(service, "r1", "completed")).toBe(409);
    expect(await report(service, "r1", "not_started")).toBe(409);

    expect(await runs(service, "disputed=true")).toMatchObject([
      { id: run.id, status: "failed", resolvedBy: "admin", dispute: { status: "completed" } },
    ]);
    expect(await runs(service, "disputed=false")).toEqual([]);
    expect((await service.trail()).filter(({ change }) => change === "refused")).toMatchObject([
      { event: "run", status: "completed", settledAs: "failed", by: "app", run: run.id, decision },
      { status: "not_started", settledAs: "failed" },
    ]);
    expect((await service.get("/metrics", { as: "admin" })).text).toContain("failshut_runs_disputed 1");

    expect((await resolve("completed")).json).not.toHaveProperty("dispute");
    expect(await runs(service, "disputed=true")).toEqual([]);
    expect(await runs(service, "")).toMatchObject([{ status: "completed" }]);
    expect(await report(service, "r1", "completed")).toBe(200);
    expect(codeOf(await service.decide(pay("k", "r2")))).toBe("duplicate");
  });

  test.each([
    ["completed", "failed", 1],
    ["failed", "completed", 1],
    ["completed", "not_started", 1],
    ["completed", "outcome_unknown", 0],
    ["outcome_unknown", "not_started", 0],
    ["not_started", "completed", 0],
  ])(
    "after %s, a report of %s is refused, on the trail, and disputes %i runs",
    async (first, second, count) => {
      const service = await start(options);
      await service.decide(pay("k", "r1"));
      await report(service, "r1", first);
      expect(await report(service, "r1", second)).toBe(409);
      expect((await service.trail()).at(-1)).toMatchObject({
        change: "refused",
        status: second,
        settledAs: first,
      });
      expect(await runs(service, "disputed=true")).toHaveLength(count);
    },
  );

  test.each([
    {},
    { session: "s" },
    { resource: { type: "card", id: '4 "é" 😀' } },
    { resource: { id: "7" }, session: "s" },
  ])("a settled run with %j keeps all that it showed", async (fields) => {
    const service = await start(options);
    await service.decide({ ...pay("k"), ...fields });
    const [running] = await runs(service, "");
    await report(service, "k", "failed");
    expect(await runs(service, "")).toEqual([
      { ...running, status: "failed", settledAt: expect.any(String) },
    ]);
  });

  test("pages list runs of every status once", async () => {
    const service = await start(options);
    const keys = Array.from({ length: 23 }, (_, index) => `k${index}`);
    await Promise.all(keys.map((runKey) => service.decide(ask("draft", {}, { runKey, requestId: runKey }))));
    await Promise.all(
      keys.slice(5).map((key, index) => report(service, key, index % 3 ? "completed" : "failed")),
    );
    const listed: string[] = [];
    for (let after = ""; after !== undefined;) {
      const { json } = await service.get(`/runs?limit=4&after=${after}`, { as: "admin" });
      expect(json.runs).toHaveLength(Math.min(4, keys.length - listed.length));
      listed.push(...json.runs.map(({ runKey }) => runKey));
      after = json.next;
    }
    expect(listed.sort()).toEqual(keys.sort());
  });

  test("runs are listed by status and by session", async () => {
    const service = await start(options);
    await service.decide({ ...pay("k1"), session: "s" });
    await service.decide(pay("k2", "k2", { to: "b" }));
    await report(service, "k2", "completed");
    expect(await runs(service, "status=&session=s")).toMatchObject([{ runKey: "k1", status: "running" }]);
    expect(await runs(service, "status=completed")).toMatchObject([{ runKey: "k2" }]);
    expect(await runs(service, "status=completed&session=s")).toEqual([]);
  });
});

test("an unreported run becomes unknown, a late report settles it, and its key frees after seven days", async () => {
  const service = await startWithClock(options);
  await service.decide(pay("k", "r1"));
  service.pass(5 * MINUTE);
  expect(await runs(service, "status=running")).toEqual([]);
  expect(await runs(service, "status=outcome_unknown")).toHaveLength(1);

  service.pass(DAY);
  expect(await report(service, "r1", "completed")).toBe(200);
  service.pass(7 * DAY - MINUTE);
  expect((await service.decide(pay("k", "r2"))).run.status).toBe("completed");
  service.pass(2 * MINUTE);
  expect(codeOf(await service.decide(pay("k", "r3")))).toBe("allowed");
});

test("a lock is held for as long as its run is unknown, however late that was reported", async () => {
  const service = await startWithClock(options);
  await service.decide(pay("first"));
  service.pass(20 * DAY);
  expect(await report(service, "first", "outcome_unknown")).toBe(200);
  service.pass(20 * DAY);
  expect(await runs(service, "status=outcome_unknown")).toHaveLength(1);
  expect(codeOf(await service.decide(pay("second")))).toBe("duplicate");
});
