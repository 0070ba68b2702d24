import { describe, expect, onTestFinished, test } from "vitest";
import { hasRedis, startRedis, until } from "../support/redis.js";
import { answers, checkService } from "../support/check-service.js";
import { ask, atOnce, codeOf, tally } from "../support/requests.js";
import { type ServiceOptions, startService } from "../support/service.js";
import { onEachStore } from "../support/stores.js";

const policy = `
failshut: 1
actions:
  browse: {labels: [untrusted], args: {type: object}}
  send: {}
  search: {}
  launch: {}
  ping: {}
rules:
  - {id: open, effect: allow, actions: ["*"]}
  - {id: barred, effect: deny, actions: [browse], when: has(args.barred)}
  - {id: tainted, effect: deny, actions: [send], when: '"untrusted" in session.labels'}
  - {id: three-searches, effect: deny, actions: [search], when: session.counts.search >= 3}
  - {id: reviewed, effect: require_approval, actions: [launch]}
limits:
  - {id: one-browse, actions: [browse], max: 1, window: 1h}
`;
const within = (session: string, action: string, args = {}) => ask(action, args, { session });

onEachStore((start) => {
  test("an allow labels its own session, and a deny labels none", async () => {
    const service = await start({ policy });
    await service.decide(within("a", "browse", { barred: true }));
    expect(codeOf(await service.decide(within("a", "send")))).toBe("allowed");
    await service.decide(within("a", "browse"));
    expect(codeOf(await service.decide(within("a", "send")))).toBe("denied_by_rule");
    expect(codeOf(await service.decide(within("b", "browse")))).toBe("limit_exceeded");
    expect(codeOf(await service.decide(within("b", "send")))).toBe("allowed");
    expect(codeOf(await service.decide(ask("send")))).toBe("evaluation_error");
  });

  test("calls at once cannot slip past a count", async () => {
    const service = await start({ policy });
    const decisions = await atOnce(30, () => service.decide(within("a", "search")));
    expect(tally(decisions)).toEqual({ allowed: 3, denied_by_rule: 27 });
  });

  test("scores add up turn by turn, and an unscored turn is not counted as zero", async () => {
    const scorer = await checkService(answers({ score: 0.4 }));
    const service = await start({
      policy: `
failshut: 1
actions: {chat: {args: {type: object}}}
checks: {drift: {kind: http, url: "${scorer.url}", timeout: 10s, accumulate: true}}
rules:
  - {id: open, effect: allow, actions: [chat]}
  - {id: drifting, effect: deny, actions: [chat], when: "has(args.judged) && session.scores.drift > 1"}`,
    });
    const turn = async (session: string, args: object = { judged: "yes" }) =>
      codeOf(await service.decide(within(session, "chat", args)));
    expect([await turn("a"), await turn("a"), await turn("a")]).toEqual([
      "allowed",
      "allowed",
      "denied_by_rule",
    ]);

    scorer.behaviour = answers("", 500);
    expect(await turn("b", { text: "x" })).toBe("allowed");
    scorer.behaviour = answers({ score: 0 });
    expect([await turn("b"), await turn("c")]).toEqual(["evaluation_error", "allowed"]);
  });
});

describe.skipIf(!hasRedis)("across a Redis restart", () => {
  test("stateless decisions go on, sessions and grants are void, and restrictions stand", async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const service = await startService({ policy, redis: redis.url });
    const storeIs = (up: boolean) =>
      until("the service notices", async () => (await service.get("/readyz")).json.store === up);
    await service.decide(within("a", "browse"));
    const [granted, refused] = [ask("launch"), within("b", "launch")];
    const { id } = (await service.decide(granted)).approval;
    await service.vote("approve", id);
    await service.vote("reject", (await service.decide(refused)).approval.id);
    await redis.command("SAVE");
    expect(codeOf(await service.decide(granted))).toBe("approved");

    await redis.kill();
    await storeIs(false);
    const during = [ask("ping"), granted, within("a", "send"), within("a", "browse", { barred: true })];
    expect((await Promise.all(during.map((request) => service.decide(request)))).map(codeOf)).toEqual([
      "allowed",
      "store_unavailable",
      "store_unavailable",
      "denied_by_rule",
    ]);

    await redis.restart();
    await storeIs(true);
    expect(await service.decide(granted)).toMatchObject({ outcome: "pending_approval", approval: { id } });
    expect(codeOf(await service.decide(refused))).toBe("approval_rejected");
    expect(codeOf(await service.decide(within("a", "search")))).toBe("evaluation_error");
    expect(codeOf(await service.decide(within("new", "search")))).toBe("allowed");
    expect(codeOf(await service.decide(within("new", "browse")))).toBe("limit_exceeded");
  });
});

describe.skipIf(!hasRedis)("the work that one session makes for Redis", () => {
  const counted = `
failshut: 1
actions: {step: {consequence: reversible}}
rules: [{id: few, effect: allow, actions: [step], when: session.counts.step < 250}]`;
  const step = ask("step", {}, { session: "busy" });

  async function startCounting(adapt?: ServiceOptions["adapt"]) {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const start = () => startService({ policy: counted, redis: redis.url, adapt });
    const scripts = async () =>
      Number(/cmdstat_evalsha:calls=(\d+)/.exec(await redis.command("INFO", "commandstats"))![1]);
    return { replicas: await Promise.all([start(), start()]), scripts };
  }

  test("is in proportion to the calls that come at once, on two replicas", async () => {
    const { replicas, scripts } = await startCounting();
    const decisions = await atOnce(300, (index) => replicas[index % 2]!.decide(step));
    expect(tally(decisions)).toEqual({ allowed: 250, no_matching_rule: 50 });
    expect(await scripts()).toBeLessThan(300 * 8);
  });

  test("and no decision rests on a commit that failed", async () => {
    const { replicas } = await startCounting();
    // Every third has a key that is taken, so its commit fails after the next has counted on it.
    const keyed = (index: number) => ({ ...step, runKey: index % 3 === 0 ? "taken" : `key-${index}` });
    const decisions = await atOnce(390, (index) => replicas[0]!.decide(keyed(index)));
    expect(tally(decisions).allowed).toBe(250);
    expect(codeOf(await replicas[1]!.decide(step))).toBe("no_matching_rule");
  });

  test("is in proportion to a batch whose allows are all taken back", async () => {
    const { replicas, scripts } = await startCounting((resources) => {
      const write = resources.trail!.write.bind(resources.trail);
      resources.trail!.write = (event: any) =>
        event.outcome && event.requestId !== "after" ? Promise.reject(new Error("Full.")) : write(event);
      return resources;
    });
    const { post, decide } = replicas[0]!;
    const { decisions } = (await post("/decide/batch", { requests: Array(250).fill(step) })).json;
    expect(tally(decisions)).toEqual({ audit_unavailable: 250 });
    expect(codeOf(await decide({ ...step, requestId: "after" }))).toBe("allowed");
    expect(await scripts()).toBeLessThan(250 * 8);
  });
});
